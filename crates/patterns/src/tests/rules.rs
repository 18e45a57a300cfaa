use super::formula;
use crate::{Census, Pattern, Rule, RuleFile, Term, Terms, rewritten, term_text};

fn text_after<'r>(rules: impl IntoIterator<Item = &'r Rule>, assertion: &str) -> Result<String, String> {
    let new = rewritten(formula(assertion), rules)?;
    Ok(term_text(&new, new.assertions().last().unwrap().index() as Term, 200))
}

fn rewrite(pattern: &str, template: &str, assertion: &str) -> Result<String, String> {
    text_after([&Rule::new("mine", Pattern::parse(pattern).unwrap(), template).unwrap()], assertion)
}

#[test]
fn rules_apply_from_the_leaves_up_until_none_does() {
    assert_eq!(rewrite("(f (f ?x))", "?x", "(= (f (f (f (f (f a))))) b)").unwrap(), "(= (f a) b)");
    assert_eq!(
        rewrite("(+ 0 ?rest...)", "(+ ?rest...)", "(= (+ a 0 b 0) (+ 0 a))").unwrap(),
        "(= (+ a b) a)"
    );
}

#[test]
fn a_rule_that_never_ends_changes_a_sort_or_frees_a_variable_is_named() {
    for (pattern, template, assertion, cause) in [
        ("(+ ?x ?y)", "(+ ?y ?x)", "(= (+ a b) 1)", "never ends"),
        ("(f ?x)", "(f (f ?x))", "(= (f a) 1)", "end"),
        ("(f ?x)", "(> ?x 0)", "(= (f a) 1)", "sort Bool"),
        ("(forall ? ?body)", "?body", "(forall ((i Int)) (> i a))", "out of its quantifier"),
    ] {
        let message = rewrite(pattern, template, assertion).unwrap_err();
        assert!(message.contains("mine") && message.contains(cause), "{message}");
    }
}

const RULES: &str = "(define-rule drop-zero ((xs Int :list) (ys Int :list)) (+ xs 0 ys) (+ xs ys))
    (define-cond-rule times-one ((x Int) (c Int)) (= c 1) (* x c) x)
    (define-rule self-xor ((x ?BitVec)) (bvxor x x) (@bv 0 (@bvsize x)))
    (define-rule of-sets ((x ?Set)) (set.union x x) x)";

#[test]
fn rules_in_rare_keep_the_order_of_arguments_and_need_their_condition() {
    let file = RuleFile::parse(RULES).unwrap();
    assert_eq!(file.0[3].as_ref().unwrap_err().rule, "of-sets");
    let assertion = "(and (= (+ a 0 b) (* a 1) (* 1 a) (* a b)) (= v (bvxor v v)))";
    assert_eq!(
        text_after(file.rules(), assertion).unwrap(),
        "(and (= (+ a b) a (* 1 a) (* a b)) (= v #x00))"
    );
    let terms = formula(assertion);
    let tallies = Census::of(file.rules()).tallies(&terms, 0..terms.end());
    assert_eq!(
        Vec::from_iter(tallies.iter().map(|tally| [tally.fitting, tally.holding])),
        [[1, 1], [3, 1], [1, 1]]
    );
}
