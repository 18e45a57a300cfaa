//! Copies some terms of a formula into a formula of their own. That takes time for the copy only.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{
    Command, Definition, Formula, Label, NodeId, Op, SortAlias, Symbol, SymbolId, SymbolKind, Timeline,
};
use crate::sort::{Shape, Sort, SortConstructor};

/// All that some terms depend on.
#[derive(Default)]
struct Dependencies {
    nodes: HashSet<NodeId>,
    symbols: HashSet<SymbolId>,
    sorts: HashSet<Sort>,
}

enum Dependency {
    Node(NodeId),
    Symbol(SymbolId),
    Sort(Sort),
}

/// The copy so far, and what each part of the original has become in it.
struct Copier<'a> {
    original: &'a Formula,
    copy: Formula,
    nodes: HashMap<NodeId, NodeId>,
    symbols: HashMap<SymbolId, SymbolId>,
    sorts: HashMap<Sort, Sort>,
}

impl Formula {
    /// A formula that asserts `assertions` and declares only what they need. It has the logic and the options of the
    /// first query, and no status.
    pub fn excerpt(&self, assertions: &[NodeId]) -> Formula {
        self.excerpt_at(0, assertions)
    }

    /// The query at `index` of its `timeline`, as a formula of its own.
    pub fn query_alone(&self, timeline: &Timeline, index: usize) -> Formula {
        let status = timeline.queries.get(index).map_or(self.status, |query| query.status);
        Formula { status, ..self.excerpt_at(index, &timeline.terms_at(index)) }
    }

    fn excerpt_at(&self, query: usize, assertions: &[NodeId]) -> Formula {
        let needed = Dependencies::of(self, assertions);
        let nodes = sorted(needed.nodes);
        let symbols = sorted(needed.symbols);
        let mut copier = Copier {
            original: self,
            copy: Formula {
                header: self.header.of_query(query),
                opaque: self.opaque_at(query),
                source_bytes_per_node: self.source_bytes_per_node,
                ..Formula::default()
            },
            nodes: HashMap::with_capacity(nodes.len()),
            symbols: symbols.iter().copied().zip((0..).map(SymbolId)).collect(),
            sorts: HashMap::default(),
        };
        sorted(needed.sorts).into_iter().for_each(|sort| copier.copy_sort(sort));
        symbols.iter().for_each(|&symbol| copier.copy_symbol(symbol));
        nodes.into_iter().for_each(|id| copier.copy_node(id));
        symbols.iter().for_each(|&symbol| copier.declare(symbol));
        let Copier { mut copy, nodes, sorts, .. } = copier;
        for alias in self.sort_aliases.iter().filter(|alias| alias.parameters.is_empty()) {
            copy.sort_aliases.extend(sorts.get(&alias.body).map(|&body| SortAlias { body, ..alias.clone() }));
        }
        copy.commands.extend(assertions.iter().map(|id| Command::Assert(nodes[id])));
        copy
    }

    fn labels_of(&self, id: NodeId) -> &[Label] {
        // A term that was named in many scopes would make each excerpt as long as all of them.
        self.labels.get(&id).map_or(&[], |labels| &labels[..1])
    }
}

