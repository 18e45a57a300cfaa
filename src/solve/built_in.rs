//! The solvers that need nothing installed. They answer in text, like any other, and their models get the same check.

use std::time::Instant;

use super::allowance::{Allowance, Assignment, GaveUp};
use super::process::{End, Reply};
use super::{Settings, bounded, nielsen};
use crate::error::Result;
use crate::progress::Progress;
use crate::smtlib::{Formula, Printer, quoted};

#[derive(Debug)]
pub(super) struct BuiltIn {
    pub(super) name: &'static str,
    pub(super) about: &'static str,
    /// A model, or `None` if there is none.
    solve: fn(&Formula, &mut Allowance) -> Result<Option<Assignment>, GaveUp>,
}

pub(super) const BUILT_IN: &[BuiltIn] = &[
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
    pub(super) fn reply(
        &self,
        formula: &Formula,
        printer: &Printer,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Reply> {
        let started = Instant::now();
        let define = |(variable, value): &(_, crate::eval::Value)| {
            let (name, sort) = (
                quoted(printer.name(formula.symbol_id(*variable))),
                formula.sorts.text(formula.sort(*variable)),
            );
            format!("  (define-fun {name} () {sort} {value})\n")
        };
        let (end, text) = match (self.solve)(formula, &mut Allowance::new(settings, progress)) {
            Ok(Some(model)) => {
                (End::Replied, format!("sat\n(\n{})", model.iter().map(define).collect::<String>()))
            }
            Ok(None) => (End::Replied, "unsat".into()),
            Err(GaveUp::Time) => (End::Timeout, String::new()),
            Err(GaveUp::Memory) => (End::Memout, String::new()),
            Err(GaveUp::Because(reason)) => (End::Replied, format!("unknown\n; {reason}")),
        };
        progress.go_on()?;
        Ok(Reply {
            end,
            stdout: text.into(),
            stderr: Vec::new(),
            seconds: started.elapsed().as_secs_f64(),
            cpu_seconds: None,
            peak_memory: None,
        })
    }
}
