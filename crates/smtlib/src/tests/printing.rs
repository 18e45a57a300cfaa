use oracle::{answers_of_both, refusal};

use super::{formula, printed};
use crate::Printer;

const SAT: Option<bool> = Some(true);
const UNSAT: Option<bool> = Some(false);

#[track_caller]
fn assert_answers(text: &str, expected: &[Option<bool>]) {
    assert_eq!(answers_of_both(text), [expected, expected], "{text}");
}

/// Definitions `d0` to `dN`, each of which adds one to the one before.
fn chain(length: usize) -> String {
    let link = |n: usize| format!("(define-fun d{} () Int (+ d{n} 1))\n", n + 1);
    format!("(declare-const x Int)(define-fun d0 () Int x)\n{}", (0..length).map(link).collect::<String>())
}

#[test]
fn the_stated_logic_stays_unless_it_is_too_narrow() {
    for (stated, commands, expected) in [
        ("HORN", "(declare-fun p (Int) Bool)(assert (forall ((n Int)) (p n)))", "HORN"),
        ("QF_LIA", "(declare-const n Int)(assert (= (mod n 2) (* 3 (+ n n))))", "QF_LIA"),
        ("AUFNIRA", "(assert true)", "AUFNIRA"),
        ("QF_S", "(declare-const s String)(assert (= (str.len s) 1))", "QF_S"),
        ("QF_S", "(declare-const s String)(assert (< (str.len s) 1))", "QF_SLIA"),
        ("QF_LIA", "(declare-const n Int)(assert (= (* n n) 4))", "QF_NIA"),
        ("QF_BV", "(assert (exists ((b (_ BitVec 1))) (= b #b1)))", "BV"),
        ("QF_LRA", "(declare-fun f (Real) Real)(assert (> (f 1) 0))", "QF_UFLRA"),
        ("QF_UF", "(declare-const n Int)(assert (= (* (+ 1 2) n) 3))", "QF_NIA"),
        ("QF_UF", "(assert (= 1 (select ((as const (Array Int Int)) 1) 2)))", "ALL"),
    ] {
        let text = printed(&format!("(set-logic {stated}){commands}"));
        assert!(text.contains(&format!("(set-logic {expected})")), "{text}");
        assert_eq!(refusal("z3", &text), None, "{text}");
        assert!(stated == "HORN" || refusal("cvc5", &text).is_none(), "{text}");
    }
}

#[test]
fn numerals_get_the_sort_that_the_printed_logic_gives_them() {
    let commands = "(declare-const c Bool)(declare-const x Real)(assert (= x (ite c 1 2.5) (* (/ 1 2) 2)))";
    assert!(printed(&format!("(set-logic QF_LRA){commands}")).contains("(ite c 1 2.5) (* (/ 1 2) 2)"));
    assert!(printed(&format!("(set-logic ALL){commands}")).contains("(ite c 1.0 2.5) (* (/ 1.0 2.0) 2.0)"));
    let mixed = printed("(declare-const n Int)(declare-fun f (Real) Real)(assert (> (f n) (f (- 1))))");
    assert!(mixed.contains("(> (f (to_real n)) (f (- 1.0)))"), "{mixed}");
    assert_answers(&mixed, &[SAT]);
}

#[test]
fn attributes_stay() {
    let assertion = "(assert (! (forall ((t Int)) (! (> (f t) 0) :pattern ((f t) (f 1)) :no-pattern (f 2) :qid q :weight 2)) \
                     :named all))";
    let text = printed(&format!("(declare-fun f (Int) Int){assertion}"));
    assert!(text.contains(assertion), "{text}");
}

#[test]
fn the_patterns_of_a_definition_get_its_arguments() {
    let text = printed(
        "(declare-fun f (Int Int) Bool)(define-fun all ((n Int)) Bool (forall ((t Int)) (let ((a (f t n))) (! a :pattern (a)))))\
         (assert (all 7))",
    );
    assert!(text.contains("(forall ((t Int)) (! (f t 7) :pattern ((f t 7))))"), "{text}");
}

#[test]
fn names_that_a_logic_or_a_solver_reserves_are_renamed() {
    let text = printed(
        "(set-logic ALL)(declare-sort Set 0)(declare-const sec Set)(declare-const @n Set)(declare-const |a\\b| Set)\
         (declare-datatypes ((List 1)) ((par (T) ((char) (select (exp T) (tuple (List T)))))))(declare-const l (List Set))\
         (assert (distinct sec @n |a\\b| (exp l)))(assert (= (tuple l) (as char (List Set))))",
    );
    assert_answers(&text, &[SAT]);
}

