//! Any number of solvers in order, and which of their differences are more than chance.

use indexmap::IndexMap;
use results::{Mean, Standing};
use wording::counted;

use crate::engine::NamedSolver;
use crate::error::{Error, Result};
use crate::extract::standings::comparison::{Comparison, Row, rounded};
use crate::extract::standings::ratio::value_on;
use crate::extract::standings::samples::{Samples, remarks_on_starting};
use crate::extract::{Extractor, Job, Order};
use crate::response::Response;
use crate::store::without_columns;

pub(super) const EXTRACTOR: Extractor = Extractor {
    orders: Some(orders),
    ..Extractor::new(
        "Ranking",
        "The solvers in the order of their PAR-2, each with those that it beats by more than chance",
        run,
    )
    .of_solvers()
    .on_shared_instances()
    .with_groups()
};

rows::row! {
    struct Line {
        solver: String,
        /// One more than the number of solvers that beat it.
        rank: usize,
        solved: usize,
        wrong: usize,
        par2: f64,
        /// The same sum for the statistic that is measured.
        cost: f64,
        beats: String,
    }
}

/// The solvers of one group, each with what it costs on each row.
struct Field {
    comparison: Comparison,
    samples: Samples,
    costs: Vec<Vec<f64>>,
}

/// A test of whether one solver beats another. Both are positions in a [`Field`].
struct Duel {
    better: usize,
    worse: usize,
    chance: f64,
}

/// The solvers of `job` that `comparison` has.
fn solvers_of(job: &Job, comparison: &Comparison) -> Vec<NamedSolver> {
    let is_present = |name: &String| comparison.solvers.iter().any(|(present, _)| present == name);
    job.solvers.iter().filter(|solver| is_present(&solver.name)).cloned().collect()
}

fn orders(job: &Job) -> Result<Vec<Order>> {
    let Comparison { mut rows, limits, .. } = job.comparison()?.common(job.progress);
    Ok(Samples::read(job, &mut rows)?.order_first_heats(job, &rows, limits.seconds))
}

impl Field {
    fn of(job: &Job, mut comparison: Comparison) -> Result<Field> {
        let samples = Samples::read(&job.with_solvers(&solvers_of(job, &comparison)), &mut comparison.rows)?;
        let rows = &comparison.rows;
        let value = |row: usize, solver: usize| {
            value_on(job.measure, &samples, row, &rows[row], solver)
                .filter(|_| rows[row].outcomes[solver].is_solved())
        };
        let all_values =
            (0..rows.len()).flat_map(|row| (0..comparison.solvers.len()).map(move |solver| (row, solver)));
        // A statistic has no limit, so its greatest value stands for one.
        let greatest = job
            .measure
            .statistic()
            .map(|_| all_values.filter_map(|(row, solver)| value(row, solver)).fold(1.0, f64::max));
        let cost = |row: usize, solver: usize| match greatest {
            Some(greatest) if rows[row].outcomes[solver].is_solved() => {
                Some(value(row, solver).unwrap_or(0.0).min(greatest))
            }
            Some(greatest) => Some(results::par2(None, greatest)),
            None => rows[row].outcomes[solver].par2(),
        };
        let costs = (0..comparison.solvers.len())
            .map(|solver| (0..rows.len()).map(|row| cost(row, solver)).collect());
        let Some(costs) = costs.collect::<Option<Vec<Vec<f64>>>>() else {
            return Err(Error::Usage("PAR-2 needs a time limit; state it with --timeout".into()));
        };
        Ok(Field { comparison, samples, costs })
    }

    /// Times that were not taken side by side count only where they differ as much as `slower` asks.
    fn duel(&self, job: &Job, better: usize, worse: usize) -> Duel {
        let mut differences: IndexMap<_, f64, foldhash::fast::RandomState> = IndexMap::default();
        for (position, Row { formula, outcomes, .. }) in self.comparison.rows.iter().enumerate() {
            let may_be_noise = outcomes[better].is_solved()
                && outcomes[worse].is_solved()
                && !self.samples.is_fair_on(position)
                && job
                    .threshold
                    .change_in_time(outcomes[better].showing(), outcomes[worse].showing())
                    .is_none();
            let difference = self.costs[worse][position] - self.costs[better][position];
            *differences.entry(*formula).or_default() += if may_be_noise { 0.0 } else { difference };
        }
        let mean = Mean::of(&Vec::from_iter(differences.into_values())).filter(|mean| mean.value > 0.0);
        Duel { better, worse, chance: mean.map_or(1.0, Mean::chance) }
    }

