//! What the changes on some instances amount to, in numbers and in words.

use indexmap::IndexMap;
use results::{Answer, Change, Mean};
use wording::counted;

use crate::error::Result;
use crate::extract::Job;
use crate::extract::standings::changes::{Changed, Changes};
use crate::extract::standings::comparison::{Row, rounded};
use crate::extract::standings::ratio::{RISK_OF_STATEMENT, Ratio};
use crate::extract::standings::samples::remarks_on_starting;

/// The kinds of change that the caption counts even if there is none.
const MAIN_KINDS: [Change; 5] = [Change::Wrong, Change::Lost, Change::Gained, Change::Slower, Change::Faster];

/// The PAR-2 of the old solver and of the new one, and the interval of their difference.
#[derive(Clone, Copy)]
pub(super) struct Par2 {
    pub(super) old: f64,
    pub(super) new: f64,
    pub(super) interval: Option<[f64; 2]>,
}

impl Par2 {
    /// It needs a time limit. The copies of a formula share its runs, so they vary together.
    fn of<'a>(rows: impl Iterator<Item = &'a Row>) -> Option<Par2> {
        let mut differences: IndexMap<_, f64, foldhash::fast::RandomState> = IndexMap::default();
        let mut sums = Par2 { old: 0.0, new: 0.0, interval: None };
        for row in rows {
            let (old, new) = row.outcomes[0].par2().zip(row.outcomes[1].par2())?;
            sums.old += old;
            sums.new += new;
            *differences.entry(row.formula).or_default() += new - old;
        }
        let mean = Mean::of(&Vec::from_iter(differences.into_values()))?;
        let interval =
            mean.interval(RISK_OF_STATEMENT).map(|ends| ends.map(|end| rounded(end * mean.count as f64)));
        Some(Par2 { interval, ..sums })
    }
}

/// Some instances, and what has changed on them.
pub(super) struct Summary<'a> {
    /// Positions in [`Changes::rows`].
    pub(super) rows: Vec<usize>,
    changed: Vec<&'a Changed>,
    pub(super) par2: Option<Par2>,
    pub(super) ratio: Option<Ratio>,
}

impl<'a> Summary<'a> {
    pub(super) fn of(job: &Job, changes: &Changes, rows: Vec<usize>, changed: Vec<&'a Changed>) -> Self {
        let measure = job.measure;
        let (par2, ratio) = rayon::join(
            || Par2::of(rows.iter().map(|&row| &changes.rows[row])),
            || Ratio::of(measure, &changes.samples, &changes.rows, rows.iter().copied()),
        );
        Summary { rows, changed, par2, ratio }
    }

    pub(super) fn of_all(job: &Job, changes: &'a Changes) -> Self {
        Summary::of(job, changes, (0..changes.rows.len()).collect(), changes.changed.iter().collect())
    }

    pub(super) fn count(&self, kind: Change) -> usize {
        self.changed.iter().filter(|changed| changed.change == kind).count()
    }

    fn headline(&self, job: &Job, rows: &[Row]) -> String {
        let shown = Change::ALL.iter().filter(|&&kind| MAIN_KINDS.contains(&kind) || self.count(kind) > 0);
        let kinds: Vec<String> = shown.map(|&kind| format!("{} {kind}", self.count(kind))).collect();
        let mut subject = counted(rows.len(), "instance");
        let has_scripts = rows.iter().any(Row::is_script);
        if let Some(queries) = rows.iter().map(|row| row.queries).sum::<Option<i64>>().filter(|_| has_scripts)
        {
            subject += &format!(" with {}", counted(queries, "query"));
        }
        let [old, new] = names(job);
        format!("From {old} to {new} on {subject}: {}.", kinds.join(", "))
    }

