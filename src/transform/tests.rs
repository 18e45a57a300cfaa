use super::*;
use crate::analysis::Role;
use crate::eval::{Evaluator, Value};
use crate::smtlib::arbitrary::{Arbitrary, formula, script};
use crate::smtlib::{NodeId, Op, Printer, Sort};

/// What a function makes of `terms`, printed and read again.
fn applied(name: &str, terms: &[impl AsRef<str>]) -> Vec<Formula> {
    let function = FUNCTIONS.iter().find(|function| function.name == name).unwrap();
    let results = function.apply(formula(&script(terms)), &Arguments::default()).unwrap();
    results.iter().map(|result| formula(&Printer::new(result).script().unwrap())).collect()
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
