//! The matcher against one that tries everything, on random terms and patterns.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use smtlib::{Formula, Op};

use super::formula;
use crate::text::head_text;
use crate::{Pattern, Term, Terms};

enum Shape {
    /// A hole, a leaf, or `...`.
    Word(&'static str),
    List(&'static str, Vec<Shape>),
}

impl Shape {
    fn text(&self) -> String {
        match self {
            Shape::Word(word) => word.to_string(),
            Shape::List(head, parts) => {
                format!("({head} {})", Vec::from_iter(parts.iter().map(Shape::text)).join(" "))
            }
        }
    }
}

fn random_term(random: &mut ChaCha8Rng, depth: usize) -> Shape {
    if depth == 0 || random.random_bool(0.2) {
        return Shape::Word(["a", "b", "1"].choose(random).unwrap());
    }
    let &(head, arity) =
        [("+", 2), ("+", 3), ("+", 4), ("-", 2), ("-", 3), ("f", 1), ("g", 2)].choose(random).unwrap();
    Shape::List(head, (0..arity).map(|_| random_term(random, depth - 1)).collect())
}

/// Under `:not` stands no further one.
fn random_pattern(random: &mut ChaCha8Rng, depth: usize, may_negate: bool) -> Shape {
    if depth == 0 || random.random_bool(0.2) {
        return Shape::Word(
            ["?x", "?x", "?y", "?", "a", "1", "?:variable", "?:ground"].choose(random).unwrap(),
        );
    }
    let heads = [
        ("+", 2),
        ("+", 3),
        ("-", 2),
        ("f", 1),
        ("g", 2),
        ("?", 2),
        (":or", 2),
        (":and", 2),
        (":has", 1),
        (":ordered", 1),
        (":not", 1),
    ];
    let &(head, arity) = heads[..heads.len() - usize::from(!may_negate)].choose(random).unwrap();
    let mut parts =
        Vec::from_iter((0..arity).map(|_| random_pattern(random, depth - 1, may_negate && head != ":not")));
    while ["+", "-", "?"].contains(&head) && random.random_bool(0.4) {
        parts.insert(random.random_range(0..=parts.len()), Shape::Word("..."));
    }
    Shape::List(head, parts)
}

/// One way to fit, with the negated patterns that are left to check.
#[derive(Clone, Default)]
struct Way<'a> {
    holes: BTreeMap<&'static str, Term>,
    negated: Vec<(&'a Shape, Term, bool)>,
}

fn below(terms: &Formula, term: Term) -> Vec<Term> {
    let mut all = vec![term];
    all.extend(Terms::children(terms, term).flat_map(|child| below(terms, child)));
    all.sort_unstable();
    all.dedup();
    all
}

fn orders(items: &[Term]) -> Vec<Vec<Term>> {
    let starting_with = |first: usize| {
        let rest = [&items[..first], &items[first + 1..]].concat();
        orders(&rest).into_iter().map(move |order| [&items[first..=first], &order].concat())
    };
    if items.is_empty() { vec![Vec::new()] } else { (0..items.len()).flat_map(starting_with).collect() }
}

fn ways_of_list<'a>(
    terms: &Formula,
    parts: &'a [Shape],
    arguments: &[Term],
    is_ordered: bool,
    way: Way<'a>,
) -> Vec<Way<'a>> {
    match (parts, arguments) {
        ([], []) => vec![way],
        ([Shape::Word("..."), rest @ ..], _) => (0..=arguments.len())
            .flat_map(|skipped| ways_of_list(terms, rest, &arguments[skipped..], is_ordered, way.clone()))
            .collect(),
        ([part, parts @ ..], [argument, arguments @ ..]) => {
            let firsts = ways(terms, part, *argument, is_ordered, way).into_iter();
            firsts.flat_map(|way| ways_of_list(terms, parts, arguments, is_ordered, way)).collect()
        }
        _ => Vec::new(),
    }
}

fn ways<'a>(
    terms: &Formula,
    shape: &'a Shape,
    term: Term,
    is_ordered: bool,
    mut way: Way<'a>,
) -> Vec<Way<'a>> {
    let op = |term| Terms::op(terms, term);
    let further = |part: &'a Shape, term, way| ways(terms, part, term, is_ordered, way);
    let fits = match shape {
        Shape::Word("?") => true,
        Shape::Word("?:variable") => op(term) == Op::Variable,
        Shape::Word("?:ground") => {
            below(terms, term).into_iter().all(|inner| !matches!(op(inner), Op::Variable | Op::Apply))
        }
        Shape::Word(hole @ ("?x" | "?y")) => *way.holes.entry(hole).or_insert(term) == term,
        Shape::Word(leaf) => head_text(terms, term) == *leaf,
        Shape::List(":or", parts) => {
            return parts.iter().flat_map(|part| further(part, term, way.clone())).collect();
        }
        Shape::List(":and", parts) => {
            return further(&parts[0], term, way)
                .into_iter()
                .flat_map(|way| further(&parts[1], term, way))
                .collect();
        }
        Shape::List(":has", parts) => {
            return below(terms, term)
                .into_iter()
                .flat_map(|inner| further(&parts[0], inner, way.clone()))
                .collect();
        }
        Shape::List(":ordered", parts) => return ways(terms, &parts[0], term, true, way),
        Shape::List(":not", parts) => {
            way.negated.push((&parts[0], term, is_ordered));
            true
        }
        Shape::List(head, parts) if *head == "?" || head_text(terms, term) == *head => {
            let arguments = Vec::from_iter(Terms::children(terms, term));
            let orders = if !is_ordered && matches!(op(term), Op::Add | Op::Eq) {
                orders(&arguments)
            } else {
                vec![arguments]
            };
            return orders
                .iter()
                .flat_map(|order| ways_of_list(terms, parts, order, is_ordered, way.clone()))
                .collect();
        }
        Shape::List(..) => false,
    };
    Vec::from_iter(fits.then_some(way))
}

fn fits(terms: &Formula, shape: &Shape, term: Term) -> bool {
    ways(terms, shape, term, false, Way::default()).iter().any(|way| {
        let start = Way { holes: way.holes.clone(), negated: Vec::new() };
        way.negated.iter().all(|&(negated, term, is_ordered)| {
            ways(terms, negated, term, is_ordered, start.clone()).is_empty()
        })
    })
}

#[test]
fn the_matcher_finds_what_trying_everything_finds() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut with_matches = 0;
    for _ in 0..4000 {
        let assertion =
            format!("(< {} {})", random_term(&mut random, 3).text(), random_term(&mut random, 2).text());
        let terms = formula(&assertion);
        let shape = random_pattern(&mut random, 3, true);
        let text = shape.text();
        let pattern = Pattern::parse(&text).unwrap_or_else(|fault| panic!("{text}: {fault}"));
        let found = Vec::from_iter(
            pattern.matches_in_assertions(&terms).unwrap().into_iter().map(|(found, _)| found.term),
        );
        let all = below(&terms, terms.assertions().last().unwrap().index() as Term);
        let expected = Vec::from_iter(all.iter().copied().filter(|&term| fits(&terms, &shape, term)));
        assert_eq!(found, expected, "{text} on {assertion}");

        let mut operators = crate::OperatorSet::default();
        all.iter().for_each(|&term| operators.insert(Terms::op(&terms, term)));
        assert!(found.is_empty() || pattern.may_match(operators), "{text} on {assertion}");
        with_matches += usize::from(!found.is_empty());
    }
    assert!((1000..3500).contains(&with_matches), "{with_matches}");
}
