use super::formula;
use crate::{Logic, Needs};

#[test]
fn the_needed_logic_names_just_what_a_file_uses() {
    for (expected, script) in [
        ("QF_UF", "(assert true)"),
        ("QF_S", "(declare-const s String)(assert (= s \"\"))"),
        ("QF_SLIA", "(declare-const s String)(assert (= (str.len s) 1))"),
        ("QF_LRA", "(declare-const x Real)(assert (> (* (/ 1 2) x) 1))"),
        ("QF_NRA", "(declare-const x Real)(assert (> (/ 1 x) 1))"),
        ("QF_LIRA", "(declare-const x Real)(assert (is_int x))"),
        (
            "QF_LIA",
            "(define-fun times ((a Int) (b Int)) Int (* a b))(declare-const n Int)(assert (= (times 2 n) 4))",
        ),
        ("QF_EIA", "(declare-const n Int)(assert (= (** 2 n) 4))"),
        ("QF_AX", "(declare-sort U 0)(declare-const a (Array U U))"),
        ("QF_ABV", "(declare-const a (Array (_ BitVec 1) (_ BitVec 1)))"),
        ("QF_FP", "(assert (fp.lt (fp #b0 #b01 #b1) ((_ to_fp 2 2) RNE 0.5)))"),
        ("QF_BVFP", "(declare-const b (_ BitVec 4))(assert (fp.isNaN ((_ to_fp 2 2) b)))"),
        ("QF_DTLIA", "(declare-datatype D ((d (n Int))))"),
        (
            "AUFDTNIA",
            "(declare-datatype D ((d)))(declare-fun f (D) (Array Int Int))(assert (exists ((n Int)) (= (* n n) 1)))",
        ),
        ("ALL", "(declare-const s (Seq Int))"),
        ("HO_ALL", "(declare-const f (-> Int Int))"),
    ] {
        let needs = Needs::of_file(&formula(script));
        assert_eq!(needs.logic_name(), expected, "{script}");
        assert!(Logic::named(expected).covers(needs), "{script}");
    }
}

#[test]
fn a_logic_is_too_narrow_only_if_its_name_lacks_something() {
    for (logic, fits, script) in [
        ("QF_LIA", true, "(declare-const n Int)(assert (= (mod n 2) (* (+ 1 2) n)))"),
        ("QF_IDL", true, "(declare-const n Int)(assert (= (+ n n n) 3))"),
        ("QF_LIA", false, "(declare-const unused Real)"),
        ("QF_LIA", false, "(declare-fun f (Int) Int)"),
        ("QF_LIA", false, "(assert (exists ((n Int)) true))"),
        ("QF_UFDTBV", true, "(declare-datatype D ((d (b (_ BitVec 1)))))"),
        ("QF_NRAT", false, "(declare-const n Int)"),
        ("HORN", true, "(declare-const s String)"),
    ] {
        assert_eq!(Logic::named(logic).covers(Needs::of_file(&formula(script))), fits, "{logic}: {script}");
    }
}
