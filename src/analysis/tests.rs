use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::smtlib::Op;
use crate::smtlib::arbitrary::{Arbitrary, formula, oracles, script};

fn fact(script: &str, column: &str) -> Value {
    Facts::of(&Survey::of(&formula(script))).columns.into_iter().find(|(name, _)| *name == column).unwrap().1
}

/// Capitals are variables, other letters are literals, and `?` wraps the first variable in a function.
fn side(word: &str) -> String {
    let part = |c: char| match c {
        '?' => "(str.at A 0)".into(),
        'A'..='Z' => c.to_string(),
        _ => format!("\"{c}\""),
    };
    if word.len() == 1 {
        word.chars().map(part).collect()
    } else {
        format!("(str.++ {})", word.chars().map(part).collect::<Vec<_>>().join(" "))
    }
}

/// Each equation is its left side, then `=`, `!` for a disequality or `|` for one under `or`, then its right side.
fn system(equations: &[&str]) -> String {
    let assertion = |equation: &&str| {
        let (left, right) = equation.split_once(['=', '!', '|']).unwrap();
        let atom = format!("(= {} {})", side(left), side(right));
        match equation.as_bytes()[left.len()] {
            b'=' => atom,
            b'!' => format!("(not {atom})"),
            _ => format!("(or p {atom})"),
        }
    };
    ('A'..='F').map(|name| format!("(declare-const {name} String)")).collect::<String>()
        + &script(&equations.iter().map(assertion).collect::<Vec<_>>())
}

fn variables(text: &str) -> Vec<char> {
    text.replace('?', "A").chars().filter(char::is_ascii_uppercase).collect()
}

fn most_occurrences(text: &str) -> usize {
    let all = variables(text);
    all.iter().map(|one| all.iter().filter(|other| *other == one).count()).max().unwrap_or(0)
}

fn as_variable(side: &str) -> Option<char> {
    side.parse().ok().filter(char::is_ascii_uppercase)
}

/// Tries every order and orientation, from the last definition backwards.
fn has_order(definitions: &[[&str; 2]]) -> bool {
    definitions.is_empty()
        || (0..definitions.len()).any(|last| {
            let rest = [&definitions[..last], &definitions[last + 1..]].concat();
            let [left, right] = definitions[last];
            let defines = |(x, t): (&str, &str)| {
                as_variable(x).is_some_and(|x| !variables(&(rest.concat().concat() + t)).contains(&x))
            };
            [(left, right), (right, left)].into_iter().any(defines) && has_order(&rest)
        })
}

/// A graph is a forest if taking leaves away leaves nothing.
fn is_forest(mut edges: Vec<(usize, char)>) -> bool {
    let is_leaf = |edges: &[(usize, char)], (equation, variable): (usize, char)| {
        edges.iter().filter(|edge| edge.0 == equation).count() == 1
            || edges.iter().filter(|edge| edge.1 == variable).count() == 1
    };
    while let Some(leaf) = edges.iter().position(|&edge| is_leaf(&edges, edge)) {
        edges.remove(leaf);
    }
    edges.is_empty()
}

