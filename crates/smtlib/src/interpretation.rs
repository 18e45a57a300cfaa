//! What the reader makes of a model, and the evaluator takes.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use crate::formula::{Definition, NodeId, SymbolId};
use crate::operator::Op;
use crate::sort::Sort;

/// What a model says. The default says nothing.
#[derive(Debug, Clone, Default)]
pub(crate) struct Interpretation {
    pub(crate) definitions: HashMap<SymbolId, Definition>,
    /// The symbols whose definitions cannot be read.
    pub(crate) unreadable: HashSet<SymbolId>,
    /// The symbols that are defined with other sorts than they were declared with.
    pub(crate) ill_sorted: HashSet<SymbolId>,
    /// The functions that say what `div`, `mod` and `/` give for a divisor of zero.
    pub(crate) by_zero: HashMap<Op, SymbolId>,
    /// The named values of each declared sort.
    pub(crate) elements: BTreeMap<Sort, BTreeSet<NodeId>>,
    /// The declared sorts that have no other values.
    pub(crate) complete_sorts: HashSet<Sort>,
    /// Yices prints an algebraic number as a decimal with six places, and any other as a fraction.
    pub(crate) has_rounded_numbers: bool,
    /// Solvers omit the symbols whose value does not matter, so any value should do for those.
    pub(crate) fills_gaps: bool,
}
