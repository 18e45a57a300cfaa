use oracle::{Arbitrary, script};
use smt2parser::concrete::{self, SyntaxBuilder};

use super::formula;
use crate::*;

/// The expanded tree, written by plain recursion.
fn tree(formula: &Formula, id: NodeId) -> String {
    let head = match (formula.op(id), formula.value(id, &mut String::new())) {
        (Op::Literal, Some(text)) => format!("\"{}\"", text.replace('"', "\"\"")),
        (op, Some(indices)) if op.is_indexed() => format!("(_ {} {indices})", op.name()),
        (_, value) => value.unwrap_or(formula.op_name(id)).into(),
    };
    let arguments: Vec<String> = formula.children(id).iter().map(|&child| tree(formula, child)).collect();
    if arguments.is_empty() { head } else { format!("({head} {})", arguments.join(" ")) }
}

fn trees(formula: &Formula) -> Vec<String> {
    formula.assertions().map(|id| tree(formula, id)).collect()
}

fn reprinted(original: &Formula) -> Formula {
    let text = Printer::new(original).script().unwrap();
    // A printing states a logic under which solvers take it, which is wider than the standard's letter.
    let mut findings = check(text.as_bytes(), Dialect::Standard, Rules::Standard).unwrap();
    findings.retain(|finding| !finding.to_string().contains("by its letter"));
    assert_eq!(findings, [], "{text}");
    formula(&text)
}

