//! The steps that need no case split. Each keeps the solutions, and a quadratic system stays quadratic and no larger.

use std::collections::{BTreeMap, BTreeSet};

use super::lengths::{self, Bounds, Linear};
use super::system::{Closed, Equation, LARGEST, Substitution, Symbol, System, is_variable, length};

/// The letter of words whose length alone matters.
const FILLER: Symbol = 'a' as Symbol;

fn require(holds: bool, otherwise: &'static str) -> Result<(), Closed> {
    if holds { Ok(()) } else { Err(Closed::Refuted(otherwise)) }
}

/// Cuts `equation` wherever both sides have had the same length, and drops the parts that are equal.
fn split([left, right]: Equation, parts: &mut Vec<Equation>) -> Result<(), Closed> {
    let prefix = left.iter().zip(&right).take_while(|(a, b)| a == b).count();
    let suffix =
        left[prefix..].iter().rev().zip(right[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [l, r] = [&left, &right].map(|side| &side[prefix..side.len() - suffix]);
    for ends in [[l.first(), r.first()], [l.last(), r.last()]] {
        require(ends.iter().any(|end| end.is_none_or(is_variable)), "letters clash")?;
    }
    let shorter = l.len().min(r.len());
    let from_start = balanced(l.iter().zip(r)).map(|count| (count, count));
    let cut = from_start.or_else(|| {
        balanced(l.iter().rev().zip(r.iter().rev())).map(|count| (l.len() - count, r.len() - count))
    });
    match cut.filter(|&(at, other)| shorter > 0 && (at, other) != (l.len(), r.len()) && (at, other) != (0, 0))
    {
        Some((at, other)) => {
            parts.extend([[l[at..].into(), r[other..].into()], [l[..at].into(), r[..other].into()]])
        }
        None if prefix + suffix == 0 => parts.push([left, right]),
        None => parts.push([l.into(), r.into()]),
    }
    Ok(())
}

/// After how many pairs both sides first have had the same variables, and so the same length.
fn balanced<'a>(mut pairs: impl Iterator<Item = (&'a Symbol, &'a Symbol)>) -> Option<usize> {
    let mut difference = Linear::default();
    let position = pairs.position(|(a, b)| {
        [(a, 1), (b, -1)]
            .into_iter()
            .filter(|(symbol, _)| is_variable(symbol))
            .for_each(|(&variable, sign)| difference.add(variable, sign));
        difference.coefficients.is_empty()
    });
    position.map(|position| position + 1)
}

/// Each letter must occur equally often on both sides. `difference` is that of their lengths.
fn count_letters([left, right]: &Equation, difference: &Linear) -> Result<(), Closed> {
    let divisor = difference.divisor();
    let signs =
        [1, -1].map(|sign| difference.coefficients.values().any(|coefficient| coefficient.signum() == sign));
    if divisor == 1 && signs == [true, true] {
        return Ok(());
    }
    let mut surplus: foldhash::HashMap<Symbol, i128> = foldhash::HashMap::default();
    for (side, sign) in [(left, 1), (right, -1)] {
        side.iter()
            .filter(|symbol| !is_variable(symbol))
            .for_each(|&letter| *surplus.entry(letter).or_default() += sign);
    }
    require(
        surplus
            .into_values()
            .all(|count| count == 0 || (signs[usize::from(count > 0)] && count % divisor == 0)),
        "letter counts differ",
    )
}

/// The runs of letters of a pattern must occur in a word without variables, in their order.
fn embed(pattern: &[Symbol], mut word: &[Symbol]) -> Result<(), Closed> {
    for run in pattern.split(is_variable).filter(|run| !run.is_empty()) {
        let start = word.windows(run.len()).position(|window| window[0] == run[0] && window == run);
        word = &word[start.ok_or(Closed::Refuted("a factor is missing"))? + run.len()..];
    }
    Ok(())
}

fn definition([left, right]: &Equation) -> Option<Substitution> {
    [(left, right), (right, left)].into_iter().find_map(|(side, other)| match side[..] {
        [only] if is_variable(&only) && !other.contains(&only) => Some((only, other.clone())),
        _ => None,
    })
}

impl System {
    /// Takes one round of steps. Returns the bounds on the lengths once there is no step left.
    pub(super) fn simplify(&mut self, done: &mut Vec<Substitution>) -> Result<Option<Bounds>, Closed> {
        self.split_all()?;
        let mut forced: Vec<Substitution> = self.equations.iter().find_map(definition).into_iter().collect();
        if forced.is_empty() {
            let bounds = self.bounds()?;
            forced = self.fixed_by_length(&bounds);
            if forced.is_empty() {
                forced = self.outside_equations()?;
            }
            if forced.is_empty() {
                return Ok(Some(bounds));
            }
        }
        forced.iter().try_for_each(|substitution| self.substitute(substitution))?;
        done.extend(forced);
        Ok(None)
    }

    fn split_all(&mut self) -> Result<(), Closed> {
        let mut pending = std::mem::take(&mut self.equations);
        while let Some(equation) = pending.pop() {
            let before = pending.len();
            split(equation, &mut pending)?;
            if pending.len() == before + 1 {
                self.equations
                    .extend(pending.pop().filter(|sides| sides.iter().any(|side| !side.is_empty())));
            }
        }
        self.equations.iter_mut().for_each(|sides| sides.sort());
        self.equations.sort();
        self.equations.dedup();
        Ok(())
    }

    fn bounds(&mut self) -> Result<Bounds, Closed> {
        self.constraints.iter_mut().for_each(Linear::reduce);
        self.constraints.retain(|constraint| !constraint.always_holds());
        // Of constraints with the same coefficients, the first is the strongest.
        self.constraints.sort();
        self.constraints.dedup_by(|weaker, kept| weaker.coefficients == kept.coefficients);
        let mut all = self.constraints.clone();
        for equation @ [left, right] in &self.equations {
            let difference = length(left).plus(&length(right), -1);
            count_letters(equation, &difference)?;
            [(left, right), (right, left)]
                .into_iter()
                .filter(|(_, word)| !word.iter().any(is_variable))
                .try_for_each(|(pattern, word)| embed(pattern, word))?;
            all.extend([difference.negated(), difference]);
        }
        let opposites: BTreeMap<_, _> = all
            .iter()
            .map(Linear::negated)
            .map(|opposite| (opposite.coefficients, opposite.constant))
            .collect();
        let contradicted = all
            .iter()
            .any(|bound| opposites.get(&bound.coefficients).is_some_and(|&least| bound.constant < least));
        Bounds::default()
            .narrowed(&all)
            .filter(|_| !contradicted)
            .ok_or(Closed::Refuted("lengths do not fit"))
    }

    /// The variables that are empty, or that have one length and face that many letters.
    fn fixed_by_length(&self, bounds: &Bounds) -> Vec<Substitution> {
        let mut fixed: BTreeMap<Symbol, Vec<Symbol>> = BTreeMap::new();
        for (side, other) in self.equations.iter().flat_map(|[left, right]| [(left, right), (right, left)]) {
            fixed.extend(
                side.iter()
                    .filter(|symbol| is_variable(symbol) && bounds.of(**symbol).1 == Some(0))
                    .map(|&empty| (empty, Vec::new())),
            );
            for (variable, from_end) in [(side.first(), false), (side.last(), true)] {
                let Some((&variable, (low, high))) = variable
                    .filter(|symbol| is_variable(symbol))
                    .map(|variable| (variable, bounds.of(*variable)))
                else {
                    continue;
                };
                if high == Some(low) && low <= other.len() as i128 {
                    let word =
                        if from_end { &other[other.len() - low as usize..] } else { &other[..low as usize] };
                    fixed.extend((!word.iter().any(is_variable)).then(|| (variable, word.into())));
                }
            }
        }
        fixed.into_iter().collect()
    }

    /// Values for the variables of the constraints that no equation bears on.
    fn outside_equations(&self) -> Result<Vec<Substitution>, Closed> {
        let mut tied: BTreeSet<Symbol> = BTreeSet::new();
        let mut loose: Vec<&Linear> = self.constraints.iter().collect();
        if !loose.is_empty() {
            tied.extend(self.equations.iter().flatten().flatten().copied().filter(is_variable));
        }
        while let Some(position) = loose
            .iter()
            .position(|constraint| constraint.coefficients.keys().any(|variable| tied.contains(variable)))
        {
            tied.extend(loose.swap_remove(position).coefficients.keys());
        }
        let lengths = lengths::solve(&loose.into_iter().cloned().collect::<Vec<_>>())?;
        if lengths.values().sum::<i128>() > LARGEST as i128 {
            return Err(Closed::Abandoned);
        }
        Ok(lengths.into_iter().map(|(variable, length)| (variable, vec![FILLER; length as usize])).collect())
    }
}
