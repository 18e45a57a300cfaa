//! Single formulas, and tables of numbers to learn from.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use runner::Source;

use super::{Execution, answer};
use crate::error::{Error, Result};
use crate::extract::feature_names;
use crate::formula::Formula;
use crate::qlang::{Wanted, instance};
use crate::response::Response;
use crate::store::{Columns, FormulaId};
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

pub(crate) fn archive(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
    out: &mut dyn Write,
) -> Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
    each_source(workspace, instances, options, |places, Source { content, .. }| {
        for place in places {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, PathBuf::from_iter(place), &content[..])?;
        }
        Ok(())
    })?;
    Ok(archive.into_inner()?.finish().map(drop)?)
}

/// Calls `each` on each distinct file of `instances`, with the set, the track and the file of those that have it.
fn each_source(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
    mut each: impl FnMut(&[[String; 3]], Source) -> Result<()>,
) -> Result<()> {
    let query = instances.query(Wanted::NAMES)?;
    let mut execution = Execution::new(workspace, &query, options)?;
    let selection = execution.selection()?;
    let batch = execution
        .engine
        .collect(selection.rows()?.project(["formula", "benchmark", "track", "file"].map(instance))?)?;
    let (formula, place) =
        (batch.ints("formula"), ["benchmark", "track", "file"].map(|name| batch.texts(name)));
    let mut places: BTreeMap<FormulaId, Vec<[String; 3]>> = BTreeMap::new();
    for (row, id) in (0..batch.num_rows()).filter_map(|row| Some((row, FormulaId(formula(row)?)))) {
        places.entry(id).or_default().push(place.each_ref().map(|part| part(row).unwrap_or_default().into()));
    }
    for part in execution.engine.snapshot.source_parts(&places.keys().copied().collect())? {
        workspace.progress.go_on()?;
        part.sources(|id| places.contains_key(id))?
            .into_iter()
            .try_for_each(|source| each(&places[&source.formula], source))?;
    }
    Ok(())
}

pub(crate) fn features(
    workspace: &Workspace,
    instances: &Instances,
    options: &SolverOptions,
) -> Result<Response> {
    let own = workspace
        .plugins
        .iter()
        .filter(|own| matches!(own.callback, Callback::Feature(_)))
        .map(|own| own.column_name());
    let columns: Vec<String> = feature_names().into_iter().chain(own).collect();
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
