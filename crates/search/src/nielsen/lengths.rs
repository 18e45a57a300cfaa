//! Linear constraints over natural numbers: the lengths of the variables.

use std::collections::BTreeMap;

use num_integer::Integer;

use super::system::{Closed, Variable};

/// Coefficients beyond this make a state too large to go on with, long before any sum could overflow.
pub(super) const LARGEST: i128 = 1 << 40;

const ROUNDS: usize = 12;

/// Says that the constant plus each length times its coefficient is at least zero.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linear {
    /// None is zero.
    pub(super) coefficients: BTreeMap<Variable, i128>,
    pub(super) constant: i128,
}

impl Linear {
    pub(super) fn add(&mut self, variable: Variable, coefficient: i128) {
        let sum = self.coefficients.remove(&variable).unwrap_or(0) + coefficient;
        self.coefficients.extend((sum != 0).then_some((variable, sum)));
    }

    pub(super) fn plus(mut self, other: &Linear, factor: i128) -> Linear {
        other
            .coefficients
            .iter()
            .for_each(|(&variable, coefficient)| self.add(variable, coefficient * factor));
        Linear { constant: self.constant + other.constant * factor, ..self }
    }

    pub(super) fn negated(&self) -> Linear {
        Linear::default().plus(self, -1)
    }

    pub(super) fn divisor(&self) -> i128 {
        self.coefficients.values().fold(0, |divisor, coefficient| divisor.gcd(coefficient))
    }

    /// The same constraint with the least coefficients.
    pub(super) fn reduce(&mut self) {
        let divisor = self.divisor().max(1);
        self.coefficients.values_mut().for_each(|coefficient| *coefficient /= divisor);
        self.constant = self.constant.div_euclid(divisor);
    }

    pub(super) fn always_holds(&self) -> bool {
        self.constant >= 0 && self.coefficients.values().all(|&coefficient| coefficient > 0)
    }

    pub(super) fn is_too_large(&self) -> bool {
        self.coefficients.values().chain([&self.constant]).any(|number| number.abs() > LARGEST)
    }
}

/// For each variable its least length, and its greatest if it has one.
#[derive(Debug, Clone, Default)]
pub(super) struct Bounds(BTreeMap<Variable, (i128, Option<i128>)>);

impl Bounds {
    pub(super) fn of(&self, variable: Variable) -> (i128, Option<i128>) {
        self.0.get(&variable).copied().unwrap_or((0, None))
    }

    /// Narrows to what `constraints` imply. `None` if they cannot hold.
    pub(super) fn narrowed(mut self, constraints: &[Linear]) -> Option<Bounds> {
        for _ in 0..ROUNDS {
            let mut changed = false;
            for constraint in constraints {
                let most = |bounds: &Bounds, variable, coefficient: i128| {
                    let (low, high) = bounds.of(variable);
                    if coefficient < 0 {
                        Some(coefficient * low)
                    } else {
                        high.map(|high| coefficient * high)
                    }
                };
                let terms = constraint
                    .coefficients
                    .iter()
                    .map(|(&variable, &coefficient)| most(&self, variable, coefficient));
                let (sum, unbounded) = terms.fold((constraint.constant, 0), |(sum, open), term| {
                    (sum + term.unwrap_or(0), open + usize::from(term.is_none()))
                });
                if unbounded == 0 && sum < 0 {
                    return None;
                }
                for (&variable, &coefficient) in &constraint.coefficients {
                    let of_variable = most(&self, variable, coefficient);
                    let old = self.of(variable);
                    if unbounded > usize::from(of_variable.is_none()) {
                        continue;
                    }
                    let others = sum - of_variable.unwrap_or(0);
                    let new = match others.div_euclid(coefficient.abs()) {
                        quotient if coefficient > 0 => (old.0.max(-quotient).min(LARGEST), old.1),
                        quotient => (
                            old.0,
                            Some(old.1.map_or(quotient, |high| high.min(quotient)))
                                .filter(|&high| high <= LARGEST),
                        ),
                    };
                    if new.1.is_some_and(|high| high < new.0) {
                        return None;
                    }
                    changed |= new != old;
                    self.0.insert(variable, new);
                }
            }
            if !changed {
                break;
            }
        }
        Some(self)
    }
}

/// Small lengths that satisfy `constraints`.
pub(super) fn solve(constraints: &[Linear]) -> Result<BTreeMap<Variable, i128>, Closed> {
    const TRIES: usize = 4000;
    // Breadth first, because a variable may have no upper bound.
    let mut pending = std::collections::VecDeque::from([Bounds::default()]);
    for _ in 0..TRIES {
        let next = pending.pop_front().ok_or(Closed::Refuted("lengths do not fit"))?;
        let Some(bounds) = next.narrowed(constraints) else { continue };
        let at_least = |constraint: &&Linear| {
            constraint
                .coefficients
                .iter()
                .map(|(&variable, factor)| factor * bounds.of(variable).0)
                .sum::<i128>()
        };
        let Some(violated) =
            constraints.iter().find(|constraint| at_least(constraint) + constraint.constant < 0)
        else {
            return Ok(constraints
                .iter()
                .flat_map(|constraint| constraint.coefficients.keys())
                .map(|&variable| (variable, bounds.of(variable).0))
                .collect());
        };
        let can_grow = |(variable, coefficient): &(&Variable, &i128)| {
            **coefficient > 0 && bounds.of(**variable).1 != Some(bounds.of(**variable).0)
        };
        if let Some((&variable, _)) = violated.coefficients.iter().find(can_grow) {
            let (low, high) = bounds.of(variable);
            pending.extend(
                [(low, Some(low)), (low + 1, high)]
                    .map(|range| Bounds(bounds.0.clone().into_iter().chain([(variable, range)]).collect())),
            );
        }
    }
    Err(Closed::Abandoned)
}
