//! Judges all runs of one formula, query by query. A plain file is a script of one query.

mod judgement;
mod outcome_rows;
mod repetitions;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

pub use self::judgement::{Judgement, Standing};
pub use self::outcome_rows::{OutcomeRow, Owner, QueryOutcomeRow, Worth};
pub use self::repetitions::Repetitions;
pub use self::verdict::{Basis, Verdict};
use self::verdict::{Grounds, Testimony};
use crate::{Answer, Answers, CoreCheck, Coverage, Families, Purpose, Run, Said};

/// What is known of a formula apart from its runs.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// The `:status` of its first query, if that is sat or unsat.
    pub status: Option<Answer>,
    /// The answers that were imported for it, one for each origin. They are to its first query.
    pub references: Vec<Answer>,
    /// The `:status` of each query. It is needed only if some run covers several.
    pub query_statuses: Vec<Option<Answer>>,
    /// How many `assert` commands it has. That is needed only if some run has a core.
    pub assertions: Option<i64>,
    /// How many queries it has, as an imported list of benchmarks says.
    pub queries: Option<i64>,
}

/// What one setting of a solver has achieved on one formula. It becomes a row of `outcomes`.
#[derive(Debug, Clone)]
pub struct Outcome<'a> {
    pub repetitions: Repetitions<'a>,
    pub result: Answer,
    pub judgement: Judgement,
    pub verdict: Verdict,
    pub correct_queries: i64,
    pub wrong_queries: i64,
    /// How many queries it had to answer, if that is known.
    pub queries: Option<i64>,
    /// Its runs differ on some query, and some of them is wrong.
    pub is_unstable: bool,
    /// The assertions of the file less those of the core.
    pub reduction: Option<i64>,
}

/// The same on one query.
#[derive(Debug, Clone)]
struct QueryOutcome {
    /// The position of the outcome of the whole script.
    outcome: usize,
    /// Counted from 0.
    position: usize,
    testimony: Testimony,
    seconds: f64,
    is_repeated: bool,
    judgement: Judgement,
}

/// All that follows from the runs of one formula.
#[derive(Debug)]
pub struct Judged<'a> {
    pub outcomes: Vec<Outcome<'a>>,
    /// Sorted by the query.
    queries: Vec<QueryOutcome>,
    /// One for each query that some run has reached.
    pub verdicts: Vec<Verdict>,
}

/// Judges `runs`, which are all the runs of one formula.
pub fn judge_formula<'a>(runs: &'a [Run], known: &Known, families: &Families) -> Judged<'a> {
    let all = Repetitions::of_all(runs.iter().filter(|run| run.counts() && !run.purpose.is_aside()));
    let mut queries = answers_by_query(&all, families);
    let verdicts = verdicts_on(&queries, runs, known);
    for answer in &mut queries {
        answer.judgement = answer.testimony.judgement(&verdicts[answer.position]);
    }
    let mut outcomes = Vec::from_iter(all.into_iter().map(|some| Outcome::before_queries(some, known)));
    queries.iter().for_each(|answer| outcomes[answer.outcome].add(answer));
    finish(&mut outcomes, &verdicts, known);
    Judged { outcomes, queries, verdicts }
}

/// What each of `all` says to each query that it has reached, sorted by the query and not yet judged.
fn answers_by_query(all: &[Repetitions], families: &Families) -> Vec<QueryOutcome> {
    let mut answers: Vec<QueryOutcome> = Vec::with_capacity(all.len());
    let mut first_with_problem: BTreeMap<&str, usize> = BTreeMap::new();
    let mut said: Vec<Said> = Vec::new();
    for position in 0.. {
        let start = answers.len();
        let mut is_repeated = false;
        for (outcome, some) in all.iter().enumerate() {
            said.clear();
            said.extend(some.runs.iter().filter_map(|run| run.said(position)));
            let Some(first) = said.first() else { continue };
            if let Some(problem) = first.problem {
                is_repeated |= *first_with_problem.entry(problem).or_insert(position) < position;
            }
            let seconds = |said: &Said| said.seconds.unwrap_or(f64::INFINITY);
            said.sort_by(|a, b| {
                b.answer.is_decided().cmp(&a.answer.is_decided()).then(seconds(a).total_cmp(&seconds(b)))
            });
            answers.push(QueryOutcome {
                outcome,
                position,
                testimony: Testimony::of(&said, some, families),
                seconds: seconds(&said[(said.len() - 1) / 2]).midpoint(seconds(&said[said.len() / 2])),
                is_repeated: false,
                judgement: Judgement::Unknown,
            });
        }
        if answers.len() == start {
            break;
        }
        answers[start..].iter_mut().for_each(|answer| answer.is_repeated = is_repeated);
    }
    answers
}

