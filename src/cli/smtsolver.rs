use std::io::{self, Write};

use super::Done;
use super::options::Limits;
use super::solve::check_runnable;
use crate::database::{Database, QueryOptions, SolverOptions};
use crate::engine::literal;
use crate::error::{Error, Result};
use crate::solve::{Settings, now};
use crate::store::Columns;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as CVC5; `list solvers` shows all
    solver: String,
    /// The set of the instance
    set: String,
    /// Its track; '' for a file directly in its set
    track: String,
    /// Its file
    file: String,
    #[command(flatten)]
    limits: Limits,
}

impl Arguments {
    pub(super) fn run(self, database: &Database, out: &mut dyn Write) -> Result<Done> {
        let (chosen, place) = (vec![self.solver], [self.set, self.track, self.file]);
        check_runnable(database, &chosen)?;
        let solver = database.roster().solver(&chosen[0])?.name;
        let settings = Settings { rerun_before: Some(now()), ..self.limits.settings() };
        let options = QueryOptions {
            solving: SolverOptions { settings, chosen, ..SolverOptions::default() },
            ..QueryOptions::default()
        };
        let quoted = place.each_ref().map(|part| literal(part)).join(":");
        database.query(&format!("Extract InstanceTable From {quoted}"), &options, &mut io::sink())?;

        let run = database.sql(&format!(
            "SELECT error, result, seconds, model, model_check, output FROM instances i \
             LEFT JOIN runs r ON r.formula = i.formula AND solver = {} WHERE name = {} ORDER BY started DESC LIMIT 1",
            literal(&solver),
            literal(&place.join(":"))
        ))?;
        let text = |column| run.texts(column)(0);
        let result = text("result").ok_or_else(|| {
            Error::Failed(format!("{}:{}", place.join(":"), text("error").unwrap_or_default()))
        })?;
        [Some(result), text("model")].into_iter().flatten().try_for_each(|part| writeln!(out, "{part}"))?;
        text("output")
            .into_iter()
            .filter(|_| !matches!(result, "sat" | "unsat"))
            .for_each(|output| database.progress.note(output));
        let check = text("model_check").map(|check| format!("; the model is {check}")).unwrap_or_default();
        database
            .progress
            .note(&format!("{solver} took {:.3} s{check}.", run.floats("seconds")(0).unwrap_or_default()));
        Ok(Done::Fully)
    }
}
