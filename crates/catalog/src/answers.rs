//! What the solvers of the chosen evaluations said.

use foldhash::HashMap;
use results::Answer;
use results::import::Measured;

use crate::benchmarks::{Query, Subject};
use crate::{Benchmarks, Catalog, Entrant, Error, Evaluations, Result};

/// The catalog says `unknown` for a timeout too. Such a run has used at least this share of the limit.
const SHARE_OF_A_TIMEOUT: f64 = 0.99;

/// One run. There are tens of millions, so it is small.
#[derive(Clone, Copy)]
pub struct Entry {
    /// A position in [`Benchmarks::all`].
    pub benchmark: u32,
    /// A position in [`Answers::entrants`].
    pub entrant: u32,
    /// It is 1 until the caller has counted the runs that are alike.
    pub repetition: u32,
    pub is_of_script: bool,
    answer: Answer,
    /// These two are NaN where they are not known.
    seconds: f64,
    cpu_seconds: f64,
}

/// What one solver said to the queries of one script.
#[derive(Default)]
struct Replies {
    correct: u32,
    wrong: u32,
    to_last_query: Option<Answer>,
    /// The sums of wall and CPU time, which are NaN once one is not known.
    times: [f64; 2],
}

#[derive(Default)]
pub struct Answers {
    pub entries: Vec<Entry>,
    /// Those that have some entry.
    pub entrants: Vec<Entrant>,
    /// How many results name a query, a solver or an evaluation that the catalog lacks.
    pub dangling: usize,
    /// By the benchmark and the entrant.
    scripts: HashMap<(u32, u32), Replies>,
}

impl Entry {
    pub fn lacks_time(&self) -> bool {
        self.answer.is_decided() && !self.is_of_script && self.seconds.is_nan() && self.cpu_seconds.is_nan()
    }
}

impl Replies {
    fn add(&mut self, query: Query, is_last: bool, answer: Option<Answer>, times: [f64; 2]) {
        let is_wrong = answer.zip(query.status).is_some_and(|(answer, status)| answer != status);
        self.wrong += u32::from(is_wrong);
        self.correct += u32::from(answer.is_some() && !is_wrong);
        self.times = [0, 1].map(|clock| self.times[clock] + times[clock]);
        if is_last {
            self.to_last_query = answer;
        }
    }
}

impl Answers {
    pub fn measured(&self, entry: &Entry) -> Measured {
        let known = |seconds: f64| Some(seconds).filter(|seconds| !seconds.is_nan());
        let replies = entry.is_of_script.then(|| &self.scripts[&(entry.benchmark, entry.entrant)]);
        Measured {
            answer: entry.answer,
            seconds: known(entry.seconds),
            cpu_seconds: known(entry.cpu_seconds),
            queries: replies.map(|replies| [replies.correct, replies.wrong]),
            ..Measured::default()
        }
    }

    /// A script has the answer to its last query if all were answered rightly.
    fn add_entries_of_scripts(&mut self, benchmarks: &Benchmarks) {
        self.entries.extend(self.scripts.iter().map(|(&(benchmark, entrant), replies)| {
            let has_all = replies.correct >= benchmarks.all[benchmark as usize].queries;
            let answer = replies.to_last_query.filter(|_| has_all).unwrap_or(Answer::Unknown);
            let [seconds, cpu_seconds] = replies.times;
            Entry { benchmark, entrant, repetition: 1, is_of_script: true, answer, seconds, cpu_seconds }
        }));
    }
}

fn undecided([seconds, cpu_seconds]: [f64; 2], limit: Option<f64>) -> Answer {
    let time = if seconds.is_nan() { cpu_seconds } else { seconds };
    if limit.is_some_and(|limit| time >= SHARE_OF_A_TIMEOUT * limit) {
        Answer::Timeout
    } else {
        Answer::Unknown
    }
}

impl Catalog {
    pub fn answers(&self, benchmarks: &Benchmarks, evaluations: &Evaluations) -> Result<Answers> {
        let mut answers = Answers::default();
        // Memory that is reserved and never written costs nothing, while a vector that grows is copied.
        answers.entries.reserve_exact(self.count("Results")?);
        let mut entrants = HashMap::default();
        let sql = "SELECT evaluation, query, solverVariant, status, wallclockTime, cpuTime FROM Results";
        self.each("results", sql, |row| {
            let evaluation = row.int(0).and_then(|id| evaluations.positions.get(&id));
            let (evaluation, query) = match (evaluation, benchmarks.subject(row.int(1))) {
                (Some(None), _) | (_, Subject::OtherLogic) => return Ok(()),
                (Some(&Some(evaluation)), Subject::Chosen(query)) => (evaluation, query),
                (None, _) | (_, Subject::Unknown) => {
                    answers.dangling += 1;
                    return Ok(());
                }
            };
            let variant = row.int(2);
            let entrant = *entrants.entry((evaluation, variant)).or_insert_with(|| {
                let (name, family) = evaluations.variants.get(&variant?)?.clone();
                answers.entrants.push(Entrant { evaluation, name, family });
                Some(answers.entrants.len() as u32 - 1)
            });
            let Some(entrant) = entrant else {
                answers.dangling += 1;
                return Ok(());
            };
            let answer = row.answer(3);
            let times = [4, 5].map(|column| row.amount(column).unwrap_or(f64::NAN));
            let benchmark = &benchmarks.all[query.benchmark as usize];
            if benchmark.is_incremental || benchmark.queries > 1 {
                let replies = answers.scripts.entry((query.benchmark, entrant)).or_default();
                replies.add(query, query.number == benchmark.queries, answer, times);
            } else {
                answers.entries.push(Entry {
                    benchmark: query.benchmark,
                    entrant,
                    repetition: 1,
                    is_of_script: false,
                    answer: answer
                        .or_else(|| row.says_timeout(3).then_some(Answer::Timeout))
                        .unwrap_or_else(|| undecided(times, evaluations.all[evaluation].time_limit)),
                    seconds: times[0],
                    cpu_seconds: times[1],
                });
            }
            Ok::<_, Error>(())
        })?;
        answers.add_entries_of_scripts(benchmarks);
        Ok(answers)
    }
}
