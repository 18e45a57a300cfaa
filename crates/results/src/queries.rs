//! Judges all runs of one formula, query by query. A run with one answer has answered the first query.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::judge::{Grounds, Testimony};
use crate::{Answer, CoreCheck, Families, Mode, Outcome, QueryRun, Run, Standing, Verdict};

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

/// A row of `query_outcomes`.
#[derive(Debug, Clone)]
pub struct QueryOutcome {
    /// The position of the outcome of the whole script.
    pub outcome: usize,
    pub query: i64,
    pub testimony: Testimony,
    pub seconds: f64,
    /// The seconds of this query and of all before it.
    pub elapsed: f64,
    pub verdict: Verdict,
    pub standing: Standing,
    pub is_repeated: bool,
}

/// All that follows from the runs of one formula.
#[derive(Debug, Default)]
pub struct Judged<'a> {
    pub outcomes: Vec<Outcome<'a>>,
    pub queries: Vec<QueryOutcome>,
}

/// Judges `runs`, which are all the runs of one formula.
pub fn judge_formula<'a>(runs: &'a [Run], known: &Known, families: &Families) -> Judged<'a> {
    let members = runs.iter().filter(|run| !run.outdated).flat_map(|run| &run.cores);
    let confirmed: BTreeSet<i64> = members
        .filter(|member| member.core_check == CoreCheck::Confirmed)
        .map(|member| member.query)
        .collect();
    let mut outcomes = Outcome::of_all(
        runs.iter().filter(|run| run.mode != Mode::Checkpoint && !run.mode.is_aside()),
        families,
    );
    let mut queries = answers_by_query(&outcomes);
    let later = queries.partition_point(|answer| answer.query == 1);

    let has_one_answer = |outcome: &Outcome| outcome.correct_queries.is_none();
    let to_first = outcomes.iter().filter(|outcome| has_one_answer(outcome)).map(|outcome| outcome.testimony);
    let to_first: Vec<Testimony> =
        to_first.chain(queries[..later].iter().map(|answer| answer.testimony)).collect();
    let grounds = Grounds {
        references: &known.references,
        status: known.status,
        has_confirmed_core: confirmed.contains(&1),
    };
    let mut verdicts = vec![Verdict::of(&to_first, grounds)];
    for answers in queries[later..].chunk_by(|a, b| a.query == b.query) {
        let testimonies: Vec<Testimony> = answers.iter().map(|answer| answer.testimony).collect();
        let status = known.query_statuses.get(verdicts.len()).copied().flatten();
        let has_confirmed_core = confirmed.contains(&answers[0].query);
        verdicts.push(Verdict::of(&testimonies, Grounds { references: &[], status, has_confirmed_core }));
    }

    for outcome in outcomes.iter_mut().filter(|outcome| has_one_answer(outcome)) {
        outcome.verdict = verdicts[0];
        outcome.standing = outcome.testimony.standing(&verdicts[0]);
        let left_out = known.assertions.zip(outcome.median.core_size).map(|(all, core)| all - core);
        outcome.reduction = outcome.median.reduction.or(left_out);
    }
    for answer in &mut queries {
        answer.verdict = verdicts[answer.query as usize - 1];
        answer.standing = answer.testimony.standing(&answer.verdict);
    }
    if !outcomes.iter().all(has_one_answer) {
        judge_scripts(&mut outcomes, &queries, &verdicts, known);
    }
    Judged { outcomes, queries }
}

