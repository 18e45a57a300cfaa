use oracle::{Arbitrary, oracles, script};
use rand::RngExt;
use rand::seq::SliceRandom;
use smtlib::{Formula, Op};

use super::*;

fn formula(script: &str) -> Formula {
    smtlib::read(script.as_bytes(), Dialect::Standard).unwrap()
}

fn facts(formula: &Formula, script: &str) -> Facts {
    let mut facts = Facts::of(&TermFacts::of(formula), Dialect::Standard);
    facts.set("shape_hash", crate::shape_hash(formula, script.as_bytes()));
    facts
}

fn fact(script: &str, column: &str) -> Value {
    facts(&formula(script), script).columns.into_iter().find(|(name, _)| *name == column).unwrap().1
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
    let equalities = !all.contains(['!', '|']);
    let regular = sides.concat().into_iter().all(|side| most_occurrences(side) <= 1);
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
        let mut arbitrary = Arbitrary::new(seed);
        let mut equation = |_| {
            let [left, right] = [1.5_f64, 3.5].map(|most| {
                (0..=arbitrary.random.random_range(0.0..most) as usize)
                    .map(|_| arbitrary.pick("A,B,C,D,E,F,B,C,D,a,b,?"))
                    .collect::<String>()
            });
            let relation = arbitrary.pick("=,=,=,=,=,=,=,=,!,|");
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
        let mut arbitrary = Arbitrary::new(seed);
        let terms = [
            arbitrary.assertions(2),
            vec![format!(
                "({} {} {})",
                arbitrary.pick("<,<=,="),
                arbitrary.term('I', 2),
                arbitrary.pick("2,5,i,(str.len y)")
            )],
        ]
        .concat();
        let formula = formula(&script(&terms));
        let bounds = facts(&formula, "");
        for (id, bound) in formula
            .ids()
            .filter(|&id| formula.op(id) == Op::Variable)
            .filter_map(|id| Some((id, bounds.length_bound(id)?)))
        {
            claims.push(format!(
                "{}(assert (> (str.len {}) {bound}))",
                script(&terms),
                formula.symbol(formula.symbol_id(id)).name
            ));
        }
    }
    assert!(claims.len() > 100, "{}", claims.len());
    let mut confirmed = 0;
    for (claim, answer) in claims.iter().zip(oracles(&claims)) {
        assert_ne!(answer, Some(true), "{claim}");
        confirmed += usize::from(answer == Some(false));
    }
    assert!(confirmed * 10 >= claims.len() * 9, "the solvers confirmed {confirmed} of {}", claims.len());
}

#[test]
fn a_shape_ignores_names_and_order_and_nothing_else() {
    for seed in 0..500 {
        let mut arbitrary = Arbitrary::new(seed);
        let mut terms = arbitrary.assertions(3);
        let shape = fact(&script(&terms), "shape_hash");
        terms.shuffle(&mut arbitrary.random);
        let renamed = script(&terms).replace(" x", " #").replace(" y", " x").replace(" #", " y");
        assert_eq!(fact(&format!("; a comment\n{renamed}"), "shape_hash"), shape, "{terms:?}");
        terms[0] = format!("(not {})", terms[0]);
        assert_ne!(fact(&script(&terms), "shape_hash"), shape);
    }
    assert_ne!(fact(&system(&["AB=BA"]), "shape_hash"), fact(&system(&["AB=AB"]), "shape_hash"));
}

