//! A few hundred bytes from which it can be told how much structure two formulas share.

use foldhash::{HashMap, HashMapExt, HashSet};
use patterns::{Term, Terms};
use smtlib::{Op, mix};

use crate::hashing::{hash_operator, hash_text, one_level_more, with_arguments};

pub(crate) const BINS: usize = 128;

/// From this similarity on, the sums estimate it better than the minima.
const CLOSE: f64 = 0.8;

/// The words of sorts that no script declares.
const SORT_WORDS: [&str; 10] =
    ["Bool", "Int", "Real", "String", "RegLan", "RoundingMode", "Array", "BitVec", "FloatingPoint", "Seq"];

/// Stands for a set of pieces. Each term gives two: its top three levels without any names, and the same with each name
/// replaced by how the formula uses it. The similarity of two formulas is the share of their pieces that both have.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Sketch {
    /// The pieces fall into bins, and this has some bits of the least in each, or 0. Two sets agree in a bin as often as
    /// they share a piece.
    pub(crate) minima: [u16; BINS],
    /// Each piece adds 1 or -1 to its bin. What two sets share cancels, so even a tiny difference can be measured.
    sums: [i16; BINS],
    pub(crate) pieces: u32,
}

fn hash_sort(sort: &str) -> u64 {
    let is_built_in = |word: &&str| SORT_WORDS.contains(word) || word.parse::<u32>().is_ok();
    sort.split(['(', ')', ' ']).filter(is_built_in).map(hash_text).fold(0, mix)
}

/// What each term is, apart from its arguments and from any declared name.
fn labels_without_names(terms: &impl Terms, live: &[Term]) -> Vec<u64> {
    let mut labels = vec![0; terms.end() as usize];
    let mut sorts: HashMap<&str, u64> = HashMap::default();
    for &term in live {
        let op = terms.op(term);
        let detail = match op {
            Op::Variable | Op::Bound | Op::Apply => {
                *sorts.entry(terms.sort(term)).or_insert_with(|| hash_sort(terms.sort(term)))
            }
            Op::Extension => hash_text(terms.op_name(term)),
            Op::Literal | Op::Numeral | Op::Constant => hash_text(&terms.value(term)),
            _ if op.has_text() => hash_text(terms.indices(term)),
            _ => 0,
        };
        labels[term as usize] = mix(hash_operator(op), detail);
    }
    labels
}

/// For each of `live` the first that differs from it at most in the order of commutative arguments.
fn first_equals(terms: &impl Terms, live: &[Term], labels: &[u64]) -> Vec<Term> {
    let mut firsts = vec![0; labels.len()];
    let mut by_parts: HashMap<u64, Term> = HashMap::with_capacity(live.len());
    for &term in live {
        let label = match terms.op(term) {
            _ if terms.arity(term) == 0 => {
                firsts[term as usize] = term;
                continue;
            }
            Op::Apply => hash_text(&terms.value(term)),
            _ => labels[term as usize],
        };
        let key = with_arguments(terms, term, label, |child| firsts[child as usize].into());
        firsts[term as usize] = *by_parts.entry(key).or_insert(term);
    }
    firsts
}

/// `labels` with, for each variable and function, a hash of the terms in which it stands. Those have the hashes `plain`.
fn labels_by_use(
    terms: &impl Terms,
    live: &[Term],
    firsts: &[Term],
    mut labels: Vec<u64>,
    plain: &[u64],
) -> Vec<u64> {
    let distinct = || live.iter().copied().filter(|&term| firsts[term as usize] == term);
    let mut uses = vec![0_u64; labels.len()];
    for term in distinct() {
        let has_order = !terms.op(term).is_commutative();
        for (position, child) in (1..).zip(terms.children(term).map(|child| firsts[child as usize])) {
            let place = mix(plain[term as usize], if has_order { position } else { 0 });
            uses[child as usize] = uses[child as usize].wrapping_add(place);
        }
    }

    let mut of_functions: HashMap<_, u64> = HashMap::default();
    for term in distinct().filter(|&term| terms.op(term) == Op::Apply) {
        let sum = of_functions.entry(terms.value(term)).or_default();
        *sum = sum.wrapping_add(mix(plain[term as usize], uses[term as usize]));
    }
    for &term in live {
        let of_name = match terms.op(term) {
            Op::Variable | Op::Bound => uses[term as usize],
            Op::Apply => of_functions[&terms.value(term)],
            _ => continue,
        };
        labels[term as usize] = mix(labels[term as usize], of_name);
    }
    labels
}

