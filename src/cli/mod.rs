//! The command line, one subcommand a file. It parses arguments, calls [`Database`], prints what comes back, and
//! chooses the exit status.

#![allow(clippy::disallowed_macros, clippy::disallowed_methods, reason = "this is the command line")]

mod bisect;
mod check;
mod diff;
mod evidence;
mod export;
mod forget;
mod grep;
mod help;
mod hints;
mod import;
mod ingest;
mod list;
mod options;
mod prompt;
mod prove;
mod qlang;
mod repair;
mod selector;
mod serve;
mod shrink;
mod similar;
mod smtsolver;
mod solve;
mod sql;
mod summary;
mod terminal;
mod tune;

use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::num::NonZeroUsize;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::hints::Hints;
use crate::{Database, Error, Format, PublishOptions, Response, Result};

const DEFAULT_STORE: &str = ".smtquery";
const WIDEST_HELP: usize = 110;

/// Ask questions of SMT-LIB benchmarks, in QLANG or SQL
#[derive(Parser)]
#[command(name = "smtquery", version, max_term_width = WIDEST_HELP)]
struct Cli {
    /// The folder of the store, or the URL of a published one
    #[arg(
        long,
        global = true,
        env = "SMTQUERY_DB",
        default_value = DEFAULT_STORE,
        value_name = "DIR",
        help_heading = "Store"
    )]
    db: PathBuf,
    /// The folder of conf.yml [default: data/conf]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Store")]
    confloc: Option<PathBuf>,
    /// A folder of .sql predicates, beside those in the store's udfs/
    #[arg(long, global = true, value_name = "DIR", help_heading = "Store")]
    udfs: Vec<PathBuf>,
    /// A Python file whose predicates, features, functions and extractors become names in QLANG
    #[arg(long, global = true, value_name = "FILE.py", help_heading = "Store")]
    plugin: Vec<PathBuf>,
    /// Large sorts, joins and aggregations spill to disk beyond this: MiB, or a size such as 2G [default: half of the memory]
    #[arg(long, global = true, value_name = "SIZE", value_parser = options::mebibytes::<NonZeroUsize>, help_heading = "Store")]
    memory_limit: Option<NonZeroUsize>,
    #[command(subcommand)]
    command: Command,
}

impl Cli {
    /// Those that another command needs to see the same store, solvers and names, as far as they are not the default.
    fn flags_with_paths(&self) -> Vec<(&'static str, PathBuf)> {
        let store = Some(&self.db).filter(|store| *store != Path::new(DEFAULT_STORE));
        let flags = [
            ("--db", Vec::from_iter(store)),
            ("--confloc", Vec::from_iter(&self.confloc)),
            ("--udfs", Vec::from_iter(&self.udfs)),
            ("--plugin", Vec::from_iter(&self.plugin)),
        ];
        flags
            .into_iter()
            .flat_map(|(flag, paths)| paths.into_iter().map(move |path| (flag, path.clone())))
            .collect()
    }
}

