//! What the name of a logic allows, and what a formula needs. Files often state no logic, or a wrong one.

mod feature;
mod needs;
mod sample;

pub use feature::Feature;
pub(crate) use feature::Features;
pub use needs::Needs;
pub(crate) use needs::{node_features, sort_features, symbol_features};

use crate::header::Header;

/// A logic, as far as its name tells.
#[derive(Debug, Clone, Copy)]
pub struct Logic {
    pub(crate) allowed: Features,
    /// It is `IDL` or `RDL`.
    pub(crate) is_difference: bool,
}

/// The parts of a name that stand for theories. A longer part comes before one that it starts with.
const THEORIES: [(&str, &[Feature]); 7] = [
    ("AX", &[Feature::Arrays, Feature::DeclaredSorts]),
    ("A", &[Feature::Arrays, Feature::DeclaredSorts]),
    ("UF", &[Feature::Functions, Feature::DeclaredSorts]),
    ("BV", &[Feature::BitVectors, Feature::BitLiterals]),
    ("FP", &[Feature::Floats, Feature::BitLiterals, Feature::Decimals, Feature::Numerals]),
    ("DT", &[Feature::Datatypes, Feature::DeclaredSorts]),
    ("S", &[Feature::Strings, Feature::IntSort, Feature::Numerals]),
];

impl Logic {
    /// `ALL`, `HORN` and any other name outside the standard's scheme allow everything.
    pub fn named(name: &str) -> Logic {
        Logic::parse(name).unwrap_or(Logic { allowed: Features::EVERY, is_difference: false })
    }

    /// Whether `name` is made of the standard's parts, as `QF_UFFPDTLIRA` is.
    pub fn follows_the_scheme(name: &str) -> bool {
        Logic::parse(name).is_some()
    }

    fn parse(name: &str) -> Option<Logic> {
        use Feature::*;
        // No name promises these or rules them out.
        let mut allowed = Features::of(&[ConstantArrays, ComputedCoefficients, SortParameters, Extensions]);
        let mut rest = name;
        if let Some(after) = rest.strip_prefix("HO_") {
            allowed.add(Features::of(&[Maps]));
            rest = after;
        }
        match rest.strip_prefix("QF_") {
            Some(after) => rest = after,
            None => allowed.add(Features::of(&[Quantifiers])),
        }
        while let Some((part, features)) = THEORIES.iter().find(|(part, _)| rest.starts_with(part)) {
            allowed.add(Features::of(features));
            rest = &rest[part.len()..];
        }
        // cvc5 adds a `T` for transcendental functions.
        rest = rest.strip_suffix('T').unwrap_or(rest);
        let (numbers, products): (_, &[Feature]) = match rest.split_at_checked(1) {
            None => return Some(Logic { allowed, is_difference: false }),
            Some((numbers @ ("I" | "R"), "DL")) => (numbers, &[]),
            Some(("L", numbers)) => (numbers.strip_suffix('A')?, &[]),
            Some(("N", numbers)) => (numbers.strip_suffix('A')?, &[Nonlinear]),
            Some(("E", numbers)) => (numbers.strip_suffix('A')?, &[Nonlinear, Powers]),
            _ => return None,
        };
        allowed.add(Features::of(products));
        allowed.add(Features::of(match numbers {
            "I" => &[Numerals, Arithmetic, IntSort, IntOperators],
            "R" => &[Numerals, Arithmetic, Decimals, Reals],
            "IR" => &[Numerals, Arithmetic, IntSort, IntOperators, Decimals, Reals],
            _ => return None,
        }));
        Some(Logic { allowed, is_difference: rest.ends_with("DL") })
    }

    /// All that the logics of a script allow. Without any that is everything.
    pub fn stated_in(header: &Header) -> Logic {
        let mut logic = Logic::named(header.logic().unwrap_or("ALL"));
        for part in header.parts.iter().filter(|part| !part.is_empty) {
            logic.allowed.add(Logic::named(part.logic.as_deref().unwrap_or("ALL")).allowed);
        }
        logic
    }

    pub fn allows(self, feature: Feature) -> bool {
        self.allowed.has(feature)
    }

    fn allows_everything(self) -> bool {
        self.allowed == Features::EVERY
    }

    /// Whether it is not too narrow for `needs`.
    pub fn covers(self, needs: Needs) -> bool {
        needs.features.is_within(self.allowed)
    }

    /// In a logic of reals alone, a numeral is a real.
    pub fn has_real_numerals(self) -> bool {
        self.allows(Feature::Reals) && !self.allows(Feature::IntSort)
    }
}
