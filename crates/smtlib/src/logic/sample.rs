//! A tiny script with the needs of a formula, to ask a solver whether it takes them under some logic.

use super::{Feature, Logic, Needs};
use crate::spelling::quoted;

/// For each feature, commands that need it and as little else as they can. `NUMBER`, `INDEX` and `ZERO`
/// stand for sorts and a value that the formula has anyway.
const SAMPLES: &[(Feature, &str)] = &[
    (Feature::Quantifiers, "(assert (forall ((q Bool)) (exists ((r Bool)) (xor q r))))"),
    (Feature::Functions, "(declare-fun f (Bool) Bool)(assert (f true))"),
    (Feature::DeclaredSorts, "(declare-sort U 0)(declare-fun u () U)(declare-fun v () U)(assert (= u v))"),
    (
        Feature::Arrays,
        "(declare-fun a () (Array INDEX INDEX))(declare-fun j () INDEX)(assert (= (select a j) j))",
    ),
    (Feature::ConstantArrays, "(define-fun c () (Array INDEX INDEX) ((as const (Array INDEX INDEX)) ZERO))"),
    (Feature::BitVectors, "(declare-fun b () (_ BitVec 2))(assert (bvult b #b10))"),
    (Feature::Floats, "(declare-fun g () (_ FloatingPoint 8 24))(assert (fp.isZero g))"),
    (Feature::Datatypes, "(declare-datatypes ((D 0)) (((d1) (d2))))(declare-fun d () D)(assert (= d d1))"),
    (Feature::Strings, "(declare-fun s () String)(assert (= (str.++ s s) \"aa\"))"),
    (Feature::IntSort, "(declare-fun i () Int)(assert (= i 1))"),
    (Feature::Arithmetic, "(declare-fun k () Int)(declare-fun l () Int)(assert (< (- k l) 1))"),
    (Feature::IntOperators, "(declare-fun m () Int)(assert (= (mod m 2) 1))"),
    (Feature::Reals, "(declare-fun x () Real)(declare-fun y () Real)(assert (< (- x y) 0.5))"),
    (Feature::Nonlinear, "(declare-fun n () NUMBER)(declare-fun o () NUMBER)(assert (> (* n o) o))"),
    (Feature::ComputedCoefficients, "(declare-fun p () NUMBER)(assert (> (* (+ 1 2) p) p))"),
];

impl Needs {
    /// A script that states `logic`, or none, and has those of these needs that a solver may miss under `doubted`.
    /// Without `doubted` it has them all.
    pub fn sample(self, logic: Option<&str>, doubted: Option<Logic>) -> String {
        let is_doubtful = |feature| {
            matches!(feature, Feature::ConstantArrays | Feature::ComputedCoefficients)
                || doubted.is_none_or(|logic| !logic.allows(feature))
        };
        let mut script = logic.map(|name| format!("(set-logic {})\n", quoted(name))).unwrap_or_default();
        for &(feature, commands) in SAMPLES {
            if self.has(feature) && is_doubtful(feature) {
                script.extend([commands, "\n"]);
            }
        }
        let has_integers = self.has(Feature::IntSort) || self.has(Feature::Arithmetic);
        let (index, zero) = match self.has(Feature::BitVectors) {
            true => ("(_ BitVec 2)", "#b00"),
            false if has_integers => ("Int", "0"),
            false => ("Bool", "false"),
        };
        let number = if has_integers { "Int" } else { "Real" };
        script.replace("INDEX", index).replace("ZERO", zero).replace("NUMBER", number) + "(check-sat)\n"
    }

    /// Whether some solver may refuse these needs under `logic`.
    pub fn may_exceed(self, logic: Logic) -> bool {
        let is_open = self.has(Feature::ConstantArrays) || self.has(Feature::ComputedCoefficients);
        !logic.covers(self) || (is_open && !logic.allows_everything())
    }
}
