//! The solvers that need nothing installed. They answer in text, like any other, and their models get the same check.

use std::time::Instant;

use progress::Progress;
use results::Answer;
use search::{Allowance, Assignment, GaveUp, bounded, nielsen};
use smtlib::{Formula, quoted};

use crate::conversation::Conversation;
use crate::problem::queries_alone;
use crate::process::{End, Reply};
use crate::transcript::{Findings, Said};
use crate::{Problem, Result, Settings, usage};

#[derive(Debug)]
pub(crate) struct BuiltIn {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    /// A model, or `None` if there is none.
    solve: fn(&Formula, &mut Allowance) -> Result<Option<Assignment>, GaveUp>,
}

pub(crate) const BUILT_IN: &[BuiltIn] = &[
    BuiltIn {
        name: "Bounded",
        about: "Built in: searches all models within a growing scope, for Core, Ints and Strings",
        solve: bounded::solve,
    },
    BuiltIn {
        name: "Nielsen",
        about: "Built in: unfolds word equations with linear length constraints by Levi's lemma",
        solve: nielsen::solve,
    },
];

impl BuiltIn {
    /// Solves each query alone, all within one time limit.
    pub(crate) fn converse(
        &self,
        problem: &Problem,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Conversation> {
        let started = Instant::now();
        let cpu_before = usage::thread_cpu_seconds();
        let queries = problem.outline.queries.max(1);
        let query_alone = problem.script.formula.as_ref().map(queries_alone);
        let mut stdout = Vec::new();
        let mut findings = Findings::default();
        let mut end = End::Replied;
        for position in 0..queries {
            let left = (settings.limits().seconds - started.elapsed().as_secs_f64()).max(0.0);
            let timeout = Some(settings.query_timeout.map_or(left, |limit| limit.min(left)));
            let found = match &query_alone {
                Ok(alone) => {
                    self.solve_one(&alone(position), &Settings { timeout, ..settings.clone() }, progress)
                }
                Err(cause) => Err(GaveUp::Because(format!("the file cannot be read: {cause}"))),
            };
            progress.go_on()?;
            let (answer, sequel) = match found {
                Ok(Some(model)) => (Answer::Sat, model),
                Ok(None) => (Answer::Unsat, String::new()),
                Err(GaveUp::Because(reason)) => (Answer::Unknown, format!("; {reason}\n")),
                Err(limit) => {
                    end = if matches!(limit, GaveUp::Time) { End::Timeout } else { End::Memout };
                    break;
                }
            };
            stdout.extend(format!("{answer}\n{sequel}").as_bytes());
            let sequel = stdout.len() - sequel.len()..stdout.len();
            findings.said.push(Said { answer, at: started.elapsed().as_secs_f64(), sequel });
        }
        let reply = Reply {
            end,
            stdout,
            stderr: Vec::new(),
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: usage::thread_cpu_seconds().zip(cpu_before).map(|(after, before)| after - before),
            peak_memory: None,
            input_file: None,
        };
        Ok(Conversation { statistics: Vec::new(), reply, findings, queries, digest: None })
    }

    /// The text of a model, or `None` if there is none.
    fn solve_one(
        &self,
        query: &Formula,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Option<String>, GaveUp> {
        Ok((self.solve)(query, &mut settings.allowance(progress))?.map(|model| model_text(query, &model)))
    }
}

fn model_text(formula: &Formula, model: &Assignment) -> String {
    let mut text = String::from("(\n");
    for (variable, value) in model {
        let name = quoted(&formula.symbol(formula.symbol_id(*variable)).name);
        let sort = formula.sorts.text(formula.sort(*variable));
        text += &format!("  (define-fun {name} () {sort} {value})\n");
    }
    text + ")\n"
}