#[test]
fn different_problems_have_different_shapes() {
    let bools = "(declare-const p Bool)(declare-const q Bool)(assert (or p (not q)))";
    let call = "(assert (= (f 1 2) 1))";
    let three = "(declare-const a E)(declare-const b E)(declare-const c E)(assert (distinct a b c))";
    let uses = "(assert (distinct (f 0) (f 1) (f 2)))";
    for (start, one, other, end) in [
        (bools, "(check-sat-assuming (p))", "(check-sat-assuming ((not p)))", ""),
        (bools, "(check-sat-assuming (p))", "(check-sat-assuming (q))", ""),
        (bools, "", "(reset-assertions)", "(check-sat)"),
        (bools, "(push 1)(assert q)", "(push 1)(assert q)(pop 1)", "(check-sat)"),
        (bools, "(check-sat)", "(reset-assertions)", "(assert true)(check-sat)"),
        ("(define-fun-rec f ((x Int) (y Int)) Int ", "x)", "y)", call),
        ("(declare-datatype E ((r) (g)", "))", "(u)))", three),
        ("(declare-fun f (Int) ", "Bool)", "Int)", uses),
        ("(declare-const x Int)", "(assert-not (> x 0))", "(assert-not (> x 2))", "(assert (< 0 x 5))"),
    ] {
        let shape = |middle| fact(&format!("{start}{middle}{end}"), "shape_hash");
        assert_ne!(shape(one), shape(other), "{one}");
    }
    let renamed = |name: &str| format!("(define-fun-rec f (({name} Int) (y Int)) Int (- {name} y)){call}");
    assert_eq!(fact(&renamed("x"), "shape_hash"), fact(&renamed("z"), "shape_hash"));
}

#[test]
fn an_assertion_that_some_query_does_not_see_forces_nothing() {
    let start = "(declare-const x String)";
    let bound = "(assert (< (str.len x) 3))";
    for (commands, is_bounded) in [
        (format!("(push 1){bound}(check-sat)(pop 1)"), true),
        (format!("(push 1){bound}(pop 1)(check-sat)"), false),
        (format!("(push 1){bound}(check-sat)(pop 1)(check-sat)"), false),
        (format!("(check-sat){bound}(check-sat)"), false),
    ] {
        assert_eq!(fact(&format!("{start}{commands}"), "is_upper_bounded"), is_bounded.into(), "{commands}");
    }
}

#[test]
fn a_product_is_linear_if_at_most_one_factor_is_not_ground() {
    for (term, is_nonlinear) in
        [("(* (/ 1 2) x)", false), ("(* (+ 1 2) x 3)", false), ("(* x x)", true), ("(/ 1 x)", true)]
    {
        let script = format!("(set-logic QF_NRA)(declare-const x Real)(assert (> {term} 0))");
        assert_eq!(fact(&script, "is_nonlinear"), is_nonlinear.into(), "{term}");
    }
}

#[test]
fn alternations_are_counted_after_negations_are_pushed_inward() {
    for (term, depth, alternations) in [
        ("(forall ((x Int) (y Int)) (p x y))", 1_i64, 0_i64),
        ("(forall ((x Int)) (forall ((y Int)) (p x y)))", 2, 0),
        ("(forall ((x Int)) (exists ((y Int)) (p x y)))", 2, 1),
        ("(forall ((x Int)) (not (exists ((y Int)) (p x y))))", 2, 0),
        ("(forall ((x Int)) (=> (forall ((y Int)) (exists ((z Int)) (p z y))) (p x x)))", 3, 2),
        ("(forall ((x Int)) (= (p x x) (forall ((y Int)) (p x y))))", 2, 1),
    ] {
        let script = format!("(declare-fun p (Int Int) Bool)(assert {term})");
        assert_eq!(fact(&script, "max_quantifier_depth"), depth.into(), "{term}");
        assert_eq!(fact(&script, "quantifier_alternations"), alternations.into(), "{term}");
    }
}