#[derive(Subcommand)]
enum Command {
    /// Show on one screen what some files hold, or the store
    Summary(summary::Arguments),
    /// Read new and changed instances into the store
    #[command(visible_aliases = ["initdb", "allocateNew"])]
    Ingest(ingest::Arguments),
    /// Answer a QLANG query
    Qlang(qlang::Arguments),
    /// Answer SQL statements
    Sql(sql::Arguments),
    /// Find the terms that a pattern matches, in files or in the store
    Grep(grep::Arguments),
    /// For each file, find the instance of the store that shares most of its structure
    Similar(similar::Arguments),
    /// Run solvers wherever their results are missing
    #[command(visible_alias = "updateResults")]
    Solve(solve::Arguments),
    /// Run one solver on one file or instance, and print its answer and model
    Smtsolver(smtsolver::Arguments),
    /// Show what a new solver, version or origin gets wrong, loses, gains and slows down
    Diff(diff::Arguments),
    /// Find the build with which each change came; --solvers has them from old to new
    Bisect(bisect::Arguments),
    /// Find the options under which a solver does best, and score them on held-out instances
    Tune(tune::Arguments),
    /// Bring in results that were measured elsewhere, or known answers
    Import(import::Arguments),
    /// Remove the runs of some solvers
    Forget(forget::Arguments),
    /// Save a table, or the rows of a query, as Parquet, CSV, JSON Lines or Arrow
    Export(export::Arguments),
    /// Show the store as web pages, and answer queries over HTTP
    Serve(serve::Arguments),
    /// Write a snapshot of the store that any static web server can hold
    Publish {
        /// A new folder, or that of an earlier snapshot
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Leave out the text of the files
        #[arg(long)]
        no_sources: bool,
        #[command(flatten)]
        selection: options::Selection,
    },
    /// Make a store of one's own from a published one
    Clone {
        /// Where it is published
        #[arg(value_name = "URL")]
        published: PathBuf,
        /// The new store
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Learn which solver to use, and use it
    #[command(subcommand)]
    Selector(selector::Command),
    /// Report what a strict reader of SMT-LIB would refuse
    Check(check::Arguments),
    /// Make a file small while a condition holds, or a command behaves the same
    Shrink(shrink::Arguments),
    /// Print the assertions of a file that make it unsat, as a script that the solver proves; z3 by default
    Core {
        /// Go on until no assertion can be left out
        #[arg(long)]
        minimal: bool,
        #[command(flatten)]
        arguments: evidence::Arguments,
    },
    /// Show how often each quantifier of a file is instantiated; z3 by default, and two solvers side by side
    Profile {
        /// Profile this trial, as numbered by Stability and repair
        #[arg(long, value_name = "N")]
        trial: Option<NonZeroUsize>,
        #[command(flatten)]
        arguments: evidence::Arguments,
    },
    /// Find a sound change that makes a flaky or lost proof stable; z3 by default
    Repair(repair::Arguments),
    /// Prove that a string program never returns false, and make benchmarks of it
    Prove(prove::Arguments),
    /// Stand in for a solver under any tool, and save each conversation as a benchmark
    Record {
        /// The folder of the benchmarks
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The solver and its arguments
        #[arg(
            value_name = "SOLVER ARGS",
            required = true,
            trailing_var_arg = true,
            allow_hyphen_values = true
        )]
        command: Vec<OsString>,
    },
    /// Show what exists, with a line on each
    List(list::Arguments),
    /// Check the store, and rebuild from its sources what is damaged
    Verify {
        /// Drop damaged solver results, which cannot be rebuilt
        #[arg(long)]
        discard: bool,
    },
    /// Merge small segments, and drop the formulas that nothing uses
    Compact,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// One task of `solve --slurm`
    #[command(hide = true)]
    SlurmTask {
        campaign: PathBuf,
        /// The number of the first task of the array
        first: usize,
        #[arg(long, env = "SLURM_ARRAY_TASK_ID")]
        index: usize,
    },
}

/// How a command ended that did not fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Done {
    Fully,
    /// Some files could not be read.
    Partly,
    /// With this exit status, such as that of a program for which we stood in.
    As(u8),
}

impl Done {
    fn unless(left_out: usize) -> Done {
        if left_out == 0 { Done::Fully } else { Done::Partly }
    }
}

/// Prints `response`.
fn print(response: Response, format: Format, out: &mut dyn Write) -> Result<Done> {
    let done = if response.is_partial() { Done::Partly } else { Done::Fully };
    response.write_on(terminal::screen(), format, out).map(|()| done)
}

/// Prints `response`, whose caption is the answer. CSV and JSON have no place for that, so standard error gets it.
fn print_with_conclusion(response: Response, format: Format, out: &mut dyn Write) -> Result<Done> {
    if let Some(caption) =
        response.caption.as_ref().filter(|_| matches!(format, Format::Csv | Format::ExactCsv | Format::Json))
    {
        eprintln!("{caption}");
    }
    print(response, format, out)
}

/// Registers the plugins of a file with the database.
pub type LoadPlugins<'a> = dyn Fn(&Path, &mut Database) -> Result<()> + 'a;

pub use runner::set_own_command;

/// Runs the command that the arguments of the process give.
pub fn main() -> ExitCode {
    let refuse = |_: &Path, _: &mut Database| {
        Err(Error::Usage("--plugin needs the command that the Python package installs".into()))
    };
    main_with(std::env::args_os().collect(), &refuse).into()
}

