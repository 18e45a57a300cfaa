//! A formula as a graph without names. Each declared name is a leaf, and each declaration one more root.

use std::hash::Hasher;
use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};
use smtlib::{Command, Formula, NodeId, Op, Shape, Sort, SortConstructor, SymbolId, SymbolKind, mix};
use twox_hash::{XxHash3_64, XxHash64};

pub(super) type Vertex = u32;

/// Children come before their parents.
#[derive(Default)]
pub(super) struct Graph {
    /// What each vertex is, apart from its children. That of a name is its colour.
    pub(super) labels: Vec<u64>,
    pub(super) is_commutative: Vec<bool>,
    /// Where the children of each vertex end.
    ends: Vec<u32>,
    children: Vec<Vertex>,
    /// The vertices that stand for names.
    pub(super) names: Vec<Vertex>,
    /// Each with a hash of its place in the script.
    pub(super) roots: Vec<(Vertex, u64)>,
}

fn hash_text(text: &str) -> u64 {
    XxHash3_64::oneshot(text.as_bytes())
}

struct Builder<'a> {
    formula: &'a Formula,
    graph: Graph,
    of_terms: Vec<Vertex>,
    /// The vertices of terms, by a hash of their label and their children.
    by_parts: HashMap<u64, Vertex>,
    of_symbols: Vec<Option<Vertex>>,
    /// Each with whether it has a declared name in it.
    of_sorts: Vec<Option<(Vertex, bool)>>,
}

impl Graph {
    pub(super) fn of(formula: &Formula) -> Graph {
        let mut builder = Builder {
            formula,
            graph: Graph::default(),
            of_terms: vec![0; formula.node_count()],
            by_parts: HashMap::with_capacity(formula.node_count()),
            of_symbols: vec![None; formula.symbols.len()],
            of_sorts: vec![None; formula.sorts.all().count()],
        };
        let parameters =
            formula.recursive_groups.iter().flatten().flat_map(|definition| &definition.parameters);
        let mut children = Vec::new();
        let mut buffer = String::new();
        for term in formula.reachable(formula.roots().into_iter().chain(parameters.copied())) {
            builder.of_terms[term.index()] = builder.term(term, &mut children, &mut buffer);
        }
        builder.add_commands();
        // Whether `(distinct a b c)` can hold depends on the constructors of their sort, though no term shows those.
        for symbol in
            formula.symbol_ids().filter(|&symbol| formula.symbol(symbol).kind == SymbolKind::Constructor)
        {
            let members = [&[symbol], &formula.symbol(symbol).members[..]].concat();
            let members = Vec::from_iter(members.into_iter().map(|member| builder.symbol(member)));
            builder.graph.add_root("constructor", &members);
        }
        builder.graph
    }

    #[inline]
    pub(super) fn children(&self, vertex: Vertex) -> &[Vertex] {
        let start = vertex.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.children[start as usize..self.ends[vertex as usize] as usize]
    }

    /// What a child learns from being the one at `position` of `parent`.
    #[inline]
    pub(super) fn place(&self, parent: Vertex, context: u64, position: usize) -> u64 {
        mix(context, if self.is_commutative[parent as usize] { 0 } else { position as u64 })
    }

    fn add(&mut self, label: u64, children: &[Vertex], is_commutative: bool) -> Vertex {
        self.labels.push(label);
        self.is_commutative.push(is_commutative);
        self.children.extend(children);
        self.ends.push(self.children.len() as u32);
        self.labels.len() as Vertex - 1
    }

    fn add_name(&mut self, label: u64) -> Vertex {
        self.names.push(self.labels.len() as Vertex);
        self.add(label, &[], false)
    }

    /// States something of some names.
    fn add_root(&mut self, what: &str, children: &[Vertex]) {
        let root = self.add(hash_text(what), children, false);
        self.roots.push((root, 0));
    }
}

