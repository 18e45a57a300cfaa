//! The values of terms.

use std::fmt;
use std::rc::Rc;

use num_bigint::{BigInt, Sign};

use super::algebraic::Algebraic;
use super::arrays::Array;
use super::bits::Bits;
use super::datatypes::Constructed;
use super::numbers::Rational;
use super::regex::Regex;
use super::rounding::{Float, Rounding};
use crate::{Sort, SymbolId, Word};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    /// An integer, or a real that is whole.
    Int(Rc<BigInt>),
    /// A real that is not whole.
    Fraction(Rc<Rational>),
    /// A real that is computed from the roots of polynomials. Two that are written differently may be equal.
    Algebraic(Rc<Algebraic>),
    Word(Rc<Word>),
    Regex(Regex),
    Bits(Rc<Bits>),
    Float(Rc<Float>),
    Rounding(Rounding),
    /// An array, or a map.
    Array(Rc<Array>),
    Constructed(Constructed),
    /// A value of a declared sort. Different symbols are different values.
    Element(SymbolId),
}

impl Value {
    pub fn int(value: impl Into<BigInt>) -> Value {
        Value::Int(Rc::new(value.into()))
    }

    /// The plainest value of a basic sort.
    pub fn plain(sort: Sort) -> Option<Value> {
        match sort {
            Sort::BOOL => Some(Value::Bool(false)),
            Sort::INT | Sort::REAL => Some(Value::int(0)),
            Sort::STRING => Some(Value::Word(Rc::new([]))),
            Sort::REGEX => Some(Value::Regex(Regex::NONE)),
            Sort::ROUNDING_MODE => Some(Value::Rounding(Rounding::TiesToEven)),
            _ => None,
        }
    }
}

/// As an SMT-LIB term, for Booleans, integers and strings. [`Evaluator::term_of`](super::Evaluator::term_of)
/// knows the other sorts.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Bool(value) => write!(out, "{value}"),
            Value::Int(value) if value.sign() == Sign::Minus => write!(out, "(- {})", value.magnitude()),
            Value::Int(value) => write!(out, "{value}"),
            Value::Word(word) => {
                let mut text = String::new();
                crate::escape(word, &mut text);
                write!(out, "\"{}\"", text.replace('"', "\"\""))
            }
            other => write!(out, "{other:?}"),
        }
    }
}
