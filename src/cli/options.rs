//! Flags that several subcommands take.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::sync::Arc;

use clap::Args;
pub(super) use runner::{mebibytes, seconds};

pub(super) use crate::DialectChoice;
pub(super) use crate::store::solver_list as names;
use crate::{InputChoice, Instances, Queries, QueryOptions, SolverOptions};

/// The value of one flag. The alias keeps clap from taking each name for a value.
pub(super) type Names = Vec<String>;

/// `WIDTHxHEIGHT` in pixels. A unit after the height holds for both.
pub(super) fn picture_size(text: &str) -> Result<(f64, f64), &'static str> {
    const UNITS: [(&str, f64); 5] =
        [("px", 1.0), ("in", 96.0), ("cm", 96.0 / 2.54), ("mm", 9.6 / 2.54), ("pt", 96.0 / 72.0)];
    let text = text.to_lowercase().replace('×', "x").replace(' ', "");
    let (unit, pixels) = UNITS.into_iter().find(|(unit, _)| text.ends_with(unit)).unwrap_or(UNITS[0]);
    let numbers = text.replace(unit, "");
    let side = |number: &str| number.parse::<f64>().ok().map(|number| number * pixels);
    let sides = numbers.split_once('x').and_then(|(width, height)| side(width).zip(side(height)));
    sides.ok_or("write it as 800x600, or with one of the units in, cm, mm and pt, as in 12x8cm")
}

#[derive(Args)]
pub(super) struct Slowness {
    /// In a diff, slower means more than this many times as long [default: 2]
    #[arg(long, value_name = "X")]
    factor: Option<f64>,
    /// It also means more than this many seconds longer [default: 0.5]
    #[arg(long, value_name = "SECONDS")]
    margin: Option<f64>,
    /// Try each change on N perturbations with both solvers; one that does not show in most is flaky
    #[arg(long, value_name = "N")]
    confirm: Option<NonZeroUsize>,
    /// Compare by cpu, wall or a statistic such as rlimit-count [default: wall, or cpu under --cpu-timeout]
    #[arg(long, value_name = "MEASURE")]
    measure: Option<String>,
    /// In a diff, time the solvers again until their ratio is known to within this much, such as 2%
    #[arg(long, value_name = "SHARE", value_parser = crate::extract::share)]
    precision: Option<f64>,
}

impl Slowness {
    pub(super) fn options(&self, solving: SolverOptions) -> QueryOptions {
        let &Slowness { factor, margin, confirm, precision, .. } = self;
        QueryOptions {
            solving: SolverOptions { confirm_with: confirm, ..solving },
            factor,
            margin,
            precision,
            measure: self.measure.clone(),
            ..QueryOptions::default()
        }
    }
}

fn renaming(text: &str) -> Result<(String, String), &'static str> {
    // The name of a setting of `--vary` has a `=` itself.
    let parts = text.rsplit_once('=').filter(|(old, new)| !old.trim().is_empty() && !new.trim().is_empty());
    parts.map(|(old, new)| (old.into(), new.into())).ok_or("write it as OLD=NEW")
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct Defining {
    /// A solver that needs no conf.yml, as in new='./build/z3 smt.mbqi=false'
    #[arg(long, value_name = "NAME=COMMAND")]
    solver: Vec<String>,
    /// Give each solver this option, whatever a script says
    #[arg(long, value_name = "OPTION=VALUE", allow_hyphen_values = true)]
    set: Vec<String>,
}

