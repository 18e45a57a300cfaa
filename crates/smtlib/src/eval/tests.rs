use std::collections::BTreeSet;

use oracle::{Arbitrary, ground_oracles, ground_terms};

use super::*;
use crate::{Printer, read_term};

fn value(term: &str) -> Option<Value> {
    let (formula, root) = read_term(term).unwrap();
    Evaluator::default().values(&formula, &[root], |_| None).swap_remove(root.index())
}

fn language(regex: &str) -> Language {
    let (formula, root) = read_term(regex).unwrap();
    Language::of(&formula, root).unwrap()
}

#[test]
fn ground_terms_have_the_value_that_z3_or_cvc5_gives() {
    let claim = |seed: u64| {
        let term =
            Arbitrary { ground: true, ..Arbitrary::new(seed) }.term(['B', 'I', 'S'][seed as usize % 3], 3);
        format!("(assert (distinct {term} {}))\n", value(&term).unwrap())
    };
    let claims: Vec<String> = (0..1200).map(claim).collect();
    let answers = ground_oracles(&claims);
    for (claim, &answer) in claims.iter().zip(&answers) {
        assert_ne!(answer, Some(true), "{claim}");
    }
    assert!(answers.iter().filter(|&&answer| answer == Some(false)).count() > 1150);
}

/// The value of `term` as a term, if it has one.
fn evaluated(term: &str) -> Option<String> {
    let (mut formula, root) = read_term(term).unwrap();
    let mut evaluator = Evaluator::default();
    let value = evaluator.values(&formula, &[root], |_| None).swap_remove(root.index())?;
    let sort = formula.sort(root);
    let constant = evaluator.term_of(&mut formula, &value, sort).unwrap();
    let mut text = String::new();
    Printer::new(&formula).term(constant, &mut text).unwrap();
    Some(text)
}

#[test]
fn each_operator_of_the_other_theories_has_the_value_that_z3_or_cvc5_gives() {
    let rounds = std::env::var("ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    let claim = |(operator, term): (&'static str, String)| {
        Some((operator, format!("(assert (distinct {term} {}))\n", evaluated(&term)?)))
    };
    let (operators, claims): (Vec<_>, Vec<_>) = ground_terms(rounds).into_iter().filter_map(claim).unzip();
    let mut proven = BTreeSet::new();
    for ((operator, claim), answer) in operators.iter().zip(&claims).zip(ground_oracles(&claims)) {
        assert_ne!(answer, Some(true), "{claim}");
        proven.extend((answer == Some(false)).then_some(*operator));
    }
    assert_eq!(proven, ground_terms(1).into_iter().map(|(operator, _)| operator).collect());
}

/// Debian's solvers lack these, so they are compared with their definitions in the standard.
#[test]
fn the_operators_of_2_7_are_what_the_standard_abbreviates() {
    let wide = |extension: &str, op: &str| {
        let [s, t] = ["s", "t"].map(|name| format!("((_ {extension} 4) {name})"));
        format!("(distinct ({op} {s} {t}) ((_ {extension} 4) ({op} s t)))")
    };
    let equivalents = [
        ("(bvuaddo s t)", wide("zero_extend", "bvadd")),
        ("(bvsaddo s t)", wide("sign_extend", "bvadd")),
        ("(bvumulo s t)", wide("zero_extend", "bvmul")),
        ("(bvsmulo s t)", wide("sign_extend", "bvmul")),
        ("(bvusubo s t)", "(bvult s t)".into()),
        ("(bvssubo s t)", "(ite (bvnego t) (bvsge s #x0) (bvsaddo s (bvneg t)))".into()),
        ("(bvsdivo s t)", "(and (bvnego s) (= t #xf))".into()),
        ("(bvnego s)", "(= s #x8)".into()),
        ("(ubv_to_int s)", "(bv2nat s)".into()),
        ("(sbv_to_int s)", "(- (bv2nat s) (ite (bvslt s #x0) 16 0))".into()),
        ("((_ int_to_bv 4) (- (sbv_to_int s) 32))", "s".into()),
    ];
    for (term, definition) in equivalents {
        for pair in 0..256 {
            let claim = format!(
                "(let ((s (_ bv{} 4)) (t (_ bv{} 4))) (= {term} {definition}))",
                pair / 16,
                pair % 16
            );
            assert_eq!(value(&claim), Some(Value::Bool(true)), "{claim}");
        }
    }
    for (term, expected) in
        [("(** 0 0)", "1"), ("(** (- 2) 5)", "(- 32)"), ("(** (- 1) (- 3))", "(- 1)"), ("(** 2 (- 1))", "0")]
    {
        assert_eq!(evaluated(term).as_deref(), Some(expected), "{term}");
    }
}

