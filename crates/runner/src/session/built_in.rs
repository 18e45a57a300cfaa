//! Runs a built-in solver. It answers in text, like any other, and its models get the same check.

use std::time::Instant;

use progress::Progress;
use results::Answer;
use search::{Assignment, GaveUp};
use smtlib::{Formula, quoted};

use crate::process::{End, Reply, usage};
use crate::reply::{Conversation, Findings, Said};
use crate::script::queries_alone;
use crate::solver::BuiltIn;
use crate::{Problem, Result, RunOptions};

impl BuiltIn {
    /// Solves each query alone, all within one time limit.
    pub(crate) fn converse(
        &self,
        problem: &Problem,
        options: &RunOptions,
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
            let left = (options.limits().seconds - started.elapsed().as_secs_f64()).max(0.0);
            let timeout = Some(options.query_timeout.map_or(left, |limit| limit.min(left)));
            let found = match &query_alone {
                Ok(alone) => {
                    self.solve_one(&alone(position), &RunOptions { timeout, ..options.clone() }, progress)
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
            cpu_seconds: Some(usage::thread_cpu_seconds() - cpu_before),
            peak_memory: None,
            input_file: None,
        };
        Ok(Conversation { statistics: Vec::new(), reply, findings, queries, digest: None })
    }

    /// The text of a model, or `None` if there is none.
    fn solve_one(
        &self,
        query: &Formula,
        options: &RunOptions,
        progress: &Progress,
    ) -> Result<Option<String>, GaveUp> {
        Ok((self.solve)(query, &mut options.allowance(progress))?.map(|model| model_text(query, &model)))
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
