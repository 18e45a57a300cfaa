//! What is read of the author's own text, and what is changed in it.

use crate::perturb::{renamed, reseeded, shuffled};
use crate::script::{Layout, quantifiers};
use crate::{Dialect, read};

fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8(bytes.as_ref().into()).unwrap()
}

const SCOPES: &str = "(set-option :timeout 1)(set-logic ALL)\n(declare-sort U 0)(declare-const u U)(declare-const p Bool)\n\
(declare-datatypes ((L 0)) (((nil) (cons (hd U) (tl L)))))(declare-const l L)\n\
(assert (! (is-cons l) :named full))\n(push)(assert (= u u))(check-sat)(pop)\n(set-option :timeout 2)\n\
(assert (not full))\n(check-sat-assuming ((not p)))\n(exit)(assert false)";

#[test]
fn a_query_alone_has_its_last_options_and_only_the_declarations_that_it_needs() {
    let layout = Layout::of(SCOPES.as_bytes());
    let premises: Vec<_> = layout
        .premises
        .iter()
        .map(|premise| (premise.assertion, premise.line, premise.name.map(text)))
        .collect();
    assert_eq!(
        premises,
        [
            (Some(1), 4, Some("full".into())),
            (Some(2), 5, None),
            (Some(3), 7, None),
            (None, 8, Some("(not p)".into()))
        ]
    );
    assert_eq!([0, 1].map(|query| layout.premises_at(query)), [vec![0, 1], vec![0, 2, 3]]);
    let assumed =
        "(set-logic ALL)\n(declare-const p Bool)\n(set-option :timeout 2)\n(assert (not p))\n(check-sat)\n";
    assert_eq!(text(layout.alone(1, |premise| premise == 3)), assumed);
    // The third assertion mentions the name of the first, which needs the datatype and its sort.
    let named = text(layout.alone(1, |premise| premise == 2));
    assert!(
        named.contains(":named full") && named.contains("declare-sort") && !named.contains("const u"),
        "{named}"
    );
    assert!(read(named.as_bytes(), Dialect::Standard).is_ok());
}

#[test]
fn a_quantifier_has_its_line_name_and_patterns_and_may_feed_itself() {
    let script = "; (forall ((x Int)) false)\n(assert (forall ((x Int)) (! (exists ((y Int))\n(> (f y) (f (g x))))\n\
        :qid |a b| :pattern ((f x)) :pattern ((g x) (h x)))))\n(assert (forall ((x Int)) (! (= (f (g x)) (f x)) :pattern ((f (g x))))))";
    let found = quantifiers(script.as_bytes());
    let facts: Vec<_> = found
        .iter()
        .map(|one| (one.line, one.is_universal, one.qid(script.as_bytes()).map(text), one.patterns.len()))
        .collect();
    assert_eq!(facts, [(2, true, Some("a b".into()), 2), (2, false, None, 0), (5, true, None, 1)]);
    let feeding: Vec<_> =
        found.iter().map(|one| one.term_that_feeds_it(script.as_bytes()).map(text)).collect();
    assert_eq!(feeding, [Some("(f (g x))".into()), None, None]);
}

#[test]
fn shuffling_stays_within_runs_of_assertions_and_behind_the_names_that_they_use() {
    let script = "(assert a)(assert b) ; stays\n(assert c)(push)(assert (! d :named n))(assert n)(assert e)(check-sat)";
    let orders: std::collections::BTreeSet<String> =
        (0..200).map(|seed| text(shuffled(script.as_bytes(), seed))).collect();
    assert_eq!(orders.len(), 6 * 2);
    assert!(
        orders
            .iter()
            .all(|order| order.contains(") ; stays\n(") && order.contains("(push)(assert (! d :named n))"))
    );
}

#[test]
fn renaming_changes_each_name_of_the_script_and_no_other() {
    let script = "(set-info :source |alpha|)(declare-datatype Alpha ((beta (gamma Int)) (delta)))\n\
        (define-fun zeta ((eta Int) (abs Int)) Int (+ eta abs))(declare-const |theta 1| Alpha)\n\
        (assert (let ((iota (abs 1))) (forall ((kappa Int)) (! (> (zeta kappa iota) 0) :pattern ((abs kappa)) :qid named))))\n\
        (assert (match |theta 1| (((beta mu) (> mu 0)) (other (is-delta other)))))(assert ((_ is beta) |theta 1|))(check-sat)";
    let new = text(renamed(script.as_bytes(), 1));
    for name in ["Alpha", "beta", "gamma", "delta", "eta", "iota", "kappa", "mu", "other"] {
        assert!(!new.contains(name), "{name} is in {new}");
    }
    assert!(["|alpha|", "(abs 1)", ":qid named"].iter().all(|part| new.contains(part)), "{new}");
    let nodes = |script: &str| read(script.as_bytes(), Dialect::Standard).unwrap().node_count();
    assert_eq!(nodes(&new), nodes(script));
    assert_ne!(new, text(renamed(script.as_bytes(), 2)));
}

#[test]
fn reseeding_reaches_the_seeds_that_a_script_sets() {
    let script = "(set-option :smt.RANDOM_SEED 0)(set-option :timeout 0)(set-option :random-seed 1)";
    assert_eq!(
        text(reseeded(script.as_bytes(), 7)),
        "(set-option :smt.RANDOM_SEED 7)(set-option :timeout 0)(set-option :random-seed 7)"
    );
}
