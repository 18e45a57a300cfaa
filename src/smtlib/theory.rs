//! The functions of other theories. Their arguments are not checked, but their result sorts are
//! worked out, because whether `=` compares strings, integers or neither depends on them.

use super::error::Cause;
use super::sort::{Sort, Sorts};

/// How the result sort follows from the indices and arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Always(Sort),
    Named(&'static str),
    First,
    Last,
    /// The value sort of the array or sequence that comes first.
    Element,
    SequenceOf,
    Bits(Width),
    FloatOfIndices,
    FloatOfParts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    One,
    Index,
    Sum,
    Slice,
    Extended,
    Repeated,
}

const TABLE: &[(Rule, &str)] = &[
    (
        Rule::Always(Sort::BOOL),
        "bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge bvnego bvuaddo bvsaddo bvumulo bvsmulo bvusubo bvssubo \
         bvsdivo is_int is fp.leq fp.lt fp.geq fp.gt fp.eq fp.isNormal fp.isSubnormal fp.isZero fp.isInfinite \
         fp.isNaN fp.isNegative fp.isPositive seq.contains seq.prefixof seq.suffixof seq.in.re set.member \
         set.subset bag.member bag.subbag at-most at-least pble pbge pbeq",
    ),
    (
        Rule::Always(Sort::INT),
        "to_int rem bv2nat bv2int ubv_to_int sbv_to_int seq.len seq.indexof seq.last_indexof str.indexof_re \
         str.last_indexof set.card bag.card bag.count iand int.pow2",
    ),
    (Rule::Always(Sort::REAL), "/ to_real fp.to_real real.pi exp sin cos tan sqrt arcsin arccos arctan"),
    (Rule::Always(Sort::STRING), "str.rev str.update str.to_lower str.to_upper str.tolower str.toupper"),
    (
        Rule::Named("RoundingMode"),
        "RNE RNA RTP RTN RTZ roundNearestTiesToEven roundNearestTiesToAway roundTowardPositive \
         roundTowardNegative roundTowardZero",
    ),
    (
        Rule::First,
        "bvnot bvneg bvand bvor bvxor bvnand bvnor bvxnor bvadd bvsub bvmul bvudiv bvurem bvsdiv bvsrem bvsmod \
         bvshl bvlshr bvashr rotate_left rotate_right store ^ seq.++ seq.extract seq.at seq.replace \
         seq.replace_all seq.update seq.rev",
    ),
    (
        Rule::Last,
        "fp.abs fp.neg fp.add fp.sub fp.mul fp.div fp.fma fp.sqrt fp.rem fp.roundToIntegral fp.min fp.max",
    ),
    (Rule::Element, "select seq.nth"),
    (Rule::SequenceOf, "seq.unit"),
    (Rule::Bits(Width::One), "bvcomp bvredor bvredand"),
    (Rule::Bits(Width::Index), "int2bv nat2bv int_to_bv fp.to_ubv fp.to_sbv"),
    (Rule::Bits(Width::Sum), "concat"),
    (Rule::Bits(Width::Slice), "extract"),
    (Rule::Bits(Width::Extended), "zero_extend sign_extend"),
    (Rule::Bits(Width::Repeated), "repeat"),
    (Rule::FloatOfIndices, "to_fp to_fp_unsigned +oo -oo +zero -zero NaN"),
    (Rule::FloatOfParts, "fp"),
    (Rule::Always(Sort::UNKNOWN), "const tuple"),
];

/// Solvers keep adding functions under these prefixes.
const OPEN_FAMILIES: [&str; 7] = ["seq.", "set.", "bag.", "rel.", "ff.", "tuple.", "sep."];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|(_, names)| names.split(' '))
}

pub(super) fn lookup(name: &str) -> Option<Rule> {
    static BY_NAME: std::sync::LazyLock<foldhash::HashMap<&str, Rule>> = std::sync::LazyLock::new(|| {
        TABLE.iter().flat_map(|&(rule, names)| names.split(' ').map(move |name| (name, rule))).collect()
    });
    let open =
        || OPEN_FAMILIES.iter().any(|family| name.starts_with(family)).then_some(Rule::Always(Sort::UNKNOWN));
    BY_NAME.get(name).copied().or_else(open)
}

impl Rule {
    /// Whether `name`, which follows this rule, may stand without arguments or indices.
    pub(super) fn is_constant(self, name: &str) -> bool {
        matches!(self, Rule::Named(_)) || name == "real.pi" || name.ends_with(".empty")
    }

    pub(super) fn result(
        self,
        sorts: &mut Sorts,
        indices: &[u32],
        arguments: &[Sort],
    ) -> Result<Sort, Cause> {
        let width = |position: usize| sorts.indices(*arguments.get(position)?).first().copied();
        let sort = match self {
            Rule::Always(sort) => Some(sort),
            Rule::Named(name) => Some(sorts.applied(name, Vec::new())?),
            Rule::First => arguments.first().copied(),
            Rule::Last => arguments.last().copied(),
            Rule::Element => arguments.first().and_then(|&sort| sorts.arguments(sort).last().copied()),
            Rule::SequenceOf => Some(sorts.applied("Seq", arguments.into())?),
            Rule::FloatOfIndices => Some(sorts.indexed("FloatingPoint", indices)),
            Rule::FloatOfParts => (width(1).zip(width(2))).map(|(exponent, fraction)| {
                sorts.indexed("FloatingPoint", &[exponent, fraction.saturating_add(1)])
            }),
            Rule::Bits(rule) => {
                let bits = match (rule, indices) {
                    (Width::One, []) => Some(1),
                    (Width::Index, &[bits]) => Some(bits),
                    (Width::Sum, []) => {
                        (0..arguments.len()).try_fold(0_u32, |sum, i| sum.checked_add(width(i)?))
                    }
                    (Width::Slice, &[high, low]) => {
                        high.checked_sub(low).and_then(|span| span.checked_add(1))
                    }
                    (Width::Extended, &[more]) => width(0).and_then(|bits| bits.checked_add(more)),
                    (Width::Repeated, &[times]) => width(0).and_then(|bits| bits.checked_mul(times)),
                    _ => None,
                };
                bits.map(|bits| sorts.indexed("BitVec", &[bits]))
            }
        };
        Ok(sort.unwrap_or(Sort::UNKNOWN))
    }
}