#[test]
fn each_theory_has_its_predicate_and_its_counts() {
    let script = "(set-logic QF_ABV)(set-info :source |\nGenerator: a tool\n|)(declare-sort U 0)
        (declare-fun f ((_ BitVec 8)) U)(declare-const a (Array (_ BitVec 8) (_ BitVec 8)))
        (declare-const x (_ BitVec 4))(assert (let ((y (concat x x))) (= (f y) (f (select a (bvadd y y))))))";
    let expected: [(&str, Value); 14] = [
        ("division", "QF_Equality_Bitvec".into()),
        ("generator", "a tool".into()),
        ("needed_logic", "QF_AUFBV".into()),
        ("logic_fits", false.into()),
        ("why_printed", "a logic that is too narrow".into()),
        ("has_arrays", true.into()),
        ("has_functions", true.into()),
        ("has_reals", false.into()),
        ("has_strings", false.into()),
        ("max_bv_width", 8.into()),
        ("declared_sorts", 1.into()),
        ("function_ops", 2.into()),
        ("bv_layout_ops", 3.into()),
        ("bv_vars", 1.into()),
    ];
    for (column, value) in expected {
        assert_eq!(fact(script, column), value, "{column}");
    }
}

#[test]
fn a_shape_ignores_every_declared_name_and_the_order_of_commutative_arguments() {
    let text = |[sort, f, g, list, nil]: [&str; 5], sum: &str, second: &str| {
        format!(
            "(declare-sort {sort} 0)(declare-fun {f} ({sort}) Int)(declare-fun {g} ({sort}) Int)\
             (declare-datatype {list} (({nil}) (more (first {sort}))))(declare-const l {list})(declare-const u {sort})\
             (assert (or ((_ is {nil}) l) (< {sum} ({second} (first l)))))"
        )
    };
    let names = ["U", "f", "g", "L", "nil"];
    let shape = |text: String| fact(&text, "shape_hash");
    let original = shape(text(names, "(+ (f u) (g u) 1)", "f"));
    assert_eq!(shape(text(["V", "h", "k", "M", "none"], "(+ 1 (k u) (h u))", "k")), original);
    assert_ne!(shape(text(names, "(+ (f u) (f u) 1)", "f")), original);
    let twice = |again: &str| shape(text(names, &format!("(* (abs (+ (f u) 1)) (abs {again}))"), "f"));
    assert_eq!(twice("(+ 1 (f u))"), twice("(+ (f u) 1)"));
    assert_ne!(shape(text(names, "(- (f u) (g u) 1)", "f")), shape(text(names, "(- (g u) (f u) 1)", "f")));
}

#[test]
fn a_ring_has_another_shape_than_two_half_as_long() {
    for size in [6, 60_000] {
        let rings = |length: usize| {
            let declared = (0..size).map(|at| format!("(declare-const v{at} Int)"));
            let linked = (0..size)
                .map(|at| format!("(assert (distinct v{at} v{}))", at - at % length + (at + 1) % length));
            fact(&String::from_iter(declared.chain(linked)), "shape_hash")
        };
        assert_ne!(rings(size), rings(size / 2));
    }
}

#[test]
fn the_order_of_assertions_does_not_change_the_shape_of_a_symmetric_formula() {
    let cells = || (0..12).flat_map(|pigeon| (0..11).map(move |hole| (pigeon, hole)));
    let declarations =
        String::from_iter(cells().map(|(pigeon, hole)| format!("(declare-const p{pigeon}h{hole} Bool)")));
    let somewhere = |pigeon| {
        format!("(assert (or {}))", String::from_iter((0..11).map(|hole| format!(" p{pigeon}h{hole}"))))
    };
    let alone = |(pigeon, hole)| {
        (0..pigeon).map(move |other| format!("(assert (not (and p{pigeon}h{hole} p{other}h{hole})))"))
    };
    let mut assertions = Vec::from_iter((0..12).map(somewhere).chain(cells().flat_map(alone)));
    let shape = |assertions: &[String]| fact(&(declarations.clone() + &assertions.concat()), "shape_hash");
    let first = shape(&assertions);
    for seed in 0..10 {
        assertions.shuffle(&mut Arbitrary::new(seed).random);
        assert_eq!(shape(&assertions), first);
    }
}