    /// The best comes first.
    fn order(&self) -> Vec<usize> {
        let sums = Vec::from_iter(self.costs.iter().map(|costs| costs.iter().sum::<f64>()));
        let mut order = Vec::from_iter(0..sums.len());
        order.sort_by(|&a, &b| sums[a].total_cmp(&sums[b]));
        order
    }

    fn duels(&self, job: &Job) -> Vec<Duel> {
        let order = self.order();
        let pairs =
            (0..order.len()).flat_map(|better| (better + 1..order.len()).map(move |worse| (better, worse)));
        pairs.map(|(better, worse)| self.duel(job, order[better], order[worse])).collect()
    }

    fn line(&self, solver: usize, won: &[&Duel]) -> Line {
        let Comparison { rows, solvers, .. } = &self.comparison;
        let outcomes = || rows.iter().map(|row| &row.outcomes[solver]);
        let beaten =
            won.iter().filter(|duel| duel.better == solver).map(|duel| solvers[duel.worse].0.as_str());
        Line {
            solver: solvers[solver].0.clone(),
            rank: 1 + won.iter().filter(|duel| duel.worse == solver).count(),
            solved: outcomes().filter(|outcome| outcome.is_solved()).count(),
            wrong: outcomes().filter(|outcome| outcome.standing() == Standing::Wrong).count(),
            par2: rounded(outcomes().filter_map(|outcome| outcome.par2()).sum()),
            cost: rounded(self.costs[solver].iter().sum()),
            beats: Vec::from_iter(beaten).join(", "),
        }
    }

    fn has_unfair_times(&self) -> bool {
        let is_shared = |row: &Row| row.outcomes.iter().filter(|outcome| outcome.is_solved()).count() > 1;
        self.comparison
            .rows
            .iter()
            .enumerate()
            .any(|(position, row)| is_shared(row) && !self.samples.is_fair_on(position))
    }
}

fn run(job: &Job) -> Result<Response> {
    let (keys, comparisons): (Vec<_>, Vec<_>) = job.comparison_by_group()?.into_iter().unzip();
    if keys.is_empty() {
        return job.nothing();
    }
    let fields =
        comparisons.into_iter().map(|comparison| Field::of(job, comparison)).collect::<Result<Vec<_>>>()?;
    let duels = Vec::from_iter(fields.iter().map(|field| field.duels(job)));
    let holds = results::holding(&Vec::from_iter(duels.iter().flatten().map(|duel| duel.chance)));
    let mut lines = Vec::new();
    let mut next_holds = holds.iter();
    for ((key, field), duels) in keys.iter().zip(&fields).zip(&duels) {
        let won = Vec::from_iter(duels.iter().filter(|_| next_holds.next() == Some(&true)));
        lines.extend(field.order().into_iter().map(|solver| (key, field.line(solver, &won))));
    }

    let mut caption = vec![format!(
        "Of {} between two solvers, {} more than chance, with a risk of 5% for all together.",
        counted(holds.len(), "difference"),
        match holds.iter().filter(|&&holds| holds).count() {
            0 => "none is".into(),
            1 => "1 is".into(),
            several => format!("{several} are"),
        }
    )];
    if fields.iter().any(Field::has_unfair_times) {
        caption.push("Some times were not taken side by side and cannot tell noise from change, so only large differences in them count.".into());
    }
    if let [only] = &fields[..] {
        let solvers = solvers_of(job, &only.comparison);
        caption.extend(remarks_on_starting(job, &solvers, &only.comparison.rows)?);
    }
    let idle_columns: &[&str] = if job.measure.statistic().is_some() { &[] } else { &["cost"] };
    let table = without_columns(job.grouping.table(lines)?, idle_columns);
    Ok(Response { caption: Some(caption.join("\n")), ..Response::of_batch(table) })
}
