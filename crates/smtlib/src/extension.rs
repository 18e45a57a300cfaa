//! The functions and sorts that only some solver knows. Their arguments are not checked, but their result
//! sorts are worked out, because whether `=` compares strings, integers or neither depends on them.

use std::sync::LazyLock;

use crate::error::Cause;
use crate::operator::{Family, Op};
use crate::signature::{Signature, Slot};
use crate::sort::{FloatFormat, Sort, SortConstructor, Sorts};

pub(crate) const SORTS: [&str; 7] = ["Seq", "Set", "Bag", "Tuple", "Relation", "Unicode", "List"];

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
}

const TABLE: &[(ResultRule, &str)] = &[
    (
        ResultRule::Always(Sort::BOOL),
        "seq.contains seq.prefixof seq.suffixof seq.in.re set.member set.subset bag.member bag.subbag \
         at-most at-least pble pbge pbeq",
    ),
    (
        ResultRule::Always(Sort::INT),
        "rem seq.len seq.indexof seq.last_indexof str.indexof_re str.last_indexof set.card bag.card bag.count \
         iand int.pow2",
    ),
    (ResultRule::Always(Sort::REAL), "real.pi exp sin cos tan sqrt arcsin arccos arctan"),
    (
        ResultRule::Always(Sort::STRING),
        "str.rev str.update str.to_lower str.to_upper str.tolower str.toupper",
    ),
    (ResultRule::FirstArgument, "^ seq.++ seq.extract seq.at seq.replace seq.replace_all seq.update seq.rev"),
    (ResultRule::Element, "seq.nth"),
    (ResultRule::SequenceOfArgument, "seq.unit"),
    (ResultRule::OneBit, "bvredor bvredand"),
    (ResultRule::Always(Sort::UNKNOWN), "const tuple is"),
];

/// Solvers keep adding functions under these prefixes.
const OPEN_FAMILIES: [&str; 7] = ["seq.", "set.", "bag.", "rel.", "ff.", "tuple.", "sep."];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|(_, names)| names.split(' '))
}

pub(crate) fn lookup(name: &str) -> Option<ResultRule> {
    static BY_NAME: LazyLock<foldhash::HashMap<&str, ResultRule>> = LazyLock::new(|| {
        TABLE.iter().flat_map(|&(rule, names)| names.split(' ').map(move |name| (name, rule))).collect()
    });
    let is_in_open_family = || OPEN_FAMILIES.iter().any(|family| name.starts_with(family));
    BY_NAME.get(name).copied().or_else(|| is_in_open_family().then_some(ResultRule::Always(Sort::UNKNOWN)))
}

/// Whether the extension `name` may stand without arguments or indices.
pub(crate) fn is_constant(name: &str) -> bool {
    name == "real.pi" || name.ends_with(".empty")
}

impl ResultRule {
    /// The best guess for an operator of the standard with arguments that the standard does not give it.
    /// Some solver may still take the term, so it stays readable.
    pub(crate) fn for_misfit(op: Op, sorts: &mut Sorts, indices: &[u32]) -> ResultRule {
        match (op.signature(), indices) {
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
            ResultRule::Element => arguments.first().and_then(|&sort| sorts.arguments(sort).last().copied()),
            ResultRule::SequenceOfArgument => {
                Some(sorts.applied(SortConstructor::Extension("Seq".into()), arguments.into())?)
            }
            ResultRule::OneBit => Some(sorts.bit_vector(1)),
        };
        Ok(sort.unwrap_or(Sort::UNKNOWN))
    }
}
