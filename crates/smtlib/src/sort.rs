//! Sorts, interned so that comparing two is comparing integers.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::error::Cause;
use crate::spelling::quoted;

/// A name that a script declares. Sorts refer to it too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(crate) u32);

impl SymbolId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// `define-sort` can double a sort at every step, so the size of one is limited. That also bounds the
/// recursion of the functions here.
const MAX_TEXT: usize = 2_000;

/// A sort of one formula. The constants are the same in every formula.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sort(pub(crate) u32);

impl Sort {
    pub const BOOL: Sort = Sort(0);
    pub const INT: Sort = Sort(1);
    pub const STRING: Sort = Sort(2);
    pub const REGEX: Sort = Sort(3);
    pub const REAL: Sort = Sort(4);
    pub const ROUNDING_MODE: Sort = Sort(5);
    /// The sort of a term whose signature is not known here. It fits everywhere.
    pub const UNKNOWN: Sort = Sort(6);

    const NAMES: [&str; 7] = ["Bool", "Int", "String", "RegLan", "Real", "RoundingMode", "Unknown"];

    /// The sort without arguments that the standard calls `name`.
    pub fn basic(name: &str) -> Option<Sort> {
        let index = Self::NAMES.iter().position(|&basic| basic == name)?;
        Some(Sort(index as u32)).filter(|&sort| sort != Sort::UNKNOWN)
    }

    /// Its position in [`Sorts::texts`].
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it belongs to Core, Ints or Strings.
    pub fn is_of_string_logic(self) -> bool {
        matches!(self, Sort::BOOL | Sort::INT | Sort::STRING | Sort::REGEX)
    }

    /// Whether a term of this sort may stand where `wanted` is asked for. An integer may stand for a real.
    pub(crate) fn fits(self, wanted: Sort) -> bool {
        self == wanted
            || self == Sort::UNKNOWN
            || wanted == Sort::UNKNOWN
            || (self, wanted) == (Sort::INT, Sort::REAL)
    }
}

/// The indices of `(_ FloatingPoint exponent significand)`. The significand counts the hidden bit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FloatFormat {
    pub exponent: u32,
    pub significand: u32,
}

/// What makes a sort of other sorts, or of none.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum SortConstructor {
    /// Its arguments are the index and the element. z3 also has arrays with several indices.
    Array,
    /// `->`, with two arguments.
    Map,
    /// A declared sort or a datatype, with its name.
    Declared(SymbolId, String),
    /// A parameter of a datatype or of `define-sort`, by its position.
    Parameter(u32),
    /// A sort of `declare-sort-parameter`, with its name.
    GlobalParameter(SymbolId, String),
    /// One that only some solver knows, as it is written.
    Extension(String),
}

/// What a sort is made of.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// One of the constants of [`Sort`].
    Basic,
    BitVector(u32),
    Float(FloatFormat),
    Applied(SortConstructor, Vec<Sort>),
}

/// The sorts of one formula beyond the basic ones, each with its text. A sort comes after its arguments.
#[derive(Debug, Clone, Default)]
pub struct Sorts(IndexMap<Shape, String, RandomState>);

impl Sorts {
    fn entry(&self, sort: Sort) -> Option<(&Shape, &String)> {
        self.0.get_index(sort.index().checked_sub(Sort::NAMES.len())?)
    }

    pub fn shape(&self, sort: Sort) -> &Shape {
        self.entry(sort).map_or(&Shape::Basic, |(shape, _)| shape)
    }

    /// As SMT-LIB writes it, with the names of the file.
    pub fn text(&self, sort: Sort) -> &str {
        self.entry(sort).map_or_else(|| Sort::NAMES[sort.index()], |(_, text)| text)
    }

    /// Every sort, the basic ones first.
    pub fn all(&self) -> impl Iterator<Item = Sort> + use<> {
        (0..(Sort::NAMES.len() + self.0.len()) as u32).map(Sort)
    }