impl Builder<'_> {
    fn symbol(&mut self, id: SymbolId) -> Vertex {
        if let Some(known) = self.of_symbols[id.index()] {
            return known;
        }
        let symbol = self.formula.symbol(id);
        let kind = match symbol.kind {
            SymbolKind::Constructor => "constructor",
            SymbolKind::Selector { .. } => "selector",
            SymbolKind::Datatype { .. } => "datatype",
            kind if kind.is_sort() => "sort",
            _ => "function",
        };
        let name = self.graph.add_name(hash_text(kind));
        self.of_symbols[id.index()] = Some(name);
        if !symbol.kind.is_sort() {
            let sorts = symbol.parameters.iter().chain([&symbol.sort]).map(|&sort| self.sort(sort).0);
            let declaration = Vec::from_iter([name].into_iter().chain(sorts));
            self.graph.add_root("declaration", &declaration);
        }
        name
    }

    fn sort(&mut self, sort: Sort) -> (Vertex, bool) {
        if let Some(known) = self.of_sorts[sort.index()] {
            return known;
        }
        let sorts = &self.formula.sorts;
        let arguments = Vec::from_iter(sorts.arguments(sort).iter().map(|&argument| self.sort(argument)));
        let (text, name) = match sorts.shape(sort) {
            Shape::Applied(
                SortConstructor::Declared(symbol, _) | SortConstructor::GlobalParameter(symbol, _),
                _,
            ) => ("declared", Some(self.symbol(*symbol))),
            Shape::Applied(SortConstructor::Array, _) => ("Array", None),
            Shape::Applied(SortConstructor::Map, _) => ("->", None),
            _ => (sorts.text(sort), None),
        };
        let label = match sorts.shape(sort) {
            Shape::Applied(SortConstructor::Parameter(position), _) => u64::from(*position),
            _ => hash_text(text),
        };
        let has_name = name.is_some() || arguments.iter().any(|&(_, has_name)| has_name);
        let children = Vec::from_iter(name.into_iter().chain(arguments.iter().map(|&(vertex, _)| vertex)));
        let label = if has_name {
            label
        } else {
            mix(label, hash_text(sorts.text(sort)) * u64::from(!children.is_empty()))
        };
        *self.of_sorts[sort.index()].insert((self.graph.add(label, &children, false), has_name))
    }

    /// `children` and `buffer` only spare allocations.
    fn term(&mut self, term: NodeId, children: &mut Vec<Vertex>, buffer: &mut String) -> Vertex {
        static OPERATORS: LazyLock<Vec<u64>> =
            LazyLock::new(|| Op::ALL.iter().map(|op| hash_text(op.name())).collect());
        let formula = self.formula;
        let op = formula.op(term);
        let mut label = OPERATORS[op as usize];
        children.clear();
        children.extend(formula.children(term).iter().map(|child| self.of_terms[child.index()]));
        match op {
            Op::Variable | Op::Bound => return self.variable(label, formula.sort(term)),
            Op::Apply | Op::Is => {
                let symbol = formula.symbol_id(term);
                children.push(self.symbol(symbol));
                if op == Op::Apply && formula.symbol(symbol).sort != formula.sort(term) {
                    children.push(self.sort(formula.sort(term)).0);
                }
            }
            Op::ConstArray => children.push(self.sort(formula.sort(term)).0),
            _ if op.has_text() => label = mix(label, hash_text(formula.text(term))),
            _ => label = formula.value(term, buffer).map_or(label, |value| mix(label, hash_text(value))),
        }
        // `(+ x y)` and `(+ y x)` are one vertex, and so are the terms above them.
        if op.is_commutative() {
            children.sort_unstable();
        }
        let key = children.iter().map(|&child| u64::from(child)).fold(label, mix);
        *self.by_parts.entry(key).or_insert_with(|| self.graph.add(label, children, op.is_commutative()))
    }

    fn variable(&mut self, label: u64, sort: Sort) -> Vertex {
        match self.sort(sort) {
            (sort, false) => self.graph.add_name(mix(label, self.graph.labels[sort as usize])),
            (sort, true) => {
                let name = self.graph.add_name(label);
                self.graph.add_root("variable", &[name, sort]);
                name
            }
        }
    }

    /// The place of an assertion or an assumption is the scopes and queries before it.
    fn add_commands(&mut self) {
        let formula = self.formula;
        let mut place = XxHash64::with_seed(0);
        for command in &formula.commands {
            match command {
                Command::Assert(term) => self.graph.roots.push((self.of_terms[term.index()], place.finish())),
                Command::Push(scopes) => place.write(format!("push {scopes}").as_bytes()),
                Command::Pop(scopes) => place.write(format!("pop {scopes}").as_bytes()),
                Command::Reset { .. } => place.write(b"reset"),
                Command::Check { assumptions, .. } => {
                    let assumed = mix(place.finish(), hash_text("assume"));
                    self.graph
                        .roots
                        .extend(assumptions.iter().map(|term| (self.of_terms[term.index()], assumed)));
                    // What a query sees depends on all that comes between it and the assertions.
                    let query = self.graph.add(hash_text("query"), &[], false);
                    self.graph.roots.push((query, place.finish()));
                    place.write(b"check");
                }
                Command::DefineRecursive(group) => {
                    for definition in &formula.recursive_groups[*group as usize] {
                        let name = self.symbol(definition.function);
                        let parts = definition.parameters.iter().chain([&definition.body]);
                        let parts = Vec::from_iter(
                            [name].into_iter().chain(parts.map(|term| self.of_terms[term.index()])),
                        );
                        self.graph.add_root("definition", &parts);
                    }
                }
                _ => {}
            }
        }
    }
}