/// Runs the command that `arguments` give, and returns its exit status.
pub fn main_with(arguments: Vec<OsString>, load_plugins: &LoadPlugins) -> u8 {
    let width = terminal::width().map_or(WIDEST_HELP, |width| width.min(WIDEST_HELP));
    let matches = help::grouped(Cli::command(), width).get_matches_from(&arguments);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let mut out = BufWriter::with_capacity(1 << 16, terminal::Stdout(io::stdout().lock()));
    let done = run(cli, &arguments[1..], load_plugins, &mut out);
    let flushed = out.flush();
    let outcome = done.and_then(|done| Ok(flushed.map(|()| done)?));
    match outcome {
        Ok(Done::Fully) => 0,
        Ok(Done::Partly) => 3,
        Ok(Done::As(status)) => status,
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => 0,
        Err(error) => {
            terminal::complain(&error);
            match error {
                Error::Usage(_) | Error::Query { .. } => 2,
                Error::Interrupted => 130,
                _ => 1,
            }
        }
    }
}

fn run(cli: Cli, typed: &[OsString], load_plugins: &LoadPlugins, out: &mut dyn Write) -> Result<Done> {
    let mut database =
        Database::at(if let Command::Clone { published, .. } = &cli.command { published } else { &cli.db });
    // The tool must see only the solver: no warning of ours, and signals as they were.
    if let Command::Record { out, command } = &cli.command {
        let status = database.record(command, out)?.status;
        return Ok(Done::As(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8));
    }
    database.on_progress(terminal::show_progress());
    database.stop_on(terminal::STOP.clone());
    database.read_configuration(cli.confloc.as_deref())?;
    database.limit_memory(cli.memory_limit);
    cli.udfs.iter().for_each(|folder| database.add_predicates(folder));
    cli.plugin.iter().try_for_each(|file| load_plugins(file, &mut database))?;
    // These may wait for standard input first, and Ctrl-C must end that wait.
    if !matches!(cli.command, Command::Qlang(_) | Command::Sql(_) | Command::Forget(_)) {
        terminal::catch_interrupts()?;
    }
    let flags = cli.flags_with_paths();
    let hints = Hints::with(&flags);
    match cli.command {
        Command::Verify { discard } => print(database.verify(discard)?, Format::Table, out),
        Command::Compact => print(database.compact()?, Format::Table, out),
        Command::Serve(arguments) => arguments.run(database, cli.memory_limit, flags, typed, out),
        Command::Summary(arguments) => arguments.run(&database, &hints, out),
        Command::Publish { folder, no_sources, selection } => {
            let options = PublishOptions { no_sources, instances: selection.instances() };
            print(database.publish(folder, &options)?, Format::Table, out)
        }
        Command::Clone { folder, .. } => print(database.clone_to(folder)?, Format::Table, out),
        Command::Grep(arguments) => arguments.run(&database, &hints, out),
        Command::Similar(arguments) => arguments.run(&database, out),
        Command::Diff(arguments) => arguments.run(&database, out),
        Command::Bisect(arguments) => arguments.run(&database, out),
        Command::Core { minimal, arguments } => arguments.core(minimal, &database, out),
        Command::Profile { trial, arguments } => arguments.profile(trial, &database, out),
        Command::Repair(arguments) => arguments.run(&database, out),
        Command::Tune(arguments) => arguments.run(&database, out),
        Command::Import(arguments) => arguments.run(&database, out),
        Command::Forget(arguments) => arguments.run(&database, out),
        Command::Export(arguments) => arguments.run(&database, out),
        Command::Shrink(arguments) => arguments.run(&database, out),
        Command::Prove(arguments) => arguments.run(&database, out),
        Command::Ingest(arguments) => arguments.run(&database, &hints, out),
        Command::Qlang(arguments) => arguments.run(&database, &cli.db, out),
        Command::Sql(arguments) => arguments.run(&database, &cli.db, out),
        Command::Solve(arguments) => arguments.run(&database, &hints, out),
        Command::Smtsolver(arguments) => arguments.run(&database, out),
        Command::Selector(command) => command.run(&database, out),
        Command::SlurmTask { campaign, first, index } => {
            database.work_on_slurm_task(&campaign, first + index).map(|()| Done::Fully)
        }
        Command::Check(arguments) => arguments.run(&database, out),
        Command::List(arguments) => arguments.run(&database, out),
        Command::Record { .. } => unreachable!("it is handled above"),
        Command::Completions { shell } => {
            // The generator panics if its writer fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "smtquery", &mut script);
            Ok(out.write_all(&script).map(|()| Done::Fully)?)
        }
    }
}
