//! Checks scripts against the standard, as an author does before submitting them. It needs no store.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use smtlib::{Dialect, Finding, Rules};
use walkdir::WalkDir;

use crate::error::{AtPath, Error, Result};
use crate::ingest::{is_instance, read_script};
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
    let files = paths.iter().map(|path| scripts_in(path.as_ref())).collect::<Result<Vec<_>>>()?.concat();
    let task = workspace.progress.start("files", Some(files.len()));
    let check = |path: &PathBuf| task.advance(1).map(|()| rows_of(path, options));
    let rows = files.par_iter().with_max_len(1).map(check).collect::<Result<Vec<_>, _>>()?;
    Ok(Response::of_batch(batch_of::<Checked>(rows.into_iter().flatten())?))
}

fn scripts_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut scripts = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_instance(entry.path()) => {
                scripts.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path() {
                Some(dangling) if dangling.is_symlink() => {
                    scripts.extend(is_instance(dangling).then(|| dangling.into()))
                }
                _ => return Err(error).at(path),
            },
        }
    }
    if scripts.is_empty() {
        return Err(Error::input(path, "the folder holds no .smt, .smt2 or .smt25 file"));
    }
    Ok(scripts)
}

fn rows_of(path: &Path, options: &CheckOptions) -> Vec<Checked<'static>> {
    let plain = |status| Checked { file: path.to_string_lossy().into(), status, ..Checked::default() };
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
    match read_script(path).map(check) {
        Ok(Ok(findings)) if findings.is_empty() => vec![plain("ok")],
        Ok(Ok(findings)) => findings.into_iter().map(|finding| row("faulty", finding)).collect(),
        Ok(Err(finding)) => vec![row("unreadable", finding)],
        Err(cause) => vec![Checked { cause: Some(cause.to_string()), ..plain("unreadable") }],
    }
}
