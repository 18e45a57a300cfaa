#![allow(clippy::disallowed_methods, reason = "z3 by hand is the judge")]

use std::collections::BTreeSet;
use std::process::Command;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use smtlib::Dialect;

use crate::{Edit, Script};

/// z3's answers to the queries of `scripts`.
fn answers(scripts: &[Vec<u8>]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, scripts.join(&b"(reset)"[..])).unwrap();
    let output = Command::new("z3").arg("-smt2").arg(file.path()).output().unwrap().stdout;
    String::from_utf8(output).unwrap().lines().map(String::from).collect()
}

/// A formula over three bits, so that z3 decides it.
fn formula(random: &mut SmallRng, depth: usize, names: &[&str]) -> String {
    if depth == 0 {
        let [one, other] = [(); 2].map(|()| *names.choose(random).unwrap());
        return if random.random() {
            format!("(p {one})")
        } else {
            format!("(not (p (bvadd {one} {other})))")
        };
    }
    let [left, right, body] = [names, names, &["a", "x"]].map(|names| formula(random, depth - 1, names));
    match random.random_range(0..10) {
        0 => format!("(not {left})"),
        1 => format!("(and {left} {right})"),
        2 => format!("(or {left} ; why\n {right})"),
        3 => format!("(=> {left} {right})"),
        4 => format!("(= {left} {right})"),
        5 => format!("(exists ((x (_ BitVec 3))) {body})"),
        6 => format!("(let ((a (bvnot a))) {left})"),
        _ => format!("(forall ((x (_ BitVec 3))) (! {body} :qid q))"),
    }
}

#[test]
fn no_repair_turns_sat_into_unsat() {
    let mut random = SmallRng::seed_from_u64(1);
    let mut originals = Vec::new();
    let mut repaired = Vec::new();
    let mut instances = 0;
    for _ in 0..150 {
        let [first, gone, second, third] = [(); 4].map(|()| formula(&mut random, 2, &["a", "b"]));
        let text = format!(
            "(declare-fun p ((_ BitVec 3)) Bool)(declare-const a (_ BitVec 3))(declare-const b (_ BitVec 3))\n\
             (assert (! {first} :named first))\n(push)(assert {gone})(pop)\n(assert {second})\n\
             (assert (=> first {third}))\n(check-sat)\n"
        );
        let script = Script::new(text.as_bytes(), Dialect::Standard);
        let mut edit = Edit {
            options: vec![("smt.relevancy".into(), "0".into())],
            left_out: BTreeSet::from_iter((0..4).filter(|_| random.random_bool(0.1))),
            ..Edit::default()
        };
        for (position, quantifier) in script.quantifiers.iter().enumerate() {
            for term in ["a", "b", "(bvadd a b)", "(bvnot a)"] {
                let splice = script.layout.adding_instance(0, quantifier, &[term.into()]);
                edit.instances.extend(splice.map(|splice| (position, splice)));
            }
        }
        instances += edit.instances.len();
        let edited = script.edited(&edit);
        assert_eq!(edited.split(|&byte| byte == b'\n').count(), text.split('\n').count(), "{text}");
        repaired.push(edited);
        originals.push(text.into_bytes());
    }
    let [before, after] = [&originals, &repaired].map(|scripts| answers(scripts));
    assert_eq!([before.len(), after.len()], [150, 150], "{after:?}");
    for (position, (before, after)) in before.iter().zip(&after).enumerate() {
        assert!(before != "sat" || after != "unsat", "{}", String::from_utf8_lossy(&repaired[position]));
    }
    assert!(instances > 200 && before.iter().filter(|answer| *answer == "sat").count() > 50);
}

#[test]
fn an_option_takes_the_place_of_the_authors_value_or_stands_first() {
    let script = Script::new(b"(set-option :smt.QI.EAGER_THRESHOLD 100)\n(check-sat)\n", Dialect::Standard);
    let with =
        |option: &str| script.edited(&Edit { options: vec![(option.into(), "2".into())], ..Edit::default() });
    assert_eq!(with("smt.qi.eager_threshold"), b"(set-option :smt.QI.EAGER_THRESHOLD 2)\n(check-sat)\n");
    assert!(with("smt.arith.solver").starts_with(b"(set-option :smt.arith.solver 2)(set-option :smt.QI"));
}
