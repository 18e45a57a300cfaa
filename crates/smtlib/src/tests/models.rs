use oracle::answers_of_both;

use super::formula;
use crate::{Dialect, Model, ModelCheck};

fn model(script: &str, reply: &str) -> Model {
    let query = formula(script).into_first_query();
    let (model, length) =
        Model::read(reply.as_bytes(), &query, |symbol| query.symbol(symbol).name.clone(), Dialect::Standard)
            .unwrap();
    assert_eq!(length, reply.len());
    model
}

const CYCLE: &str = "(declare-sort U 0)(declare-fun next (U) U)(declare-const a U)\
                     (assert (distinct a (next a)))(assert (= a (next (next a))))";
const ARRAYS: &str =
    "(declare-const m (Array Int Int))(declare-const n (Array Int Int))(assert (= m (store n 1 5)))";
const LIST: &str = "(declare-datatypes ((L 1)) ((par (T) ((nil) (cons (head T) (tail (L T)))))))(declare-const l (L Int))\
                    (assert (match l ((nil false) ((cons first rest) (and (= first 6) ((_ is nil) rest))))))";

/// Each formula with a model as some solver prints it, and a change that makes the model false.
const MODELS: [(&str, &str, [&str; 2]); 10] = [
    (
        CYCLE,
        "((declare-fun U!val!0 () U) (declare-fun U!val!1 () U) (forall ((x U)) (or (= x U!val!0) (= x U!val!1)))
          (define-fun a () U U!val!0) (define-fun next ((x!0 U)) U (ite (= x!0 U!val!0) U!val!1 U!val!0)))",
        ["U!val!1 U!val!0)", "U!val!1 U!val!1)"],
    ),
    (
        CYCLE,
        "(\n; cardinality of U is 3\n(define-fun next ((_arg_1 U)) U (ite (= _arg_1 (as @U_0 U)) (as @U_1 U) (as @U_0 U)))
          (define-fun a () U (as @U_1 U)))",
        ["() U (as @U_1", "() U (as @U_2"],
    ),
    (
        ARRAYS,
        "((define-fun m () (Array Int Int) (_ as-array k!0)) (define-fun n () (Array Int Int) ((as const (Array Int Int)) 2))
          (define-fun k!0 ((x!0 Int)) Int (ite (= x!0 1) 5 (ite (= x!0 7) 2 2))))",
        ["2 2", "3 2"],
    ),
    (
        ARRAYS,
        "((define-fun m () (Array Int Int) (lambda ((x!1 Int)) (ite (= 1 x!1) 5 0)))
          (define-fun n () (Array Int Int) (store ((as const (Array Int Int)) 0) 1 9)))",
        ["5 0", "5 1"],
    ),
    (
        ARRAYS,
        "(model (define-fun m ((x!0 Int)) Int (ite (= x!0 1) 5 4)) (define-fun n ((x!0 Int)) Int 4))",
        ["Int 4", "Int 3"],
    ),
    (
        "(declare-const m (Array Bool Int))(assert (= m ((as const (Array Bool Int)) 1)))",
        "((define-fun m () (Array Bool Int) (store (store ((as const (Array Bool Int)) 0) true 1) false 1)))",
        ["false", "true"],
    ),
    (LIST, "((define-fun l () (L Int) (cons 6 nil)))", ["nil", "(cons 6 nil)"]),
    (LIST, "((define-fun l () (L Int) ((as cons (L Int)) 6 (as nil (L Int)))))", ["6", "7"]),
    (
        "(set-logic QF_LRA)(declare-const x Real)(assert (= (* 3 x) (- 7)))",
        "((define-fun x () Real (- (/ 7.0 3.0))))",
        ["(/ 7.0 3.0)", "2.3333333333333333"],
    ),
    (
        "(declare-fun f (Int) Int)(declare-fun f (Bool) Int)(assert (< (f 0) (f true)))",
        "((define-fun f ((x!0 Bool)) Int 1) (define-fun f ((x!0 Int)) Int 0))",
        ["Int 1", "Int 0"],
    ),
];

#[test]
fn the_evaluator_and_a_second_solver_tell_true_models_from_false_ones() {
    for (script, reply, [from, to]) in MODELS {
        for (reply, is_valid) in [(reply.to_owned(), true), (reply.replace(from, to), false)] {
            let model = model(script, &reply);
            assert_eq!(
                model.check(),
                if is_valid { ModelCheck::Valid } else { ModelCheck::Invalid },
                "{reply}"
            );
            assert_eq!(answers_of_both(&model.script().unwrap()), [[Some(is_valid)]; 2], "{reply}");
        }
    }
}

