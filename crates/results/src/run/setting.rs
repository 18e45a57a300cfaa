//! What makes two runs of a solver the same. Nothing else in the project says that.

use serde::{Deserialize, Serialize};

use crate::Purpose;

rows::words! {
    /// Which text a solver got.
    Input {
        /// The file as its author wrote it.
        Original = "original",
        /// The same with the forms rewritten that this solver would refuse or misread.
        Adapted = "adapted",
        /// Our strict printing of it.
        Printed = "printed",
    }
}

/// Which text a solver is to get.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
pub enum InputChoice {
    /// The one that suits the solver.
    #[default]
    Auto,
    Forced(Input),
}

/// What was executed: a program and the files that it loads.
///
/// It is known by its version, such as `4.8.12+5def71f0-3a9c11e2`. That is the number which the program reports, a
/// digest of the program, and a digest of all else that belongs to the build.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build(pub String);

impl Build {
    /// Two builds with the same one are of the same program. A built-in solver has none.
    pub fn program_digest(&self) -> Option<&str> {
        let digest = self.0.rsplit('+').next()?.get(..8)?;
        digest.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digest)
    }
}

/// How a solver gets its script. A user chooses that with flags, and no table takes one way for another.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feeding {
    pub input: InputChoice,
    /// Its process may have served earlier formulas.
    pub reuses_process: bool,
}

impl Feeding {
    /// As far as runs for `purpose` heed it. A query alone is always printed, and a process is reused only to solve a
    /// script at once.
    pub fn for_purpose(self, purpose: Purpose) -> Feeding {
        let is_separate = purpose == Purpose::SEPARATE;
        Feeding {
            input: if is_separate { InputChoice::Auto } else { self.input },
            reuses_process: self.reuses_process && (is_separate || purpose == Purpose::PLAIN),
        }
    }
}

/// A build and all that changes its work.
///
/// A stored run stands in for a new one only if the same thing would run, and runs of one setting are repetitions of
/// each other. A new field here therefore reaches campaigns, the judge and each query, all of which go by
/// [`Setting::columns`].
///
/// ```
/// use smtquery_results::{Build, Setting};
///
/// let usual = Setting { build: Build("1.0.3+42db9835-0c1d2e3f".into()), ..Setting::default() };
/// let limited = Setting { rlimit: Some(1000), ..usual.clone() };
/// assert_ne!(usual.columns(), limited.columns());
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub build: Build,
    /// A JSON list. A file of the build stands there as `<file>`, so that it may be moved.
    pub arguments: String,
    /// The deterministic limit.
    pub rlimit: Option<i64>,
    /// In seconds.
    pub cpu_limit: Option<f64>,
    /// In seconds, for one query.
    pub query_limit: Option<f64>,
    pub feeding: Feeding,
}

rows::row! {
    /// A setting as the tables have it. Its input is not here, since one run may serve two choices of that.
    #[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
    pub struct SettingColumns<'a> {
        /// The build: the number that the program reports, then `+` and digests of its files. Empty for an imported run.
        pub version: &'a str,
        /// The arguments, as a JSON list with `<file>` for each file that one names. For an imported run its track and
        /// configuration, if the file had them.
        pub arguments: &'a str,
        /// The deterministic limit, if there was one.
        pub rlimit: Option<i64>,
        /// The limit on CPU time in seconds, if there was one.
        pub cpu_limit: Option<f64>,
        /// The limit in seconds on one query.
        pub query_limit: Option<f64>,
        /// `--reuse` was in force, so the process may have served earlier formulas.
        pub reuse: bool,
    }
}

impl<'a> SettingColumns<'a> {
    /// Those of an imported solver.
    #[inline]
    pub fn of_variant(variant: &'a str) -> Self {
        SettingColumns { arguments: variant, ..SettingColumns::default() }
    }
}

impl Setting {
    pub fn columns(&self) -> SettingColumns<'_> {
        let Setting { build, arguments, rlimit, cpu_limit, query_limit, feeding } = self;
        SettingColumns {
            version: &build.0,
            arguments,
            rlimit: *rlimit,
            cpu_limit: *cpu_limit,
            query_limit: *query_limit,
            reuse: feeding.reuses_process,
        }
    }

    pub fn of_columns(columns: SettingColumns, input: InputChoice) -> Setting {
        let SettingColumns { version, arguments, rlimit, cpu_limit, query_limit, reuse } = columns;
        Setting {
            build: Build(version.into()),
            arguments: arguments.into(),
            rlimit,
            cpu_limit,
            query_limit,
            feeding: Feeding { input, reuses_process: reuse },
        }
    }
}
