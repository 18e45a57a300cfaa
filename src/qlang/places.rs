//! `From`: checks that each set, track, file and path exists, and gives the scope of a selection.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use datafusion::arrow::array::RecordBatch;
use datafusion::functions::string::expr_fn::starts_with;
use datafusion::logical_expr::{Expr, Operator};
use datafusion::prelude::lit;
use files::read_text;
use foldhash::HashSet;
use indexmap::IndexSet;
use wording::{counted, unknown};

use super::name_list::names_in;
use super::syntax::{Place, Query, Word};
use super::{Selection, instance};
use crate::engine::{Engine, junction};
use crate::error::Result;
use crate::ingest::{Ingested, IngestedPaths};
use crate::store::{Columns, Table};

/// More names than this go into the query as one string: DataFusion plans a long `IN` slowly.
const FEW: usize = 50;

/// The sets, tracks and names of a store. The last two are read only when a query needs them.
struct Directory<'a> {
    engine: &'a Engine,
    batches: &'a [RecordBatch],
    names: HashSet<&'a str>,
    paths: &'a OnceCell<IngestedPaths>,
    /// What the places so far have named by a path.
    named_by_path: Vec<Ingested<'a>>,
}

/// The position of the part of a place that is wrong, and why.
type Slip = (usize, String);

#[derive(Default)]
struct Scope {
    has_everything: bool,
    /// Each takes a set or a track.
    filters: IndexSet<Expr>,
    names: BTreeSet<String>,
}

/// What `From` names, less what `Except` does.
pub(crate) fn scope(query: &Query, engine: &Engine) -> Result<Selection> {
    selection_of(query, &query.from, &query.except, engine)
}

/// The instances with which `Similar` compares.
pub(crate) fn compared(query: &Query, engine: &Engine) -> Result<Selection> {
    selection_of(query, if query.compared.is_empty() { &[Place::All] } else { &query.compared }, &[], engine)
}

fn selection_of(query: &Query, places: &[Place], except: &[Place], engine: &Engine) -> Result<Selection> {
    let mut selection = Selection::everything(engine)?;
    let mut conditions =
        Vec::from_iter(scope_of(query, places, engine)?.into_filter(&mut selection, engine)?);
    if !except.is_empty() {
        let is_left_out = scope_of(query, except, engine)?.into_filter(&mut selection, engine)?;
        conditions.push(is_left_out.map_or(lit(false), Expr::is_not_true));
    }
    if !conditions.is_empty() {
        selection.set_scope(junction(conditions, Operator::And));
    }
    Ok(selection)
}

fn scope_of(query: &Query, places: &[Place], engine: &Engine) -> Result<Scope> {
    let snapshot = &engine.snapshot;
    let mut typed: BTreeSet<String> = places.iter().filter_map(spelling).collect();

    typed.retain(|name| name.matches(':').count() >= 2);
    let mut scope = Scope {
        names: snapshot.instances_among(&typed.iter().map(String::as_str).collect())?,
        ..Scope::default()
    };
    let is_other = |place: &&Place| spelling(place).is_none_or(|name| !scope.names.contains(&name));
    let others: Vec<&Place> = places.iter().filter(is_other).collect();
    look_up(query, &others, engine, &mut scope)?;
    Ok(scope)
}

fn spelling(place: &Place) -> Option<String> {
    let Place::Named(parts) = place else { return None };
    Some(parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(":"))
}

