//! Single formulas, and tables of numbers to learn from.

use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use runner::Source;

use super::{Execution, answer};
use crate::error::{Error, Result};
use crate::extract::{SelectedFormulas, feature_names};
use crate::formula::Formula;
use crate::qlang::Wanted;
use crate::response::Response;
use crate::workspace::{Callback, Instances, QueryOptions, SolverOptions, Workspace};

pub(crate) fn formula(workspace: &Workspace, name: &str) -> Result<Formula> {
    let source = source_of(workspace, name)?;
    let formula = smtlib::read(&source.content, source.dialect)
        .map_err(|cause| Error::Failed(format!("{name}:{cause}")))?;
    Ok(Formula::new(formula, Some(name)))
}

pub(crate) fn source(workspace: &Workspace, name: &str) -> Result<Vec<u8>> {
    Ok(source_of(workspace, name)?.content)
}

fn source_of(workspace: &Workspace, name: &str) -> Result<Source> {
    let mut found = None;
    let instances = Instances::named(name);
    each_source(workspace, &instances, &SolverOptions::default(), |places, source| {
        if found.is_some() || places.len() != 1 || places[0].join(":") != name {
            return Err(Error::Usage(format!("`{name}` is no single instance; name one as SET:TRACK:FILE")));
        }
        found = Some(source);
        Ok(())
    })?;
    found.ok_or_else(|| Error::Failed(format!("the store does not have the file of {name}")))
}

/// The file of an archive that names the instances which it lacks. A download has no other way to say so.
const LEFT_OUT: &str = "left-out.txt";

pub(crate) fn archive(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
    out: &mut dyn Write,
) -> Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
    let mut add = |path: PathBuf, content: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, content)
    };
    let left_out = each_source(workspace, instances, options, |places, source| {
        Ok(places.iter().try_for_each(|place| add(PathBuf::from_iter(place), &source.content))?)
    })?;
    if !left_out.is_empty() {
        let list =
            format!("The store does not have the bytes of these instances.\n{}\n", left_out.join("\n"));
        add(LEFT_OUT.into(), list.as_bytes())?;
    }
    Ok(archive.into_inner()?.finish().map(drop)?)
}

/// Calls `each` on each distinct file of `instances`, with the set, the track and the file of those that have it.
/// Returns a line on each instance whose bytes the store lacks.
fn each_source(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
    mut each: impl FnMut(&[[String; 3]], Source) -> Result<()>,
) -> Result<Vec<String>> {
    let query = instances.query(Wanted::NAMES)?;
    let mut execution = Execution::new(workspace, &query, options)?;
    let selection = execution.selection()?;
    let (selected, left_out) =
        SelectedFormulas::with_bytes(&execution.engine, &selection, &workspace.progress)?;
    for part in execution.engine.snapshot.source_parts(&selected.ids())? {
        workspace.progress.go_on()?;
        for source in part.sources(|id| selected.0.contains_key(id))? {
            each(&selected.0[&source.formula], source)?;
        }
    }
    Ok(left_out)
}

pub(crate) fn features(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Response> {
    let of_plugins = workspace
        .plugins
        .iter()
        .filter(|plugin| matches!(plugin.callback, Callback::Feature(_)))
        .map(|plugin| plugin.column_name());
    let columns: Vec<String> = feature_names().into_iter().chain(of_plugins).collect();
    let columns: Vec<&str> = ["Name"].into_iter().chain(columns.iter().map(String::as_str)).collect();
    on_readable(workspace, Wanted::Columns(&columns), instances, options)
}

pub(crate) fn runtimes(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Response> {
    on_readable(workspace, Wanted::Extract("Runtimes", &[], &[]), instances, options)
}

fn on_readable(
    workspace: &Workspace,
    wanted: Wanted,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Response> {
    let options = QueryOptions { solving: options.clone(), ..QueryOptions::default() };
    answer(workspace, &instances.narrowed("has_content Order By Name").query(wanted)?, &options)
}
