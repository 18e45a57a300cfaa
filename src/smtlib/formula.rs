//! A script as a flat, hash-consed arena of terms, children before parents, and its commands.
//!
//! The arena may hold terms that no assertion reaches, such as unused `let`s. They have no occurrences.

mod excerpt;
mod unique;

use std::num::NonZeroU32;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use indexmap::IndexSet;

use super::dialect::Word;
use super::dictionary::Dictionary;
use super::operator::Op;
use super::sort::{Sort, Sorts};

/// Counts stop here, so that nine million of them add up without overflowing an Int64.
pub(crate) const COUNT_CAP: i64 = 1_000_000_000_000;

pub(crate) fn add_counts(a: i64, b: i64) -> i64 {
    (a + b).min(COUNT_CAP)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SymbolId(pub(super) u32);

impl SymbolId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    /// A declared constant.
    Variable,
    /// Bound by a quantifier or a definition. Each binder has symbols of its own.
    Bound,
    /// Declared with parameters, or defined by recursion.
    Function,
    /// A constructor or a selector.
    Datatype,
}

#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) kind: SymbolKind,
    pub(crate) parameters: Vec<Sort>,
    pub(crate) sort: Sort,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Sat,
    Unsat,
    Unknown,
}

impl Status {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Status::Sat => "sat",
            Status::Unsat => "unsat",
            Status::Unknown => "unknown",
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Definition {
    pub(crate) function: SymbolId,
    pub(crate) parameters: Vec<NodeId>,
    pub(crate) body: NodeId,
}

#[derive(Debug, Clone)]
pub(crate) enum Command {
    Declare(SymbolId),
    /// A declaration of sorts or datatypes, as strict 2.6 text.
    DeclareSorts(String),
    DefineRecursive(Vec<Definition>),
    Assert(NodeId),
    Push(u32),
    Pop(u32),
    /// `reset` or `reset-assertions`.
    Reset {
        everything: bool,
    },
    Check {
        assumptions: Vec<NodeId>,
        status: Option<Status>,
    },
}

#[derive(Debug, Clone, Copy)]
struct Node {
    op: Op,
    sort: Sort,
    /// A symbol, a word or a text, depending on `op`.
    payload: u32,
    first_child: u32,
    arity: u32,
    /// The first node that has this one as its youngest child. It is found here and not in `unique`,
    /// which spares most nodes of a large file the hashing. No parent is node 0.
    first_parent: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Formula {
    nodes: Vec<Node>,
    children: Vec<NodeId>,
    unique: HashTable<(NodeId, u32)>,
    hasher: RandomState,
    words: IndexSet<Vec<u32>, RandomState>,
    texts: Dictionary,
    pub(crate) sorts: Sorts,
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) commands: Vec<Command>,
    pub(crate) logic: Option<String>,
    /// The `:status` of the first check.
    pub(crate) status: Option<Status>,
    /// `:source`, `:license` and `:category`, with their values as written.
    pub(crate) credits: Vec<(String, String)>,
    /// Declarations outlive `pop`.
    pub(crate) global_declarations: bool,
    /// Some literal holds what 2.5 would read as an escape.
    pub(crate) legacy_escapes: bool,
}

impl Formula {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, children before parents.
    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(crate) fn op(&self, id: NodeId) -> Op {
        self.nodes[id.index()].op
    }

    pub(crate) fn sort(&self, id: NodeId) -> Sort {
        self.nodes[id.index()].sort
    }

    /// The arguments. Those of a binder are its variables and then its body.
    pub(crate) fn children(&self, id: NodeId) -> &[NodeId] {
        let node = &self.nodes[id.index()];
        &self.children[node.first_child as usize..][..node.arity as usize]
    }

    /// Operator and arguments together, for `match`.
    pub(crate) fn term(&self, id: NodeId) -> (Op, &[NodeId]) {
        (self.op(id), self.children(id))
    }

    /// The symbol of a variable, a bound variable or an application.
    pub(crate) fn symbol_id(&self, id: NodeId) -> SymbolId {
        SymbolId(self.nodes[id.index()].payload)
    }

    pub(crate) fn symbol(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }

    pub(crate) fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    /// The value of a string literal.
    pub(crate) fn word(&self, id: NodeId) -> &Word {
        &self.words[self.nodes[id.index()].payload as usize]
    }

