use super::formula;
use crate::script::{Outline, up_to_query};
use crate::{Dialect, Status, first_release, read};

#[test]
fn a_script_is_outlined_and_cut_without_being_read() {
    let script = "\u{feff}(echo \"(check-sat)\")(assert nonsense) (check-sat)(reset)(rule)(check-sat)(exit)(check-sat)";
    let Outline { queries, needs_incremental_mode, has_unknown_commands, .. } =
        Outline::of(script.as_bytes());
    assert_eq!((queries, needs_incremental_mode, has_unknown_commands), (2, false, true));
    assert!(Outline::of(b"(check-sat)(check-sat)").needs_incremental_mode);
    assert!(up_to_query(script.as_bytes(), 1).ends_with(b"nonsense) (check-sat)"));
    assert_eq!(up_to_query(script.as_bytes(), 2), &script.as_bytes()[3..]);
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
