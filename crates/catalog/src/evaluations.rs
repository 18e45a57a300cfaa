//! The chosen evaluations, and the solvers that took part in them.

use foldhash::HashMap;
use wording::folded;

use crate::{Catalog, Error, Result};

rows::row! {
    /// One row for each competition or other evaluation that came from SMT-LIB's catalog.
    #[derive(Debug, Clone)]
    pub struct Evaluation {
        /// Its name, which is the origin of its solvers.
        pub evaluation: String,
        /// The year in its name, or else that of its date.
        pub year: Option<i64>,
        /// When its results were published, as `YYYY-MM-DD`.
        pub date: Option<String>,
        /// The limit on wall time in seconds.
        pub time_limit: Option<f64>,
        /// The memory limit in MiB.
        pub memory_limit: Option<i64>,
        /// Evaluations with the same number ran on the same machines. A larger one means older machines.
        pub hardware: Option<i64>,
        /// Its page on the web.
        pub link: Option<String>,
    }
}

/// A variant of a solver in one evaluation.
pub struct Entrant {
    /// A position in [`Evaluations::all`].
    pub evaluation: usize,
    pub name: String,
    /// The solver of which it is a variant.
    pub family: Option<String>,
}

#[derive(Default)]
pub struct Evaluations {
    pub all: Vec<Evaluation>,
    /// By their ids. One that is not chosen has `None`.
    pub(crate) positions: HashMap<i64, Option<usize>>,
    /// The name and the solver of each variant, by its id.
    pub(crate) variants: HashMap<i64, (String, Option<String>)>,
}

fn year_in(text: &str) -> Option<i64> {
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    numbers.into_iter().find(|year| (1990..2100).contains(year))
}

impl Evaluation {
    fn is_called(&self, word: &str) -> bool {
        let plain = |name: &str| folded(name).replace([' ', '-'], "");
        plain(word) == plain(&self.evaluation)
            || word.trim().parse().is_ok_and(|year| Some(year) == self.year)
    }
}

impl Catalog {
    /// Those whose names or years are among `chosen`, or all if that is empty. One without a time limit gets `time_limit`.
    pub fn evaluations(&self, chosen: &[String], time_limit: Option<f64>) -> Result<Evaluations> {
        let mut evaluations = Evaluations::default();
        let mut names = Vec::new();
        let sql =
            "SELECT id, name, date, wallclockLimit, memoryLimit, hardwareRevision, link FROM Evaluations";
        self.each("evaluations", sql, |row| {
            let id = row.int(0).unwrap_or_default();
            let name = row.text(1).unwrap_or_else(|| format!("evaluation {id}"));
            let date = row.text(2);
            // The catalog dates SMT-COMP 2012 a year too early.
            let year = year_in(&name).or_else(|| year_in(date.as_ref()?));
            let evaluation = Evaluation {
                year,
                date: date.and_then(|date| Some(format!("{}{}", year?, date.get(4..10)?))),
                time_limit: row.amount(3).filter(|&seconds| seconds > 0.0).or(time_limit),
                memory_limit: row.amount(4).map(|gigabytes| (gigabytes * 1024.0).round() as i64),
                hardware: row.int(5),
                link: row.text(6),
                // Each is an origin of its own.
                evaluation: if names.contains(&name) { format!("{name} ({id})") } else { name },
            };
            names.push(evaluation.evaluation.clone());
            let is_chosen = chosen.is_empty() || chosen.iter().any(|word| evaluation.is_called(word));
            evaluations.positions.insert(id, is_chosen.then_some(evaluations.all.len()));
            evaluations.all.extend(is_chosen.then_some(evaluation));
            Ok::<_, Error>(())
        })?;
        if let Some(word) =
            chosen.iter().find(|word| !evaluations.all.iter().any(|known| known.is_called(word)))
        {
            let all = names.join(", ");
            return Err(Error::Unknown(format!("the catalog has no evaluation `{word}`; it has {all}")));
        }
        let sql = "SELECT v.id, coalesce(fullName, s.name), s.name FROM SolverVariants v LEFT JOIN Solvers s ON s.id = v.solver";
        self.each("solvers", sql, |row| {
            evaluations.variants.extend(row.int(0).zip(row.text(1).map(|name| (name, row.text(2)))));
            Ok::<_, Error>(())
        })?;
        Ok(evaluations)
    }
}