fn refusal(text: &str) -> String {
    read(text.as_bytes(), Dialect::Standard).err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn printing_then_reading_gives_the_same_formula() {
    for seed in 0..500 {
        let terms = Arbitrary::new(seed).assertions(4);
        assert_eq!(trees(&reprinted(&formula(&script(&terms)))), terms);
    }
}

#[test]
fn smt2parser_reads_the_same_terms() {
    for seed in 0..500 {
        let text = script(&Arbitrary::new(seed).assertions(4));
        let theirs =
            smt2parser::CommandStream::new(text.as_bytes(), SyntaxBuilder, None).filter_map(|command| {
                match command.unwrap() {
                    concrete::Command::Assert { term } => Some(term.to_string()),
                    _ => None,
                }
            });
        assert_eq!(trees(&formula(&text)), theirs.collect::<Vec<_>>());
    }
}

#[test]
fn definitions_and_lets_are_expanded() {
    for (commands, expected) in [
        ("(assert (let ((x y) (y x)) (= x (str.++ y y))))", "(= y (str.++ x x))"),
        (
            "(define-fun f ((x String) (n Int)) String (str.at x n))(assert (= (f y 1) x))",
            "(= (str.at y 1) x)",
        ),
        ("(define-sort W () String)(declare-const |a b| W)(assert (! (= |a b| |x|) :named n))", "(= a b x)"),
        ("(assert (= (str.indexof x y) -1))", "(= (str.indexof x y 0) (- 1))"),
        ("(assert (str.in.re x (re.loop re.nostr 1 2)))", "(str.in_re x ((_ re.loop 1 2) re.none))"),
        ("(assert (= x (_ char #x41)))", "(= x \"A\")"),
    ] {
        assert_eq!(trees(&reprinted(&formula(&(script(&[""; 0]) + commands)))), [expected]);
    }
}

#[test]
fn the_same_text_is_read_anew_once_a_name_in_it_means_something_else() {
    const TERM: &str = "(str.prefixof (str.++ x \"a\" x) w)";
    let read = |x: &str, w: &str| format!("(str.prefixof (str.++ {x} \"a\" {x}) {w})");
    let w = |value: &str| format!("(define-const w String {value})");
    let as_y = read("x", "y");
    let as_b = read("x", "\"b\"");
    for (commands, expected) in [
        (
            format!("{}(assert (and {TERM} (let ((x y)) {TERM}) {TERM}))", w("y")),
            vec![format!("(and {as_y} {} {as_y})", read("y", "y"))],
        ),
        (
            format!("(push 1){}(assert {TERM})(pop 1){}(assert {TERM})", w("y"), w("\"b\"")),
            vec![as_y.clone(), as_b],
        ),
    ] {
        assert_eq!(trees(&formula(&(script(&[""; 0]) + &commands))), expected);
    }
    let declared = format!("(declare-const x String)(push 1){}(assert {TERM})", w("x"));
    let named = "(assert (not (not (! true :named n))))";
    for (text, expected) in [
        (format!("{declared}(pop 1)(assert {TERM})"), "undeclared"),
        (format!("{declared}(reset)(assert {TERM})"), "undeclared"),
        (named.repeat(2), "`n`"),
    ] {
        assert!(refusal(&text).contains(expected), "{text}: {}", refusal(&text));
    }
}

#[test]
fn repeated_terms_read_as_they_did_the_first_time() {
    for seed in 0..200 {
        let terms = Arbitrary::new(seed).assertions(4);
        let thrice = [&terms[..], &terms, &terms].concat();
        assert_eq!(trees(&formula(&script(&thrice))), thrice);
    }
}

#[test]
fn other_theories_survive_printing() {
    let text = "(declare-sort U 0)(declare-fun f (U) Real)(declare-const u U)(declare-const a (Array Int (_ BitVec 8)))\
                (declare-datatypes ((L 0)) (((nil) (cons (head Int) (tail L)))))(declare-const l L)\
                (assert (> (f u) 1.5))(assert (= ((_ extract 3 0) (select a 0)) #xf))(assert ((_ is cons) l))\
                (assert (forall ((n Int)) (exists ((m Int)) (> m (+ n (head l))))))";
    assert_eq!(trees(&reprinted(&formula(text))), trees(&formula(text)));
    assert_eq!(formula(text).assertions().count(), 4);
}

#[test]
fn each_dialect_has_its_own_escapes() {
    let word = |literal: &str, dialect| {
        let formula = read(format!("(assert (= \"{literal}\" \"{literal}\"))").as_bytes(), dialect).unwrap();
        formula.ids().find(|&id| formula.op(id) == Op::Literal).map(|id| formula.word(id).to_vec()).unwrap()
    };
    assert_eq!(word(r#"\x41\101\n\\"""#, Dialect::Legacy), [65, 65, 10, 92, 34]);
    assert_eq!(word(r"\u{41}\u0042\x41", Dialect::Standard), [65, 66, 92, 120, 52, 49]);
    assert_eq!(Dialect::detect(b"; str.in.re\n(assert (= \"str.to.re\" \"\"))"), Dialect::Standard);
    assert_eq!(Dialect::detect(b"(assert (str.in.re \"\" re.all))"), Dialect::Legacy);
}

/// The expected values are what `cvc4 --lang smt2.5` gives, but for `\u{...}`.
#[test]
fn a_legacy_literal_drops_a_backslash_that_starts_no_escape() {
    for (literal, expected) in [
        (r"\e\.\d", "e.d"),
        (r#"\""b"#, "\"b"),
        (r"\400\1234", " 0S4"),
        (r"\u0041\X41", "u0041X41"),
        (r"\u{41}a\", "Aa\\"),
    ] {
        let formula = read(format!("(assert (= \"{literal}\" \"\"))").as_bytes(), Dialect::Legacy).unwrap();
        let first = formula.ids().next().unwrap();
        assert_eq!(formula.word(first), expected.chars().map(u32::from).collect::<Vec<_>>(), "{literal}");
    }
}

#[test]
fn what_solvers_take_is_read() {
    for (text, expected) in [
        ("(assert true)(exit) unsat, 0.02 s (from a log \"", "true"),
        ("(declare-const n Int)(reset-assertions)(declare-const n Bool)(assert n)", "n"),
        ("(declare-const n Int)(reset-assertions)(assert (= n 1))", "(= n 1)"),
        ("(declare-const c Int)(declare-const c Bool)(assert (= (as c Int) 1))", "(= c 1)"),
        ("(declare-fun abs (Bool) Int)(assert (= (abs true) (abs 1)))", "(= (abs true) (abs 1))"),
        ("(declare-const a (_ BitVec 8))(assert (= a (bvadd a #x001)))", "(= a (bvadd a #x001))"),
        ("(assert (forall ((x Int)) (! (> x 0) :pattern ((nowhere x)))))", "(forall x (> x 0))"),
        (
            "(declare-const f (-> Int Int Int))(assert (= (f 1 2) (@ (@ f 1) 2)))",
            "(= (@ f 1 2) (@ (@ f 1) 2))",
        ),
        (
            "(declare-sort-parameter T)(declare-fun same (T) T)(assert (same (= (same 1) 1)))",
            "(same (= (same 1) 1))",
        ),
    ] {
        assert_eq!(trees(&formula(text)), [expected]);
    }
}

#[test]
fn an_overloaded_name_means_the_rank_that_fits_its_arguments() {
    let ranks = "(declare-fun f (Int) Int)(declare-fun f (Real) Bool)(define-fun f ((p Bool)) String \"a\")";
    let read = formula(&format!("{ranks}(assert (and (> (f 1) 0) (f 1.5) (= (f true) \"b\")))"));
    assert_eq!(trees(&read), ["(and (> (f 1) 0) (f 1.5) (= \"a\" \"b\"))"]);
    assert!(refusal(&format!("{ranks}(declare-fun f (Int) Int)")).contains("already declared"));
    assert!(refusal(&format!("{ranks}(assert (f \"\"))")).contains("no rank"));
}

#[test]
fn a_numeral_is_a_real_only_in_a_logic_of_reals_alone() {
    let sort_of_one = |start: &str| {
        let read = formula(&format!("{start}(declare-const x Real)(assert (> x 1))"));
        read.ids().find(|&id| read.op(id) == Op::Numeral).map(|id| read.sort(id))
    };
    assert_eq!(sort_of_one("(set-logic QF_LRA)"), Some(Sort::REAL));
    assert_eq!(sort_of_one("(set-logic QF_LIRA)"), Some(Sort::INT));
    assert_eq!(sort_of_one("(set-logic QF_LRA)(declare-const n Int)"), Some(Sort::INT));
}

#[test]
fn a_chain_of_definitions_costs_what_its_use_expands_to() {
    let link = |n: usize| format!("(define-fun f{} ((x Int)) Int (+ (f{n} x) 1))", n + 1);
    let chain: String = (0..20_000).map(link).collect();
    let read = formula(&format!("(define-fun f0 ((x Int)) Int x){chain}(assert (> (f20000 5) 0))"));
    assert_eq!(read.reachable(read.assertions()).len(), 20_004);
    assert!(read.node_count() < 120_000);
}

#[test]
fn a_name_given_within_a_definition_stands_for_the_expanded_term() {
    let text =
        "(define-fun g ((x Int)) Bool (> x 0))(define-fun f ((y Int)) Bool (! (g 5) :named n))(assert n)";
    assert_eq!(trees(&formula(text)), ["(> 5 0)"]);
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, expected) in [
        ("(assert\r\n  (= z 1))", "2:6: undeclared"),
        ("\n(assert (= 1 \"a\"))", "ill-sorted"),
        ("(assert true)\r(assert (not true)\r(check-sat)", "2:1: unbalanced"),
        ("(assert (= \"a\n\" \"))", "1:12: unterminated"),
        ("(asert true)", "did you mean `assert`"),
        ("<html>", "HTML"),
    ] {
        assert!(refusal(text).contains(expected), "{text}: {}", refusal(text));
    }
}

#[test]
fn a_million_nested_terms_are_read_and_printed() {
    let depth = 1_000_000;
    let deep = formula(&script(&[format!("{}p{}", "(not ".repeat(depth), ")".repeat(depth))]));
    assert_eq!(formula(&Printer::new(&deep).script().unwrap()).node_count(), deep.node_count());
    assert!(deep.node_count() > depth);
}

#[test]
fn a_let_chain_that_doubles_stays_small() {
    let doubling = formula(&script(&[format!(
        "{}(= x y){}",
        "(let ((x (str.++ x x))) ".repeat(1000),
        ")".repeat(1000)
    )]));
    let text = Printer::new(&doubling).script().unwrap();
    assert!(text.len() < 100_000);
    assert_eq!(formula(&text).node_count(), doubling.node_count());
    assert_eq!(doubling.occurrences(doubling.assertions()).into_iter().max(), Some(COUNT_CAP));
}

#[test]
fn what_explodes_is_refused_at_a_stated_limit() {
    let chain =
        |line: fn(usize, usize) -> String| (1..60).map(|level| line(level, level - 1)).collect::<String>();
    let functions = chain(|new, old| format!("(define-fun f{new} ((s String)) String (f{old} (f{old} s)))"));
    let sorts = chain(|new, old| format!("(define-sort S{new} () (Array S{old} S{old}))"));
    for text in [
        format!(
            "(define-fun f0 ((s String)) String (str.++ s \"a\")){functions}(assert (= \"\" (f59 \"\")))"
        ),
        format!("(define-sort S0 () Int){sorts}"),
    ] {
        assert!(refusal(&text).contains("past the limit of"), "{}", refusal(&text));
    }
}

#[test]
fn the_same_text_names_another_sort_once_its_definition_is_gone() {
    let scope = |sort| {
        format!("(push 1)(define-sort S () {sort})(declare-const x (Array S S))(declare-const y S)(pop 1)")
    };
    let read = formula(&(scope("Int") + &scope("Bool")));
    let sorts: Vec<&str> = read.symbols.iter().map(|symbol| read.sorts.text(symbol.sort)).collect();
    assert_eq!(sorts, ["(Array Int Int)", "Int", "(Array Bool Bool)", "Bool"]);
    assert!(refusal(&(scope("Int") + "(declare-const z S)")).contains("`S`"));
}
