//! Checks scripts against the standard, as an author does before submitting them. It needs no store.

use std::path::Path;

use rayon::prelude::*;
use smtlib::{Dialect, Finding, Rules};

use crate::error::{Error, Result};
use crate::ingest::{FoundScript, holds_scripts, read_script, scripts_in};
use crate::response::Response;
use crate::store::batch_of;
use crate::workspace::Workspace;

/// How to check. Start from `default()` and set the fields that you need.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Without it, each file is read by the names that it uses.
    pub dialect: Option<Dialect>,
    /// Adds SMT-LIB's rules for the header of a benchmark.
    pub submission: bool,
}

rows::row! {
    #[derive(Default)]
    struct Checked<'a> {
        file: String,
        status: &'a str,
        line: Option<usize>,
        column: Option<usize>,
        cause: Option<String>,
        term: Option<String>,
    }
}

pub(crate) fn check(
    workspace: &Workspace,
    paths: &[impl AsRef<Path>],
    options: &CheckOptions,
) -> Result<Response> {
    let task = workspace.progress.start("files", None);
    let mut rows = Vec::new();
    for group in Vec::from_iter(paths.iter().map(AsRef::as_ref))
        .chunk_by(|one, next| !holds_scripts(one) && !holds_scripts(next))
    {
        let check = |script| task.advance(1).map(|()| rows_of(script, options));
        if !holds_scripts(group[0]) {
            let read = |path: &&Path| {
                (path.to_string_lossy().into(), read_script(path).map_err(|cause| cause.to_string()))
            };
            rows.extend(
                group.par_iter().with_max_len(1).map(read).map(check).collect::<Result<Vec<_>, _>>()?,
            );
            continue;
        }
        let before = rows.len();
        for scripts in scripts_in(vec![group[0].into()])? {
            rows.extend(
                scripts?.into_par_iter().with_max_len(1).map(FoundScript::read).map(check).collect::<Result<
                    Vec<_>,
                    _,
                >>(
                )?,
            );
        }
        if rows.len() == before {
            return Err(Error::input(group[0], "it holds no .smt, .smt2 or .smt25 file"));
        }
    }
    Ok(Response::of_batch(batch_of::<Checked>(rows.into_iter().flatten())?))
}

/// `script` is its bytes, or why there are none.
fn rows_of(
    (file, script): (String, Result<Vec<u8>, String>),
    options: &CheckOptions,
) -> Vec<Checked<'static>> {
    let plain = |status| Checked { file: file.clone(), status, ..Checked::default() };

    let row = |status, Finding { fault, term }: Finding| Checked {
        line: Some(fault.line),
        column: Some(fault.column),
        cause: Some(fault.cause.to_string()),
        term: Some(term).filter(|term| !term.is_empty()),
        ..plain(status)
    };

    let rules = if options.submission { Rules::Submission } else { Rules::Standard };
    let check = |script: Vec<u8>| {
        smtlib::check(&script, options.dialect.unwrap_or_else(|| Dialect::detect(&script)), rules)
    };
    match script.map(check) {
        Ok(Ok(findings)) if findings.is_empty() => vec![plain("ok")],
        Ok(Ok(findings)) => findings.into_iter().map(|finding| row("faulty", finding)).collect(),
        Ok(Err(finding)) => vec![row("unreadable", finding)],
        Err(cause) => vec![Checked { cause: Some(cause), ..plain("unreadable") }],
    }
}
