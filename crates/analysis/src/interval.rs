//! Intervals of integers. Every operation rounds outwards, so a result holds all possible values.

/// Stands for "no bound". Larger finite ends are widened to it.
const INFINITE: i64 = 1 << 61;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Interval {
    low: i64,
    high: i64,
}

impl Interval {
    pub(crate) const ALL: Interval = Interval { low: -INFINITE, high: INFINITE };
    pub(crate) const NATURAL: Interval = Interval { low: 0, high: INFINITE };

    /// If `high` is below `low` the formula has no model, so that any interval is true.
    pub(crate) fn new(low: i64, high: i64) -> Interval {
        Interval {
            low: low.clamp(-INFINITE, INFINITE - 1),
            high: high.max(low).clamp(1 - INFINITE, INFINITE),
        }
    }

    pub(crate) fn point(value: i64) -> Interval {
        Interval::new(value, value)
    }

    pub(crate) fn low(self) -> Option<i64> {
        (self.low > -INFINITE).then_some(self.low)
    }

    pub(crate) fn high(self) -> Option<i64> {
        (self.high < INFINITE).then_some(self.high)
    }

    pub(crate) fn value(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    fn between(low: Option<i64>, high: Option<i64>) -> Interval {
        Interval::new(low.unwrap_or(-INFINITE), high.unwrap_or(INFINITE))
    }

    /// The values that are at most some value of this interval.
    pub(crate) fn or_less(self) -> Interval {
        Interval { low: -INFINITE, ..self }
    }

    pub(crate) fn or_more(self) -> Interval {
        Interval { high: INFINITE, ..self }
    }

    pub(crate) fn negated(self) -> Interval {
        Interval { low: -self.high, high: -self.low }
    }

    pub(crate) fn plus(self, other: Interval) -> Interval {
        let sum = |a: Option<i64>, b: Option<i64>| Some(a? + b?);
        Interval::between(sum(self.low(), other.low()), sum(self.high(), other.high()))
    }

    pub(crate) fn times(self, factor: i64) -> Interval {
        match factor {
            0 => Interval::point(0),
            ..0 => self.negated().times(factor.saturating_neg()),
            _ => Interval::between(
                self.low().map(|v| v.saturating_mul(factor)),
                self.high().map(|v| v.saturating_mul(factor)),
            ),
        }
    }

    /// The integers whose product with `factor`, which is not 0, lies in this interval.
    pub(crate) fn over(self, factor: i64) -> Interval {
        if factor < 0 {
            return self.negated().over(-factor);
        }
        Interval::between(
            self.low().map(|v| -(-v).div_euclid(factor)),
            self.high().map(|v| v.div_euclid(factor)),
        )
    }

    pub(crate) fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The common part. If there is none the formula has no model, any bound is true, and this gives the
    /// end of `self` that is nearest to `other`.
    pub(crate) fn meet(self, other: Interval) -> Interval {
        Interval { low: other.low.clamp(self.low, self.high), high: other.high.clamp(self.low, self.high) }
    }
}
