//! What the fuzz targets check.

/// The parser of QLANG is private to smtquery and needs no DataFusion, so its files are compiled into this crate.
#[path = "../../src/qlang"]
#[allow(dead_code, unused_imports, reason = "the target only parses")]
mod qlang {
    pub(crate) mod parser;
    mod syntax;
}

/// What the parser needs of smtquery's errors.
mod error {
    pub(crate) type Result<T> = std::result::Result<T, Error>;

    #[allow(dead_code, reason = "the target only parses")]
    pub(crate) enum Error {
        Usage(String),
        Query,
    }

    impl Error {
        pub(crate) fn in_query(_query: &str, _span: std::ops::Range<usize>, _message: &str) -> Error {
            Error::Query
        }
    }
}

use analysis::{Facts, TermFacts};
use results::import;
use smtlib::adapt::Adaptable;
use smtlib::{Dialect, Model, Printer, read};

/// A script is refused, or else it can be analysed, and what is printed of it can be read again.
pub fn script(text: &[u8]) {
    for dialect in [Dialect::detect(text), Dialect::Legacy] {
        let adaptable = Adaptable::read(text, dialect);
        adaptable.rewritten(&adaptable.forms, Some("ALL"));
        let Ok(formula) = read(text, dialect) else { continue };
        Facts::of(&TermFacts::of(&formula), dialect);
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
    let formula = read(SCRIPT, Dialect::Standard).unwrap();
    if let Some((model, length)) =
        Model::read(reply, &formula, |symbol| formula.symbol(symbol).name.clone(), Dialect::Standard)
    {
        assert!(length <= reply.len());
        model.check();
        model.script();
    }
}

/// A result file is refused, or else each of its times is one.
pub fn results(text: &str) {
    let mut results = import::Results::default();
    _ = (results.read(text), results.read_answers(text));
    results
        .rows
        .iter()
        .filter_map(|row| row.measured.seconds)
        .for_each(|time| assert!(time.is_finite() && time >= 0.0));
}
