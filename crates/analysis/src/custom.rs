//! Analyses that a caller of the library writes.

use std::sync::Arc;

use smtlib::{Formula, NodeId};

/// The value of one column for one formula.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// SQL's NULL.
    Null,
    /// A `BOOLEAN`. A column of these is also a QLANG predicate.
    Bool(bool),
    /// A `BIGINT`.
    Int(i64),
    /// A `DOUBLE`.
    Float(f64),
    /// A `VARCHAR`.
    Text(String),
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Bool, i64 => Int, f64 => Float, String => Text, &str => Text);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

/// One node of a formula, as a row of the table `nodes` describes it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    formula: &'a Formula,
    id: NodeId,
}

impl Node<'_> {
    /// The standard name of the operator, or `variable`, `string` or `numeral`.
    pub fn op(&self) -> &str {
        self.formula.op_name(self.id)
    }

    /// The sort, as SMT-LIB writes it.
    pub fn sort(&self) -> &str {
        self.formula.sorts.text(self.formula.sort(self.id))
    }

    /// The name of a variable, the text of a literal, or the indices of an operator.
    pub fn value(&self) -> Option<String> {
        self.formula.value(self.id, &mut String::new()).map(String::from)
    }
}

/// A bottom-up computation whose result becomes a column of `instances`.
///
/// A shared term is visited once, and its state is merged into every parent that has it as an argument.
pub trait Analysis: Send + Sync + 'static {
    /// What is known about a term.
    type State;

    /// The name of the column: lower-case letters, digits and underscores.
    fn name(&self) -> &str;

    /// Values are kept in the store until this changes.
    fn version(&self) -> u32;

    /// The state of `node`, given the merged states of its children.
    fn apply(&self, node: Node<'_>, children: Self::State) -> Self::State;

    /// Merges the states of the children of a node, or of the assertions of a formula. There may be none.
    fn merge(&self, states: &[&Self::State]) -> Self::State;

    /// The value of the column, given the merged states of the assertions.
    fn finish(&self, state: Self::State) -> Value;
}

/// An [`Analysis`] with its state type erased.
#[derive(Clone)]
pub struct Registered {
    pub name: String,
    pub version: u32,
    pub run: Arc<dyn Fn(&Formula) -> Value + Send + Sync>,
}

impl Registered {
    pub fn new<A: Analysis>(analysis: A) -> Self {
        let name = analysis.name().to_owned();
        let version = analysis.version();
        let run = move |formula: &Formula| {
            let mut states: Vec<Option<A::State>> = formula.ids().map(|_| None).collect();
            let merge = |states: &[Option<A::State>], ids: &[NodeId]| {
                analysis.merge(&ids.iter().filter_map(|id| states[id.index()].as_ref()).collect::<Vec<_>>())
            };
            let assertions: Vec<NodeId> = formula.assertions().collect();
            for id in formula.reachable(assertions.iter().copied()) {
                states[id.index()] =
                    Some(analysis.apply(Node { formula, id }, merge(&states, formula.children(id))));
            }
            analysis.finish(merge(&states, &assertions))
        };
        Registered { name, version, run: Arc::new(run) }
    }
}