/// One for each query that has `answers`. The first query has one in any case.
fn verdicts_on(answers: &[QueryOutcome], runs: &[Run], known: &Known) -> Vec<Verdict> {
    let cores = runs.iter().filter(|run| run.counts()).flat_map(|run| &run.evidence.cores);
    let confirmed: BTreeSet<i64> =
        cores.filter(|member| member.core_check == CoreCheck::Confirmed).map(|member| member.query).collect();
    let verdict = |(position, answers): (usize, &[QueryOutcome])| {
        let grounds = Grounds {
            references: if position == 0 { &known.references } else { &[] },
            status: if position == 0 {
                known.status
            } else {
                known.query_statuses.get(position).copied().flatten()
            },
            has_confirmed_core: confirmed.contains(&(position as i64 + 1)),
        };
        Verdict::of(answers.iter().map(|answer| &answer.testimony), grounds)
    };
    let no_answers = answers.is_empty().then_some(answers);
    answers.chunk_by(|a, b| a.position == b.position).chain(no_answers).enumerate().map(verdict).collect()
}

impl<'a> Outcome<'a> {
    /// It is correct until one of its queries is not.
    fn before_queries(repetitions: Repetitions<'a>, known: &Known) -> Outcome<'a> {
        let median = repetitions.median();
        let counts = |run: &&Run| match run.answers {
            Answers::Counted { correct, wrong } => (correct, wrong),
            Answers::One | Answers::ByQuery(_) => (0, 0),
        };
        let wrong_queries = repetitions.runs.iter().map(|run| counts(run).1).max().unwrap_or(0);
        let core = median.evidence.scored_core;
        Outcome {
            result: repetitions.result,
            judgement: if wrong_queries > 0 { Judgement::AgainstVerdict } else { Judgement::Correct },
            verdict: Verdict::default(),
            correct_queries: counts(&median).0,
            wrong_queries,
            queries: None,
            is_unstable: false,
            reduction: core.reduction.or(known.assertions.zip(core.size).map(|(all, kept)| all - kept)),
            repetitions,
        }
    }

    /// A script has the judgement of its first wrong query, or else of the first that is not correct.
    fn add(&mut self, answer: &QueryOutcome) {
        let standing = answer.judgement.standing();
        if self.judgement == Judgement::Correct || (standing == Standing::Wrong && self.wrong_queries == 0) {
            self.judgement = answer.judgement;
        }
        self.correct_queries += i64::from(standing == Standing::Correct);
        self.wrong_queries += i64::from(standing == Standing::Wrong);
        self.is_unstable |= answer.testimony.is_unstable;
    }

    fn is_of_script(&self) -> bool {
        self.repetitions.median().coverage().is_of_script()
    }
}

/// Gives each of `outcomes` the verdict of its script, and what follows from the queries that it has not reached.
fn finish(outcomes: &mut [Outcome], verdicts: &[Verdict], known: &Known) {
    let runs = || outcomes.iter().map(|outcome| outcome.repetitions.median());
    let given = runs().filter_map(|run| Some(run.local()?.query_count as i64)).max();
    let read = Some(known.query_statuses.len() as i64).filter(|&count| count > 0);
    let of_script = read.max(given).or(known.queries);
    // An instance has one verdict, though an imported run may have given a single answer to several queries.
    let has_plain_script = runs().any(|run| run.purpose == Purpose::PLAIN && run.coverage().is_of_script());
    let verdict_of_script = Verdict::of_script(verdicts, of_script.unwrap_or(1) as usize);

    for outcome in outcomes {
        let median = outcome.repetitions.median();
        outcome.queries = if outcome.is_of_script() { of_script } else { Some(1) };
        outcome.verdict =
            if outcome.is_of_script() || has_plain_script { verdict_of_script } else { verdicts[0] };
        let has_all = outcome.correct_queries >= outcome.queries.unwrap_or(1);
        // An imported run says how many queries it answered rightly, and not what it said.
        if let (Coverage::Counted, true, Some(&Some(last))) =
            (median.coverage(), has_all, known.query_statuses.last())
        {
            outcome.result = last;
        }
        outcome.judgement = match Judgement::of_undecided(outcome.result) {
            _ if median.is_partial() => Judgement::Partial,
            _ if outcome.wrong_queries > 0 => outcome.judgement,
            Some(undecided) => undecided,
            None if outcome.judgement == Judgement::Correct && !has_all => Judgement::QueriesLeft,
            None => outcome.judgement,
        };
    }
}

#[cfg(test)]
mod tests;
