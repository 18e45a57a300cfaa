use super::formula;
use crate::script::pieces;
use crate::{Dialect, Status, first_release, read};

fn texts(script: &str) -> Vec<String> {
    pieces(script.as_bytes(), true).map(|piece| String::from_utf8(piece.text).unwrap()).collect()
}

#[test]
fn a_solver_gets_the_text_without_what_prints_or_gives_the_answer_away() {
    let script = "\u{feff}; about\n(set-option :print-success true)(set-option :smt.mbqi false)(set-logic HORN)\n\
                  (set-info :status sat)(echo \"(check-sat)\")(assert p) (check-sat)(get-model)(push 1)(check-sat)(exit)(check-sat)";
    assert_eq!(
        texts(script),
        [
            "(set-option :produce-models true)\n; about\n(set-option :smt.mbqi false)(set-logic HORN)\n(assert p) (check-sat)\n",
            "(push 1)(check-sat)\n"
        ]
    );
    assert_eq!(texts("(assert p) ; end"), ["(set-option :produce-models true)\n(assert p)\n(check-sat)\n"]);
}

#[test]
fn an_assertion_is_live_from_the_next_query_until_its_scope_ends() {
    let read = formula(
        "(declare-const p Bool)(assert p)(push 3)(assert (not p))(pop 1)(assert true)\n(set-info :status sat)(check-sat)\n\
         (assert false)(check-sat-assuming (p (not p)))(pop 2)\r\n(check-sat)(reset-assertions)\r(check-sat)(assert true)",
    );
    let timeline = read.timeline();
    let ranges: Vec<Vec<u32>> =
        timeline.assertions.iter().map(|assertion| assertion.queries.clone().collect()).collect();
    assert_eq!(ranges, [vec![1, 2, 3], vec![], vec![1, 2], vec![2], vec![]]);
    let queries: Vec<_> = timeline
        .queries
        .iter()
        .map(|query| (query.status, query.assertions, timeline.terms(query).len(), query.level, query.line))
        .collect();
    assert_eq!(
        queries,
        [(Some(Status::Sat), 2, 2, 2, 2), (None, 3, 5, 2, 3), (None, 1, 1, 0, 4), (None, 0, 0, 0, 5)]
    );
    assert_eq!(timeline.always_asserted(), []);
}

#[test]
fn the_first_release_read_some_files_as_other_problems() {
    for (script, dialect, is_same) in [
        (r#"(assert (= "\x41\n" "a"))(check-sat)(assert (= "\e" ""))"#, Dialect::Legacy, true),
        (r#"(assert (= "\e" "e"))"#, Dialect::Legacy, false),
        (r#"(assert (= "\." "."))"#, Dialect::Legacy, false),
        (r#"(assert (= "\." "."))"#, Dialect::Standard, true),
        ("(assert true)(exit)(assert false)", Dialect::Standard, false),
    ] {
        let now = read(script.as_bytes(), dialect).unwrap().into_first_query();
        assert_eq!(first_release::read_the_same(script.as_bytes(), dialect, &now), is_same, "{script}");
    }
}

#[test]
fn tokens_that_span_lines_are_put_on_one_unless_that_changes_a_value() {
    let text = "(set-info :source |a\nb|)\n(set-info :note \"c\nd\") ; |e\n(assert (= |f\ng| \"h\ni\"))";
    let expected = "(set-info :source |a b|)\n(set-info :note \"c d\") ; |e\n(assert (= |f g| \"h\ni\"))";
    assert_eq!(crate::script::with_tokens_on_one_line(text.into()), expected.as_bytes());
}
