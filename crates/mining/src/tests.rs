use std::collections::BTreeSet;

use patterns::{Pattern, Term};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use smtlib::{Dialect, Formula};

use crate::cases::{Margins, chance_of};
use crate::*;

fn formula(assertions: &[String]) -> Formula {
    let declarations = ["a", "b", "c", "d"].map(|name| format!("(declare-const {name} Int)")).concat();
    let script = declarations + &String::from_iter(assertions.iter().map(|term| format!("(assert {term})")));
    smtlib::read(script.as_bytes(), Dialect::Standard).unwrap()
}

fn live(formula: &Formula) -> Vec<Term> {
    formula.reachable(formula.assertions()).into_iter().map(|node| node.index() as Term).collect()
}

fn sample_of(formulas: &[Formula]) -> Sample {
    Sample::new(formulas.iter().map(|formula| Digest::of(formula, &live(formula), &live(formula))).collect())
}

fn sketch_of(formula: &Formula) -> Sketch {
    Sketch::of(formula, &live(formula))
}

fn number(random: &mut SmallRng, levels: usize) -> String {
    if levels == 0 || random.random_bool(0.2) {
        return (*["a", "b", "c", "d", "0", "1", "2"].choose(random).unwrap()).into();
    }
    match *["+", "*", "-", "div", "mod", "abs"].choose(random).unwrap() {
        "abs" => format!("(abs {})", number(random, levels - 1)),
        op => format!("({op} {} {})", number(random, levels - 1), number(random, levels - 1)),
    }
}

fn assertions(random: &mut SmallRng, count: usize) -> Vec<String> {
    Vec::from_iter((0..count).map(|_| format!("(< {} {})", number(random, 3), number(random, 3))))
}

fn matches(formulas: &[Formula], pattern: &str) -> Vec<bool> {
    let pattern = Pattern::parse(pattern).unwrap();
    formulas.iter().map(|formula| pattern.count_in_assertions(formula, 1) == Ok(1)).collect()
}

/// The pattern of each row, for formulas in four families.
fn explanation(formulas: &[Formula], outcomes: &[bool]) -> Vec<String> {
    let sketches = Vec::from_iter(formulas.iter().map(sketch_of));
    let case =
        |at: usize| Case { family: at % 4, sketch: &sketches[at], is_positive: outcomes[at], is_copy: false };
    let cases = Cases::new(&Vec::from_iter((0..formulas.len()).map(case)));
    let suspects = telling_patterns(&sample_of(formulas), &cases, &BTreeSet::from_iter(0..formulas.len()));
    let column = |suspect: &Suspect| {
        Column::new(
            matches(formulas, &suspect.pattern).into_iter().map(f64::from).collect(),
            suspect.share,
            true,
        )
    };
    let columns = Vec::from_iter(suspects.iter().map(column));
    let findings = cases.explanation(&Vec::from_iter(&columns), 5);
    findings.iter().map(|finding| suspects[finding.column].pattern.clone()).collect()
}

fn random_formulas(count: usize) -> Vec<Formula> {
    let mut random = SmallRng::seed_from_u64(1);
    Vec::from_iter((0..count).map(|_| formula(&assertions(&mut random, 4))))
}

#[test]
fn the_chance_is_that_of_fishers_tea_taster_and_multiplies_over_strata() {
    // Three of four cups right: 17 of the 70 ways to choose four are as good.
    let cups = Margins { cases: 8, positive: 4, chosen: 4 };
    assert!((chance_of(3, &[cups]) - 17.0 / 70.0).abs() < 1e-12);
    let only_positive = Margins { cases: 5, positive: 5, chosen: 2 };
    assert!((chance_of(10, &[cups, only_positive, cups]) - 1.0 / 4900.0).abs() < 1e-12);
}

#[test]
fn a_planted_pattern_is_found() {
    let formulas = random_formulas(400);
    for planted in [
        "(div (abs ?) ?)",
        "(* (mod ? 2) ?)",
        "(- ?x ?x)",
        "(abs (+ ?:literal ?:variable))",
        "(mod (* ? ?) (- ? ?))",
    ] {
        let outcomes = matches(&formulas, planted);
        let rows = explanation(&formulas, &outcomes);
        assert_eq!(rows.len(), 1, "{planted}: {rows:?}");
        let agreeing =
            matches(&formulas, &rows[0]).iter().zip(&outcomes).filter(|(one, other)| one == other).count();
        assert!(agreeing >= 390, "{planted}: {rows:?} on {agreeing}");
    }
}

#[test]
fn a_second_cause_gets_a_second_row() {
    let formulas = random_formulas(400);
    let rows = explanation(&formulas, &matches(&formulas, "(:or (div (abs ?) ?) (mod 1 ?))"));
    assert_eq!(BTreeSet::from_iter(rows), ["(div (abs ?) ?)", "(mod 1 ?)"].map(String::from).into());
}