/// Adds sets, tracks, paths and lists of names to `scope`, or says what is mistyped.
fn look_up(query: &Query, places: &[&Place], engine: &Engine, scope: &mut Scope) -> Result<()> {
    let snapshot = &engine.snapshot;
    let is_set = |parts: &[Word]| parts.len() == 1 && snapshot.manifest.sets.contains_key(&parts[0].text);
    let only_sets = places
        .iter()
        .all(|place| matches!(place, Place::All) || matches!(place, Place::Named(parts) if is_set(parts)));
    let has_files = places.iter().any(|place| !matches!(place, Place::Named(parts) if parts.len() == 2));
    let columns = &["benchmark", "track", "name"][..if has_files { 3 } else { 2 }];
    let batches = if only_sets { Vec::new() } else { snapshot.read(Table::Instances, columns)? };
    let names = batches
        .iter()
        .filter(|_| has_files)
        .flat_map(|batch| (0..batch.num_rows()).filter_map(batch.texts("name")))
        .collect();
    let paths = OnceCell::new();
    let mut directory =
        Directory { engine, batches: &batches, names, paths: &paths, named_by_path: Vec::new() };
    for place in places {
        match place {
            Place::All => scope.has_everything = true,
            Place::Named(parts) => {
                let texts: Vec<&str> = parts.iter().map(|part| part.text.as_str()).collect();
                directory
                    .add(&texts, scope)
                    .map_err(|(part, message)| query.fault(&parts[part.min(parts.len() - 1)], message))?;
                if is_set(parts) && !parts[0].is_quoted() {
                    directory
                        .add_folder_of_set(texts[0], scope)
                        .map_err(|why| query.fault(&parts[0], why))?;
                }
            }
            Place::List(path) => {
                let text =
                    read_text(Path::new(&path.text)).map_err(|error| query.fault(path, error.to_string()))?;
                directory
                    .add_list(&text, scope)
                    .map_err(|message| query.fault(path, format!("{}:{message}", path.text)))?;
            }
        }
    }
    if !directory.named_by_path.is_empty()
        && let stale @ 1.. = Ingested::stale_files(&directory.named_by_path, snapshot)?
    {
        engine.extensions.progress.warn(&format!(
            "the store is behind on {} of these paths, which may be new, changed or gone; `smtquery ingest --prune` brings it up to date",
            counted(stale, "file")
        ));
    }
    Ok(())
}

impl Scope {
    /// Whether an instance of `selection`, which gets any join that this needs, is in it. `None` if all are.
    fn into_filter(mut self, selection: &mut Selection, engine: &Engine) -> Result<Option<Expr>> {
        if self.has_everything {
            return Ok(None);
        }

        let names: Vec<&str> = self.names.iter().map(String::as_str).collect();
        if names.len() > FEW && !names.iter().any(|name| name.contains('\n')) {
            self.filters.insert(selection.join(engine.list_of_names(&names)?.into(), "name")?.has_row());
        } else if !names.is_empty() {
            self.filters.insert(instance("name").in_list(names.into_iter().map(lit).collect(), false));
        }
        Ok(Some(junction(self.filters.into_iter().collect(), Operator::Or)))
    }
}

