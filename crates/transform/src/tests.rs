use analysis::Role;
use oracle::{Arbitrary, oracles, script};
use smtlib::eval::{Evaluator, Value};
use smtlib::{Dialect, NodeId, Op, Printer, Rules, Sort};

use super::shrink::{Budget, Candidates, Shrinker};
use super::*;

fn formula(script: &str) -> Formula {
    smtlib::read(script.as_bytes(), Dialect::Standard).unwrap()
}

/// The scripts that a function makes of `script`.
fn printed(name: &str, script: &str, sample: Option<Sample>) -> Vec<String> {
    let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
    let mut scripts = Vec::new();
    let mut receive = |_, result: Formula| {
        scripts.push(Printer::new(&result).script().unwrap());
        Ok(())
    };
    function.apply(formula(script), &Arguments { sample, ..Arguments::default() }, &mut receive).unwrap();
    scripts
}

/// What a function makes of `terms`, printed and read again.
fn applied(name: &str, terms: &[impl AsRef<str>]) -> Vec<Formula> {
    printed(name, &script(terms), None).iter().map(|script| formula(script)).collect()
}

fn assertions(formula: &Formula) -> Vec<String> {
    let script = Printer::new(formula).script().unwrap();
    script
        .lines()
        .filter_map(|line| line.strip_prefix("(assert ")?.strip_suffix(')'))
        .map(String::from)
        .collect()
}

/// For each small value of `x`, `y` and `i`, whether some values of the Boolean variables satisfy the formula.
fn models(formula: &Formula) -> Vec<bool> {
    let words = ["", "a", "ab"].map(|word| Value::Word(word.chars().map(u32::from).collect()));
    let booleans: Vec<NodeId> = formula
        .ids()
        .filter(|&id| formula.op(id) == Op::Variable && formula.sort(id) == Sort::BOOL)
        .collect();
    let holds = |case: usize, bits: usize| {
        Evaluator::default().holds(formula, |id| match formula.symbol(formula.symbol_id(id)).name.as_str() {
            "x" => Some(words[case % 3].clone()),
            "y" => Some(words[case / 3 % 3].clone()),
            "i" => Some(Value::int(case as i64 / 9 - 1)),
            _ => Some(Value::Bool(bits >> booleans.iter().position(|&boolean| boolean == id)? & 1 == 1)),
        })
    };
    (0..27).map(|case| (0..1 << booleans.len()).any(|bits| holds(case, bits).unwrap())).collect()
}

fn samples() -> impl Iterator<Item = Vec<String>> {
    (0..300).map(|seed| Arbitrary::new(seed).assertions(3))
}

#[test]
fn rewrites_and_parts_keep_the_models() {
    for name in [
        "DisjoinConstraints",
        "ReduceNegations",
        "EqualsTrue",
        "InlineDefinitions",
        "Simplify",
        "SplitIndependent",
    ] {
        for terms in samples() {
            let parts: Vec<Vec<bool>> = applied(name, &terms).iter().map(models).collect();
            let together: Vec<bool> = (0..27).map(|case| parts.iter().all(|part| part[case])).collect();
            assert_eq!(together, models(&formula(&script(&terms))), "{name} of {terms:?}");
        }
    }
}

#[test]
fn restrictions_lose_no_model_and_keep_one_kind_of_atom() {
    type Keeps = fn(&Formula, NodeId) -> bool;
    let kinds: [(_, Keeps); 3] = [
        ("Restrict2WEQ", |formula, id| Role::of(formula, id) == Role::WordEquation),
        ("Restrict2Length", |formula, id| Role::of(formula, id) == Role::IntegerComparison),
        ("Restrict2RegEx", |formula, id| formula.op(id) == Op::InRe),
    ];
    for (name, keeps) in kinds {
        for terms in samples() {
            let restricted = applied(name, &terms).remove(0);
            assert!(
                restricted.ids().all(|id| !Role::of(&restricted, id).is_atom() || keeps(&restricted, id)),
                "{name} of {terms:?}"
            );
            assert!(
                models(&formula(&script(&terms)))
                    .into_iter()
                    .zip(models(&restricted))
                    .all(|(old, new)| new || !old),
                "{name} of {terms:?}"
            );
        }
    }
}

