//! The solvers that need nothing installed. They answer in text, like any other, and their models get the same check.

use std::time::Instant;

use progress::Progress;
use results::Answer;
use search::{Allowance, Assignment, GaveUp, bounded, nielsen};
use smtlib::{Formula, quoted};

use crate::process::{End, Reply};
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
    pub(crate) fn reply(&self, problem: &Problem, settings: &Settings, progress: &Progress) -> Result<Reply> {
        let (started, cpu_before) = (Instant::now(), usage::thread_cpu_seconds());
        let (end, text) = match (self.solve)(&problem.first_query, &mut settings.allowance(progress)) {
            Ok(Some(model)) => (End::Replied, format!("{}\n{}", Answer::Sat, model_text(problem, &model))),
            Ok(None) => (End::Replied, Answer::Unsat.to_string()),
            Err(GaveUp::Time) => (End::Timeout, String::new()),
            Err(GaveUp::Memory) => (End::Memout, String::new()),
            Err(GaveUp::Because(reason)) => (End::Replied, format!("{}\n; {reason}", Answer::Unknown)),
        };
        progress.go_on()?;
        Ok(Reply {
            end,
            stdout: text.into(),
            stderr: Vec::new(),
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: usage::thread_cpu_seconds().zip(cpu_before).map(|(after, before)| after - before),
            peak_memory: None,
        })
    }
}

fn model_text(problem: &Problem, model: &Assignment) -> String {
    let (formula, name_of) = (&problem.first_query, problem.names());
    let mut text = String::from("(\n");
    for (variable, value) in model {
        let (name, sort) =
            (name_of(formula.symbol_id(*variable)), formula.sorts.text(formula.sort(*variable)));
        text += &format!("  (define-fun {} () {sort} {value})\n", quoted(&name));
    }
    text + ")"
}
