//! Single formulas, and tables of numbers to learn from.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use runner::Source;

use super::execution::Execution;
use super::{Callback, Database, Instances, QueryOptions, SolverOptions};
use crate::error::{Error, Result};
use crate::extract::feature_names;
use crate::formula::Formula;
use crate::qlang::{self, instance};
use crate::response::Response;
use crate::store::{Columns, FormulaId};

impl Database {
    /// The formula of the instance `name`, which is `SET:TRACK:FILE`.
    pub fn formula(&self, name: &str) -> Result<Formula> {
        let source = self.source_of(name)?;
        let formula = smtlib::read(&source.content, source.dialect)
            .map_err(|cause| Error::Failed(format!("{name}:{cause}")))?;
        Ok(Formula::new(formula, Some(name)))
    }

    /// The bytes of its file, even if they cannot be read as a script.
    pub fn source(&self, name: &str) -> Result<Vec<u8>> {
        Ok(self.source_of(name)?.content)
    }

    fn source_of(&self, name: &str) -> Result<Source> {
        let mut found = None;
        let instances = Instances { from: Some(qlang::quoted(name)), condition: None };
        self.each_source(&instances, |places, source| {
            if found.is_some() || places.len() != 1 || places[0].join(":") != name {
                return Err(Error::Usage(format!(
                    "`{name}` is no single instance; name one as SET:TRACK:FILE"
                )));
            }
            found = Some(source);
            Ok(())
        })?;
        found.ok_or_else(|| Error::Failed(format!("the store does not have the file of {name}")))
    }

    /// Writes the files of `instances`, byte for byte, as a tar archive of `SET/TRACK/FILE` in gzip.
    pub fn archive(&self, instances: &Instances, out: &mut dyn Write) -> Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
        self.each_source(instances, |places, Source { content, .. }| {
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
        &self,
        instances: &Instances,
        mut each: impl FnMut(&[[String; 3]], Source) -> Result<()>,
    ) -> Result<()> {
        self.call(|database| {
            let (query, options) = (qlang::parse(&instances.query("Select Name"))?, SolverOptions::default());
            let mut execution = Execution::new(database, &query, &options)?;
            let selection = execution.selection()?;
            let batch = execution.engine.collect(
                selection.rows()?.project(["formula", "benchmark", "track", "file"].map(instance))?,
            )?;
            let (formula, place) =
                (batch.ints("formula"), ["benchmark", "track", "file"].map(|name| batch.texts(name)));
            let mut places: BTreeMap<FormulaId, Vec<[String; 3]>> = BTreeMap::new();
            for (row, id) in (0..batch.num_rows()).filter_map(|row| Some((row, FormulaId(formula(row)?)))) {
                places
                    .entry(id)
                    .or_default()
                    .push(place.each_ref().map(|part| part(row).unwrap_or_default().into()));
            }
            for part in execution.engine.snapshot.source_parts(&places.keys().copied().collect())? {
                database.progress.go_on()?;
                part.sources(|id| places.contains_key(id))?
                    .into_iter()
                    .try_for_each(|source| each(&places[&source.formula], source))?;
            }
            Ok(())
        })
    }

    /// A row for each readable one of `instances`, sorted by `name`, with the columns of the table `features` and
    /// the registered features.
    pub fn features(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        let own = self
            .plugins
            .iter()
            .filter(|own| matches!(own.callback, Callback::Feature(_)))
            .map(|own| own.column_name());
        let columns: Vec<String> = feature_names().into_iter().chain(own).collect();
        self.on_readable(&format!("Select Name, {}", columns.join(", ")), instances, options)
    }

    /// The same rows as [`features`](Self::features) gives, with the PAR-2 of each solver. Missing runs are done.
    pub fn runtimes(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.on_readable("Extract Runtimes", instances, options)
    }

    fn on_readable(&self, action: &str, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        let options = QueryOptions { solving: options.clone(), ..QueryOptions::default() };
        self.query(&format!("{} Where has_content", instances.query(action)), &options)
    }
}