impl<'a> Directory<'a> {
    /// `None` if nothing came from `path`, or if the query may not look at files.
    fn ingested_at(&self, path: &str) -> Result<Option<Ingested<'a>>, String> {
        if self.engine.extensions.is_restricted || path.is_empty() {
            return Ok(None);
        }
        if self.paths.get().is_none() {
            _ = self.paths.set(IngestedPaths::of(&self.engine.snapshot).map_err(|error| error.to_string())?);
        }
        Ok(self.paths.get().and_then(|paths| paths.at(Path::new(path))))
    }

    fn add_ingested(&mut self, ingested: Ingested<'a>, scope: &mut Scope) {
        for (set, names) in ingested.names_by_set() {
            if self.engine.snapshot.manifest.sets.get(set) == Some(&(names.len() as u64)) {
                scope.filters.insert(instance("benchmark").eq(lit(set)));
            } else {
                scope.names.extend(names.into_iter().map(String::from));
            }
        }
        self.named_by_path.push(ingested);
    }

    /// The files directly in an ingested folder form a set of its name, and its folders form other sets. Whoever
    /// types that name means all of them.
    fn add_folder_of_set(&mut self, set: &str, scope: &mut Scope) -> Result<(), String> {
        let is_folder = !self.engine.extensions.is_restricted && Path::new(set).is_dir();
        let Some(ingested) = is_folder.then(|| self.ingested_at(set)).transpose()?.flatten() else {
            return Ok(());
        };
        let sets = ingested.names_by_set();
        let progress = &self.engine.extensions.progress;
        if !sets.contains_key(set) {
            progress.note(&format!("`{set}` is taken for the set. The folder is ./{set}."));
        } else if sets.len() > 1 {
            let sets = counted(sets.len(), "set");
            progress.note(&format!(
                "`{set}` is taken for the folder, which holds {sets}. The set alone is '{set}'."
            ));
            self.add_ingested(ingested, scope);
        }
        Ok(())
    }

    /// Adds a place that starts with no set: a path, or a name in quotes or with slashes for its colons.
    fn add_other(&mut self, parts: &[&str], scope: &mut Scope) -> Result<(), Slip> {
        let sets = &self.engine.snapshot.manifest.sets;
        let whole = parts.join(":");
        let starts_with_set =
            |separator| whole.split_once(separator).filter(|(set, _)| sets.contains_key(*set));
        if starts_with_set(':').is_some() {
            return self.add(&Vec::from_iter(whole.splitn(3, ':')), scope);
        }
        if let Some(ingested) = self.ingested_at(&whole).map_err(|why| (0, why))? {
            self.add_ingested(ingested, scope);
            return Ok(());
        }
        if !self.engine.extensions.is_restricted && Path::new(&whole).exists() {
            return Err((0, format!("the store has no file from `{whole}`; `smtquery ingest` reads it")));
        }
        let nowhere = match self.engine.extensions.is_restricted {
            true => format!("no set, track or instance is called `{whole}`, and paths cannot be used here"),
            false => format!("there is no file, folder or set `{whole}`"),
        };
        let added = match starts_with_set('/') {
            Some((set, "")) => self.add(&[set], scope),
            Some((set, track)) if self.tracks(set).contains(track.trim_end_matches('/')) => {
                self.add(&[set, track], scope)
            }
            Some((set, rest)) => {
                let (track, file) = rest.rsplit_once('/').unwrap_or(("", rest));
                self.add(&[set, track, file], scope)
            }
            None if whole.contains('/') && !whole.contains(':') => return Err((0, nowhere)),
            None => {
                return Err((0, unknown("set", whole.split(':').next().unwrap_or_default(), sets.keys())));
            }
        };
        added.map_err(|_| (0, nowhere))
    }

    /// Adds what `parts` name.
    fn add(&mut self, parts: &[&str], scope: &mut Scope) -> Result<(), Slip> {
        let whole = parts.join(":");
        if self.names.contains(whole.as_str()) {
            scope.names.insert(whole);
            return Ok(());
        }
        let set = parts[0];
        if !self.engine.snapshot.manifest.sets.contains_key(set) {
            return self.add_other(parts, scope);
        }
        let mut filter = instance("benchmark").eq(lit(set));
        if let Some(track) = parts.get(1).map(|track| track.trim_end_matches('/')) {
            let tracks = self.tracks(set);
            if !tracks.contains(track) {
                return Err((1, unknown(&format!("track of {set}"), track, tracks)));
            }
            if parts.len() > 2 {
                let prefix = format!("{set}:{track}:");
                let files: BTreeSet<&str> =
                    self.names.iter().filter_map(|name| name.strip_prefix(&prefix)).collect();
                return Err((2, unknown(&format!("file of {set}:{track}"), &parts[2..].join(":"), files)));
            }
            let is_below = starts_with(instance("track"), lit(format!("{track}/")));
            filter = filter.and(instance("track").eq(lit(track)).or(is_below));
        }
        scope.filters.insert(filter);
        Ok(())
    }

    /// The tracks of `set`, and those that they lie in.
    fn tracks(&self, set: &str) -> BTreeSet<&str> {
        let mut tracks = Vec::new();
        for batch in self.batches {
            let sets = batch.texts("benchmark");
            let track = batch.texts("track");
            tracks.extend((0..batch.num_rows()).filter(|&row| sets(row) == Some(set)).filter_map(track));
            tracks.dedup();
        }
        tracks
            .into_iter()
            .flat_map(|track| track.match_indices('/').map(|(end, _)| &track[..end]).chain([track]))
            .collect()
    }

    /// A table may be empty, as when nothing has changed. A plain list must name something.
    fn add_list(&mut self, text: &str, scope: &mut Scope) -> Result<(), String> {
        let names = names_in(text, |name| self.names.contains(name));
        let mut found = names.is_empty() && !text.trim().is_empty();
        for (number, name) in names {
            let is_header =
                !found && ["name", "instance"].iter().any(|header| header.eq_ignore_ascii_case(&name));
            match self.add(&[&name], scope) {
                Ok(()) => found = true,
                Err(_) if name.is_empty() || name.starts_with('#') || is_header => {}
                Err((_, message)) => return Err(format!("{number}: {message}")),
            }
        }
        if found { Ok(()) } else { Err("1: the file holds no name".into()) }
    }
}