#[test]
fn renaming_changes_only_the_names() {
    for terms in samples() {
        let mut renamed = applied("RenameVariables", &terms).remove(0);
        renamed
            .symbols
            .iter_mut()
            .zip(["x", "y", "i", "p", "q"])
            .for_each(|(symbol, old)| symbol.name = old.into());
        assert_eq!(assertions(&renamed), terms);
    }
}

#[test]
fn each_function_does_what_it_says() {
    for (name, terms, expected) in [
        ("Restrict2WEQ", &["(and (= x y) (> i 0))", "(not (and (= x \"a\") (> i 1)))"][..], &["(= x y)"][..]),
        ("Restrict2WEQ", &["(not (or (= x y) (> i 0)))"], &["(not (= x y))"]),
        ("Restrict2WEQ", &["(xor (= x y) (> i 0))", "(= (= x y) (> i 1))"], &[]),
        ("Restrict2WEQ", &["(ite (> i 0) (= x y) (= x \"a\"))"], &["(or (= x y) (= x \"a\"))"]),
        ("Restrict2Length", &["(and (= x y) (> (str.len x) 0))"], &["(> (str.len x) 0)"]),
        ("Restrict2RegEx", &["(str.in_re x re.all)", "(= x y)"], &["(str.in_re x re.all)"]),
        ("RenameVariables", &["(= y x)", "(= q (> i 0))"], &["(= str01 str02)", "(= bool01 (> int01 0))"]),
        ("DisjoinConstraints", &["(and p (and q (or p q)))"], &["p", "q", "(or p q)"]),
        ("ReduceNegations", &["(not (not (not p)))"], &["(not p)"]),
        (
            "EqualsTrue",
            &["(not (= true p))", "(xor (= q true) (= p false))"],
            &["(not p)", "(xor q (= p false))"],
        ),
        ("InlineDefinitions", &["(= p (= x y))", "(not p)"], &["(not (= x y))"]),
        (
            "Simplify",
            &["(and true (= (str.++ \"a\" (str.++ \"b\" x) \"\") (str.from_int (+ 1 2))))"],
            &["(= (str.++ \"ab\" x) \"3\")"],
        ),
    ] {
        assert_eq!(assertions(&applied(name, terms)[0]), expected, "{name}");
    }
    let parts: Vec<Vec<String>> =
        applied("SplitIndependent", &["(and (= x y) (> i 0))", "(< i 5)"]).iter().map(assertions).collect();
    assert_eq!(parts, [&["(= x y)"][..], &["(> i 0)", "(< i 5)"]]);
}