    /// The digits of a numeral, the indices of an operator, or a generic constant or function as it is printed.
    pub(crate) fn text(&self, id: NodeId) -> &str {
        self.texts.text(self.nodes[id.index()].payload)
    }

    /// The least and the most repetitions of `re.loop` or `re.^`. Larger numbers become `u64::MAX`.
    pub(crate) fn repetitions(&self, id: NodeId) -> (u64, u64) {
        let text = self.text(id);
        let (least, most) = text.split_once(' ').unwrap_or((text, text));
        if (least.len(), least) > (most.len(), most) {
            return (1, 0);
        }
        (least.parse().unwrap_or(u64::MAX), most.parse().unwrap_or(u64::MAX))
    }

    /// The standard name of the operator, without indices.
    pub(crate) fn op_name(&self, id: NodeId) -> &str {
        match self.op(id) {
            Op::Theory => {
                self.text(id).split([' ', ')']).find(|word| !word.starts_with('(')).unwrap_or_default()
            }
            op => op.name(),
        }
    }

    /// What a node holds beside its operator and arguments: a name, a value or indices.
    #[inline(always)]
    pub(crate) fn value<'a>(&'a self, id: NodeId, buffer: &'a mut String) -> Option<&'a str> {
        if self.op(id).has_payload() { self.payload_text(id, buffer) } else { None }
    }

    fn payload_text<'a>(&'a self, id: NodeId, buffer: &'a mut String) -> Option<&'a str> {
        match self.op(id) {
            Op::Variable | Op::Bound | Op::Apply => Some(&self.symbol(self.symbol_id(id)).name),
            Op::Literal => {
                buffer.clear();
                super::escape(self.word(id), buffer);
                Some(buffer)
            }
            Op::Theory => Some(self.text(id)).filter(|text| text.starts_with('(')),
            _ => Some(self.text(id)),
        }
    }

    pub(crate) fn assertions(&self) -> impl Iterator<Item = NodeId> {
        self.commands.iter().filter_map(|command| match command {
            Command::Assert(id) => Some(*id),
            _ => None,
        })
    }

    /// How often each node occurs in the expanded trees of `roots`.
    pub(crate) fn occurrences(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<i64> {
        let mut counts = vec![0; self.len()];
        for root in roots {
            counts[root.index()] += 1;
        }
        for id in self.ids().rev() {
            let own = counts[id.index()];
            for child in self.children(id) {
                counts[child.index()] = add_counts(counts[child.index()], own);
            }
        }
        counts
    }

    /// The nodes that `roots` reach, children before parents.
    pub(crate) fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let counts = self.occurrences(roots);
        self.ids().filter(|id| counts[id.index()] > 0).collect()
    }

    /// The terms that the commands hold.
    pub(crate) fn roots(&self) -> Vec<NodeId> {
        let mut roots = Vec::new();
        for command in &self.commands {
            match command {
                Command::Assert(id) => roots.push(*id),
                Command::Check { assumptions, .. } => roots.extend(assumptions),
                Command::DefineRecursive(definitions) => roots.extend(definitions.iter().map(|d| d.body)),
                _ => {}
            }
        }
        roots
    }

    pub(crate) fn queries(&self) -> usize {
        self.commands.iter().filter(|command| matches!(command, Command::Check { .. })).count()
    }

    pub(crate) fn is_incremental(&self) -> bool {
        self.queries() > 1
            || self.commands.iter().any(|command| matches!(command, Command::Push(_) | Command::Pop(_)))
    }

    /// Keeps what is in force at the first check, with its assumptions asserted, and no scopes or checks.
    pub(crate) fn into_first_query(mut self) -> Formula {
        let mut live: Vec<(u64, Command)> = Vec::new();
        let mut lasting = Vec::new();
        let mut depth = 0_u64;
        for command in std::mem::take(&mut self.commands) {
            match command {
                Command::Check { assumptions, .. } => {
                    live.extend(assumptions.into_iter().map(|id| (depth, Command::Assert(id))));
                    break;
                }
                Command::Push(scopes) => depth += u64::from(scopes),
                Command::Pop(scopes) => {
                    depth -= u64::from(scopes);
                    while live.pop_if(|(level, _)| *level > depth).is_some() {}
                }
                Command::Reset { everything } => {
                    depth = 0;
                    // Solvers differ on whether `reset-assertions` drops declarations; keeping them is harmless.
                    lasting
                        .extend(live.drain(..).map(|(_, c)| c).filter(|c| !matches!(c, Command::Assert(_))));
                    lasting.retain(|_| !everything);
                }
                Command::Assert(_) => live.push((depth, command)),
                _ if self.global_declarations => lasting.push(command),
                _ => live.push((depth, command)),
            }
        }
        lasting.extend(live.into_iter().map(|(_, command)| command));
        Formula { commands: lasting, global_declarations: false, ..self }
    }

