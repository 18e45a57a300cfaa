//! What a search keeps of a formula: one term for each kind of neighbourhood, with a few levels below it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use patterns::{Term, Terms, head_text, is_literal};
use smtlib::{Op, mix};

use crate::hashing::{hash_operator, hash_text, one_level_more};

const MOST_ROOTS: usize = 500;
const LEVELS_BELOW_ROOT: u8 = 5;

/// Of a term with more arguments only some of different kinds are kept.
pub(crate) const MOST_ARGUMENTS: usize = 12;

/// A longer value or name appears in no mined pattern.
const LONGEST_HEAD: usize = 48;

/// An operator, a function or a value, as a pattern spells it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Head {
    pub(crate) text: String,
    pub(crate) op: Op,
}

#[derive(Debug, Clone)]
pub(crate) struct Node {
    /// Positions in [`Digest::heads`]. An indexed operator has two: with any indices, and with its own.
    pub(crate) heads: [Option<u32>; 2],
    pub(crate) is_variable: bool,
    pub(crate) is_literal: bool,
    pub(crate) arity: u32,
    /// Its part of [`Digest::children`]. A binder keeps only its body, and a node of the last level nothing.
    children: Range<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Digest {
    pub(crate) nodes: Vec<Node>,
    children: Vec<u32>,
    /// Each with the share of the formula's terms for which it stands.
    pub(crate) roots: Vec<(u32, f32)>,
    pub(crate) heads: Vec<Head>,
}

/// Whether a term occurs twice among the arguments of `term` and theirs.
fn has_repeat(terms: &impl Terms, term: Term) -> bool {
    const FEW: usize = 3;
    let mut seen = [0; FEW + FEW * FEW];
    let few_below = |term| terms.children(term).take(FEW);
    let two_levels = few_below(term).flat_map(|child| few_below(child).chain([child]));
    for (count, below) in two_levels.enumerate() {
        if seen[..count].contains(&below) {
            return true;
        }
        seen[count] = below;
    }
    false
}

/// For each term some hashes, each of which tells more kinds of terms apart than the one before.
fn kinds(terms: &impl Terms, live: &[Term]) -> [Vec<u64>; 4] {
    let mut plain = vec![0; terms.end() as usize];
    let mut with_values = plain.clone();
    for &term in live {
        let op = terms.op(term);
        let value = || hash_text(&terms.value(term));
        let label = match op {
            Op::Variable | Op::Bound => 0,
            Op::Apply => value(),
            Op::Extension => hash_text(terms.op_name(term)),
            _ => hash_operator(op),
        };
        let has_value = op.has_text() || op == Op::Literal;
        plain[term as usize] = mix(label, terms.arity(term).min(MOST_ARGUMENTS) as u64);
        with_values[term as usize] = if has_value { mix(label, value()) } else { plain[term as usize] };
    }
    let deeper = |labels: &[u64], below: &[u64]| one_level_more(terms, live, labels, below);
    let two_levels = deeper(&plain, &plain);
    live.iter().for_each(|&term| plain[term as usize] ^= u64::from(has_repeat(terms, term)));
    let three_levels = deeper(&plain, &two_levels);
    let mut three_with_values = deeper(&with_values, &deeper(&with_values, &with_values));
    live.iter().for_each(|&term| three_with_values[term as usize] ^= three_levels[term as usize]);
    let four_with_values = deeper(&three_with_values, &three_with_values);
    [two_levels, three_levels, three_with_values, four_with_values]
}

/// Some of `among`, each with how many of those it stands for. Every coarse kind gets one before any finer kind does.
fn roots(among: &[Term], kinds: &[Vec<u64>]) -> Vec<(Term, usize)> {
    let mut roots: Vec<(Term, usize)> = Vec::new();
    let mut root_of = vec![None; among.len()];
    for kinds in kinds {
        let mut by_kind: HashMap<u64, usize> =
            roots.iter().map(|&(term, _)| kinds[term as usize]).zip(0..).collect();
        for (&term, root) in among.iter().zip(&mut root_of) {
            let kind = kinds[term as usize];
            if roots.len() < MOST_ROOTS && !by_kind.contains_key(&kind) {
                by_kind.insert(kind, roots.len());
                roots.push((term, 0));
            }
            *root = by_kind.get(&kind).copied().or(*root);
        }
    }
    root_of.into_iter().flatten().for_each(|root| roots[root].1 += 1);
    roots
}

/// The spellings of the head of `term` in a pattern.
fn spellings(terms: &impl Terms, term: Term) -> [Option<String>; 2] {
    let op = terms.op(term);
    let text = match op {
        Op::Variable | Op::Bound => return [None, None],
        // Without bars such a name would be a hole.
        Op::Apply if terms.value(term).starts_with('?') || terms.value(term).ends_with("...") => {
            format!("|{}|", terms.value(term))
        }
        _ => head_text(terms, term).into_owned(),
    };
    let exact = Some(text).filter(|text| text.len() <= LONGEST_HEAD && !text.contains(char::is_control));
    match op {
        Op::Is => [Some("(_ is ?)".into()), exact],
        Op::ConstArray => [Some("const".into()), None],
        _ if op.is_indexed() => [Some(format!("(_ {}{})", op.name(), " ?".repeat(op.index_count()))), exact],
        _ => [exact, None],
    }
}

impl Digest {
    /// `live` are the terms of the assertions, in ascending order. Only those `among` them can be roots.
    pub fn of(terms: &impl Terms, live: &[Term], among: &[Term]) -> Digest {
        let kinds = kinds(terms, live);
        let among = Vec::from_iter(
            among.iter().copied().filter(|&term| terms.arity(term) > 0 && !is_literal(terms, term)),
        );
        let roots = roots(&among, &kinds);
        let kept_arguments = |term: Term| -> Vec<Term> {
            if terms.op(term).is_binder() {
                return terms.children(term).rev().take(1).collect();
            }
            let mut seen = HashSet::default();
            let is_kept =
                |child: &Term| terms.arity(term) <= MOST_ARGUMENTS || seen.insert(kinds[0][*child as usize]);
            terms.children(term).filter(is_kept).take(MOST_ARGUMENTS).collect()
        };

        // The terms are found level by level, so each gets as many levels below it as any root needs.
        let mut found = Vec::from_iter(roots.iter().map(|&(term, _)| (term, LEVELS_BELOW_ROOT)));
        let mut positions: HashMap<Term, u32> = found.iter().map(|&(term, _)| term).zip(0..).collect();
        let mut heads: HashMap<Head, u32> = HashMap::default();
        let mut digest = Digest::default();
        while let Some(&(term, levels)) = found.get(digest.nodes.len()) {
            let start = digest.children.len() as u32;
            for child in if levels > 0 { kept_arguments(term) } else { Vec::new() } {
                digest.children.push(*positions.entry(child).or_insert_with(|| {
                    found.push((child, levels - 1));
                    found.len() as u32 - 1
                }));
            }
            let op = terms.op(term);
            let mut position = |text| {
                let next = heads.len() as u32;
                *heads.entry(Head { text, op }).or_insert(next)
            };
            digest.nodes.push(Node {
                heads: spellings(terms, term).map(|text| text.map(&mut position)),
                is_variable: matches!(op, Op::Variable | Op::Bound),
                is_literal: is_literal(terms, term),
                arity: terms.arity(term) as u32,
                children: start..digest.children.len() as u32,
            });
        }
        digest.roots = (0..).zip(roots.iter().map(|&(_, count)| count as f32 / among.len() as f32)).collect();
        let mut heads = Vec::from_iter(heads);
        heads.sort_unstable_by_key(|&(_, position)| position);
        digest.heads = heads.into_iter().map(|(head, _)| head).collect();
        digest
    }

    pub(crate) fn children(&self, node: u32) -> &[u32] {
        let Range { start, end } = self.nodes[node as usize].children;
        &self.children[start as usize..end as usize]
    }
}
