use std::collections::BTreeSet;

use super::*;
use crate::smtlib::arbitrary::{Arbitrary, oracles};
use crate::smtlib::read_term;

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
    let answers = oracles(&claims);
    for (claim, answers) in claims.iter().zip(&answers) {
        assert!(answers.contains(&Some(false)) || !answers.contains(&Some(true)), "{claim}");
    }
    assert!(answers.iter().filter(|answers| answers.contains(&Some(false))).count() > 1150);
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
    let (short, mut compared) = (words(3), 0);
    let has_other_letters =
        |regex: &String| [r#""""""#, r#""12""#, "007", "u{"].iter().any(|literal| regex.contains(literal));
    for regex in
        (0..80).map(|seed| Arbitrary::new(seed).term('R', 2)).filter(|regex| !has_other_letters(regex))
    {
        // In a DFA of at most four states, three letters reach and tell apart all of them.
        let Some(states @ ..=3) = language(&regex).min_dfa_states() else { continue };
        let mut own = language(&regex);
        let mut residual = |prefix: &Vec<u32>| {
            short
                .iter()
                .map(|suffix| own.matches(&[&prefix[..], suffix].concat()).unwrap())
                .collect::<Vec<_>>()
        };
        let residuals: BTreeSet<Vec<bool>> =
            short.iter().map(&mut residual).filter(|residual| residual.contains(&true)).collect();
        assert_eq!(residuals.len(), states, "{regex}");
        compared += 1;
    }
    assert!(compared > 30);
}
