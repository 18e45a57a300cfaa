//! A row of a table is defined once, as a struct in [`row!`]. Its columns, their kinds, their descriptions in the
//! reference and the way to and from cells all follow from that struct.
//!
//! This crate must never know of Arrow. So a crate can define a row without building it.

mod field;

pub use field::{Cell, CellError, Field, Kind, Misfit};

#[derive(Debug, Clone, serde::Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    pub about: String,
}

/// The cells of one row. It is no closure, so that a reader of millions of rows can have each call inlined.
pub trait Cells<'a> {
    /// That of the next column, which is of `kind`.
    fn next(&mut self, kind: Kind) -> Cell<'a>;
}

/// `'a` is the life of the texts that it may borrow from a table.
pub trait Row<'a>: Sized {
    fn about() -> String;

    fn columns() -> Vec<Column>;

    /// Calls `each` on its cells, in the order of the columns.
    fn write(&self, each: &mut impl FnMut(Cell));

    /// `cells` are in that order.
    fn read(cells: &mut impl Cells<'a>) -> Result<Self, CellError>;
}

/// The columns of one row, and then those of another. The second says what the table is about.
impl<'a, A: Row<'a>, B: Row<'a>> Row<'a> for (A, B) {
    fn about() -> String {
        B::about()
    }

    fn columns() -> Vec<Column> {
        [A::columns(), B::columns()].concat()
    }

    fn write(&self, each: &mut impl FnMut(Cell)) {
        self.0.write(each);
        self.1.write(each);
    }

    #[inline(always)]
    fn read(cells: &mut impl Cells<'a>) -> Result<Self, CellError> {
        Ok((A::read(cells)?, B::read(cells)?))
    }
}

/// The text of one attribute if that is a line of documentation.
#[doc(hidden)]
#[macro_export]
macro_rules! documentation {
    (doc = $line:literal) => {
        $line
    };
    ($($other:tt)*) => {
        ""
    };
}

/// What a field of a [`Row`] may be: one column, or another row whose columns stand in its place.
pub trait Part<'a>: Sized {
    fn add_columns(name: &str, about: &str, columns: &mut Vec<Column>);

    fn write_part(&self, each: &mut impl FnMut(Cell));

    fn read_part(name: &'static str, cells: &mut impl Cells<'a>) -> Result<Self, CellError>;
}

impl<'a, F: Field<'a>> Part<'a> for F {
    fn add_columns(name: &str, about: &str, columns: &mut Vec<Column>) {
        columns.push(Column {
            name: name.trim_start_matches("r#").into(),
            kind: F::KIND,
            about: about.trim().trim_end_matches('.').into(),
        });
    }

    #[inline(always)]
    fn write_part(&self, each: &mut impl FnMut(Cell)) {
        each(self.cell());
    }

    #[inline(always)]
    fn read_part(name: &'static str, cells: &mut impl Cells<'a>) -> Result<Self, CellError> {
        F::of(cells.next(F::KIND)).map_err(|misfit| CellError { column: name, misfit })
    }
}

