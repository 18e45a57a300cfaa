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

/// Why a cell is no value of the type of its field. Taking it for some value would falsify counts.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("has the word `{0}`, which this release does not know")]
    UnknownWord(String),
    #[error("is NULL where a value is needed")]
    Null,
}

/// A cell that does not fit, with the name of its column.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the column `{column}` {misfit}")]
pub struct CellError {
    pub column: &'static str,
    pub misfit: Misfit,
}

/// The type of a field of a row. Only an `Option` can be read from NULL.
pub trait Field<'a>: Sized {
    const KIND: Kind;

    fn cell(&self) -> Cell<'_>;

    fn of(cell: Cell<'a>) -> Result<Self, Misfit>;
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
            fn of(cell: Cell) -> Result<Self, Misfit> {
                if let Cell::$kind(value) = cell { Ok(value) } else { Err(Misfit::Null) }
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
    fn of(cell: Cell) -> Result<Self, Misfit> {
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
    fn of(cell: Cell<'a>) -> Result<Self, Misfit> {
        if let Cell::Text(text) = cell { Ok(text) } else { Err(Misfit::Null) }
    }
}

impl Field<'_> for String {
    const KIND: Kind = Kind::Text;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        Cell::Text(self)
    }

    #[inline]
    fn of(cell: Cell) -> Result<Self, Misfit> {
        <&str>::of(cell).map(String::from)
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    const KIND: Kind = T::KIND;

    #[inline]
    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Null, T::cell)
    }

    #[inline(always)]
    fn of(cell: Cell<'a>) -> Result<Self, Misfit> {
        if matches!(cell, Cell::Null) { Ok(None) } else { T::of(cell).map(Some) }
    }
}
