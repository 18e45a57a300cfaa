//! What became of an instance between an old solver and a new one.

crate::words! {
    /// The worst comes first. An instance has at most one.
    Change {
        /// The new solver is wrong, and the old one was not.
        Wrong = "wrong",
        /// The old one solved it, and the new one does not.
        Lost = "lost",
        /// The new one solves it, and the old one did not.
        Gained = "gained",
        Slower = "slower",
        Faster = "faster",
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

/// How one solver did on one instance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Showing {
    /// With the least, the median and the greatest time of its repeated runs.
    Solved {
        least: f64,
        median: f64,
        most: f64,
    },
    Unsolved,
    Wrong,
}

impl Threshold {
    /// Repeated runs must not overlap: the quickest of the slower solver took longer than the slowest of the other.
    fn is_slower(self, slow: Showing, quick: Showing) -> bool {
        let (Showing::Solved { least, median, .. }, Showing::Solved { median: other, most, .. }) =
            (slow, quick)
        else {
            return false;
        };
        median > self.factor * other && median - other > self.margin && least > most
    }

    pub fn change(self, old: Showing, new: Showing) -> Option<Change> {
        match (old, new) {
            (Showing::Solved { .. } | Showing::Unsolved, Showing::Wrong) => Some(Change::Wrong),
            (Showing::Solved { .. }, Showing::Unsolved) => Some(Change::Lost),
            (Showing::Unsolved | Showing::Wrong, Showing::Solved { .. }) => Some(Change::Gained),
            _ if self.is_slower(new, old) => Some(Change::Slower),
            _ if self.is_slower(old, new) => Some(Change::Faster),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slower_needs_the_factor_the_margin_and_repetitions_that_do_not_overlap() {
        let once = |seconds| Showing::Solved { least: seconds, median: seconds, most: seconds };
        let change = |old, new| Threshold::default().change(old, new);
        assert_eq!(change(once(1.0), once(2.5)), Some(Change::Slower));
        assert_eq!(change(once(2.5), once(1.0)), Some(Change::Faster));
        assert_eq!(change(once(0.01), once(0.4)), None);
        assert_eq!(change(once(10.0), once(19.0)), None);
        assert_eq!(change(Showing::Solved { least: 0.9, median: 1.0, most: 3.0 }, once(2.5)), None);
        assert_eq!(change(Showing::Wrong, Showing::Wrong), None);
    }
}
