//! Writes terms, with a stack of its own.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::binders;
use super::names::Names;
use super::scopes::Place;
use super::sharing::{Sharing, tree_sizes};
use crate::dialect::escape;
use crate::error::Cause;
use crate::formula::{Attribute, Formula, Label, NodeId, SymbolId, SymbolKind};
use crate::lexer::MAX_BYTES;
use crate::operator::Op;
use crate::sort::Sort;
use crate::spelling::quoted;

/// Only a printing of a large file may be longer: four times as long as that.
const LONG_PRINTING: usize = 512 << 20;

/// A term on its own is written as a tree while that takes at most this many bytes for each of its nodes.
const LONE_TREE_BYTES: i64 = 300;

/// What is still to be written, the next on top.
enum Task<'a> {
    Text(&'static str),
    /// A term, or its name if it has one.
    Term(NodeId),
    /// An integer where a real is needed.
    AsReal(NodeId),
    /// The term itself, also if it has a name.
    Spelt(NodeId),
    /// A term in which no name may stand, since solvers need a value there.
    Value(NodeId),
    /// The start of a binding of `let`.
    Binding(NodeId),
    Label(&'a Label),
    Attribute(&'a Attribute),
    /// The end of a binder.
    Unbind(NodeId),
    /// The end of the `let`s of one place.
    LeaveLets,
}

pub(super) struct Writer<'a> {
    pub(super) formula: &'a Formula,
    pub(super) names: &'a Names,
    pub(super) out: &'a mut String,
    has_real_numerals: bool,
    pub(super) sharing: Sharing,
    /// How many names shared terms have got.
    pub(super) numbered: usize,
    /// The printed names of the bound variables in scope, the innermost last.
    bound: HashMap<SymbolId, Vec<String>>,
    bound_names: HashSet<String>,
    /// How many binders, `let`s and definitions are open. cvc5 refuses `:named` within any.
    pub(super) nesting: usize,
    /// How many labels of each term have been written.
    labels_written: HashMap<NodeId, usize>,
    /// Their labels belong to the assertion, not to another place where the same term stands.
    pub(super) asserted: HashSet<NodeId>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        formula: &'a Formula,
        names: &'a Names,
        has_real_numerals: bool,
        out: &'a mut String,
    ) -> Self {
        Writer {
            formula,
            names,
            out,
            has_real_numerals,
            sharing: Sharing::default(),
            numbered: 0,
            bound: HashMap::default(),
            bound_names: HashSet::default(),
            nesting: 0,
            labels_written: HashMap::default(),
            asserted: HashSet::default(),
        }
    }

    /// Writes a term that shares nothing with others. `tree_size` is its size as a tree.
    #[recursive::recursive]
    pub(super) fn lone_term(&mut self, root: NodeId, tree_size: i64) -> Result<(), Cause> {
        let is_small = |nodes: usize| tree_size <= LONE_TREE_BYTES * (nodes as i64 + 20);
        let is_tree = is_small(0) || is_small(self.formula.in_reading_order([root]).len());
        if !is_tree && binders::share_variables(self.formula, &[root]) {
            let mut copy = self.formula.clone();
            let root = binders::separate(&mut copy, &[root])?[0];
            let mut writer = Writer::new(&copy, self.names, self.has_real_numerals, self.out);
            writer.bound = self.bound.clone();
            writer.bound_names = self.bound_names.clone();
            writer.nesting = 1;
            return writer.lone_term(root, tree_sizes(&copy)[root.index()]);
        }
        let inner =
            if is_tree { Sharing::default() } else { Sharing::within(self.formula, root, self.numbered) };
        self.numbered += inner.numbers.len();
        let outer = std::mem::replace(&mut self.sharing, inner);
        self.nesting += 1;
        self.root(root, Place::Root(0))?;
        self.nesting -= 1;
        self.sharing = outer;
        Ok(())
    }

    /// Writes a term of a command, with its label and the `let`s of its `place`.
    pub(super) fn root(&mut self, root: NodeId, place: Place) -> Result<(), Cause> {
        let mut tasks = Vec::new();
        self.start_label(root, &mut tasks);
        self.start_lets(root, place, &mut tasks);
        self.work_off(tasks)
    }

    /// Writes the term behind a name.
    pub(super) fn spelt(&mut self, id: NodeId) -> Result<(), Cause> {
        self.work_off(vec![Task::Spelt(id)])
    }

    pub(super) fn shared_name(&mut self, number: usize) {
        _ = write!(self.out, "{}{number}", self.names.prefix);
    }

    /// Fails only if the text outgrows what the reader would take.
    fn work_off(&mut self, mut tasks: Vec<Task<'a>>) -> Result<(), Cause> {
        while let Some(task) = tasks.pop() {
            match task {
                Task::Text(text) => self.out.push_str(text),
                Task::Term(id) => {
                    if !self.formula.labels.is_empty() && !self.asserted.contains(&id) {
                        self.start_label(id, &mut tasks);
                    }
                    match self.sharing.numbers.get(&id) {
                        Some(&number) => self.shared_name(number),
                        None => self.node(id, Task::Term, &mut tasks),
                    }
                }
                Task::AsReal(id) => self.as_real(id, &mut tasks),
                Task::Spelt(id) => self.node(id, Task::Term, &mut tasks),
                Task::Value(id) => self.node(id, Task::Value, &mut tasks),
                Task::Binding(id) => {
                    self.out.push('(');
                    self.shared_name(self.sharing.numbers[&id]);
                    tasks.extend([Task::Text(")"), Task::Spelt(id), Task::Text(" ")]);
                }
                Task::Label(label) => self.finish_label(label),
                Task::Attribute(attribute) => self.attribute(attribute)?,
                Task::Unbind(binder) => {
                    let children = self.formula.children(binder);
                    self.unbind(&children[..children.len() - 1]);
                }
                Task::LeaveLets => self.nesting -= 1,
            }
            if self.out.len() > LONG_PRINTING {
                let of_source = self.formula.node_count() * (self.formula.source_bytes_per_node + 1);
                let most = of_source.saturating_mul(4).clamp(LONG_PRINTING, MAX_BYTES);
                if self.out.len() > most {
                    return Err(Cause::Limit { limit: most >> 20, what: "MiB of printed text" });
                }
            }
        }

        Ok(())
    }

    /// Opens a `!` if the term has a label that is still to be written, and that may stand here.
    fn start_label(&mut self, id: NodeId, tasks: &mut Vec<Task<'a>>) {
        let Some(labels) = self.formula.labels.get(&id) else { return };
        let written = self.labels_written.entry(id).or_default();
        if let Some(label) = labels.get(*written).filter(|label| label.name.is_none() || self.nesting == 0) {
            *written += 1;
            self.out.push_str("(! ");
            tasks.push(Task::Label(label));
        }
    }

    fn finish_label(&mut self, label: &Label) {
        if let Some(name) = label.name {
            self.out.extend([" :named ", self.names.printed(name)]);
        }
        label.others.iter().for_each(|other| self.out.extend([" ", other]));
        self.out.push(')');
    }

    fn start_lets(&mut self, body: NodeId, place: Place, tasks: &mut Vec<Task<'a>>) {
        let Some(groups) = self.sharing.lets.get(&place) else { return tasks.push(Task::Term(body)) };
        self.nesting += 1;
        tasks.push(Task::LeaveLets);
        tasks.extend(groups.values().map(|_| Task::Text(")")));
        tasks.push(Task::Term(body));
        for group in groups.values().rev() {
            tasks.push(Task::Text(") "));
            tasks.extend(group.iter().rev().map(|&id| Task::Binding(id)));
            tasks.push(Task::Text("(let ("));
        }
    }

    /// The terms of a pattern stand outside the `let`s of the body.
    fn attribute(&mut self, attribute: &Attribute) -> Result<(), Cause> {
        let (keyword, terms, end) = match attribute {
            Attribute::Text(text) => (text.as_str(), &[][..], ""),
            Attribute::Pattern(terms) => (":pattern (", &terms[..], ")"),
            Attribute::NoPattern(term) => (":no-pattern ", std::slice::from_ref(term), ""),
        };
        self.out.extend([" ", keyword]);
        for (position, &term) in terms.iter().enumerate() {
            self.out.push_str(if position == 0 { "" } else { " " });
            self.lone_term(term, self.size_of(term))?;
        }
        self.out.push_str(end);
        Ok(())
    }

    /// About the size of the term as a tree, in the time that its own nodes take.
    pub(super) fn size_of(&self, root: NodeId) -> i64 {
        let mut nodes = self.formula.in_reading_order([root]);
        nodes.sort_unstable();
        let mut sizes: HashMap<NodeId, i64> = HashMap::default();
        for id in nodes {
            let children = self.formula.children(id).iter().map(|child| sizes[child]);
            sizes.insert(id, children.fold(super::sharing::own_size(self.formula, id), crate::add_counts));
        }
        sizes[&root]
    }

    fn as_real(&mut self, id: NodeId, tasks: &mut Vec<Task<'a>>) {
        match self.formula.term(id) {
            _ if self.has_real_numerals => tasks.push(Task::Term(id)),
            (Op::Numeral, _) => self.out.extend([self.formula.text(id), ".0"]),
            (Op::Sub, &[negated]) if self.formula.op(negated) == Op::Numeral => {
                self.out.extend(["(- ", self.formula.text(negated), ".0)"])
            }
            _ => tasks.extend([Task::Text(")"), Task::Term(id), Task::Text("(to_real ")]),
        }
    }

    /// Writes the list of `variables` with their sorts, and names them until they are unbound.
    pub(super) fn bind(&mut self, variables: &[NodeId]) {
        self.out.push('(');
        for (position, &variable) in variables.iter().enumerate() {
            let name = self.names.for_bound(self.formula.name(variable), &self.bound_names);
            let space = if position == 0 { "" } else { " " };
            let sort = self.names.sort(self.formula.sort(variable));
            let printed = quoted(&name).into_owned();
            _ = write!(self.out, "{space}({printed} {sort})");
            self.bound.entry(self.formula.symbol_id(variable)).or_default().push(printed);
            self.bound_names.insert(name);
        }
        self.out.push(')');
        self.nesting += 1;
    }

    pub(super) fn unbind(&mut self, variables: &[NodeId]) {
        for &variable in variables {
            let printed = self.bound.get_mut(&self.formula.symbol_id(variable)).and_then(Vec::pop);
            self.bound_names.remove(printed.unwrap_or_default().trim_matches('|'));
        }
        self.nesting -= 1;
    }

    fn binder(&mut self, id: NodeId, variables: &[NodeId], body: NodeId, tasks: &mut Vec<Task<'a>>) {
        self.out.extend(["(", self.formula.op(id).name(), " "]);
        self.bind(variables);
        self.out.push(' ');
        tasks.extend([Task::Text(")"), Task::Unbind(id)]);
        let attributes = self.formula.attributes(id);
        if !attributes.is_empty() {
            self.out.push_str("(! ");
            tasks.push(Task::Text(")"));
            tasks.extend(attributes.iter().rev().map(Task::Attribute));
        }
        self.start_lets(body, Place::Body(id), tasks);
    }

    /// Writes the start of the node, and plans the rest. `child` makes the task for an argument.
    fn node(&mut self, id: NodeId, child: fn(NodeId) -> Task<'a>, tasks: &mut Vec<Task<'a>>) {
        let formula = self.formula;
        let (op, children) = formula.term(id);
        match (op, children) {
            (_, []) => return self.head(id),
            (Op::Forall | Op::Exists | Op::Lambda, [variables @ .., body]) => {
                return self.binder(id, variables, *body, tasks);
            }
            // With a neutral second argument these two keep every fact. The others lose none by going.
            (Op::Concat, [_]) => tasks.push(Task::Text(" \"\")")),
            (Op::Or, [_]) => tasks.push(Task::Text(" false)")),
            (_, &[only]) if op.is_associative() => return tasks.push(child(only)),
            _ => tasks.push(Task::Text(")")),
        }
        self.out.push('(');
        self.head(id);
        let child =
            if matches!(op, Op::ConstArray | Op::ReRange) && self.is_value(id) { Task::Value } else { child };
        let has_integers = children.iter().any(|&argument| formula.sort(argument) == Sort::INT);
        let needs_real = has_integers.then(|| formula.real_positions(id));
        for (position, &argument) in children.iter().enumerate().rev() {
            let is_coerced =
                formula.sort(argument) == Sort::INT && needs_real.as_ref().is_some_and(|at| at(position));
            tasks.push(if is_coerced { Task::AsReal(argument) } else { child(argument) });
            tasks.push(Task::Text(" "));
        }
    }

    /// Whether the term is small and has no symbols but constructors, so that it can be spelt out.
    fn is_value(&self, root: NodeId) -> bool {
        const MOST_NODES: usize = 64;
        let mut pending = vec![root];
        let mut seen = 0;
        while let Some(id) = pending.pop() {
            let (op, children) = self.formula.term(id);
            seen += children.len();
            if seen > MOST_NODES || matches!(op, Op::Variable | Op::Bound) {
                return false;
            }
            pending.extend(children);
        }
        true
    }

    /// Writes a leaf, or what stands before the arguments of an application.
    fn head(&mut self, id: NodeId) {
        let formula = self.formula;
        let names = self.names;
        let symbol = formula.symbol_id(id);
        match formula.op(id) {
            Op::Literal => self.literal(formula.word(id)),
            Op::Numeral if formula.sort(id) == Sort::REAL && !self.has_real_numerals => {
                self.out.extend([formula.text(id), ".0"])
            }
            Op::Extension if let Some(symbol) = formula.index_symbol(id) => {
                // The symbol is the first index, and may have got another name.
                let start = format!("(_ {} ", formula.op_name(id));
                let index = &formula.text(id)[start.len()..];
                self.out.extend([
                    start,
                    index.replacen(&*quoted(&formula.symbol(symbol).name), names.printed(symbol), 1),
                ]);
            }
            Op::Numeral | Op::Constant | Op::Extension => self.out.push_str(formula.text(id)),
            Op::Bound => match self.bound.get(&symbol).and_then(|names| names.last()) {
                Some(name) => self.out.push_str(name),
                None => self.out.push_str(&quoted(formula.name(id))),
            },
            Op::Apply if self.needs_sort(id) => {
                self.out.extend(["(as ", names.printed(symbol), " ", names.sort(formula.sort(id)), ")"])
            }
            Op::Variable | Op::Apply => self.out.push_str(names.printed(symbol)),
            Op::Is => self.out.extend(["(_ is ", names.printed(symbol), ")"]),
            Op::ConstArray => self.out.extend(["(as const ", names.sort(formula.sort(id)), ")"]),
            op if op.is_indexed() => self.out.extend(["(_ ", op.name(), " ", formula.text(id), ")"]),
            op => self.out.push_str(op.name()),
        }
    }

    /// Whether the application has a parametric sort that its arguments may not determine.
    fn needs_sort(&self, id: NodeId) -> bool {
        let symbol = self.formula.symbol(self.formula.symbol_id(id));
        let may_be_open = symbol.kind == SymbolKind::Constructor || symbol.parameters.is_empty();
        may_be_open && self.formula.sorts.is_parametric(symbol.sort) && self.formula.sort(id) != Sort::UNKNOWN
    }

    fn literal(&mut self, word: &[u32]) {
        self.out.push('"');
        for (position, part) in word.split(|&code| code == u32::from('"')).enumerate() {
            self.out.push_str(if position == 0 { "" } else { "\"\"" });
            escape(part, self.out);
        }
        self.out.push('"');
    }

    pub(super) fn has_real_numerals(&self) -> bool {
        self.has_real_numerals
    }
}