/// Defines a struct that is a [`Row`]. Each field is a column, which its documentation describes, or another row.
#[macro_export]
macro_rules! row {
    (
        $(#[$($attribute:tt)*])*
        $visibility:vis struct $name:ident $(<$life:lifetime>)? {
            $($(#[$($field_attribute:tt)*])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$($attribute)*])*
        $visibility struct $name $(<$life>)? {
            $($(#[$($field_attribute)*])* $field_visibility $field: $type,)*
        }

        impl<'cells $(: $life, $life)?> $crate::Row<'cells> for $name $(<$life>)? {
            fn about() -> String {
                concat!($($crate::documentation!($($attribute)*)),*).trim().into()
            }

            fn columns() -> Vec<$crate::Column> {
                let mut columns = Vec::new();
                $(<$type as $crate::Part<'cells>>::add_columns(
                    stringify!($field),
                    concat!($($crate::documentation!($($field_attribute)*)),*),
                    &mut columns,
                );)*
                columns
            }

            #[inline]
            fn write(&self, each: &mut impl FnMut($crate::Cell)) {
                $(<$type as $crate::Part<'cells>>::write_part(&self.$field, each);)*
            }

            #[inline(always)]
            fn read(cells: &mut impl $crate::Cells<'cells>) -> Result<Self, $crate::CellError> {
                Ok($name { $($field: <$type as $crate::Part<'cells>>::read_part(stringify!($field), cells)?,)* })
            }
        }

        impl<'cells $(: $life, $life)?> $crate::Part<'cells> for $name $(<$life>)? {
            fn add_columns(_: &str, _: &str, columns: &mut Vec<$crate::Column>) {
                columns.extend(<Self as $crate::Row<'cells>>::columns());
            }

            #[inline(always)]
            fn write_part(&self, each: &mut impl FnMut($crate::Cell)) {
                <Self as $crate::Row<'cells>>::write(self, each);
            }

            #[inline(always)]
            fn read_part(_: &'static str, cells: &mut impl $crate::Cells<'cells>) -> Result<Self, $crate::CellError> {
                <Self as $crate::Row<'cells>>::read(cells)
            }
        }
    };
}

/// Defines an enum whose variants are stored and shown as one word each.
#[macro_export]
macro_rules! words {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            #[allow(dead_code, reason = "a private enum may not need it")]
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$variant => $word,)*
                }
            }

            #[inline(always)]
            pub fn named(word: &str) -> Option<$name> {
                match word {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }
        }

        $crate::word_field!($name);
    };
}

/// Makes a type with the functions `name` and `named` a field that is stored and shown as its word.
#[macro_export]
macro_rules! word_field {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(self.name())
            }
        }

        impl $crate::Field<'_> for $name {
            const KIND: $crate::Kind = $crate::Kind::Text;

            #[inline]
            fn cell(&self) -> $crate::Cell<'_> {
                $crate::Cell::Text(self.name())
            }

            #[inline(always)]
            fn of(cell: $crate::Cell) -> Result<Self, $crate::Misfit> {
                match cell {
                    $crate::Cell::Text(word) => {
                        $name::named(word).ok_or_else(|| $crate::Misfit::UnknownWord(word.into()))
                    }
                    _ => Err($crate::Misfit::Null),
                }
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    words! {
        Colour {
            Red = "red",
            Blue = "blue",
        }
    }

    row! {
    /// One row for each
    /// thing.
    #[derive(Debug, PartialEq)]
    struct Thing<'a> {
        /// What it is called.
        name: &'a str,
        colour: Colour,
        size: Option<i64>,
    }
    }

    impl<'a> Cells<'a> for std::array::IntoIter<Cell<'a>, 3> {
        fn next(&mut self, _: Kind) -> Cell<'a> {
            Iterator::next(self).unwrap()
        }
    }

    fn read(cells: [Cell; 3]) -> Result<Thing, CellError> {
        Thing::read(&mut cells.into_iter())
    }

    #[test]
    fn the_columns_and_the_cells_follow_from_the_struct() {
        let columns: Vec<_> = Thing::columns().into_iter().map(|column| (column.name, column.kind)).collect();
        assert_eq!(
            columns,
            [("name".into(), Kind::Text), ("colour".into(), Kind::Text), ("size".into(), Kind::Int)]
        );
        assert_eq!(Thing::about(), "One row for each thing.");
        assert_eq!(Thing::columns()[0].about, "What it is called");
        let thing = read([Cell::Text("ball"), Cell::Text("blue"), Cell::Null]).unwrap();
        assert_eq!(thing, Thing { name: "ball", colour: Colour::Blue, size: None });
        let mut written = Vec::new();
        thing.write(&mut |cell| written.push(format!("{cell:?}")));
        assert_eq!(written, ["Text(\"ball\")", "Text(\"blue\")", "Null"]);
    }

    #[test]
    fn a_word_that_we_do_not_know_is_an_error() {
        let error = read([Cell::Text("ball"), Cell::Text("green"), Cell::Null]).unwrap_err();
        assert_eq!(error, CellError { column: "colour", misfit: Misfit::UnknownWord("green".into()) });
    }

    #[test]
    fn null_is_an_error_in_each_type_that_is_no_option() {
        let error = read([Cell::Text("ball"), Cell::Null, Cell::Null]).unwrap_err();
        assert_eq!(error.to_string(), "the column `colour` is NULL where a value is needed");
        assert_eq!(bool::of(Cell::Null), Err(Misfit::Null));
        assert_eq!(i64::of(Cell::Null), Err(Misfit::Null));
        assert_eq!(usize::of(Cell::Null), Err(Misfit::Null));
        assert_eq!(f64::of(Cell::Null), Err(Misfit::Null));
        assert_eq!(String::of(Cell::Null), Err(Misfit::Null));
    }
}