    pub(super) fn intern_text(&mut self, text: &str) -> u32 {
        self.texts.position(text)
    }

    /// Applies a plain operator. The caller vouches for the sorts.
    pub(crate) fn apply(&mut self, op: Op, arguments: &[NodeId]) -> NodeId {
        let sort =
            op.result(arguments.len(), |position| self.sort(arguments[position])).unwrap_or(Sort::UNKNOWN);
        self.intern(op, sort, 0, arguments)
    }

    /// Applies `re.loop` or `re.^` with these indices.
    pub(crate) fn indexed(&mut self, op: Op, indices: &str, arguments: &[NodeId]) -> NodeId {
        let payload = self.intern_text(indices);
        self.intern(op, Sort::REGEX, payload, arguments)
    }

    /// The node `id` with other arguments of the same sorts.
    pub(crate) fn with_children(&mut self, id: NodeId, arguments: &[NodeId]) -> NodeId {
        let Node { op, sort, payload, .. } = self.nodes[id.index()];
        self.intern(op, sort, payload, arguments)
    }

    pub(crate) fn boolean(&mut self, value: bool) -> NodeId {
        self.apply(if value { Op::True } else { Op::False }, &[])
    }

    pub(crate) fn literal(&mut self, word: Vec<u32>) -> NodeId {
        let payload = self.words.insert_full(word).0 as u32;
        self.intern(Op::Literal, Sort::STRING, payload, &[])
    }

    /// The term for a decimal integer without leading zeros. A negative one is `-` applied to a numeral.
    pub(crate) fn integer(&mut self, decimal: &str) -> NodeId {
        let payload = self.intern_text(decimal.trim_start_matches('-'));
        let numeral = self.intern(Op::Numeral, Sort::INT, payload, &[]);
        if decimal.starts_with('-') { self.apply(Op::Sub, &[numeral]) } else { numeral }
    }

    /// The value of a numeral or a negated numeral, if it fits.
    pub(crate) fn small_integer(&self, id: NodeId) -> Option<i64> {
        let numeral = |id| if self.op(id) == Op::Numeral { self.text(id).parse::<i64>().ok() } else { None };
        match self.term(id) {
            (Op::Sub, &[negated]) => numeral(negated).map(|value| -value),
            _ => numeral(id),
        }
    }

    /// A new variable, which the caller has to declare.
    pub(crate) fn variable(&mut self, name: &str, sort: Sort) -> NodeId {
        let symbol = self.add_symbol(name, SymbolKind::Variable, Vec::new(), sort);
        self.intern(Op::Variable, sort, symbol.0, &[])
    }

    /// The distinct terms that `roots` join with `op`, however nested, from left to right.
    /// `is_new` marks a node and tells whether it was unmarked.
    pub(crate) fn operands(
        &self,
        op: Op,
        roots: impl IntoIterator<Item = NodeId>,
        mut is_new: impl FnMut(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let (mut pending, mut operands) = (Vec::from_iter(roots), Vec::new());
        pending.reverse();
        while let Some(id) = pending.pop() {
            match is_new(id) {
                true if self.op(id) == op => pending.extend(self.children(id).iter().rev()),
                true => operands.push(id),
                false => {}
            }
        }
        operands
    }

    /// The nodes that `roots` reach, in the order in which their text first shows them.
    pub(crate) fn in_reading_order(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
    ) -> IndexSet<NodeId, RandomState> {
        let mut pending: Vec<NodeId> = roots.into_iter().collect();
        pending.reverse();
        let mut seen = IndexSet::default();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.children(id).iter().rev());
            }
        }
        seen
    }

    pub(super) fn add_symbol(
        &mut self,
        name: &str,
        kind: SymbolKind,
        parameters: Vec<Sort>,
        sort: Sort,
    ) -> SymbolId {
        self.symbols.push(Symbol { name: name.into(), kind, parameters, sort });
        SymbolId(self.symbols.len() as u32 - 1)
    }
}
