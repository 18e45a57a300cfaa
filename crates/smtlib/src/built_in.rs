//! The names that some logic or common solver has built in.

use std::sync::LazyLock;

use foldhash::HashSet;

use crate::extension;
use crate::operator::Op;
use crate::sort::Sort;

/// Functions of z3, cvc5 and CVC4 beyond those that the reader knows.
const SOLVERS_FUNCTIONS: &str = "arccot arccsc arcsec cot csc sec asin acos atan sinh cosh tanh pi euler char \
    eqrange update pto sep wand emp bvite bvultbv bvsltbv div0 mod0 /0 as-array root-obj mkTuple tupSel \
    card choose complement emptyset intersection is_singleton join member product setminus singleton subset \
    tclosure transpose union univset";

const SOLVERS_SORTS: &str = "Array BitVec FloatingPoint Float16 Float32 Float64 Float128 RegEx StringSequence Char \
    Table UnitTuple Nullable FiniteField Unknown bv ->";

pub(crate) fn is_built_in_function(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| SOLVERS_FUNCTIONS.split_whitespace().collect());
    Op::named(name).is_some() || extension::lookup(name).is_some() || NAMES.contains(name)
}

pub fn is_built_in_sort(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| SOLVERS_SORTS.split_whitespace().chain(extension::SORTS).collect());
    // The parameters of datatypes are printed as `T0!`, `T1!` and so on.
    let is_parameter = name.starts_with('T') && name.ends_with('!');
    Sort::basic(name).is_some() || NAMES.contains(name) || is_parameter
}