const THEORIES: [&str; 7] = [
    "(set-logic QF_BV)(declare-const a (_ BitVec 8))(declare-const b (_ BitVec 4))
     (assert (bvult (bvadd a #x01 (bvmul #x02 #x03)) (concat b ((_ extract 3 0) (bvand a #xff)))))",
    "(set-logic QF_FP)(declare-const a Float32)(declare-const b Float32)
     (assert (fp.lt (fp.add RNE a ((_ to_fp 8 24) RTZ 0.1)) (fp.neg (fp.neg b))))",
    "(set-logic QF_LRA)(declare-const a Real)(declare-const b Real)(assert (< (+ a 0.5 (* 2 b) 1.5) (/ 1 3)))",
    "(set-logic QF_IDL)(declare-const a Int)(declare-const b Int)(assert (or (< (- a b) 3) (= a b)))",
    "(set-logic QF_ALIA)(declare-const a (Array Int Int))(declare-const i Int)
     (assert (> (select (store a i (+ i 1)) i) (select a 0)))",
    "(set-logic UF)(declare-sort U 0)(declare-fun f (U) U)(declare-fun g (U) U)(declare-const c U)
     (assert (forall ((x U)) (or (= (f x) (g c)) (= x c))))",
    "(set-logic QF_DT)(declare-datatype L ((nil) (cons (head Bool) (tail L))))(declare-const l L)
     (assert (and ((_ is cons) l) (= (tail l) (cons true nil))))",
];

#[test]
fn mutants_of_every_theory_differ_and_stay_within_the_logic() {
    for (parent, name) in
        THEORIES.into_iter().flat_map(|parent| [(parent, "Mutate"), (parent, "MutateOperators")])
    {
        let count = if name == "Mutate" { 25 } else { 3 };
        let mutants = printed(name, parent, Some(Sample { count, seed: 1 }));
        let mut different: Vec<_> = mutants.iter().map(|mutant| assertions(&formula(mutant))).collect();
        different.push(assertions(&formula(parent)));
        different.sort();
        different.dedup();
        assert_eq!(different.len(), count + 1, "{name} of {parent}");
        for mutant in &mutants {
            assert!(mutant.contains(&parent[..parent.find(')').unwrap() + 1]), "{mutant}");
            let findings = smtlib::check(mutant.as_bytes(), Dialect::Standard, Rules::Standard).unwrap();
            assert!(findings.is_empty(), "{findings:?} in {mutant}");
        }
    }
}

#[test]
fn simplifying_keeps_the_meaning_in_every_theory() {
    let expected = [
        "(bvult (bvadd a #x07) (concat b ((_ extract 3 0) a)))",
        "(fp.lt (fp.add RNE a (fp #b0 #x7b #b10011001100110011001100)) b)",
        "(< (+ a 2 (* 2 b)) (/ 1 3))",
        "(or (< (- a b) 3) (= a b))",
        "(> (+ i 1) (select a 0))",
    ];
    for (parent, expected) in THEORIES.into_iter().zip(expected) {
        assert_eq!(assertions(&formula(&printed("Simplify", parent, None)[0])), [expected]);
        let (declarations, _) = parent.split_once("(assert").unwrap();
        let declarations = &declarations[declarations.find(')').unwrap() + 1..];
        let differs =
            format!("{declarations}(assert (distinct {} {expected}))", assertions(&formula(parent))[0]);
        assert_eq!(oracles(&[differs]), [Some(false)], "{parent}");
    }
}

#[test]
fn each_query_becomes_an_instance_with_its_status_and_declarations() {
    let script = "(declare-const p Bool)(declare-const q Bool)(assert p)(push 1)(assert (not p))
        (set-info :status unsat)(check-sat)(pop 1)(set-info :status sat)(check-sat-assuming (q))";
    let parts = printed("SplitQueries", script, None);
    assert_eq!(
        parts.iter().map(|part| assertions(&formula(part))).collect::<Vec<_>>(),
        [["p", "(not p)"], ["p", "q"]]
    );
    assert!(
        parts[0].contains(":status unsat") && !parts[0].contains(" q ") && parts[1].contains(":status sat")
    );
    assert_eq!(printed("SplitQueries", script, Some(Sample { count: 1, seed: 0 })).len(), 1);
}

fn shrunk(script: &str, candidates: Candidates, jobs: usize, holds: impl Fn(&str) -> bool + Sync) -> String {
    let test = |text: &[u8]| Ok::<_, ()>(holds(str::from_utf8(text).unwrap()));
    let mut shrinker = Shrinker::new(&test, Budget { tests: 2000, deadline: None, jobs });
    String::from_utf8(shrinker.script(script.as_bytes(), Dialect::Standard, candidates).unwrap()).unwrap()
}

#[test]
fn shrinking_finds_a_needle_deep_in_a_term_of_any_theory() {
    let wrapped = |term: String, level: usize| format!("(bvadd (bvor b (_ bv{} 8)) {term})", level % 256);
    let term = (0..2000).fold("(bvsdiv a (bvnot b))".to_owned(), wrapped);
    let script = format!(
        "(declare-const a (_ BitVec 8))(declare-const b (_ BitVec 8))(assert (= a {term}))(check-sat)"
    );
    let readable = Candidates::Readable(Dialect::Standard);
    let small = shrunk(&script, readable, 1, |text| text.contains("bvsdiv"));
    assert_eq!(assertions(&formula(&small)), ["(= #x00 (bvsdiv #x00 #x00))"]);
    assert_eq!(shrunk(&script, readable, 3, |text| text.contains("bvsdiv")), small);
    assert_eq!(shrunk(&script, Candidates::Any, 2, |text| text.contains("bvsdiv")), "bvsdiv\n");
}

#[test]
fn shrinking_a_script_drops_commands_and_scopes() {
    let scope = |number| format!("(push 1)(assert (> long_name {number}))(check-sat)(pop 1)");
    let script = format!("(declare-const long_name Int){}", (0..50).map(scope).collect::<String>());
    let has_two_queries = |text: &str| text.contains(" 17)") && formula(text).query_count() >= 2;
    let small = shrunk(&script, Candidates::Readable(Dialect::Standard), 2, has_two_queries);
    assert_eq!(small, "(declare-const a Int)\n(assert (> a 17))\n(check-sat)\n(check-sat)\n");
}
