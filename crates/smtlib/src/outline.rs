//! The signature of an operator in outline, for terms whose sorts are known only in part.

use std::ops::RangeInclusive;

use crate::operator::Op;
use crate::signature::{Signature, Slot};
use crate::sort::Sort;

/// A sort without its parameters. An integer may stand for a real, so both are numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SortKind {
    Bool,
    Number,
    String,
    Regex,
    Rounding,
    Bits,
    Float,
    Array,
}

impl SortKind {
    /// That of a sort without parameters, by its name.
    pub fn of_sort(name: &str) -> Option<SortKind> {
        Place::from(Slot::Exactly(Sort::basic(name)?)).kind
    }

    pub fn in_words(self) -> &'static str {
        match self {
            SortKind::Bool => "a Boolean",
            SortKind::Number => "a number",
            SortKind::String => "a string",
            SortKind::Regex => "a regex",
            SortKind::Rounding => "a rounding mode",
            SortKind::Bits => "a bit-vector",
            SortKind::Float => "a float",
            SortKind::Array => "an array",
        }
    }
}

/// What an operator asks of one argument, or gives as its result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Place {
    pub kind: Option<SortKind>,
    /// All such places of one application have the same sort.
    pub is_shared: bool,
}

impl Place {
    fn of(kind: SortKind) -> Place {
        Place { kind: Some(kind), is_shared: false }
    }
}

impl From<Slot> for Place {
    fn from(slot: Slot) -> Place {
        let kind = match slot {
            Slot::Exactly(Sort::BOOL) => Some(SortKind::Bool),
            Slot::Exactly(Sort::INT | Sort::REAL) | Slot::Number => Some(SortKind::Number),
            Slot::Exactly(Sort::STRING) => Some(SortKind::String),
            Slot::Exactly(Sort::REGEX) => Some(SortKind::Regex),
            Slot::Exactly(Sort::ROUNDING_MODE) => Some(SortKind::Rounding),
            Slot::Bits => Some(SortKind::Bits),
            Slot::Float => Some(SortKind::Float),
            Slot::Exactly(_) | Slot::Any => None,
        };
        Place { kind, is_shared: !matches!(slot, Slot::Exactly(_)) }
    }
}

impl Op {
    /// How many arguments a term with this operator can have.
    pub fn arity(self) -> RangeInclusive<usize> {
        use Signature::*;
        match self.signature() {
            Fixed(slots, _) | BitsOfIndex(slots) | FloatOfIndices(slots) => slots.len()..=slots.len(),
            Associative(_) | Minus => 1..=usize::MAX,
            Chain(..) | JoinedBits | ArrayRead | MapApplication => 2..=usize::MAX,
            ArrayWrite => 3..=usize::MAX,
            ExtractedBits | ExtendedBits | RepeatedBits => 1..=1,
            ComparedBits => 2..=2,
            FloatOfFields => 3..=3,
            ConvertedToFloat => 1..=2,
            FromReader if self.is_binder() => 2..=usize::MAX,
            FromReader if matches!(self, Op::Is | Op::ConstArray) => 1..=1,
            FromReader => 0..=usize::MAX,
        }
    }

    /// That of the argument at `position`.
    pub fn place(self, position: usize) -> Place {
        use Signature::*;
        match self.signature() {
            Fixed(slots, _) | BitsOfIndex(slots) | FloatOfIndices(slots) => {
                slots.get(position).copied().map(Place::from).unwrap_or_default()
            }
            Chain(slot, _) | Associative(slot) => slot.into(),
            Minus => Slot::Number.into(),
            ComparedBits => Slot::Bits.into(),
            JoinedBits | ExtractedBits | ExtendedBits | RepeatedBits | FloatOfFields => {
                Place::of(SortKind::Bits)
            }
            ArrayRead | ArrayWrite if position == 0 => Place::of(SortKind::Array),
            ArrayRead | ArrayWrite | ConvertedToFloat | MapApplication | FromReader => Place::default(),
        }
    }

    pub fn result_place(self) -> Place {
        use Signature::*;
        match self.signature() {
            Fixed(_, slot) | Chain(_, slot) | Associative(slot) => slot.into(),
            Minus => Slot::Number.into(),
            JoinedBits | ExtractedBits | ExtendedBits | RepeatedBits | ComparedBits | BitsOfIndex(_) => {
                Place::of(SortKind::Bits)
            }
            FloatOfFields | FloatOfIndices(_) | ConvertedToFloat => Place::of(SortKind::Float),
            ArrayWrite => Place::of(SortKind::Array),
            FromReader if self == Op::ConstArray => Place::of(SortKind::Array),
            FromReader if matches!(self, Op::Forall | Op::Exists | Op::Is) => Place::of(SortKind::Bool),
            ArrayRead | MapApplication | FromReader => Place::default(),
        }
    }
}