#[test]
fn a_bound_variable_captures_nothing() {
    let text = printed(
        "(declare-const x Int)(define-fun above ((y Int)) Bool (exists ((x Int)) (> x y)))\
         (assert (not (and (above x) (forall ((x Int)) (above x)))))",
    );
    assert_answers(&text, &[UNSAT]);
}

#[test]
fn forms_that_a_solver_refuses_are_spelt_out() {
    let text = printed(
        "(declare-const n Int)(declare-const s String)(assert ((_ divisible 3) n))(assert (str.<= \"a\" s \"b\"))\
         (assert (= (str.len s) n))(check-sat)(assert (= n 2))(check-sat)",
    );
    assert_answers(&text, &[SAT, UNSAT]);
}

#[test]
fn what_assertions_share_is_defined_once() {
    let assertions: String = (0..2000).map(|n| format!("(assert (> d{n} x -1))\n")).collect();
    let source = chain(2000) + &assertions;
    let text = printed(&source);
    assert!(text.len() < 2 * source.len(), "{} bytes of {}", text.len(), source.len());
    let size = |text: &str| formula(text).reachable(formula(text).assertions()).len();
    assert_eq!(size(&text), size(&source));
}

#[test]
fn a_shared_term_is_defined_outside_every_scope_that_uses_it() {
    let query = |n: usize| {
        format!("(push 2)(declare-const y Int)(assert (= y d300 (+ x {n})))(check-sat)(pop 1)(pop 1)\n")
    };
    let queries: String = (0..=300).step_by(2).map(query).collect();
    let source =
        format!("{}{queries}(check-sat-assuming ((= d300 x)))(reset)(assert true)(check-sat)", chain(300));
    let text = printed(&source);
    assert!(text.len() < 2 * source.len(), "{} bytes of {}", text.len(), source.len());
    assert_answers(&text, &[&[UNSAT; 150][..], &[SAT, UNSAT, SAT]].concat());
}

#[test]
fn a_term_that_quantifiers_share_is_bound_once_around_them() {
    let doubling = "(let ((a (+ a a))) ".repeat(40);
    let inner: String = (0..200).map(|n| format!("(exists ((y Int)) (> y (+ a {n})))")).collect();
    let source = format!("(assert (forall ((a Int)) {doubling}(and {inner}){}))", ")".repeat(40));
    let text = printed(&source);
    assert!(text.len() < 2 * source.len(), "{} bytes of {}", text.len(), source.len());
    assert_eq!(formula(&text).node_count(), formula(&source).node_count());
}

#[test]
fn the_expansions_of_a_quantified_definition_share_no_name() {
    let doubling = "(let ((k (+ k k))) ".repeat(12);
    let source = format!(
        "(define-fun even ((n Int)) Bool (exists ((k Int)) {doubling}(= n k){}))\
         (assert (even 4096))(assert (even 8192))(check-sat)(assert (even 4097))(check-sat)",
        ")".repeat(12)
    );
    let text = printed(&source);
    assert!(text.contains("(let ") && text.len() < 2000, "{text}");
    assert_answers(&text, &[SAT, UNSAT]);
}

#[test]
fn an_excerpt_declares_only_what_it_needs() {
    let whole = formula(
        "(declare-sort U 0)(declare-sort V 0)(declare-datatypes ((A 0) (B 0)) (((a (of B))) ((b) (c (in U)))))\
         (declare-const unused V)(declare-const x A)(declare-const y Int)(declare-const z Int)\
         (define-fun-rec f ((n Int)) Int (+ n y))(assert (= unused unused))(assert ((_ is c) (of x)))(assert (> (f 1) 0))",
    );
    let assertions: Vec<_> = whole.assertions().collect();
    let part = |index: usize| Printer::new(&whole.excerpt(&assertions[index..=index])).problem().unwrap();
    assert_eq!(
        part(1),
        "(declare-sort U 0)\n(declare-datatypes ((A 0) (B 0)) (((a (of B))) ((b) (c (in U)))))\n\
         (declare-fun x () A)\n(assert ((_ is c) (of x)))\n(check-sat)\n"
    );
    assert_eq!(
        part(2),
        "(declare-fun y () Int)\n(define-funs-rec ((f ((n Int)) Int)) ((+ n y)))\n\
         (assert (> (f 1) 0))\n(check-sat)\n"
    );
}