impl Defining {
    pub(super) fn added_to(&self, options: SolverOptions) -> SolverOptions {
        SolverOptions { definitions: self.solver.clone(), set: self.set.clone(), ..options }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct Choice {
    /// The solvers to run and show [default: the installed ones]
    #[arg(long, value_name = "A,B", value_parser = names)]
    solvers: Vec<Names>,
    #[command(flatten)]
    defining: Defining,

    /// Make a setting of each solver for each combination of these values; 1..8 is a range
    #[arg(long, value_name = "OPTION=A,B", allow_hyphen_values = true)]
    vary: Vec<String>,
}

impl Choice {
    pub(super) fn added_to(&self, options: SolverOptions) -> SolverOptions {
        SolverOptions {
            solvers: self.solvers.concat(),
            vary: self.vary.clone(),
            ..self.defining.added_to(options)
        }
    }
}

/// The flags of a command that runs what a query lacks.
#[derive(Args)]
pub(super) struct Solving {
    /// Start no solver: use the stored results, and say how many instances lack them
    #[arg(long, conflicts_with_all = ["rerun", "repeat"])]
    no_solve: bool,
    #[command(flatten)]
    runs: Runs,
}

impl Solving {
    pub(super) fn options(&self) -> SolverOptions {
        let mut options = SolverOptions { no_solve: self.no_solve, ..self.runs.options() };
        if io::stdin().is_terminal() && io::stderr().is_terminal() {
            options.confirm = Some(Arc::new(super::terminal::confirm));
            options.confirms_only_long_runs = true;
        }
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct LimitFlags {
    /// The limit on the wall time of a run [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// A limit on the CPU time of a run, over all its threads and processes
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    cpu_timeout: Option<f64>,
    /// The memory limit of a run: MiB, or a size such as 2G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = mebibytes::<u32>)]
    memory: Option<u32>,
    /// A deterministic limit, in the solver's own units
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    rlimit: Option<i64>,
    /// Which text a solver gets
    #[arg(long, default_value = "auto")]
    input: InputChoice,
    /// Pin each run to N cores of its own
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroUsize>,
}

impl LimitFlags {
    pub(super) fn options(&self) -> SolverOptions {
        let &LimitFlags { timeout, cpu_timeout, memory, rlimit, input, cores } = self;
        SolverOptions { timeout, cpu_timeout, memory, rlimit, input, cores, ..SolverOptions::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Runs")]
pub(super) struct Runs {
    #[command(flatten)]
    choice: Choice,
    /// What tables and plots call a solver
    #[arg(long, value_name = "OLD=NEW", value_parser = renaming)]
    rename: Vec<(String, String)>,
    /// Start no run after this time, such as 10m; those that tell most for their time come first
    #[arg(long, value_name = "TIME", value_parser = runner::duration)]
    budget: Option<f64>,
    #[command(flatten)]
    limits: LimitFlags,
    /// How many solvers run at once [default: the cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Keep a solver alive between small instances, with (reset)
    #[arg(long)]
    reuse: bool,
    /// Measure again, whatever is stored; the median of all runs gives the time
    #[arg(long)]
    rerun: bool,
    /// Have N runs of each solver on each formula; the median gives the time
    #[arg(long, value_name = "N")]
    repeat: Option<NonZeroUsize>,
    /// Feed each script to one process query by query; --timeout then covers the file
    #[arg(long, group = "all_queries")]
    incremental: bool,
    /// Solve each query of a script alone; equal queries are solved once
    #[arg(long, group = "all_queries")]
    each_query: bool,
    /// The time limit of one query [default: --timeout with --each-query, else none]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    query_timeout: Option<f64>,
    /// Check the model of each sat answer with --incremental too
    #[arg(long)]
    check_models: bool,
    /// Ask for no model, which spares the second run that some solvers need for it
    #[arg(long, conflicts_with = "check_models")]
    no_models: bool,
}

impl Runs {
    pub(super) fn options(&self) -> SolverOptions {
        let &Runs { jobs, reuse, rerun, repeat, query_timeout, check_models, no_models, .. } = self;
        let queries = match self {
            Runs { incremental: true, .. } => Queries::Incremental,
            Runs { each_query: true, .. } => Queries::Separate,
            _ => Queries::All,
        };
        SolverOptions {
            renames: self.rename.clone(),
            budget: self.budget,
            jobs,
            reuse,
            rerun,
            repeat,
            queries,
            query_timeout,
            check_models,
            no_models,
            ..self.choice.added_to(self.limits.options())
        }
    }
}

#[derive(Args)]
pub(super) struct OneQuery {
    /// Only this query of a script counts, from 1. The solver still gets all that comes before it
    #[arg(long = "query", value_name = "N")]
    pub(super) number: Option<NonZeroUsize>,
}

#[derive(Args)]
pub(super) struct Selection {
    /// Sets, tracks, names, paths or @FILE, as after From in QLANG [default: *]
    #[arg(long, value_name = "D")]
    from: Option<String>,
    /// A QLANG condition; Sample and Limit may follow it
    #[arg(long = "where", value_name = "C")]
    condition: Option<String>,
}

impl Selection {
    pub(super) fn instances(self) -> Instances {
        Instances { from: self.from, condition: self.condition }
    }
}