    /// The text of every sort, in the order of [`Sorts::all`].
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all().map(|sort| self.text(sort))
    }

    pub fn arguments(&self, sort: Sort) -> &[Sort] {
        match self.shape(sort) {
            Shape::Applied(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// The width, if it is a sort of bit-vectors.
    pub fn width(&self, sort: Sort) -> Option<u32> {
        match self.shape(sort) {
            Shape::BitVector(width) => Some(*width),
            _ => None,
        }
    }

    pub fn float_format(&self, sort: Sort) -> Option<FloatFormat> {
        match self.shape(sort) {
            Shape::Float(format) => Some(*format),
            _ => None,
        }
    }

    /// The sorts of the index and of the element, if it is a sort of arrays with one index.
    pub fn array_parts(&self, sort: Sort) -> Option<[Sort; 2]> {
        match self.shape(sort) {
            Shape::Applied(SortConstructor::Array, parts) => parts.as_slice().try_into().ok(),
            _ => None,
        }
    }

    /// The symbol of a declared sort or a datatype.
    pub fn symbol(&self, sort: Sort) -> Option<SymbolId> {
        match self.shape(sort) {
            Shape::Applied(SortConstructor::Declared(symbol, _), _) => Some(*symbol),
            _ => None,
        }
    }

    pub fn bit_vector(&mut self, width: u32) -> Sort {
        self.intern(Shape::BitVector(width), || format!("(_ BitVec {width})"))
    }

    pub fn float(&mut self, format: FloatFormat) -> Sort {
        let text = || format!("(_ FloatingPoint {} {})", format.exponent, format.significand);
        self.intern(Shape::Float(format), text)
    }

    pub(crate) fn applied(
        &mut self,
        constructor: SortConstructor,
        arguments: Vec<Sort>,
    ) -> Result<Sort, Cause> {
        let shape = Shape::Applied(constructor, arguments);
        if let Some(index) = self.0.get_index_of(&shape) {
            return Ok(Sort((index + Sort::NAMES.len()) as u32));
        }
        let text = shape.applied_text(|_, name| name.into(), |argument| self.text(argument));
        if text.len() > MAX_TEXT {
            return Err(Cause::Limit { limit: MAX_TEXT, what: "characters in a sort" });
        }
        Ok(self.intern(shape, || text))
    }

    pub(crate) fn intern(&mut self, shape: Shape, text: impl FnOnce() -> String) -> Sort {
        let entry = self.0.entry(shape);
        let index = entry.index();
        entry.or_insert_with(text);
        Sort((index + Sort::NAMES.len()) as u32)
    }

    /// Whether it is or holds a sort that only some solver knows.
    pub(crate) fn has_extension(&self, sort: Sort) -> bool {
        matches!(self.shape(sort), Shape::Applied(SortConstructor::Extension(_), _))
            || self.arguments(sort).iter().any(|&argument| self.has_extension(argument))
    }

    /// Whether some solver may take two sorts for the same. For z3 a set is an array, and for cvc5 a relation is a set.
    pub(crate) fn may_be_alike(&self, one: Sort, other: Sort) -> bool {
        let is_compound = |sort| sort == Sort::STRING || matches!(self.shape(sort), Shape::Applied(..));
        (self.has_extension(one) || self.has_extension(other)) && is_compound(one) && is_compound(other)
    }

    fn is_parameter(&self, sort: Sort) -> bool {
        use SortConstructor::{GlobalParameter, Parameter};
        matches!(self.shape(sort), Shape::Applied(Parameter(_) | GlobalParameter(..), _))
    }

    /// Whether a sort parameter occurs in it.
    pub fn is_parametric(&self, sort: Sort) -> bool {
        self.is_parameter(sort) || self.arguments(sort).iter().any(|&argument| self.is_parametric(argument))
    }

    /// Finds values for the parameters in `pattern` that make `actual` fit it, and adds them to `values`.
    /// Returns false if there are none.
    pub(crate) fn unify(&self, pattern: Sort, actual: Sort, values: &mut Vec<(Sort, Sort)>) -> bool {
        if actual == Sort::UNKNOWN {
            return true;
        }
        if self.is_parameter(pattern) {
            let known = values.iter().find(|(parameter, _)| *parameter == pattern).map(|&(_, value)| value);
            if known.is_none() {
                values.push((pattern, actual));
            }
            return known.is_none_or(|value| actual.fits(value));
        }
        match (self.shape(pattern), self.shape(actual)) {
            (Shape::Applied(wanted, patterns), Shape::Applied(found, actuals)) => {
                let mut pairs = patterns.iter().zip(actuals);
                (wanted, patterns.len()) == (found, actuals.len())
                    && pairs.all(|(&pattern, &actual)| self.unify(pattern, actual, values))
            }
            _ => actual.fits(pattern),
        }
    }

    /// `sort` with each parameter replaced by its value. It is unknown if a parameter has none.
    pub(crate) fn substitute(&mut self, sort: Sort, values: &[(Sort, Sort)]) -> Result<Sort, Cause> {
        if self.is_parameter(sort) {
            let value = values.iter().find(|(parameter, _)| *parameter == sort);
            return Ok(value.map_or(Sort::UNKNOWN, |&(_, value)| value));
        }
        let Shape::Applied(constructor, mut arguments) = self.shape(sort).clone() else { return Ok(sort) };
        for argument in &mut arguments {
            *argument = self.substitute(*argument, values)?;
        }
        if arguments.contains(&Sort::UNKNOWN) {
            return Ok(Sort::UNKNOWN);
        }
        self.applied(constructor, arguments)
    }
}

impl Shape {
    /// The text of an applied sort, given what to call a declared sort and the texts of the arguments.
    pub(crate) fn applied_text<'a>(
        &self,
        declared_name: impl Fn(SymbolId, &str) -> String,
        argument_text: impl Fn(Sort) -> &'a str,
    ) -> String {
        let Shape::Applied(constructor, arguments) = self else { return String::new() };
        let name = match constructor {
            SortConstructor::Array => "Array".into(),
            SortConstructor::Map => "->".into(),
            SortConstructor::Parameter(position) => format!("T{position}!"),
            SortConstructor::Extension(text) => text.clone(),
            SortConstructor::Declared(symbol, name) | SortConstructor::GlobalParameter(symbol, name) => {
                quoted(&declared_name(*symbol, name)).into_owned()
            }
        };
        let arguments: Vec<&str> = arguments.iter().map(|&argument| argument_text(argument)).collect();
        if arguments.is_empty() { name } else { format!("({name} {})", arguments.join(" ")) }
    }
}
