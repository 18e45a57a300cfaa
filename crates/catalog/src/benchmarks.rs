//! The benchmarks of the chosen logics, and the benchmark of each query.

use std::collections::BTreeSet;

use foldhash::HashMap;
use results::Answer;
use results::import::{ForeignFile, library_folder};

use crate::{Catalog, Error, Result};

pub struct Benchmark {
    /// With its path in SMT-LIB's release.
    pub file: ForeignFile,
    pub queries: u32,
    pub is_incremental: bool,
    /// That of its first query, if the file says sat or unsat.
    pub status: Option<Answer>,
}

/// There are tens of millions, so it is small.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) benchmark: u32,
    /// Counted from 1.
    pub(crate) number: u32,
    pub(crate) status: Option<Answer>,
}

/// What the id of a query stands for.
pub(crate) enum Subject {
    Chosen(Query),
    OtherLogic,
    Unknown,
}

/// A benchmark is known by its position in `all`.
#[derive(Default)]
pub struct Benchmarks {
    pub all: Vec<Benchmark>,
    /// By their ids. One of another logic has `None`.
    pub(crate) positions: HashMap<i64, Option<u32>>,
    /// In the order of their ids. One of another logic is `None`.
    queries: Vec<Option<Query>>,
    /// The first id of each stretch of consecutive ones, and its position in `queries`.
    stretches: Vec<(i64, usize)>,
}

impl Benchmarks {
    pub(crate) fn subject(&self, id: Option<i64>) -> Subject {
        let query = id.and_then(|id| {
            let after = self.stretches.partition_point(|&(first, _)| first <= id);
            let (first, start) = self.stretches[after.checked_sub(1)?];
            let end = self.stretches.get(after).map_or(self.queries.len(), |&(_, end)| end);
            self.queries[start..end].get(usize::try_from(id.abs_diff(first)).ok()?)
        });
        match query {
            Some(Some(query)) => Subject::Chosen(*query),
            Some(None) => Subject::OtherLogic,
            None => Subject::Unknown,
        }
    }
}

impl Catalog {
    /// Those of `logics`, or all if that is empty.
    pub fn benchmarks(&self, logics: &[String]) -> Result<Benchmarks> {
        let mut benchmarks = Benchmarks::default();
        let mut known = BTreeSet::new();
        let sql = "SELECT b.id, logic, folderName, b.name, isIncremental, queryCount \
            FROM Benchmarks b LEFT JOIN Families f ON f.id = b.family";
        self.each("benchmarks", sql, |row| {
            let logic = row.text(1).unwrap_or_default();
            let is_chosen =
                logics.is_empty() || logics.iter().any(|chosen| chosen.eq_ignore_ascii_case(&logic));
            benchmarks
                .positions
                .extend(row.int(0).map(|id| (id, is_chosen.then_some(benchmarks.all.len() as u32))));
            if is_chosen {
                let is_incremental = row.int(4) == Some(1);
                let parts =
                    [Some(library_folder(is_incremental).into()), row.text(1), row.text(2), row.text(3)];
                let file = ForeignFile {
                    path: Vec::from_iter(parts.into_iter().flatten()).join("/"),
                    logic: row.text(1),
                };
                let queries = row.int(5).unwrap_or(0) as u32;
                benchmarks.all.push(Benchmark { file, queries, is_incremental, status: None });
            }
            known.insert(logic);
            Ok::<_, Error>(())
        })?;
        if let Some(logic) =
            logics.iter().find(|chosen| !known.iter().any(|logic| logic.eq_ignore_ascii_case(chosen)))
        {
            return Err(Error::Unknown(wording::unknown("logic", logic, known)));
        }
        self.add_queries(&mut benchmarks).map(|()| benchmarks)
    }

    fn add_queries(&self, benchmarks: &mut Benchmarks) -> Result<()> {
        benchmarks.queries.reserve_exact(self.count("Queries")?);
        let mut next_id = None;
        self.each("queries", "SELECT id, benchmark, idx, status FROM Queries ORDER BY id", |row| {
            let owner = row.int(1).and_then(|id| benchmarks.positions.get(&id));
            let Some((id, &owner)) = row.int(0).zip(owner) else { return Ok(()) };
            if next_id != Some(id) {
                benchmarks.stretches.push((id, benchmarks.queries.len()));
            }
            next_id = id.checked_add(1);
            let number = row.int(2).unwrap_or(1) as u32;
            let status = row.answer(3);
            if let Some(benchmark) = owner.filter(|_| number == 1) {
                benchmarks.all[benchmark as usize].status = status;
            }
            benchmarks.queries.push(owner.map(|benchmark| Query { benchmark, number, status }));
            Ok(())
        })
    }
}