    /// The sign test on the formulas of which one solver does more.
    fn verdict_on_solving(&self, rows: &[Row]) -> &'static str {
        let lasting = self.changed.iter().filter(|changed| changed.change != Change::Flaky);
        let gain = |changed: &&Changed| {
            let row = &rows[changed.row];
            match row.outcomes[1].correct_queries - row.outcomes[0].correct_queries {
                // The answer that is lost was a disputed one.
                0 if changed.change == Change::Lost && !row.is_script() => (row.formula, -1),
                gain => (row.formula, gain),
            }
        };
        let gains: foldhash::HashMap<_, _> = lasting.map(gain).collect();
        let more = gains.values().filter(|&&gain| gain > 0).count();
        let fewer = gains.values().filter(|&&gain| gain < 0).count();
        match results::sign_test(more, fewer) <= RISK_OF_STATEMENT {
            true if more > fewer => "solves more",
            true => "solves less",
            false if more + fewer == 0 => "solves the same",
            false => "is not shown to solve more or less",
        }
    }

    fn verdict(&self, job: &Job, rows: &[Row]) -> String {
        let [old, new] = names(job);
        let on_solving = self.verdict_on_solving(rows);
        let on_speed = match self.ratio.map(|ratio| (ratio.is_fair, ratio.interval)) {
            None => "the two share no solved instance on which to compare their speed",
            Some((false, _)) => {
                "the times were not taken side by side, so they cannot tell noise from change"
            }
            Some((true, Some([low, _]))) if low > 1.0 => "it is slower",
            Some((true, Some([_, high]))) if high < 1.0 => "it is faster",
            Some((true, _)) => "no difference in speed is shown",
        };
        let has_lost_or_gained = self.count(Change::Lost) + self.count(Change::Gained) > 0;
        let on_par2 = match self.par2.and_then(|par2| par2.interval).filter(|_| has_lost_or_gained) {
            Some([low, _]) if low > 0.0 => " on what both solve; its PAR-2 is worse",
            Some([_, high]) if high < 0.0 => " on what both solve; its PAR-2 is better",
            _ => "",
        };
        let on_par2 = if self.ratio.is_some_and(|ratio| ratio.is_fair) { on_par2 } else { "" };
        format!("Compared with {old}, {new} {on_solving}, and {on_speed}{on_par2}.")
    }

    fn sentence_on_ratio(&self, job: &Job, rows: &[Row]) -> Option<String> {
        let ratio = self.ratio?;
        let is_in_cpu_time = rows.iter().flat_map(|row| &row.outcomes).any(|outcome| outcome.is_in_cpu_time);
        let measure =
            job.measure.statistic().unwrap_or(if is_in_cpu_time { "CPU time" } else { "wall time" });
        let interval =
            ratio.interval.map(|[low, high]| format!(", with a 95% interval of {low:.3} to {high:.3}"));
        let mut sentence = format!(
            "On {} that both solve, the ratio of {measure} is {:.3}{}.",
            counted(ratio.formulas, "formula"),
            ratio.value,
            interval.unwrap_or_default()
        );
        if ratio.left_out > 0 {
            sentence +=
                &format!(" That leaves out {} more, which were not timed side by side.", ratio.left_out);
        }
        if job.precision.is_some_and(|wanted| ratio.precision() > wanted) {
            sentence += match ratio.is_limited_by_formulas() || job.measure.statistic().is_some() {
                true => {
                    " That is wider than --precision asks for: the formulas differ, and only more of them would narrow it."
                }
                false => " That is wider than --precision asks for.",
            };
        }
        Some(sentence)
    }

    /// The summary must be that of all `changes`.
    pub(super) fn caption(&self, job: &Job, changes: &Changes) -> Result<String> {
        let rows = &changes.rows;
        let [old, new] = names(job);
        let mut lines = vec![self.headline(job, rows)];
        if job.compares_build_with_itself() {
            lines.push(format!(
                "{new} is the same build as {old}. Nothing has changed, so nothing was run again."
            ));
        } else if !rows.is_empty() {
            if let Some(Par2 { old, new, interval }) = self.par2 {
                let change = rounded(new - old);
                let digits = if change != 0.0 && change.abs() < 0.1 { 3 } else { 1 };
                let interval = interval.map(|[low, high]| {
                    format!(", with a 95% interval of {low:+.digits$} to {high:+.digits$} s")
                });
                lines.push(format!(
                    "PAR-2 goes from {old:.digits$} s to {new:.digits$} s: {change:+.digits$} s{}.",
                    interval.unwrap_or_default()
                ));
            }
            lines.extend(self.sentence_on_ratio(job, rows));
            lines.push(self.verdict(job, rows));
            lines.extend(remarks_on_starting(job, job.solvers, rows)?);
        }
        if let flipped @ 1.. = self.count(Change::Flipped)
            && job.originals.is_some()
        {
            lines.push(format!("The transformation changes {}.", counted(flipped, "answer")));
        }
        let has_stand_in = |row: &&Row| job.solvers[0].runs.stand_in_on(row.formula).is_some();
        if let standing_in @ 1.. = rows.iter().filter(has_stand_in).count() {
            let instances = counted(standing_in, "instance");
            lines.push(format!(
                "An earlier build stands in for {old} on {instances}, where that was not run or not accepted."
            ));
        }
        let have_failed = |row: &&Row| row.outcomes.iter().all(|outcome| outcome.result == Answer::Error);
        if let failed @ 1.. = rows.iter().filter(have_failed).count() {
            lines.push(format!("On {} both ended in an error.", counted(failed, "instance")));
        }
        Ok(lines.join("\n"))
    }
}

fn names<'a>(job: &Job<'a>) -> [&'a str; 2] {
    [0, 1].map(|side| job.solvers[side].name.as_str())
}
