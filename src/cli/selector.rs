use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum};
use serde_json::json;
use wording::counted;

use super::Done;
use super::options::{DialectChoice, Names, Selection, names, seconds};
use crate::store::NewTable;
use crate::{Database, Format, PredictOptions, Result, SelectorReport, TrainOptions};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Compare ways to choose a solver by cross-validation, and save the best
    Train {
        #[command(flatten)]
        data: Data,
        /// Score on the names or paths in this file, in place of folds, and learn from the others
        #[arg(long, value_name = "@FILE")]
        test: Option<PathBuf>,
        /// The model file to write
        #[arg(long, value_name = "MODEL")]
        out: PathBuf,
        /// How the report is printed
        #[arg(long, default_value = "table")]
        format: ReportFormat,
    },
    /// Say what a model would run on each file, or run it
    Predict(Predict),
    /// Write an ASlib scenario, with the folds that training scores
    Aslib {
        #[command(flatten)]
        data: Data,
        /// The folder of the scenario
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum ReportFormat {
    Table,
    Json,
}

#[derive(clap::Args)]
pub(super) struct Data {
    /// The solvers to choose from; their stored or imported results are used
    #[arg(long, value_name = "A,B", value_parser = names, required = true)]
    solvers: Vec<Names>,
    #[command(flatten)]
    selection: Selection,
    /// Score all runs as if they had had this time limit [default: the smallest that they had]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Decides the folds and the random trees
    #[arg(long, value_name = "S", default_value = "0")]
    seed: u64,
    /// A table of your own features in place of ours, with names or paths in its column `name`
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// Use our features beside those of the table
    #[arg(long, requires = "features")]
    with_built_in: bool,
    /// Overwrite files that smtquery did not write
    #[arg(long)]
    force: bool,
}

impl Data {
    fn options(self) -> TrainOptions {
        let Data { solvers, selection, timeout, seed, features, with_built_in, force } = self;
        let instances = selection.instances();
        TrainOptions {
            solvers: solvers.concat(),
            instances,
            timeout,
            seed,
            features,
            with_built_in,
            test: None,
            force,
        }
    }
}

impl Command {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        match self {
            Command::Predict(predict) => predict.run(database, out),
            Command::Aslib { data, out: folder } => {
                super::print(database.write_aslib(folder, &data.options())?, Format::Table, out)
            }
            Command::Train { data, test, out: model, format } => {
                let without_at = |path: PathBuf| {
                    path.to_str().and_then(|text| text.strip_prefix('@')).map_or(path.clone(), PathBuf::from)
                };
                let options = TrainOptions { test: test.map(without_at), ..data.options() };
                let report = database.train_selector(&model, &options)?;
                match format {
                    ReportFormat::Table => print(&report, &model, out)?,
                    ReportFormat::Json => writeln!(out, "{:#}", json!(report))?,
                }
                Ok(Done::Fully)
            }
        }
    }
}

fn print(report: &SelectorReport, model: &Path, out: &mut dyn Write) -> Result<()> {
    let instances = counted(report.instances, "instance");
    let shapes = counted(report.shapes, "shape");
    let method = report
        .training_instances
        .map_or("cross-validated".into(), |others| format!("after learning from {others} others"));
    writeln!(out, "{instances} of {shapes}, time limit {} s, {method}\n", report.time_limit)?;
    let share = |share: f64| format!("{share:.3}");
    let scores = || report.scores.iter();
    let table = NewTable::default()
        .column("method", scores().map(|score| score.method.to_string()))
        .column("solved", scores().map(|score| score.solved))
        .column("par2", scores().map(|score| score.par2.round() as i64))
        .column("gap closed", scores().map(|score| share(score.gap_closed)))
        .column("95% interval", scores().map(|score| score.interval.map(share).join(" to ")))
        .column("families left out", scores().map(|score| score.gap_closed_families_left_out.map(share)));
    Format::Table.write_batch_on(super::terminal::screen(), &table.finish()?, out)?;

    writeln!(out, "\nKept in {}: {}.", model.display(), report.kept)?;
    if report.gap_closed <= 0.0 {
        writeln!(out, "It does no better than the best single solver here, so use that solver instead.")?;
    }
    match report.gap_closed_families_left_out {
        Some(gap) => {
            writeln!(out, "On instances of a new family, expect it to close {} of the gap.", share(gap))?
        }
        None => writeln!(out, "No family could be left out, so nothing shows how it does on others.")?,
    }
    let verdict = if report.beats_schedule { "beats" } else { "does not beat" };
    Ok(writeln!(out, "Learning {verdict} a fixed schedule by more than chance.")?)
}

#[derive(clap::Args)]
pub(super) struct Predict {
    /// A file that `selector train` wrote
    model: PathBuf,
    /// SMT-LIB scripts; they need not be ingested. Without any, it lists the features that the model needs
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The table of your own features, for a model that was trained on such [default files: all its rows]
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// How to read string escapes
    #[arg(long, default_value = "auto")]
    dialect: DialectChoice,
    /// Run the solvers, and print sat, unsat or unknown
    #[arg(long, requires = "files")]
    run: bool,
    /// Print the model after sat
    #[arg(long, requires = "run")]
    get_model: bool,
    /// The time for one file [default: the limit in training]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "run")]
    timeout: Option<f64>,
    /// The installed solver to run for one of the model [default: its name up to the @]
    #[arg(long = "use", value_name = "NAME=SOLVER", value_parser = pair, requires = "run")]
    uses: Vec<(String, String)>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, solver)| (name.into(), solver.into())).ok_or("write it as NAME=SOLVER")
}

impl Predict {
    fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let options = PredictOptions {
            dialect: self.dialect.fixed(),
            run: self.run,
            timeout: self.timeout,
            uses: self.uses,
            features: self.features,
        };
        let response = database.predict(&self.model, &self.files, &options, |prediction| {
            // On a single file it answers as a solver does.
            if !self.run || self.files.len() > 1 {
                write!(out, "{}: ", prediction.file.display())?;
            }
            writeln!(out, "{}", prediction.plan.as_deref().or(prediction.answer).unwrap_or_default())?;
            if let Some(model) = prediction.model.filter(|_| self.get_model) {
                writeln!(out, "{model}")?;
            }
            Ok(out.flush()?)
        })?;
        super::print_with_conclusion(response, Format::Table, out)
    }
}
