use super::formula;
use crate::{Pattern, term_text};

fn matches(pattern: &str, assertion: &str) -> String {
    let formula = formula(assertion);
    let found = Pattern::parse(pattern).unwrap().matches_in_assertions(&formula).unwrap();
    Vec::from_iter(found.iter().map(|(found, _)| term_text(&formula, found.term, 200))).join("; ")
}

fn count(pattern: &str, assertion: &str) -> Option<usize> {
    Pattern::parse(pattern).unwrap().count_in_assertions(&formula(assertion), usize::MAX).ok()
}

#[test]
fn each_form_matches_what_the_manual_says() {
    for (pattern, assertion, expected) in [
        ("?:literal", "(< (- 5) (- a) (+ 1 1))", "5; (- 5); 1"),
        ("(bvadd ? #b00000001)", "(= v (bvadd (_ bv1 8) v))", "(bvadd #x01 v)"),
        ("(str.in.re ? ?)", "(str.in_re s re.all)", "(str.in_re s re.all)"),
        (
            "((_ extract ?i ?i) ?)",
            "(= ((_ extract 1 1) v) ((_ extract 0 0) ((_ extract 3 0) v)))",
            "((_ extract 1 1) v); ((_ extract 0 0) ((_ extract 3 0) v))",
        ),
        ("(as (concat ...) (_ BitVec 16))", "(= (concat (concat v v) v) #x000000)", "(concat v v)"),
        ("(?f (?f ?))", "(= (f (f a)) (f (- a)))", "(f (f a))"),
        (
            "(forall ?x (> ?x ?))",
            "(and (forall ((i Int)) (> i a)) (forall ((i Int)) (> a i)))",
            "(forall ((i Int)) (> i a))",
        ),
        ("(:if (* ?c:literal ?) (> ?c 2))", "(= (* a 3) (* 2 a))", "(* a 3)"),
        (
            "(= (- ?all...) (+ ?all...))",
            "(and (= (- a b) (+ b a)) (= (- a b) (+ a a)))",
            "(= (- a b) (+ b a))",
        ),
    ] {
        assert_eq!(matches(pattern, assertion), expected, "{pattern}");
    }
}

#[test]
fn a_mistake_is_pointed_at() {
    for (pattern, place) in [
        ("(bvneg ?x ?y)", "bvneg"),
        ("(not 5)", "5"),
        ("(+ _ 0)", "_"),
        ("(+ ?x, ?x)", "?x,"),
        ("(:if (bvmul ?c ?) (> ?c 1))", "(> ?c 1)"),
        ("(:if (* ?c ?) (+ ?c 0))", "(+ ?c 0)"),
        ("(f ?x:varible)", "varible"),
        ("(:hass ?x)", ":hass"),
        ("(+ ?x", "("),
    ] {
        let fault = Pattern::parse(pattern).unwrap_err();
        assert!(pattern[fault.span.clone()].contains(place), "{pattern}: {fault:?}");
    }
}

#[test]
fn a_wide_term_and_a_huge_tree_stay_within_the_budget() {
    let atoms: String = (0..100_000).map(|number| format!("(> a {number})")).collect();
    let wide = format!("(and {atoms} (not (> a 99999)))");
    assert_eq!(count("(and ?x (not ?x) ...)", &wide), Some(1));
    assert_eq!(count("(and ?x ?x ...)", &wide), Some(0));
    assert_eq!(count("(:ordered (and ... ?x ... (not ?x) ...))", &wide), Some(1));
    let levels: String =
        (0..1000).map(|level| format!("(let ((t{} (g t{level} t{level}))) ", level + 1)).collect();
    let deep = format!("(let ((t0 a)) {levels} (= t1000 (+ a b)){}", ")".repeat(1001));
    assert_eq!(count("(= (:has ?x:variable) (:has ?x))", &deep), Some(1));
    assert_eq!(count("(g (:has a) ?)", &deep), Some(1000));
    assert!(matches("(= ? ?)", &deep).chars().count() <= 200);
}

#[test]
fn a_search_past_its_budget_is_undecided() {
    let atoms: String = (0..2000).map(|number| format!("(> a {number})")).collect();
    let pattern = "(:if (and (> a ?x:literal) (> a ?y:literal) (> a ?z:literal) ...) (< (+ ?x ?y ?z) 0))";
    assert_eq!(count(pattern, &format!("(and {atoms})")), None);
}

#[test]
fn a_long_chain_is_folded_after_a_few_levels() {
    let chain = format!("(= b {}a{})", "(f ".repeat(5000), ")".repeat(5000));
    assert_eq!(matches("(= ? ?)", &chain), format!("(= b {}…{}", "(f ".repeat(7), ")".repeat(8)));
}
