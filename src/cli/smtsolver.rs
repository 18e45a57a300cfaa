use std::io::Write;
use std::path::Path;

use results::Answer;

use super::options::{Defining, LimitFlags};
use super::{Done, terminal};
use crate::store::Columns;
use crate::{Database, Error, Result, SolverOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as CVC5; `list solvers` shows all
    #[arg(id = "name", value_name = "SOLVER")]
    solver: String,
    /// A file, the name of an instance as SET:TRACK:FILE, or its set
    #[arg(id = "place", value_name = "PATH|NAME|SET")]
    set: String,
    /// Its track; '' for a file directly in its set
    #[arg(requires = "file")]
    track: Option<String>,
    /// Its file
    file: Option<String>,
    /// Print all that the solver printed, on standard output and standard error, in place of its answer
    #[arg(long)]
    whole_output: bool,
    #[command(flatten)]
    defining: Defining,
    #[command(flatten)]
    limits: LimitFlags,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let place = match self.track.as_deref().zip(self.file.as_deref()) {
            Some((track, file)) => Ok([self.set.as_str(), track, file]),
            None => Vec::from_iter(self.set.splitn(3, ':')).try_into(),
        };
        let options = SolverOptions {
            whole_output: self.whole_output,
            ..self.defining.added_to(self.limits.options())
        };
        let is_path = self.track.is_none() && Path::new(&self.set).exists();
        let mut response = match place {
            _ if is_path => database.solve_file(&self.solver, &self.set, &options)?,
            Ok(place) => database.solve_one(&self.solver, place, &options)?,
            Err(_) => {
                let advice = "name an instance as SET:TRACK:FILE, or as SET TRACK FILE";
                return Err(Error::Usage(format!("there is no file `{}`; {advice}", self.set)));
            }
        };
        let queries = response.details.take();
        let run = response.into_batch()?;
        let text = |column| run.texts(column)(0);
        if self.whole_output {
            writeln!(out, "{}", text("output").unwrap_or_default().trim_end())?;
            return Ok(Done::Fully);
        }
        let answers = queries.as_ref().unwrap_or(&run);
        for part in (0..answers.num_rows()).filter_map(answers.texts("result")).chain(text("model")) {
            writeln!(out, "{part}")?;
        }
        let is_decided = text("result").and_then(Answer::named).is_some_and(Answer::is_decided);
        if let Some(output) = text("output").filter(|_| !is_decided || run.ints("signal")(0).is_some()) {
            terminal::tell(output);
        }
        let solver = text("solver").unwrap_or_default();
        let seconds = run.floats("seconds")(0).unwrap_or_default();
        let check = text("model_check").map(|check| format!("; the model is {check}")).unwrap_or_default();
        terminal::tell(&format!("{solver} took {seconds:.3} s{check}."));
        Ok(Done::Fully)
    }
}
