//! A script as a flat, hash-consed arena of terms, children before parents, and its commands.
//!
//! The arena may hold terms that no assertion reaches, such as unused `let`s. They have no occurrences.

mod attribute;
mod build;
mod coercion;
mod command;
mod constant;
mod excerpt;
mod rewrite;
mod symbol;
mod timeline;
mod unique;
mod walk;

use std::fmt::Write;
use std::num::NonZeroU32;

pub(crate) use attribute::{Attribute, Label};
pub use command::{Command, Definition, Status};
pub use constant::digits_of_bits;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;
pub use rewrite::Replacements;
pub use symbol::{Symbol, SymbolKind};
pub use timeline::{Assertion, Query, Timeline};

use crate::dialect::Word;
use crate::dictionary::Dictionary;
pub use crate::error::Opaque;
use crate::header::Header;
use crate::operator::{Op, Theory};
pub use crate::sort::SymbolId;
use crate::sort::{Sort, Sorts};
use crate::spelling::quoted;

/// Counts stop here, so that nine million of them add up without overflowing an Int64.
pub const COUNT_CAP: i64 = 1_000_000_000_000;

#[inline]
pub fn add_counts(a: i64, b: i64) -> i64 {
    (a + b).min(COUNT_CAP)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<u32> for NodeId {
    #[inline]
    fn from(index: u32) -> NodeId {
        NodeId(index)
    }
}

#[derive(Debug, Clone, Copy)]
struct Node {
    op: Op,
    sort: Sort,
    /// The position of a symbol, a word, a text or the attributes of a quantifier, depending on `op`.
    payload: u32,
}

/// A `define-sort`.
#[derive(Debug, Clone)]
pub(crate) struct SortAlias {
    pub(crate) name: String,
    pub(crate) parameters: Vec<Sort>,
    pub(crate) body: Sort,
}

#[derive(Debug, Clone, Default)]
pub struct Formula {
    nodes: Vec<Node>,
    /// The arguments of all nodes, one node after the other.
    children: Vec<NodeId>,
    /// For each node, where its arguments start in `children` and where they end.
    spans: Vec<(u32, u32)>,
    /// For each node, the first that has it as its youngest child. That parent is found here and not in `unique`,
    /// which spares most nodes of a large file the hashing. No parent is node 0.
    first_parents: Vec<Option<NonZeroU32>>,
    unique: HashTable<(NodeId, u32)>,
    /// For each symbol, the first node that applies it to no arguments. That node is not in `unique`.
    first_leaves: Vec<Option<NodeId>>,
    hasher: RandomState,
    words: IndexSet<Vec<u32>, RandomState>,
    texts: Dictionary,
    /// The attributes of quantifiers. A payload of 0 stands for none, and 1 for the first of these.
    attributes: IndexSet<Vec<Attribute>, RandomState>,
    /// The attributes of other terms, in the order of the file.
    pub(crate) labels: HashMap<NodeId, Vec<Label>>,
    /// The datatypes of each `declare-datatypes`.
    pub(crate) datatype_groups: Vec<Vec<SymbolId>>,
    /// The definitions of each `define-funs-rec`.
    pub recursive_groups: Vec<Vec<Definition>>,
    pub sorts: Sorts,
    pub(crate) sort_aliases: Vec<SortAlias>,
    /// The declared symbol that stands as an index in the text of an extension, as in `(_ update head)`.
    pub(crate) index_symbols: HashMap<String, SymbolId>,
    pub symbols: Vec<Symbol>,
    pub commands: Vec<Command>,
    /// The line of each `assert` in the file, and the `:named` of its whole term. It says nothing once the commands
    /// have been changed.
    pub assertion_places: Vec<(u32, Option<SymbolId>)>,
    pub header: Header,
    /// The `:status` of the first query.
    pub status: Option<Status>,
    /// Some declaration is used after its scope has ended.
    pub(crate) global_declarations: bool,
    /// Some literal holds what only 2.5 would read as an escape.
    pub legacy_escapes: bool,
    /// Where the file first writes a bit-vector as in `(_ bv5 8)`, which only a logic of bit-vectors has.
    pub(crate) first_indexed_bits: Option<usize>,
    /// The first form in the file that some solver would misread or refuse.
    pub lenient_form: Option<String>,
    /// The first command that we do not understand.
    pub opaque: Option<Opaque>,
    /// How much text the file spends on each node. A printing need not be much shorter than that.
    pub(crate) source_bytes_per_node: usize,
}

impl Formula {
    /// The number of nodes, whether or not a command reaches them.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// How many arguments those have together.
    pub fn edge_count(&self) -> usize {
        self.children.len()
    }

    /// Every node, children before parents.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub fn op(&self, id: NodeId) -> Op {
        self.nodes[id.index()].op
    }

    #[inline]
    pub fn sort(&self, id: NodeId) -> Sort {
        self.nodes[id.index()].sort
    }

    /// The arguments. Those of a binder are its variables and then its body.
    #[inline]
    pub fn children(&self, id: NodeId) -> &[NodeId] {
        let (start, end) = self.spans[id.index()];
        &self.children[start as usize..end as usize]
    }

    /// Operator and arguments together, for `match`.
    #[inline]
    pub fn term(&self, id: NodeId) -> (Op, &[NodeId]) {
        (self.op(id), self.children(id))
    }

    /// The symbol of a variable, a bound variable or an application, or the constructor of a tester.
    #[inline]
    pub fn symbol_id(&self, id: NodeId) -> SymbolId {
        SymbolId(self.nodes[id.index()].payload)
    }

    /// The name of the symbol of the node.
    pub fn name(&self, id: NodeId) -> &str {
        &self.symbol(self.symbol_id(id)).name
    }

    /// The value of a string literal.
    #[inline]
    pub fn word(&self, id: NodeId) -> &Word {
        &self.words[self.nodes[id.index()].payload as usize]
    }

    /// The digits of a numeral, the indices of an operator, or a constant or an extension as it is printed.
    #[inline]
    pub fn text(&self, id: NodeId) -> &str {
        self.texts.text(self.nodes[id.index()].payload)
    }

    /// The declared symbol among the indices of an extension.
    pub(crate) fn index_symbol(&self, id: NodeId) -> Option<SymbolId> {
        (self.op(id) == Op::Extension).then(|| self.index_symbols.get(self.text(id)).copied())?
    }

    /// The indices of an operator. One that does not fit becomes `u32::MAX`.
    pub fn indices(&self, id: NodeId) -> Vec<u32> {
        if self.op(id).is_indexed() { parse_indices(self.text(id)) } else { Vec::new() }
    }

    /// The least and the most repetitions of `re.loop` or `re.^`. Larger numbers become `u64::MAX`.
    pub fn repetitions(&self, id: NodeId) -> (u64, u64) {
        let text = self.text(id);
        let (least, most) = text.split_once(' ').unwrap_or((text, text));
        if (least.len(), least) > (most.len(), most) {
            return (1, 0);
        }
        (least.parse().unwrap_or(u64::MAX), most.parse().unwrap_or(u64::MAX))
    }

    /// The value of an integer numeral or of a negated one, if it fits.
    pub fn small_integer(&self, id: NodeId) -> Option<i64> {
        let numeral = |id| if self.op(id) == Op::Numeral { self.text(id).parse::<i64>().ok() } else { None };
        match self.term(id) {
            (Op::Sub, &[negated]) => numeral(negated).map(|value| -value),
            _ => numeral(id),
        }
    }

    /// The standard name of the operator, without indices.
    pub fn op_name(&self, id: NodeId) -> &str {
        match self.op(id) {
            Op::Extension => {
                let mut words = self.text(id).split([' ', ')']);
                words.find(|word| !word.starts_with('(')).unwrap_or_default()
            }
            op => op.name(),
        }
    }

    /// What a node holds beside its operator and arguments, as `nodes.value` has it: a name, a value or indices.
    #[inline(always)]
    pub fn value<'a>(&'a self, id: NodeId, buffer: &'a mut String) -> Option<&'a str> {
        let op = self.op(id);
        let has_value = op.has_symbol() || op.has_text() || matches!(op, Op::Literal | Op::ConstArray);
        if has_value { self.value_text(id, buffer) } else { None }
    }

    fn value_text<'a>(&'a self, id: NodeId, buffer: &'a mut String) -> Option<&'a str> {
        buffer.clear();
        match self.op(id) {
            Op::Variable | Op::Bound | Op::Apply => return Some(self.name(id)),
            Op::Extension => return Some(self.text(id)).filter(|text| text.starts_with('(')),
            Op::Literal => crate::escape(self.word(id), buffer),
            Op::Is => _ = write!(buffer, "(_ is {})", quoted(self.name(id))),
            Op::ConstArray => _ = write!(buffer, "(as const {})", self.sorts.text(self.sort(id))),
            op if matches!(op.theory(), Theory::BitVectors | Theory::Floats) => {
                buffer.extend(["(_ ", op.name(), " ", self.text(id), ")"]);
            }
            _ => return Some(self.text(id)),
        }
        Some(buffer)
    }
}

pub(crate) fn parse_indices(text: &str) -> Vec<u32> {
    text.split(' ').map(|index| index.parse().unwrap_or(u32::MAX)).collect()
}

/// The indices in what [`Formula::value`] gives for an indexed operator, with spaces between them.
pub fn indices_in(value: &str) -> &str {
    let after_name = value.strip_prefix("(_ ").and_then(|rest| rest.split_once(' '));
    after_name.map_or(value, |(_, indices)| indices.trim_end_matches(')'))
}
