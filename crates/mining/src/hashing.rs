//! Hashes of terms that are the same on every machine, and whatever a file calls things.

use patterns::{Term, Terms};
use smtlib::{Op, mix};

pub(crate) fn hash_text(text: &str) -> u64 {
    twox_hash::XxHash3_64::oneshot(text.as_bytes())
}

/// That of the name of an operator, which unlike its number stays from release to release.
pub(crate) fn hash_operator(op: Op) -> u64 {
    static BY_NUMBER: std::sync::LazyLock<Vec<u64>> =
        std::sync::LazyLock::new(|| Op::ALL.iter().map(|op| hash_text(op.name())).collect());
    BY_NUMBER[op as usize]
}

/// A hash of `label` and of what `below` gives for the arguments of `term`, in any order where that does not matter.
#[inline]
pub(crate) fn with_arguments(terms: &impl Terms, term: Term, label: u64, below: impl Fn(Term) -> u64) -> u64 {
    let arguments = terms.children(term).map(below);
    match terms.op(term).is_commutative() {
        true => mix(label, arguments.map(|hash| mix(hash, 1)).fold(0, u64::wrapping_add)),
        false => arguments.fold(label, mix),
    }
}

/// For each of `live` a hash of its label and of what `below` has for its arguments. So each call sees one level more.
pub(crate) fn one_level_more(terms: &impl Terms, live: &[Term], labels: &[u64], below: &[u64]) -> Vec<u64> {
    let mut hashes = vec![0; labels.len()];
    for &term in live {
        hashes[term as usize] =
            with_arguments(terms, term, labels[term as usize], |child| below[child as usize]);
    }
    hashes
}
