//! The functions and sorts that only some solver knows. Their arguments are not checked, but their result
//! sorts are worked out, because whether `=` compares strings, integers or neither depends on them.

use std::sync::LazyLock;

use crate::error::Cause;
use crate::operator::{Family, Op};
use crate::signature::{Signature, Slot};
use crate::sort::{FloatFormat, Shape, Sort, SortConstructor, Sorts};

pub(crate) const SORTS: [&str; 10] =
    ["Seq", "Set", "Bag", "Tuple", "UnitTuple", "Relation", "Table", "Nullable", "Unicode", "List"];

/// How the result sort follows from the arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ResultRule {
    Always(Sort),
    FirstArgument,
    LastArgument,
    /// The element sort of the first argument.
    Element,
    SequenceOfArgument,
    OneBit,
    /// A bit-vector as wide as the argument, which is a float.
    BitsOfFloat,
}

const TABLE: &[(ResultRule, &str)] = &[
    (
        ResultRule::Always(Sort::BOOL),
        "seq.contains seq.prefixof seq.suffixof seq.in.re set.member set.subset bag.member bag.subbag \
         at-most at-least pble pbge pbeq subset eqrange sep pto wand sep.emp \
         bvumul_noovfl bvsmul_noovfl bvsmul_noudfl",
    ),
    (
        ResultRule::Always(Sort::INT),
        "rem seq.len seq.indexof seq.last_indexof str.indexof_re str.last_indexof set.card bag.card bag.count \
         iand piand int.pow2 int.log2",
    ),
    (
        ResultRule::Always(Sort::REAL),
        "real.pi exp sin cos tan sec csc cot sqrt arcsin arccos arctan arcsec arccsc arccot asin acos atan \
         sinh cosh tanh",
    ),
    (ResultRule::Always(Sort::STRING), "str.to_lower str.to_upper str.tolower str.toupper"),
    (
        ResultRule::FirstArgument,
        "^ seq.++ seq.extract seq.at seq.replace seq.replace_all seq.update seq.rev str.rev str.update \
         union intersection setminus complement ext_rotate_left ext_rotate_right \
         bvsdiv_i bvudiv_i bvsrem_i bvurem_i bvsmod_i div_total mod_total",
    ),
    (ResultRule::LastArgument, "bvite"),
    (ResultRule::Element, "seq.nth default"),
    (ResultRule::SequenceOfArgument, "seq.unit"),
    (ResultRule::OneBit, "bvredor bvredand bvultbv bvsltbv"),
    (ResultRule::BitsOfFloat, "fp.to_ieee_bv to_ieee_bv"),
    (ResultRule::Always(Sort::UNKNOWN), "const tuple is bag array-ext /_total"),
];

/// These have a meaning only with indices, which may be symbols.
const INDEXED: &[(ResultRule, &str)] = &[
    (
        ResultRule::Always(Sort::BOOL),
        "partial-order linear-order tree-order piecewise-linear-order transitive-closure fmf.card",
    ),
    (ResultRule::FirstArgument, "update update-field"),
    (ResultRule::Always(Sort::UNKNOWN), "map as-array"),
];

/// Solvers keep adding functions under these prefixes.
const OPEN_FAMILIES: [&str; 9] =
    ["seq.", "set.", "bag.", "rel.", "ff.", "tuple.", "sep.", "table.", "nullable."];

fn entries(table: &'static [(ResultRule, &str)]) -> impl Iterator<Item = (&'static str, ResultRule)> {
    table.iter().flat_map(|&(rule, names)| names.split(' ').map(move |name| (name, rule)))
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    entries(TABLE).chain(entries(INDEXED)).map(|(name, _)| name)
}

pub(crate) fn lookup(name: &str) -> Option<ResultRule> {
    static BY_NAME: LazyLock<foldhash::HashMap<&str, ResultRule>> =
        LazyLock::new(|| entries(TABLE).collect());
    let is_in_open_family = || OPEN_FAMILIES.iter().any(|family| name.starts_with(family));
    BY_NAME.get(name).copied().or_else(|| is_in_open_family().then_some(ResultRule::Always(Sort::UNKNOWN)))
}

/// The rule of `(_ name ...)`.
pub(crate) fn lookup_indexed(name: &str) -> Option<ResultRule> {
    entries(INDEXED).find(|&(listed, _)| listed == name).map(|(_, rule)| rule).or_else(|| lookup(name))
}

/// Whether the extension `name` may stand without arguments or indices.
pub(crate) fn is_constant(name: &str) -> bool {
    matches!(name, "real.pi" | "sep.emp" | "tuple" | "tuple.unit") || name.ends_with(".empty")
}

impl ResultRule {
    /// The best guess for an operator of the standard with arguments that the standard does not give it.
    /// Some solver may still take the term, so it stays readable.
    pub(crate) fn for_misfit(op: Op, sorts: &mut Sorts, indices: &[u32]) -> ResultRule {
        match (op.signature(), indices) {
            // cvc5 has the functions of strings on sequences too.
            (Signature::Fixed([Slot::Exactly(Sort::STRING), ..], Slot::Exactly(Sort::STRING)), _) => {
                ResultRule::FirstArgument
            }
            (Signature::Fixed(..), _) if op == Op::Ite => ResultRule::LastArgument,
            (Signature::Fixed(_, Slot::Exactly(sort)) | Signature::Chain(_, Slot::Exactly(sort)), _) => {
                ResultRule::Always(sort)
            }
            (Signature::ConvertedToFloat, &[exponent, significand]) => {
                ResultRule::Always(sorts.float(FloatFormat { exponent, significand }))
            }
            (Signature::Fixed(..) | Signature::Associative(_), _)
                if op.family() == Family::FloatArithmetic =>
            {
                ResultRule::LastArgument
            }
            (Signature::Fixed(..) | Signature::Associative(_) | Signature::ArrayWrite, _) => {
                ResultRule::FirstArgument
            }
            (Signature::ArrayRead, _) => ResultRule::Element,
            _ => ResultRule::Always(Sort::UNKNOWN),
        }
    }

    pub(crate) fn result(self, sorts: &mut Sorts, arguments: &[Sort]) -> Result<Sort, Cause> {
        let sort = match self {
            ResultRule::Always(sort) => Some(sort),
            ResultRule::FirstArgument => arguments.first().copied(),
            ResultRule::LastArgument => arguments.last().copied(),
            ResultRule::Element => arguments.first().and_then(|&sort| match sorts.shape(sort) {
                // For z3 a set is an array of Booleans.
                Shape::Applied(SortConstructor::Extension(name), _) if name == "Set" => Some(Sort::BOOL),
                _ => sorts.arguments(sort).last().copied(),
            }),
            ResultRule::SequenceOfArgument => {
                Some(sorts.applied(SortConstructor::Extension("Seq".into()), arguments.into())?)
            }
            ResultRule::OneBit => Some(sorts.bit_vector(1)),
            ResultRule::BitsOfFloat => {
                let format = arguments.first().and_then(|&sort| sorts.float_format(sort));
                format.map(|format| sorts.bit_vector(format.exponent.saturating_add(format.significand)))
            }
        };
        Ok(sort.unwrap_or(Sort::UNKNOWN))
    }
}
