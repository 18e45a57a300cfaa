//! A state of the search: word equations and length constraints.

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use super::lengths::Linear;

/// A character, or below zero a variable.
pub(super) type Symbol = i32;
pub(super) type Variable = Symbol;

/// The most symbols in one state or one model.
pub(super) const LARGEST: usize = 1 << 22;

/// A variable and the word that replaces it, which may hold it again.
pub(super) type Substitution = (Variable, Vec<Symbol>);

pub(super) type Equation = [Vec<Symbol>; 2];

#[derive(Debug, Clone, Default)]
pub(super) struct System {
    pub(super) equations: Vec<Equation>,
    pub(super) constraints: Vec<Linear>,
}

/// Why a state is not followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Closed {
    /// It has no solution, for this reason.
    Refuted(&'static str),
    /// It may have one.
    Abandoned,
}

pub(super) fn is_variable(symbol: &Symbol) -> bool {
    *symbol < 0
}

pub(super) fn length(word: &[Symbol]) -> Linear {
    let mut length = Linear::default();
    for symbol in word {
        if is_variable(symbol) { length.add(*symbol, 1) } else { length.constant += 1 }
    }
    length
}

impl System {
    pub(super) fn size(&self) -> usize {
        self.equations.iter().flatten().map(Vec::len).sum()
    }

    pub(super) fn memory(&self) -> usize {
        4 * self.size() + 80 * self.equations.len() + 400 * self.constraints.len()
    }

    pub(super) fn substitute(&mut self, (variable, word): &Substitution) -> Result<(), Closed> {
        let mut size = self.size();
        for side in self.equations.iter_mut().flatten().filter(|side| side.contains(variable)) {
            let parts: Vec<&[Symbol]> = side.split(|symbol| symbol == variable).collect();
            size += (parts.len() - 1) * word.len();
            if size > LARGEST {
                return Err(Closed::Abandoned);
            }
            *side = parts.join(&word[..]);
        }
        for constraint in &mut self.constraints {
            if let Some(coefficient) = constraint.coefficients.remove(variable) {
                *constraint = std::mem::take(constraint).plus(&length(word), coefficient);
                if constraint.is_too_large() {
                    return Err(Closed::Abandoned);
                }
            }
        }
        Ok(())
    }

    /// Equal for states that differ only in the names of their variables.
    pub(super) fn fingerprint(&self) -> u128 {
        let mut names: HashMap<Variable, Variable> = HashMap::default();
        let mut rename = |symbol: Symbol| {
            let next = -1 - names.len() as Symbol;
            if is_variable(&symbol) { *names.entry(symbol).or_insert(next) } else { symbol }
        };
        let mut bytes = Vec::with_capacity(4 * self.size() + 64);
        for side in self.equations.iter().flatten() {
            side.iter()
                .map(|&symbol| rename(symbol))
                .chain([Symbol::MAX])
                .for_each(|symbol| bytes.extend(symbol.to_le_bytes()));
        }
        let renamed = |old: &Linear| Linear {
            coefficients: old
                .coefficients
                .iter()
                .map(|(&variable, &factor)| (rename(variable), factor))
                .collect(),
            ..*old
        };
        let mut constraints: Vec<Linear> = self.constraints.iter().map(renamed).collect();
        constraints.sort();
        for Linear { coefficients, constant } in constraints {
            for (symbol, number) in coefficients.into_iter().chain([(Symbol::MAX - 1, constant)]) {
                bytes.extend(symbol.to_le_bytes().into_iter().chain(number.to_le_bytes()));
            }
        }
        XxHash3_128::oneshot(&bytes)
    }
}
