//! What became of an instance or a query between an old solver and a new one.

use crate::{Answer, Standing};

rows::words! {
    /// The worst comes first. An instance has at most one.
    Change {
        /// The new solver is wrong, and the old one was not.
        Wrong = "wrong",
        /// One says sat and the other unsat, and the new one is not known to be newly wrong.
        Flipped = "flipped",
        /// The old one solved it, or gave an answer that is disputed, and the new one does not solve it.
        Lost = "lost",
        /// The new one solves it, and the old one did not.
        Gained = "gained",
        Slower = "slower",
        Faster = "faster",
        /// It was one of the last four, and did not show again in most of its trials.
        Flaky = "flaky",
    }
}

/// When a time is slower than another.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Threshold {
    /// It is more than this many times the other,
    pub factor: f64,
    /// and more than this many seconds above it.
    pub margin: f64,
}

impl Default for Threshold {
    fn default() -> Self {
        Threshold { factor: 2.0, margin: 0.5 }
    }
}

/// How one solver did on one instance or query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Showing {
    pub answer: Answer,
    pub standing: Standing,
    pub seconds: Option<f64>,
    /// The times of the quickest and of the slowest repetition, where those are known.
    pub spread: [Option<f64>; 2],
}

impl Threshold {
    /// Repeated runs must not overlap: the quickest of the slower solver took longer than the slowest of the other.
    fn is_slower(self, slow: Showing, quick: Showing) -> bool {
        let Some((median, other)) = slow.seconds.zip(quick.seconds) else { return false };
        let are_apart = slow.spread[0].unwrap_or(median) > quick.spread[1].unwrap_or(other);
        median > self.factor * other && median - other > self.margin && are_apart
    }

    /// Whether a solver that has changed from `old` to `new` has changed at least as far as `change` says.
    pub fn shows(self, change: Change, old: Showing, new: Showing) -> bool {
        let shown = self.change(old, new);
        shown == Some(change)
            || matches!(
                (change, shown),
                (Change::Slower, Some(Change::Lost)) | (Change::Faster, Some(Change::Gained))
            )
    }

    /// The change in time alone.
    pub fn change_in_time(self, old: Showing, new: Showing) -> Option<Change> {
        let slower = self.is_slower(new, old).then_some(Change::Slower);
        slower.or(self.is_slower(old, new).then_some(Change::Faster))
    }

    pub fn change(self, old: Showing, new: Showing) -> Option<Change> {
        let flips = old.answer.is_decided() && new.answer.is_decided() && old.answer != new.answer;
        match (old.standing, new.standing) {
            (before, Standing::Wrong) if before != Standing::Wrong => Some(Change::Wrong),
            _ if flips => Some(Change::Flipped),
            (Standing::Correct, Standing::Correct) => self.change_in_time(old, new),
            (Standing::Correct, _) | (Standing::Disputed, Standing::Unsolved) => Some(Change::Lost),
            (_, Standing::Correct) => Some(Change::Gained),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(answer: Answer, standing: Standing) -> Showing {
        Showing { answer, standing, seconds: Some(1.0), spread: [None; 2] }
    }

    fn change(old: Showing, new: Showing) -> Option<Change> {
        Threshold::default().change(old, new)
    }

    #[test]
    fn slower_needs_the_factor_the_margin_and_repetitions_that_do_not_overlap() {
        let once = |seconds| Showing { seconds: Some(seconds), ..said(Answer::Sat, Standing::Correct) };
        assert_eq!(change(once(1.0), once(2.5)), Some(Change::Slower));
        assert_eq!(change(once(2.5), once(1.0)), Some(Change::Faster));
        assert_eq!(change(once(0.01), once(0.4)), None);
        assert_eq!(change(once(10.0), once(19.0)), None);
        assert_eq!(change(Showing { spread: [Some(0.9), Some(3.0)], ..once(1.0) }, once(2.5)), None);
    }

    #[test]
    fn an_answer_that_turns_is_a_change_whatever_the_verdict() {
        use Standing::{Correct, Disputed, Wrong};
        let turn = |old, new| change(said(Answer::Sat, old), said(Answer::Unsat, new));
        assert_eq!(turn(Disputed, Disputed), Some(Change::Flipped));
        assert_eq!(turn(Wrong, Correct), Some(Change::Flipped));
        assert_eq!(turn(Correct, Wrong), Some(Change::Wrong));
        assert_eq!(change(said(Answer::Sat, Wrong), said(Answer::Sat, Wrong)), None);
    }
}
