//! The values that an option may be given: those that a user lists, and those that are worth trying for z3 and cvc5.

use smtlib::{Feature, Logic};

use super::{Make, Solver};
use crate::{Error, Result};

/// A range of integers stands for all of them, unless they are more than this.
const MOST_INTEGERS: f64 = 1000.0;

/// Any other range stands for so many steps, and its start.
const STEPS: i32 = 20;

/// From this quotient of its ends on, the steps of a range are factors.
const WIDE: f64 = 100.0;

/// An option and some values for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Variation {
    pub option: String,
    pub values: Vec<String>,
    /// The values are those of one range, in ascending order.
    pub is_range: bool,
}

/// The values of `LOW..HIGH`, or `None` if `text` is no such thing.
fn range(text: &str) -> Option<Result<Vec<String>, &'static str>> {
    let (low, high) = text.split_once("..")?;
    let ends = [low.trim(), high.trim_start_matches(['=', '.']).trim()];
    let is_whole = ends.iter().all(|end| end.parse::<i64>().is_ok());
    let [low, high] = ends.map(|end| end.parse::<f64>().ok().filter(|number| number.is_finite()));
    let (low, high) = low.zip(high)?;
    if low > high {
        return Some(Err("a range has its lower end first"));
    }
    if is_whole && high - low < MOST_INTEGERS {
        return Some(Ok((low as i64..=high as i64).map(|number| number.to_string()).collect()));
    }
    let value = |step: i32| {
        let share = f64::from(step) / f64::from(STEPS);
        let is_wide = low > 0.0 && high / low >= WIDE;
        let number = if is_wide { low * (high / low).powf(share) } else { low + (high - low) * share };
        let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
        if is_whole { format!("{number:.0}") } else { rounded.clamp(low, high).to_string() }
    };
    let mut values = Vec::from_iter((0..=STEPS).map(value));
    values.dedup();
    Some(Ok(values))
}

impl Variation {
    /// Of `OPTION=A,B` or `OPTION=LOW..HIGH`. A list may have ranges too.
    pub fn read(text: &str) -> Result<Variation> {
        let fault = |cause: &str| Error::Usage(format!("--vary {text}: {cause}"));
        let (option, list) = text.split_once('=').unwrap_or_default();
        let items = Vec::from_iter(list.split(',').map(str::trim));
        let option = option.trim().trim_start_matches(':');
        if option.is_empty() || items.contains(&"") {
            return Err(fault("write it as OPTION=A,B or OPTION=LOW..HIGH"));
        }
        let mut values = indexmap::IndexSet::new();
        for item in &items {
            values.extend(range(item).unwrap_or_else(|| Ok(vec![item.to_string()])).map_err(fault)?);
        }
        let is_range = items.len() == 1 && values.len() > 1;
        Ok(Variation { option: option.into(), values: values.into_iter().collect(), is_range })
    }
}

/// Which logics some options are for.
type Fits = fn(Logic) -> bool;

/// Logics without any of these go to z3's SAT solver.
fn needs_theories(logic: Logic) -> bool {
    use Feature::*;
    [Quantifiers, Arrays, Functions, DeclaredSorts, Datatypes, Strings, Arithmetic, Reals]
        .into_iter()
        .any(|feature| logic.allows(feature))
}

fn has_arithmetic(logic: Logic) -> bool {
    logic.allows(Feature::Arithmetic) || logic.allows(Feature::Reals)
}

// No option of these tables may make a solver unsound.
const OF_Z3: &[(Fits, &str)] = &[
    (
        needs_theories,
        "auto_config=false smt.relevancy=0,1 smt.phase_selection=0,2,5 smt.restart_strategy=0,2 \
         tactic.default_tactic=smt",
    ),
    (has_arithmetic, "smt.arith.solver=2,6 smt.arith.propagate_eqs=false smt.arith.eager_eq_axioms=false"),
    (
        |logic| logic.allows(Feature::Nonlinear),
        "nlsat.reorder=false nlsat.factor=false smt.arith.nl.grobner=false",
    ),
    (
        |logic| logic.allows(Feature::Quantifiers),
        "smt.mbqi=false smt.ematching=false smt.qi.eager_threshold=5,20,100 smt.macro_finder=true",
    ),
    (
        |logic| logic.allows(Feature::BitLiterals),
        "sat.phase=always_false,random sat.restart=luby,geometric sat.branching.heuristic=chb rewriter.flat=false",
    ),
    (|logic| logic.allows(Feature::Strings), "smt.string_solver=z3str3"),
];

