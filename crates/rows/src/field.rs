//! The types that a column can have.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bool,
    Int,
    Float,
    Text,
    Bytes,
    Ints,
}

impl Kind {
    pub fn sql(self) -> &'static str {
        match self {
            Kind::Bool => "BOOLEAN",
            Kind::Int => "BIGINT",
            Kind::Float => "DOUBLE",
            Kind::Text => "VARCHAR",
            Kind::Bytes => "BYTEA",
            Kind::Ints => "BIGINT[]",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
}

/// Taking such a word for another would falsify counts.
#[derive(Debug, thiserror::Error)]
#[error("the store has the word `{0}` where this release does not know it")]
pub struct UnknownWord(pub String);

/// The type of a field of a row. Unless it is an `Option`, NULL reads as zero, false, nothing or the first word.
pub trait Field<'a>: Sized {
    const KIND: Kind;

    fn cell(&self) -> Cell<'_>;

    fn of(cell: Cell<'a>) -> Result<Self, UnknownWord>;
}

macro_rules! plain_fields {
    ($($type:ty: $kind:ident),*) => {$(
        impl Field<'_> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn cell(&self) -> Cell<'_> {
                Cell::$kind(*self)
            }

            #[inline]
            fn of(cell: Cell) -> Result<Self, UnknownWord> {
                Ok(if let Cell::$kind(value) = cell { value } else { Self::default() })
            }
        }
    )*};
}

plain_fields!(bool: Bool, i64: Int, f64: Float);

impl Field<'_> for usize {
    const KIND: Kind = Kind::Int;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        Cell::Int(*self as i64)
    }

    #[inline]
    fn of(cell: Cell) -> Result<Self, UnknownWord> {
        i64::of(cell).map(|count| count.max(0) as usize)
    }
}

impl<'a: 'b, 'b> Field<'a> for &'b str {
    const KIND: Kind = Kind::Text;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        Cell::Text(self)
    }

    #[inline]
    fn of(cell: Cell<'a>) -> Result<Self, UnknownWord> {
        Ok(if let Cell::Text(text) = cell { text } else { "" })
    }
}

impl Field<'_> for String {
    const KIND: Kind = Kind::Text;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        Cell::Text(self)
    }

    #[inline]
    fn of(cell: Cell) -> Result<Self, UnknownWord> {
        <&str>::of(cell).map(String::from)
    }
}

/// A word that we do not know reads as unknown.
impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    const KIND: Kind = T::KIND;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }

    #[inline(always)]
    fn of(cell: Cell<'a>) -> Result<Self, UnknownWord> {
        Ok(if matches!(cell, Cell::Null) { None } else { T::of(cell).ok() })
    }
}
