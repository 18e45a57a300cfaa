//! What only one solver knows, and what we do not understand.

use super::{formula, printed};
use crate::{Dialect, Printer, Rules, check, read};

const BEYOND_THE_STANDARD: [&str; 12] = [
    "(set-logic HO_ALL)(declare-fun f (Int) Int)(declare-fun g (Int) Int)(assert (= f g))",
    "(declare-datatype P ((p (x Int))))(declare-const a P)(assert (= a ((_ update x) a 1)))",
    "(declare-datatype P ((p (x Int))))(declare-const a P)(assert (= a ((_ update-field x) a 1)))",
    "(declare-heap (Int Int))(declare-const n Int)(assert (sep (pto n 1) sep.emp))",
    "(declare-codatatypes ((S 0)) (((cons (head Int) (tail S)))))(declare-const s S)(assert (= s (tail s)))",
    "(declare-const s (Seq Int))(assert (= (str.len s) 1))",
    "(declare-sort U 0)(declare-const u U)(assert ((_ partial-order 0) u u))",
    "(declare-const a (Array Int Bool))(assert (subset a a))",
    "(declare-const a (Set Int))(assert (select a 1))",
    "(declare-const a (Array Int Bool))(assert (= a ((_ map not) a)))",
    "(declare-const f Float32)(assert (= (fp.to_ieee_bv f) (bvsdiv_i #x00000001 #x00000001)))",
    "(declare-const p bool)(assert p)",
];

fn is_strict(commands: &str) -> bool {
    let logic = if commands.contains("set-logic") { "" } else { "(set-logic ALL)" };
    let script = format!("{logic}{commands}(check-sat)");
    check(script.as_bytes(), Dialect::Standard, Rules::Standard).is_ok_and(|findings| findings.is_empty())
}

#[test]
fn what_z3_or_cvc5_adds_to_the_standard_is_read_and_is_not_strict() {
    for commands in BEYOND_THE_STANDARD {
        assert_eq!(formula(commands).assertions().count(), 1);
        assert!(!is_strict(commands), "{commands}");
    }
    assert!(read(b"(declare-const n Int)(assert (> m 0))", Dialect::Standard).is_err());
}

#[test]
fn a_definition_that_names_a_parameter_twice_is_not_strict() {
    assert!(is_strict("(define-fun f ((a Int) (b Int)) Int a)"));
    assert!(!is_strict("(define-fun f ((a Int) (a Int)) Int a)"));
}

#[test]
fn a_script_is_opaque_from_a_command_that_we_do_not_understand() {
    let script = formula("(declare-const p Bool)(check-sat)\n(block-model :literals)(check-sat)");
    let cause = Printer::new(&script).script().unwrap_err().to_string();
    assert!(cause.contains("`block-model` on line 2"), "{cause}");
    let timeline = script.timeline();
    assert_eq!([0, 1].map(|index| script.query_alone(&timeline, index).opaque.is_some()), [false, true]);
}

#[test]
fn no_logic_outlives_a_reset() {
    let script = formula("(set-logic QF_BV)(reset)(declare-const n Int)(assert (> n 0))(check-sat)");
    assert_eq!(script.header.logic(), None);
}

#[test]
fn a_printing_keeps_the_header_the_options_in_their_places_and_exit() {
    let script = "(set-info :smt-lib-version 2.6)\n(set-option :smt.mbqi false)\n(set-logic QF_UF)\n\
        (set-info :category \"crafted\")\n(set-info :notes |kept|)\n(check-sat)\n(set-option :timeout 5)\n(check-sat)\n(exit)\n";
    assert_eq!(printed(script), script);
    assert!(printed(&script.replace("2.6", "2.7")).starts_with("(set-info :smt-lib-version 2.6)"));
}