const OF_CVC5: &[(Fits, &str)] = &[
    (|_| true, "decision=internal,justification,stoponly simplification=none,batch static-learning=false"),
    (has_arithmetic, "arith-rewrite-equalities=true,false use-soi=true unate-lemmas=none"),
    (|logic| logic.allows(Feature::Nonlinear), "nl-ext-tplanes=true nl-ext=none,light"),
    (
        |logic| logic.allows(Feature::Quantifiers),
        "enum-inst=true e-matching=false finite-model-find=true multi-trigger-when-single=true cbqi=false",
    ),
    (|logic| logic.allows(Feature::BitVectors), "bitblast=eager bv-solver=bitblast-internal"),
    (|logic| logic.allows(Feature::Arrays), "arrays-eager-lemmas=true"),
    (|logic| logic.allows(Feature::Strings), "strings-fmf=true strings-lazy-pp=false re-elim=on"),
];

const FOR_PROOFS_OF_Z3: &str = "smt.qi.eager_threshold=4,7,10,20,100 smt.arith.solver=2,6 smt.arith.nl=false,true \
    smt.case_split=0,1,3,5 smt.relevancy=0,1 smt.phase_selection=0,1,2 smt.restart_strategy=0,2 smt.restart_factor=2.0 \
    smt.delay_units=false,true smt.arith.nl.grobner=false smt.arith.nl.nra=false smt.arith.propagate_eqs=false \
    smt.qi.max_multi_patterns=100 smt.mbqi=false,true auto_config=false";

const FOR_PROOFS_OF_CVC5: &str = "enum-inst=true decision=internal,justification simplification=none cbqi=false \
    multi-trigger-when-single=true user-pat=trust,strict nl-ext-tplanes=true";

impl Solver {
    /// The options that are worth varying on formulas of `logics`. Its version may lack some.
    pub fn variations_for(&self, logics: &[&str]) -> Result<Vec<Variation>> {
        let table = match self.banner.make {
            Make::Z3 => OF_Z3,
            Make::Cvc5 => OF_CVC5,
            _ => &[],
        };
        let fitting = table.iter().filter(|(fits, _)| logics.iter().any(|logic| fits(Logic::named(logic))));
        self.free_among(fitting.flat_map(|(_, variations)| variations.split(' ')))
    }

    /// The options that may steady a proof. Its version may lack some.
    pub fn variations_for_proofs(&self) -> Result<Vec<Variation>> {
        let variations = match self.banner.make {
            Make::Z3 => FOR_PROOFS_OF_Z3,
            Make::Cvc5 => FOR_PROOFS_OF_CVC5,
            _ => "",
        };
        self.free_among(variations.split_whitespace())
    }

    /// What the user has set for it stays.
    fn free_among<'a>(&self, variations: impl Iterator<Item = &'a str>) -> Result<Vec<Variation>> {
        let mut variations = variations.map(Variation::read).collect::<Result<Vec<_>>>()?;
        let option_of = |argument: &str| {
            let option = argument.split('=').next().unwrap_or_default();
            option.trim_start_matches("--no-").trim_start_matches('-').to_lowercase()
        };
        variations
            .retain(|variation| self.arguments.iter().all(|given| option_of(given) != variation.option));
        Ok(variations)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_stands_for_its_integers_or_for_even_steps() {
        let values = |text| Variation::read(text).unwrap().values;
        assert_eq!(values(":a = 0, 2 .. 4,x"), ["0", "2", "3", "4", "x"]);
        assert_eq!(values("a=0.5..1.5")[..3], ["0.5", "0.55", "0.6"]);
        assert_eq!(values("a=1..10000")[10..12], ["100", "158"]);
        assert_eq!(values("a=../x"), ["../x"]);
        assert!(Variation::read("a=3..1").is_err() && Variation::read("a").is_err());
    }
}