#[test]
fn what_the_standard_leaves_open_has_no_value() {
    for term in [
        "(/ 1.0 0.0)",
        "(** 0 (- 1))",
        "(fp.min (_ +zero 5 11) (_ -zero 5 11))",
        "(fp.to_real (_ NaN 5 11))",
        "((_ fp.to_ubv 4) RNE ((_ to_fp 5 11) RNE 16.0))",
        "((_ fp.to_sbv 4) RNE ((_ to_fp 5 11) RNE 7.5))",
        "(** 2 100000000000)",
        "((_ repeat 4000000000) #b1)",
    ] {
        assert_eq!(value(term), None, "{term}");
    }
}

#[test]
fn the_corners_of_the_standard_hold() {
    for term in [
        "(= (div (- 7) 2) (- 4))",
        "(= (mod (- 7) (- 2)) 1)",
        r#"(= (str.indexof "abc" "" 3) 3)"#,
        r#"(= (str.indexof "abc" "" 4) (- 1))"#,
        r#"(= (str.replace "abc" "" "x") "xabc")"#,
        r#"(= (str.replace_re_all "aab" (re.* (str.to_re "a")) "x") "xxb")"#,
        r#"(= (str.to_int "") (str.to_int "-1") (- 1))"#,
        r#"(not (str.in_re "a" (re.range "ab" "z")))"#,
        "(= (re.comp re.none) (re.* re.allchar))",
        "(or true (= (div 1 0) 0))",
    ] {
        assert_eq!(value(term), Some(Value::Bool(true)), "{term}");
    }
    assert_eq!(value("(div 1 0)"), None);
}

#[test]
fn a_regex_that_blows_up_is_matched_but_not_measured() {
    let regex = r#"(re.++ re.all (str.to_re "a") ((_ re.^ 40) re.allchar))"#;
    assert_eq!(language(regex).matches(&[97; 500]), Some(true));
    assert_eq!(language(regex).min_dfa_states(), None);
    assert_eq!(language(regex).nfa_states(), Some(42));
}

/// States are the distinct non-empty residuals, told apart by short words.
#[test]
fn minimal_dfas_have_one_state_for_each_residual() {
    let letters = "0Aabcz~".chars().map(u32::from);
    let words = |length| {
        (0..length).fold(vec![Vec::new()], |words: Vec<Vec<u32>>, _| {
            let longer = words
                .iter()
                .flat_map(|word| letters.clone().map(move |letter| [&word[..], &[letter]].concat()));
            [Vec::new()].into_iter().chain(longer).collect()
        })
    };
    let short = words(3);
    let mut compared = 0;
    let has_other_letters =
        |regex: &String| [r#""""""#, r#""12""#, "007", "u{"].iter().any(|literal| regex.contains(literal));
    for regex in
        (0..80).map(|seed| Arbitrary::new(seed).term('R', 2)).filter(|regex| !has_other_letters(regex))
    {
        // In a DFA of at most four states, three letters reach and tell apart all of them.
        let Some(states @ ..=3) = language(&regex).min_dfa_states() else { continue };
        let mut automaton = language(&regex);
        let mut residual = |prefix: &Vec<u32>| {
            short
                .iter()
                .map(|suffix| automaton.matches(&[&prefix[..], suffix].concat()).unwrap())
                .collect::<Vec<_>>()
        };
        let residuals: BTreeSet<Vec<bool>> =
            short.iter().map(&mut residual).filter(|residual| residual.contains(&true)).collect();
        assert_eq!(residuals.len(), states, "{regex}");
        compared += 1;
    }
    assert!(compared > 30);
}
