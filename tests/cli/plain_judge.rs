//! "Judging" of the manual once more, as plainly as it can be written, and random runs to judge. It shares no logic
//! with the product.

use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

/// Each solver with its family. The first two are one program.
pub const SOLVERS: [(&str, &str); 4] = [("a", "a"), ("a2", "a"), ("b", "b"), ("c", "c")];

#[derive(Debug, Clone, Copy)]
pub struct Said {
    pub answer: &'static str,
    pub seconds: f64,
    /// Whether its model is valid, if it has one.
    pub model: Option<bool>,
}

#[derive(Debug, Clone)]
pub struct Attempt {
    pub limit: f64,
    /// One for each query that it reached.
    pub answers: Vec<Said>,
}

#[derive(Debug)]
pub struct Instance {
    /// One for each query.
    pub statuses: Vec<Option<&'static str>>,
    /// For each solver its runs. Only a file with one query has several.
    pub attempts: Vec<Vec<Attempt>>,
}

/// How one solver stands on one instance under a limit.
#[derive(Debug, Clone)]
pub struct Standing {
    pub word: &'static str,
    pub reason: &'static str,
    pub is_timeout: bool,
    pub seconds: f64,
    pub par2: f64,
    /// The answer and the standing of each query that it answered in time.
    pub queries: Vec<(&'static str, &'static str)>,
}

pub fn is_decided(answer: &str) -> bool {
    answer == "sat" || answer == "unsat"
}

fn standing_for(reason: &str) -> &'static str {
    match reason {
        "" => "correct",
        "invalid model" | "contradicts itself" | "contradicts the verdict" => "wrong",
        "no verdict" => "disputed",
        _ => "unsolved",
    }
}

impl Attempt {
    /// Times are whole eighths, so that their sums are exact.
    fn random(random: &mut SmallRng, queries: usize) -> Attempt {
        let mut attempt =
            Attempt { limit: if random.random_bool(0.85) { 10.0 } else { 4.0 }, answers: Vec::new() };
        while attempt.answers.len() < queries
            && attempt.answers.last().is_none_or(|last| last.answer != "timeout")
        {
            let answer =
                *["sat", "sat", "sat", "sat", "sat", "unsat", "unsat", "unknown"].choose(random).unwrap();
            let seconds = f64::from(random.random_range(1..100 / queries as u32 + 8)) / 8.0;
            let model = (answer == "sat" && random.random_bool(0.1)).then(|| random.random_bool(0.5));
            let left = attempt.limit - attempt.seconds();
            let timeout = Said { answer: "timeout", seconds: left, model: None };
            attempt.answers.push(if seconds < left { Said { answer, seconds, model } } else { timeout });
        }
        attempt
    }

    pub fn seconds(&self) -> f64 {
        self.answers.iter().map(|said| said.seconds).sum()
    }

    /// The first answer that decides nothing, or else the last.
    pub fn result(&self) -> &'static str {
        self.answers.iter().find(|said| !is_decided(said.answer)).or(self.answers.last()).unwrap().answer
    }
}

impl Instance {
    pub fn random(random: &mut SmallRng) -> Instance {
        let queries = if random.random_bool(0.35) { 3 } else { 1 };
        let statuses = (0..queries)
            .map(|_| *[None, None, None, Some("sat"), Some("unsat")].choose(random).unwrap())
            .collect();
        let attempts = SOLVERS.map(|_| {
            let runs = *[0, 1, 1, 1, 1, 1, 1, 1, 2, 3].choose(random).unwrap();
            let mut attempts = Vec::from_iter((0..runs).map(|_| Attempt::random(random, queries)));
            attempts.truncate(if queries > 1 { 1 } else { 3 });
            // Repetitions have one limit.
            let first = attempts.first().map(|attempt| attempt.limit);
            attempts.retain(|attempt| Some(attempt.limit) == first);
            attempts
        });
        Instance { statuses, attempts: attempts.into() }
    }

    fn said(&self, solver: usize, query: usize) -> Vec<Said> {
        self.attempts[solver].iter().filter_map(|attempt| attempt.answers.get(query).copied()).collect()
    }

    fn says(&self, solver: usize, query: usize, answer: &str) -> bool {
        self.said(solver, query).iter().any(|said| said.answer == answer)
    }

    fn has_model(&self, solver: usize, query: usize, is_valid: bool) -> bool {
        self.said(solver, query).iter().any(|said| said.model == Some(is_valid))
    }