fn sorted<T: Ord>(items: HashSet<T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

impl Dependencies {
    fn of(formula: &Formula, terms: &[NodeId]) -> Dependencies {
        let mut found = Dependencies::default();
        let mut pending: Vec<Dependency> = terms.iter().copied().map(Dependency::Node).collect();
        while let Some(dependency) = pending.pop() {
            match dependency {
                Dependency::Node(id) if found.nodes.insert(id) => {
                    pending.extend(formula.parts(id).map(Dependency::Node));
                    pending.push(Dependency::Sort(formula.sort(id)));
                    let of_node = formula
                        .op(id)
                        .has_symbol()
                        .then(|| formula.symbol_id(id))
                        .or(formula.index_symbol(id));
                    let names = formula.labels_of(id).iter().filter_map(|label| label.name);
                    pending.extend(of_node.into_iter().chain(names).map(Dependency::Symbol));
                }
                Dependency::Symbol(id) if found.symbols.insert(id) => {
                    push_dependencies(formula, formula.symbol(id), &mut pending)
                }
                Dependency::Sort(sort) if found.sorts.insert(sort) => {
                    use SortConstructor::{Declared, GlobalParameter};
                    pending.extend(formula.sorts.arguments(sort).iter().copied().map(Dependency::Sort));
                    if let Shape::Applied(Declared(id, _) | GlobalParameter(id, _), _) =
                        formula.sorts.shape(sort)
                    {
                        pending.push(Dependency::Symbol(*id));
                    }
                }
                _ => {}
            }
        }
        found
    }
}

/// A datatype or a recursive function needs its whole group. The first of the group brings the others.
fn push_dependencies(formula: &Formula, symbol: &Symbol, pending: &mut Vec<Dependency>) {
    pending.extend(symbol.parameters.iter().copied().chain([symbol.sort]).map(Dependency::Sort));
    pending.extend(symbol.members.iter().copied().map(Dependency::Symbol));
    let is_this = |id: SymbolId| std::ptr::eq(formula.symbol(id), symbol);
    match symbol.kind {
        SymbolKind::Datatype { group } => {
            let datatypes = &formula.datatype_groups[group as usize];
            let needed = if is_this(datatypes[0]) { &datatypes[..] } else { &datatypes[..1] };
            pending.extend(needed.iter().copied().map(Dependency::Symbol));
        }
        SymbolKind::Recursive { group } => {
            let definitions = &formula.recursive_groups[group as usize];
            let needed = if is_this(definitions[0].function) { &definitions[..] } else { &definitions[..1] };
            for Definition { function, parameters, body } in needed {
                pending.push(Dependency::Symbol(*function));
                pending.extend(parameters.iter().chain([body]).copied().map(Dependency::Node));
            }
        }
        _ => {}
    }
}

impl Copier<'_> {
    fn copy_sort(&mut self, sort: Sort) {
        use SortConstructor::{Declared, GlobalParameter};
        let mut shape = self.original.sorts.shape(sort).clone();
        if let Shape::Applied(constructor, arguments) = &mut shape {
            arguments.iter_mut().for_each(|argument| *argument = self.sorts[argument]);
            if let Declared(symbol, _) | GlobalParameter(symbol, _) = constructor {
                *symbol = self.symbols[symbol];
            }
        }
        let text = || self.original.sorts.text(sort).to_owned();
        let new = if shape == Shape::Basic { sort } else { self.copy.sorts.intern(shape, text) };
        self.sorts.insert(sort, new);
    }

    fn copy_symbol(&mut self, id: SymbolId) {
        let mut symbol = self.original.symbol(id).clone();
        symbol.sort = self.sorts[&symbol.sort];
        symbol.parameters.iter_mut().for_each(|sort| *sort = self.sorts[sort]);
        symbol.members.iter_mut().for_each(|member| *member = self.symbols[member]);
        if let SymbolKind::Selector { constructor } = &mut symbol.kind {
            *constructor = self.symbols[constructor];
        }
        self.copy.symbols.push(symbol);
    }

    fn copy_node(&mut self, id: NodeId) {
        let original = self.original;
        let copy = &mut self.copy;
        let (op, children) = original.term(id);
        let payload = match op {
            Op::Literal => copy.words.insert_full(original.word(id).into()).0 as u32,
            _ if op.has_symbol() => self.symbols[&original.symbol_id(id)].0,
            _ if op.has_text() => copy.intern_text(original.text(id)),
            _ => {
                let attributes = original.attributes(id).iter();
                copy.intern_attributes(
                    attributes.map(|attribute| attribute.mapped(|term| self.nodes[&term])).collect(),
                )
            }
        };
        if let Some(symbol) = original.index_symbol(id) {
            copy.index_symbols.insert(original.text(id).into(), self.symbols[&symbol]);
        }
        let children: Vec<NodeId> = children.iter().map(|child| self.nodes[child]).collect();
        let new = copy.intern(op, self.sorts[&original.sort(id)], payload, &children);
        for Label { name, others } in original.labels_of(id) {
            let label = Label { name: name.map(|name| self.symbols[&name]), others: others.clone() };
            copy.labels.insert(new, vec![label]);
        }
        self.nodes.insert(id, new);
    }

    /// Adds the command that introduces the symbol. A group is introduced with its first member.
    fn declare(&mut self, id: SymbolId) {
        let original = self.original;
        let copy = &mut self.copy;
        let command = match original.symbol(id).kind {
            SymbolKind::Variable
            | SymbolKind::Function
            | SymbolKind::Sort { .. }
            | SymbolKind::SortParameter => Command::Declare(self.symbols[&id]),
            SymbolKind::Datatype { group } if original.datatype_groups[group as usize][0] == id => {
                let members: Vec<SymbolId> =
                    original.datatype_groups[group as usize].iter().map(|old| self.symbols[old]).collect();
                let group = copy.datatype_groups.len() as u32;
                members
                    .iter()
                    .for_each(|new| copy.symbols[new.index()].kind = SymbolKind::Datatype { group });
                copy.datatype_groups.push(members);
                Command::DeclareDatatypes(group)
            }
            SymbolKind::Recursive { group }
                if original.recursive_groups[group as usize][0].function == id =>
            {
                let copied = |old: &Definition| Definition {
                    function: self.symbols[&old.function],
                    parameters: old.parameters.iter().map(|parameter| self.nodes[parameter]).collect(),
                    body: self.nodes[&old.body],
                };
                let members: Vec<Definition> =
                    original.recursive_groups[group as usize].iter().map(copied).collect();
                let group = copy.recursive_groups.len() as u32;
                members.iter().for_each(|new| {
                    copy.symbols[new.function.index()].kind = SymbolKind::Recursive { group }
                });
                copy.recursive_groups.push(members);
                Command::DefineRecursive(group)
            }
            _ => return,
        };
        copy.commands.push(command);
    }
}