impl Sketch {
    /// Raise it when a formula would get another sketch.
    pub const VERSION: u32 = 1;

    /// From this similarity on, two formulas are near-copies.
    pub const NEAR_COPY: f64 = 0.9;

    /// That of a formula without terms.
    pub const EMPTY: Sketch = Sketch { minima: [0; BINS], sums: [0; BINS], pieces: 0 };

    /// `live` are the terms of the assertions, in ascending order.
    pub fn of(terms: &impl Terms, live: &[Term]) -> Sketch {
        let three_levels = |labels: &[u64]| {
            one_level_more(terms, live, labels, &one_level_more(terms, live, labels, labels))
        };
        let labels = labels_without_names(terms, live);
        let plain = three_levels(&labels);
        let firsts = first_equals(terms, live, &labels);
        let by_use = three_levels(&labels_by_use(terms, live, &firsts, labels, &plain));
        let mut counts: HashMap<u64, u64> = HashMap::default();
        live.iter()
            .filter(|&&term| firsts[term as usize] == term)
            .for_each(|&term| *counts.entry(by_use[term as usize]).or_default() += 1);
        // Terms that are used alike give one piece, so another says how many they are.
        let of_counts = counts.iter().map(|(&piece, &count)| mix(piece, count));
        let without_names: HashSet<u64> = live.iter().map(|&term| plain[term as usize]).collect();
        Sketch::of_pieces(of_counts.chain(without_names))
    }

    fn of_pieces(pieces: impl Iterator<Item = u64>) -> Sketch {
        let mut least = [u64::MAX; BINS];
        let mut sketch = Sketch::EMPTY;
        for piece in pieces.map(|piece| mix(piece, 0)) {
            let bin = piece as usize % BINS;
            least[bin] = least[bin].min(piece);
            sketch.sums[bin] = sketch.sums[bin].wrapping_add(if piece & BINS as u64 == 0 { 1 } else { -1 });
            sketch.pieces += 1;
        }
        sketch.minima = least.map(|piece| if piece == u64::MAX { 0 } else { ((piece >> 8) as u16).max(1) });
        sketch
    }

    /// From 0 to 1. It is 1 only for equal sketches.
    pub fn similarity(&self, other: &Sketch) -> f64 {
        let mut shared = 0_u16;
        let mut filled = 0_u16;
        for (&one, &other) in self.minima.iter().zip(&other.minima) {
            shared += u16::from((one == other) & (one != 0));
            filled += u16::from(one | other != 0);
        }
        let [pieces, others] = [self.pieces, other.pieces].map(f64::from);
        let share = f64::from(shared) / f64::from(filled.max(1));
        if share < CLOSE && filled > 0 {
            return share.min(pieces.min(others) / pieces.max(others));
        } else if self == other {
            return 1.0;
        }
        let square = |(one, other): (&i16, &i16)| i64::from(one.wrapping_sub(*other)).pow(2);
        let squares = self.sums.iter().zip(&other.sums).map(square).sum::<i64>() as f64;
        let unshared = squares.max((pieces - others).abs()).max(1.0);
        ((pieces + others - unshared) / (pieces + others + unshared)).max(0.0)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let words = self.minima.into_iter().chain(self.sums.map(i16::cast_unsigned));
        words.flat_map(u16::to_le_bytes).chain(self.pieces.to_le_bytes()).collect()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Sketch> {
        let (words, pieces) = bytes.split_at_checked(4 * BINS)?;
        let words = words.as_chunks::<2>().0;
        Some(Sketch {
            minima: std::array::from_fn(|bin| u16::from_le_bytes(words[bin])),
            sums: std::array::from_fn(|bin| i16::from_le_bytes(words[BINS + bin])),
            pieces: u32::from_le_bytes(pieces.try_into().ok()?),
        })
    }
}