#[test]
fn nothing_is_found_in_noise_in_families_or_in_copies() {
    let mut random = SmallRng::seed_from_u64(2);
    let formulas = random_formulas(200);
    let copies = Vec::from_iter((0..200).map(|at| formulas[at % 20].clone()));
    let mut false_findings = 0;
    for _ in 0..20 {
        let by_family = Vec::from_iter((0..200).map(|at| random.random_bool([0.05, 0.2, 0.5, 0.9][at % 4])));
        false_findings += usize::from(!explanation(&formulas, &by_family).is_empty());
        let of_originals = Vec::from_iter((0..200).map(|at| by_family[at % 20]));
        false_findings += usize::from(!explanation(&copies, &of_originals).is_empty());
    }
    assert!(false_findings <= 2, "{false_findings} of 40");
}

#[test]
fn noise_in_many_columns_gives_a_finding_in_at_most_one_case_of_twenty() {
    let mut random = SmallRng::seed_from_u64(1);
    let sketches = Vec::from_iter(random_formulas(200).iter().map(sketch_of));
    for (positive, all) in [(3, 100), (10, 200), (30, 60)] {
        let case =
            |at: usize| Case { family: 0, sketch: &sketches[at], is_positive: at < positive, is_copy: false };
        let cases = Cases::new(&Vec::from_iter((0..all).map(case)));
        let mut has_finding = || {
            let mut column = |_| Column::new((0..all).map(|_| random.random()).collect(), 0.1, false);
            !cases.findings(&Vec::from_iter(&Vec::from_iter((0..10).map(&mut column)))).is_empty()
        };
        let false_findings = (0..400).filter(|_| has_finding()).count();
        assert!(false_findings <= 20, "{false_findings} of 400 with {positive} of {all}");
    }
}

#[test]
fn a_common_pattern_is_as_specific_as_its_support_allows_and_has_its_repeated_holes() {
    let mut random = SmallRng::seed_from_u64(3);
    let with_idiom = |_| {
        let [one, other] = [0, 1].map(|_| number(&mut random, 2));
        formula(&[format!("(= (ite (< (- {one} a) b) (+ {other} 7) {other}) 5)")])
    };
    let rows = common_patterns(&sample_of(&Vec::from_iter((0..100).map(with_idiom))), 20, &["x"]);
    assert_eq!(rows[0], "(= (ite (< (- ? ?:variable) ?:variable) (+ ?x 7) ?x) 5)");
    assert!(rows[1..].iter().all(|row| row != "(ite ? ? ?)" && row != "(+ ? 7)"), "{rows:?}");
}

#[test]
fn similarity_ignores_names_and_order_and_falls_with_each_change() {
    let mut random = SmallRng::seed_from_u64(4);
    let mut terms = assertions(&mut random, 200);
    let original = sketch_of(&formula(&terms));
    assert_eq!(Sketch::from_bytes(&original.to_bytes()).as_ref(), Some(&original));
    terms.reverse();
    let renamed = Vec::from_iter(
        terms.iter().map(|term| term.replace(" c", " #").replace(" b", " c").replace(" #", " b")),
    );
    assert_eq!(original.similarity(&sketch_of(&formula(&renamed))), 1.0);
    let twice = |again| sketch_of(&formula(&["(< (abs (+ a b)) 1)".into(), format!("(> (abs {again}) c)")]));
    assert_eq!(twice("(+ b a)"), twice("(+ a b)"));
    let similarities = [199, 100, 10].map(|kept| original.similarity(&sketch_of(&formula(&terms[..kept]))));
    assert!(similarities[0] < 1.0 && similarities.is_sorted_by(|one, next| one > next), "{similarities:?}");
}

#[test]
fn among_too_many_to_compare_all_a_copy_is_still_found() {
    let sketches = Vec::from_iter(random_formulas(6000).iter().map(sketch_of));
    let known = Vec::from_iter(sketches.iter().chain(&sketches));
    let wanted = Vec::from_iter(sketches.iter().zip((0..).map(Some)));
    let found = nearest(&wanted, &known);
    assert!(found.iter().zip(6000..).all(|(found, copy)| *found == Some((copy, 1.0))));
}

#[test]
fn the_copies_of_two_formulas_with_one_sketch_are_no_evidence() {
    let sketch = sketch_of(&random_formulas(1)[0]);
    let case =
        |at: usize| Case { family: 0, sketch: &sketch, is_positive: at.is_multiple_of(3), is_copy: at >= 3 };
    let cases = Cases::new(&Vec::from_iter((0..300).map(case)));
    assert!(
        cases
            .findings(&[&Column::new((0..300).map(|at| f64::from(at % 3 == 0)).collect(), 1.0, true)])
            .is_empty()
    );
}