    /// The verdict on `query` and its basis. Queries that nobody has reached have none, but for the first.
    pub fn verdict(&self, query: usize) -> Option<(&'static str, &'static str)> {
        let solvers = || 0..SOLVERS.len();
        if solvers().any(|solver| self.has_model(solver, query, true)) {
            return Some(("sat", "model"));
        }
        let family_says = |family: &str, answer| {
            let mut members = solvers().filter(|&solver| SOLVERS[solver].1 == family);
            members.any(|solver| self.says(solver, query, answer) && !self.has_model(solver, query, false))
        };
        let votes = |answer, opposite| {
            ["a", "b", "c"]
                .into_iter()
                .filter(|family| family_says(family, answer) && !family_says(family, opposite))
                .count()
        };
        let sat = votes("sat", "unsat");
        let unsat = votes("unsat", "sat");
        let basis = if sat + unsat == 1 { "single" } else { "majority" };
        let voted = (sat != unsat).then_some((if sat > unsat { "sat" } else { "unsat" }, basis));
        match self.statuses[query] {
            _ if query > 0 && solvers().all(|solver| self.said(solver, query).is_empty()) => None,
            Some(status) if voted.is_none_or(|(answer, _)| answer != status) => Some((status, "status")),
            _ => voted,
        }
    }

    pub fn is_disputed(&self) -> bool {
        let is_said = |query, answer| (0..SOLVERS.len()).any(|solver| self.says(solver, query, answer));
        (0..self.statuses.len()).any(|query| is_said(query, "sat") && is_said(query, "unsat"))
    }

    /// The runs of `solver`, from the quickest that decides to the slowest that does not.
    fn in_order(&self, solver: usize) -> Vec<&Attempt> {
        let mut attempts = Vec::from_iter(&self.attempts[solver]);
        attempts.sort_by_key(|attempt| (!is_decided(attempt.result()), (attempt.seconds() * 8.0) as u32));
        attempts
    }

    /// What `solver` says to `query`, and why that is not correct. The answer is empty if it says both.
    fn judged(&self, solver: usize, query: usize) -> (&'static str, &'static str) {
        let attempts = self.in_order(solver);
        let answer = match ["sat", "unsat"].map(|answer| self.says(solver, query, answer)) {
            [true, true] => "",
            [true, false] => "sat",
            [false, true] => "unsat",
            [false, false] => attempts[(attempts.len() - 1) / 2].answers[query].answer,
        };
        let reason = match self.verdict(query) {
            _ if self.has_model(solver, query, false) => "invalid model",
            _ if answer.is_empty() => "contradicts itself",
            _ if !is_decided(answer) => answer,
            Some((verdict, _)) if verdict == answer => "",
            Some(_) => "contradicts the verdict",
            None => "no verdict",
        };
        (answer, reason)
    }

    /// `None` if `solver` has no run, or a lower limit has stopped it. Without a `limit` it stands under its own.
    pub fn standing(&self, solver: usize, limit: Option<f64>) -> Option<Standing> {
        let attempts = self.in_order(solver);
        let median = *attempts.get(attempts.len().saturating_sub(1) / 2)?;
        let upper = attempts[attempts.len() / 2];
        let seconds = if is_decided(upper.result()) {
            median.seconds().midpoint(upper.seconds())
        } else {
            median.seconds()
        };
        let limit = limit.unwrap_or(median.limit);
        let is_late = seconds > limit;
        let has_decided = is_decided(attempts[0].result());
        let is_timeout = !has_decided && median.result() == "timeout";
        if is_timeout && median.limit < limit {
            return None;
        }
        let elapsed = |query: usize| match self.statuses.len() {
            1 => seconds,
            _ => median.answers[..=query].iter().map(|said| said.seconds).sum(),
        };
        let in_time = (0..median.answers.len()).filter(|&query| elapsed(query) <= limit);
        let judged = Vec::from_iter(in_time.map(|query| self.judged(solver, query)));
        let mut reasons = judged.iter().map(|&(_, reason)| reason);
        let reason = match reasons.clone().find(|reason| standing_for(reason) == "wrong") {
            Some(wrong) => wrong,
            None if is_late && !is_timeout => "late",
            None if !has_decided => median.result(),
            None => reasons.find(|reason| !reason.is_empty()).unwrap_or(""),
        };
        Some(Standing {
            word: standing_for(reason),
            reason,
            is_timeout: is_timeout || is_late,
            seconds: seconds.min(limit),
            par2: if reason.is_empty() { seconds } else { 2.0 * limit },
            queries: judged.into_iter().map(|(answer, reason)| (answer, standing_for(reason))).collect(),
        })
    }
}

impl Standing {
    pub fn is_solved(&self) -> bool {
        self.word == "correct"
    }

    pub fn count(&self, word: &str) -> usize {
        self.queries.iter().filter(|(_, standing)| *standing == word).count()
    }
}