/// What each outcome that lists its queries says to each of them, sorted by the query and not yet judged.
fn answers_by_query(outcomes: &[Outcome]) -> Vec<QueryOutcome> {
    let count =
        outcomes.iter().flat_map(|outcome| &outcome.runs).map(|run| run.queries.len()).max().unwrap_or(0);
    let mut all: Vec<QueryOutcome> = Vec::new();
    let mut elapsed = vec![0.0; if count > 0 { outcomes.len() } else { 0 }];
    let mut first_with_problem: HashMap<&str, usize> = HashMap::default();
    for index in 0..count {
        let start = all.len();
        let mut is_repeated = false;
        for (position, outcome) in outcomes.iter().enumerate() {
            let mut answers: Vec<&QueryRun> =
                outcome.runs.iter().filter_map(|run| run.queries.get(index)).collect();
            let Some(first) = answers.first() else { continue };
            if let Some(problem) = &first.problem {
                is_repeated |= *first_with_problem.entry(problem).or_insert(index) < index;
            }
            answers.sort_by(|a, b| {
                b.result.is_decided().cmp(&a.result.is_decided()).then(a.seconds.total_cmp(&b.seconds))
            });
            let median = answers[(answers.len() - 1) / 2];
            let seconds = median.seconds.midpoint(answers[answers.len() / 2].seconds);
            elapsed[position] += seconds;
            let Testimony { family, is_of_doubtful_text, is_current, .. } = outcome.testimony;
            let said = Testimony::of_runs(
                answers.iter().map(|answer| (answer.result, answer.model_check)),
                median.result,
            );
            all.push(QueryOutcome {
                outcome: position,
                query: index as i64 + 1,
                testimony: Testimony { family, is_of_doubtful_text, is_current, ..said },
                seconds,
                elapsed: elapsed[position],
                verdict: Verdict::default(),
                standing: Standing::Unsolved,
                is_repeated: false,
            });
        }
        all[start..].iter_mut().for_each(|answer| answer.is_repeated = is_repeated);
    }
    all
}

/// A script of `count` queries has the verdict of its last query once all have one, on the weakest of their bases.
fn verdict_of_script(verdicts: &[Verdict], count: usize) -> Verdict {
    let of_last = |part: fn(&Verdict) -> Option<Answer>| {
        let is_whole = verdicts.len() >= count && verdicts.iter().all(|verdict| part(verdict).is_some());
        verdicts.last().and_then(part).filter(|_| is_whole)
    };
    let answer = of_last(|verdict| verdict.answer);
    Verdict {
        answer,
        basis: answer.and(verdicts.iter().filter_map(|verdict| verdict.basis).max()),
        without_status: of_last(|verdict| verdict.without_status),
        contradicts_status: verdicts.iter().any(|verdict| verdict.contradicts_status),
        is_disputed: verdicts.iter().any(|verdict| verdict.is_disputed),
    }
}

/// A script is wrong if any of its queries is, and correct if all are.
fn judge_scripts(outcomes: &mut [Outcome], queries: &[QueryOutcome], verdicts: &[Verdict], known: &Known) {
    let given = outcomes.iter().filter_map(|outcome| outcome.median.query_count).max();
    let read = Some(known.query_statuses.len() as i64).filter(|&count| count > 0);
    let known_count = read.max(given).or(known.queries);
    let count = known_count.unwrap_or(1) as usize;
    let verdict = verdict_of_script(verdicts, count);
    let has_plain_script =
        outcomes.iter().any(|one| one.median.mode == Mode::Plain && one.correct_queries.is_some());
    for outcome in outcomes.iter_mut() {
        if outcome.correct_queries.is_some() {
            outcome.testimony.is_unstable = false;
            outcome.queries = known_count;
            outcome.verdict = verdict;
        } else if has_plain_script && outcome.median.mode == Mode::Plain {
            // An instance has one verdict, though an imported run has given a single answer to several queries.
            outcome.verdict = verdict;
        }
    }
    for answer in queries {
        let whole = &mut outcomes[answer.outcome];
        let add =
            |count: Option<i64>, standing| count.map(|count| count + i64::from(answer.standing == standing));
        whole.correct_queries = add(whole.correct_queries, Standing::Correct);
        whole.wrong_queries = add(whole.wrong_queries, Standing::Wrong);
        whole.testimony.is_unstable |= answer.testimony.is_unstable;
    }
    for whole in outcomes.iter_mut().filter(|outcome| outcome.correct_queries.is_some()) {
        let has_all = whole.correct_queries >= Some(count as i64);
        // An imported run says how many queries it answered rightly, and not what it said.
        if let Some(&Some(last)) =
            known.query_statuses.last().filter(|_| has_all && whole.median.is_imported())
        {
            whole.testimony.answer = last;
        }
        whole.standing = match whole.testimony.answer.is_decided() {
            _ if whole.wrong_queries > Some(0) => Standing::Wrong,
            true if has_all => Standing::Correct,
            true if verdict.is_disputed => Standing::Disputed,
            _ => Standing::Unsolved,
        };
    }
}