#[test]
fn a_value_that_the_standard_leaves_open_follows_the_model() {
    let script = "(assert (= (div 1 0) 3))";
    let div0 = "((define-fun div0 ((x!0 Int) (x!1 Int)) Int 3))";
    assert_eq!(model(script, div0).check(), ModelCheck::Valid);
    assert_eq!(model(script, &div0.replace('3', "4")).check(), ModelCheck::Invalid);
    assert!(matches!(model(script, "()").check(), ModelCheck::Open(_)));
    let selector = "(declare-datatype D ((d (s Int)) (e)))(assert (= (s e) 1))";
    assert_eq!(model(selector, "((define-fun s ((x!0 D)) Int 1))").check(), ModelCheck::Valid);
    assert!(matches!(model(selector, "()").check(), ModelCheck::Open(_)));
}

#[test]
fn a_rounded_algebraic_number_never_makes_a_model_invalid() {
    let script = "(declare-const x Real)(assert (= (* x x) 2.0))";
    for value in ["-1.414214", "1.414210"] {
        let rounded = model(script, &format!("(model (define-fun x () Real {value}))"));
        assert!(matches!(rounded.check(), ModelCheck::Uncheckable(_)));
    }
}

#[test]
fn algebraic_numbers_are_evaluated_exactly() {
    let values = "((define-fun two () Real (root-obj (+ (^ x 2) (- 2)) 2))
        (define-fun minus () Real (root-obj (+ (^ x 2) (- 2)) 1))
        (define-fun three () Real (_ real_algebraic_number <1*x^2 + (-3), (3/2, 7/4)>))
        (define-fun sum () Real (root-obj (+ (^ x 4) (* (- 10) (^ x 2)) 1) 4))
        (define-fun cubic () Real (_ real_algebraic_number <2*x^3 + (-5*x) + (-7), (2, 9/4)>))
        (define-fun half () Real (root-obj (+ (* 4 (^ x 2)) (- 1)) 2)))";
    let names = ["two", "minus", "three", "sum", "cubic", "half"];
    let declarations = names.map(|name| format!("(declare-const {name} Real)")).concat();
    for truth in [
        "(= (* two two) 2.0)",
        "(= (+ two minus) 0.0)",
        "(= (+ two three) sum)",
        "(= (/ 1.0 sum) (- three two))",
        "(= (abs minus) two)",
        "(= half 0.5)",
        "(= (- (* 2.0 cubic cubic cubic) (* 5.0 cubic)) 7.0)",
        "(< minus 1.41421356237309504880168872420969807 two 1.41421356237309504880168872420969808 three)",
        "(distinct sum (+ two three 0.00000000000000000000000000000000000000000000000001))",
    ] {
        let check = |term: &str| model(&format!("{declarations}(assert {term})"), values).check();
        assert_eq!(check(truth), ModelCheck::Valid, "{truth}");
        assert_eq!(check(&format!("(not {truth})")), ModelCheck::Invalid, "{truth}");
    }
    let by_zero = model(&format!("{declarations}(assert (= (/ 1.0 (+ two minus)) 5.0))"), values);
    assert!(matches!(by_zero.check(), ModelCheck::Open(_)));
}

#[test]
fn a_model_is_never_invalid_for_how_it_spells_a_sort() {
    let ill_sorted = model("(declare-const n Int)(assert false)", "((define-fun n () Bool true))");
    assert!(matches!(ill_sorted.check(), ModelCheck::Uncheckable(_)));
    let relation = "(declare-const r (Relation Int Int))(assert (set.member (tuple 1 2) r))";
    let spelt_out = "((define-fun r () (Set (Tuple Int Int)) (set.singleton (tuple 1 2))))";
    assert!(matches!(model(relation, spelt_out).check(), ModelCheck::Open(_)));
    let alias = "(define-sort Byte () (_ BitVec 8))(declare-const b Byte)(assert (= b #x01))";
    assert_eq!(model(alias, "((define-fun b () Byte #b00000001))").check(), ModelCheck::Valid);
}

#[test]
fn no_model_is_judged_after_a_command_that_we_do_not_understand() {
    for reply in ["((define-fun p () Bool true))", "((define-fun p () Bool false))"] {
        let check = model("(declare-const p Bool)(assert p)(assert-not p)", reply).check();
        assert!(matches!(check, ModelCheck::Uncheckable(_)));
    }
}

#[test]
fn a_quantifier_ranges_over_the_elements_of_the_model() {
    let script = "(declare-sort U 0)(declare-const a U)(assert (exists ((u U)) (distinct u a)))";
    for (count, is_valid) in [(1, false), (2, true)] {
        let model =
            model(script, &format!("(\n; cardinality of U is {count}\n(define-fun a () U (as @U_0 U)))"));
        assert!(matches!(model.check(), ModelCheck::Open(_)));
        assert_eq!(answers_of_both(&model.script().unwrap())[0], [Some(is_valid)]);
    }
}
