//! Sorts, interned so that comparing two is comparing integers.

use indexmap::IndexSet;

use super::error::Cause;

/// `define-sort` can double a sort at every step, so the size of one is limited.
const MAX_TEXT: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Sort(pub(super) u32);

impl Sort {
    pub(crate) const BOOL: Sort = Sort(0);
    pub(crate) const INT: Sort = Sort(1);
    pub(crate) const STRING: Sort = Sort(2);
    pub(crate) const REGEX: Sort = Sort(3);
    pub(crate) const REAL: Sort = Sort(4);
    /// Of a term in a theory whose signatures are not known here. It fits everywhere.
    pub(crate) const UNKNOWN: Sort = Sort(5);

    const NAMES: [&str; 6] = ["Bool", "Int", "String", "RegLan", "Real", "Unknown"];

    pub(super) fn basic(name: &str) -> Option<Sort> {
        Self::NAMES[..5].iter().position(|&basic| basic == name).map(|index| Sort(index as u32))
    }

    /// Its position in [`Sorts::texts`].
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether the evaluator has values of this sort.
    pub(crate) fn is_evaluated(self) -> bool {
        self.0 <= Sort::REGEX.0
    }

    /// Whether a term of this sort may stand where `wanted` is asked for.
    pub(super) fn fits(self, wanted: Sort) -> bool {
        self == wanted
            || self == Sort::UNKNOWN
            || wanted == Sort::UNKNOWN
            || (self, wanted) == (Sort::INT, Sort::REAL)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Shape {
    text: String,
    name: String,
    indices: Vec<u32>,
    arguments: Vec<Sort>,
}

/// The sorts of one formula beyond the basic ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sorts(IndexSet<Shape>);

impl Sorts {
    fn shape(&self, sort: Sort) -> Option<&Shape> {
        self.0.get_index((sort.0 as usize).checked_sub(Sort::NAMES.len())?)
    }

    pub(crate) fn text(&self, sort: Sort) -> &str {
        self.shape(sort).map_or_else(|| Sort::NAMES[sort.0 as usize], |shape| &shape.text)
    }

    /// The text of every sort, the basic ones first.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        Sort::NAMES.into_iter().chain(self.0.iter().map(|shape| shape.text.as_str()))
    }

    pub(super) fn indices(&self, sort: Sort) -> &[u32] {
        self.shape(sort).map_or(&[], |shape| &shape.indices)
    }

    pub(super) fn arguments(&self, sort: Sort) -> &[Sort] {
        self.shape(sort).map_or(&[], |shape| &shape.arguments)
    }

    pub(crate) fn is_bit_vector(&self, sort: Sort) -> bool {
        self.shape(sort).is_some_and(|shape| shape.name == "BitVec")
    }

    fn intern(&mut self, shape: Shape) -> Sort {
        Sort((self.0.insert_full(shape).0 + Sort::NAMES.len()) as u32)
    }

    pub(super) fn indexed(&mut self, name: &str, indices: &[u32]) -> Sort {
        let numbers: Vec<String> = indices.iter().map(u32::to_string).collect();
        let text = format!("(_ {name} {})", numbers.join(" "));
        self.intern(Shape { text, name: name.into(), indices: indices.into(), arguments: Vec::new() })
    }

    /// `name` is given as it is printed.
    pub(super) fn applied(&mut self, name: &str, arguments: Vec<Sort>) -> Result<Sort, Cause> {
        let texts: Vec<&str> = arguments.iter().map(|&argument| self.text(argument)).collect();
        let text = if texts.is_empty() { name.into() } else { format!("({name} {})", texts.join(" ")) };
        if text.len() > MAX_TEXT {
            return Err(Cause::Limit { limit: MAX_TEXT, what: "characters in a sort" });
        }
        Ok(self.intern(Shape { text, name: name.into(), indices: Vec::new(), arguments }))
    }

    /// `sort` with each of `parameters` replaced by its counterpart in `values`.
    pub(super) fn substitute(
        &mut self,
        sort: Sort,
        parameters: &[Sort],
        values: &[Sort],
    ) -> Result<Sort, Cause> {
        if let Some(index) = parameters.iter().position(|&parameter| parameter == sort) {
            return Ok(values.get(index).copied().unwrap_or(Sort::UNKNOWN));
        }
        let Some(shape) = self.shape(sort).filter(|shape| !shape.arguments.is_empty()).cloned() else {
            return Ok(sort);
        };
        let arguments = shape.arguments.iter().map(|&argument| self.substitute(argument, parameters, values));
        let arguments = arguments.collect::<Result<_, _>>()?;
        self.applied(&shape.name, arguments)
    }
}