fn plain_fragments(equations: &[&str]) -> [(&'static str, bool); 7] {
    let all = equations.concat();
    let sides: Vec<[&str; 2]> =
        equations.iter().map(|equation| equation.split_once(['=', '!', '|']).unwrap().into()).collect();
    let (equalities, regular) =
        (!all.contains(['!', '|']), sides.concat().into_iter().all(|side| most_occurrences(side) <= 1));
    let definitions: Vec<[&str; 2]> =
        sides.iter().copied().filter(|pair| pair.iter().all(|side| !variables(side).is_empty())).collect();
    let is_solved = |side: &&str| {
        as_variable(side).is_some_and(|x| variables(&all).iter().filter(|&&other| other == x).count() == 1)
    };
    let edges = equations
        .iter()
        .enumerate()
        .flat_map(|(index, equation)| variables(equation).into_iter().map(move |variable| (index, variable)));
    [
        ("is_straight_line", equalities && has_order(&definitions)),
        ("is_acyclic", !all.contains('|') && is_forest(edges.collect())),
        ("is_solved_form", equalities && sides.iter().all(|pair| pair.iter().any(is_solved))),
        ("is_quadratic_equations", most_occurrences(&all) <= 2),
        ("is_regular_equations", regular),
        ("is_linear_patterns", regular && !all.contains('?')),
        ("is_positive", !all.contains('!')),
    ]
}

#[test]
fn fragments_agree_with_plain_implementations() {
    let mut members = [0; 7];
    for seed in 0..3000 {
        let mut own = Arbitrary::new(seed);
        let mut equation = |_| {
            let [left, right] = [1.5_f64, 3.5].map(|most| {
                (0..=own.random.random_range(0.0..most) as usize)
                    .map(|_| own.pick("A,B,C,D,E,F,B,C,D,a,b,?"))
                    .collect::<String>()
            });
            let relation = own.pick("=,=,=,=,=,=,=,=,!,|");
            // The same atom may not stand both forced and under `or`, which the plain version would not see.
            format!("{left}{relation}{right}{}", if relation == "|" { "c" } else { "" })
        };
        let equations: Vec<String> = (0..=seed % 4).map(&mut equation).collect();
        let equations: Vec<&str> = equations.iter().map(String::as_str).collect();
        for ((column, expected), count) in plain_fragments(&equations).into_iter().zip(&mut members) {
            assert_eq!(fact(&system(&equations), column), Value::Bool(expected), "{column} of {equations:?}");
            *count += usize::from(expected);
        }
    }
    assert!(members.iter().all(|count| (200..2700).contains(count)), "{members:?}");
}

#[test]
fn each_fragment_has_a_member_and_a_near_miss_with_its_reason() {
    for (fragment, member, miss, why) in [
        ("straight_line", &["B=Aa", "C=BB"][..], &["B=Aa", "A=BC"][..], "no order of the definitions works"),
        ("acyclic", &["AB=C", "C!D"], &["AB=C", "C!A"], "the equations form a cycle"),
        ("solved_form", &["A=BB", "C=B"], &["A=BB", "C=A"], "a solved variable occurs again"),
        ("quadratic_equations", &["AB=BA"], &["AB=BA", "A=a"], "a variable occurs more than twice"),
        ("regular_equations", &["AB=BA", "?=A"], &["AA=B"], "a variable occurs twice on one side"),
        ("linear_patterns", &["AaB=BA"], &["?=B"], "a function other than str.++"),
        ("positive", &["A|B"], &["A!B"], "an equation under negative or mixed polarity"),
        ("upper_bounded", &["AB=ab", "C=AA"], &["AB=ab", "C=AD"], "a string variable has no forced bound"),
    ] {
        assert_eq!(fact(&system(member), &format!("is_{fragment}")), Value::Bool(true), "{fragment}");
        assert_eq!(fact(&system(miss), &format!("why_not_{fragment}")), why.into(), "{fragment}");
    }
}

#[test]
fn definitions_and_integer_conditions_force_their_atoms() {
    for (terms, forced) in [
        (&["(= p (= x y))", "p"][..], true),
        (&["(= p (= x y))", "(or p q)"], false),
        (&["(not (= (ite (= x y) 1 0) 0))"], true),
        (&["(not (or q (not (= x y))))"], true),
    ] {
        assert_eq!(fact(&script(terms), "is_straight_line"), Value::Bool(forced), "{terms:?}");
    }
}

#[test]
fn no_model_exceeds_a_length_bound() {
    let mut claims = Vec::new();
    for seed in 0..1500 {
        let mut own = Arbitrary::new(seed);
        let terms = [
            own.assertions(2),
            vec![format!("({} {} {})", own.pick("<,<=,="), own.term('I', 2), own.pick("2,5,i,(str.len y)"))],
        ]
        .concat();
        let formula = formula(&script(&terms));
        let bounds = Facts::of(&Survey::of(&formula)).length_bounds;
        for (id, bound) in formula
            .ids()
            .filter(|&id| formula.op(id) == Op::Variable)
            .filter_map(|id| Some((id, bounds[id.index()]?)))
        {
            claims.push(format!(
                "{}(assert (> (str.len {}) {bound}))",
                script(&terms),
                formula.symbol(formula.symbol_id(id)).name
            ));
        }
    }
    assert!(claims.len() > 100, "{}", claims.len());
    for (claim, answers) in claims.iter().zip(oracles(&claims)) {
        assert!(answers.contains(&Some(false)) || !answers.contains(&Some(true)), "{claim}");
    }
}

#[test]
fn a_shape_ignores_names_and_order_and_nothing_else() {
    for seed in 0..500 {
        let mut own = Arbitrary::new(seed);
        let mut terms = own.assertions(3);
        let shape = fact(&script(&terms), "shape_hash");
        terms.shuffle(&mut own.random);
        let renamed = script(&terms).replace(" x", " #").replace(" y", " x").replace(" #", " y");
        assert_eq!(fact(&format!("; a comment\n{renamed}"), "shape_hash"), shape, "{terms:?}");
        terms[0] = format!("(not {})", terms[0]);
        assert_ne!(fact(&script(&terms), "shape_hash"), shape);
    }
    assert_ne!(fact(&system(&["AB=BA"]), "shape_hash"), fact(&system(&["AB=AB"]), "shape_hash"));
}
