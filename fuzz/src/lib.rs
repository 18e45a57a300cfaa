//! What the fuzz targets check. The readers are private to smtquery and need no DataFusion, so their source
//! files are compiled into this crate.

// The targets use only a part of each module.
#![allow(dead_code, unused_imports)]

#[path = "../../src/analysis/mod.rs"]
mod analysis;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/eval/mod.rs"]
mod eval;
#[path = "../../src/progress.rs"]
mod progress;
#[path = "../../src/smtlib/mod.rs"]
mod smtlib;

#[path = "../../src/qlang"]
mod qlang {
    pub(crate) mod parser;
    mod syntax;
}

#[path = "../../src/solve"]
mod solve {
    mod answer;
    mod model_check;
    mod process;
    mod usage;

    pub(crate) mod import {
        mod formats;

        pub(crate) fn read(text: &str) {
            let rows = [formats::results(text), formats::answers(text)].into_iter().flatten().flatten();
            rows.filter_map(|row| row.seconds).for_each(|time| assert!(time.is_finite() && time >= 0.0));
        }
    }

    pub(crate) fn check(formula: &crate::Formula, model: &crate::Model) {
        let printer = crate::Printer::new(formula);
        model_check::evaluate(formula, &printer, model);
        model_check::with_model(formula, &printer, model);
    }
}

use analysis::{Facts, Survey};
use smtlib::{Dialect, Formula, Model, Printer, read};

/// A script is refused, or else it can be analysed, and what is printed of it can be read again.
pub fn script(text: &[u8]) {
    for dialect in [Dialect::detect(text), Dialect::Legacy] {
        let Ok(formula) = read(text, dialect) else { continue };
        Facts::of(&Survey::of(&formula));
        let Ok(printed) = Printer::new(&formula).script() else { continue };
        let again =
            read(printed.as_bytes(), Dialect::Standard).unwrap_or_else(|cause| panic!("{cause}\n{printed}"));
        assert_eq!(again.assertions().count(), formula.assertions().count());
    }
}

pub fn qlang(text: &str) {
    _ = qlang::parser::parse(text);
}

/// A solver's reply is no model, or else it can be checked.
pub fn model(reply: &[u8]) {
    const SCRIPT: &[u8] = b"(declare-const x String) (declare-const n Int) (declare-const r RegLan)
        (declare-fun f (Int) Bool) (assert (or (f n) (str.in_re (str.at x n) r) (< (str.to_int x) n)))";
    if let Some((model, length)) = Model::read(reply) {
        assert!(length <= reply.len());
        solve::check(&read(SCRIPT, Dialect::Standard).unwrap(), &model);
    }
}

pub fn results(text: &str) {
    solve::import::read(text);
}
