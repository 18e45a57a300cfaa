//! The rows of a result file. There may be millions, so each path and each solver is kept once.

use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap, IndexSet};

use super::Parsed;
use crate::{Answer, ModelValidity, Purpose, Track};

/// A benchmark as a result file names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ForeignFile {
    /// A path, or the name of an instance.
    pub path: String,
    /// The logic that the row states in a column of its own.
    pub logic: Option<String>,
}

/// A solver as a result file names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ForeignSolver {
    pub name: String,
    /// The track and the configuration, as far as the file has them.
    pub variant: [String; 2],
    pub purpose: Purpose,
}

/// The limits that a file states for the runs of a solver.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct StatedLimits {
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    pub mebibytes: Option<i64>,
}

/// What a file says of one run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Measured {
    pub answer: Answer,
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    /// In bytes.
    pub peak_memory: Option<i64>,
    pub model_check: Option<ModelValidity>,
    /// How many queries of an incremental run were answered rightly, and how many wrongly.
    pub queries: Option<[u32; 2]>,
    /// Sat or unsat, if the file knows the right answer.
    pub expected: Option<Answer>,
    pub track: Option<Track>,
    pub core_size: Option<u32>,
    /// How many assertions the core leaves out.
    pub reduction: Option<u32>,
    pub has_refuted_core: bool,
    /// How many assertions and queries a list of benchmarks gives for the file.
    pub stated_assertions: Option<u32>,
    pub stated_queries: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row {
    /// A position in [`Results::files`].
    pub file: usize,
    /// A position in [`Results::solvers`].
    pub solver: usize,
    pub measured: Measured,
}

#[derive(Debug, Default)]
pub struct Results {
    pub files: IndexSet<ForeignFile, RandomState>,
    pub solvers: IndexMap<ForeignSolver, StatedLimits, RandomState>,
    pub rows: Vec<Row>,
    /// The lines that tell of a run but hold no answer that we can find.
    pub lines_without_answer: Vec<u64>,
    /// The lines with an answer that have a word in place of its time.
    pub lines_without_time: Vec<u64>,
    /// The columns that hold something which we do not import.
    pub unread_columns: IndexSet<String>,
    /// The rows are no runs: they say what is known of each benchmark.
    pub is_list_of_benchmarks: bool,
}

/// Whose run a row is, and on what. It borrows its texts, since most rows repeat those of another.
#[derive(Clone, Copy, Default)]
pub(super) struct Subject<'a> {
    pub(super) path: &'a str,
    /// Empty if the row states none.
    pub(super) logic: &'a str,
    pub(super) solver: &'a str,
    pub(super) track: &'a str,
    pub(super) configuration: &'a str,
    pub(super) limits: StatedLimits,
}

/// It hashes as a [`ForeignFile`] does.
#[derive(Hash)]
struct FileKey<'a>(&'a str, Option<&'a str>);

impl Equivalent<ForeignFile> for FileKey<'_> {
    fn equivalent(&self, file: &ForeignFile) -> bool {
        (self.0, self.1) == (&file.path, file.logic.as_deref())
    }
}

/// It hashes as a [`ForeignSolver`] does.
#[derive(Hash)]
struct SolverKey<'a>(&'a str, [&'a str; 2], Purpose);

impl Equivalent<ForeignSolver> for SolverKey<'_> {
    fn equivalent(&self, solver: &ForeignSolver) -> bool {
        self.0 == solver.name && solver.variant == self.1 && self.2 == solver.purpose
    }
}

impl Results {
    pub(super) fn leave_out_for_its_time(&mut self, line: u64) -> Parsed<()> {
        self.lines_without_time.push(line);
        Ok(())
    }
    pub(super) fn add(&mut self, subject: Subject, measured: Measured) -> Parsed<()> {
        let Subject { path, logic, solver: name, track, configuration, limits } = subject;
        if path.is_empty() || name.is_empty() {
            return Err("the instance or the solver is missing".into());
        }
        let mut times = [measured.seconds, measured.cpu_seconds].into_iter().flatten();
        if let Some(time) = times.find(|time| !time.is_finite() || *time < 0.0) {
            return Err(format!("`{time}` is not a time in seconds"));
        }
        let logic = Some(logic).filter(|logic| !logic.is_empty());
        let file = self.files.get_index_of(&FileKey(path, logic)).unwrap_or_else(|| {
            self.files.insert_full(ForeignFile { path: path.into(), logic: logic.map(String::from) }).0
        });
        let purpose = if measured.queries.is_some() { Purpose::INCREMENTAL } else { Purpose::PLAIN };
        let variant = [track, configuration];
        let solver = self.solvers.get_index_of(&SolverKey(name, variant, purpose)).unwrap_or_else(|| {
            let solver = ForeignSolver { name: name.into(), variant: variant.map(String::from), purpose };
            self.solvers.insert_full(solver, limits).0
        });
        if self.solvers[solver] != limits {
            return Err(format!("{name} ran under different limits; import those results one at a time"));
        }
        self.rows.push(Row { file, solver, measured });
        Ok(())
    }
}
