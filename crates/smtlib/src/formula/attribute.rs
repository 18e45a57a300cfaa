//! The attributes of `(! term ...)`. They steer solvers but mean nothing, so they stand beside the terms and
//! no analysis sees them.

use smallvec::SmallVec;

use super::{Formula, NodeId, SymbolId};

/// An attribute of a quantifier.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Attribute {
    Pattern(Vec<NodeId>),
    NoPattern(NodeId),
    /// Any other, with its value, as it is printed.
    Text(String),
}

/// The attributes of one `!` around a term other than the body of a quantifier.
#[derive(Debug, Clone)]
pub(crate) struct Label {
    pub(crate) name: Option<SymbolId>,
    /// The others with their values, as they are printed.
    pub(crate) others: Vec<String>,
}

impl Attribute {
    fn terms(&self) -> &[NodeId] {
        match self {
            Attribute::Pattern(terms) => terms,
            Attribute::NoPattern(term) => std::slice::from_ref(term),
            Attribute::Text(_) => &[],
        }
    }

    /// The same with other terms.
    pub(crate) fn mapped(&self, replace: impl Fn(NodeId) -> NodeId) -> Attribute {
        match self {
            Attribute::Pattern(terms) => Attribute::Pattern(terms.iter().copied().map(replace).collect()),
            Attribute::NoPattern(term) => Attribute::NoPattern(replace(*term)),
            Attribute::Text(_) => self.clone(),
        }
    }
}

impl Formula {
    /// Those of a quantifier. Any other node has none.
    pub(crate) fn attributes(&self, id: NodeId) -> &[Attribute] {
        match self.nodes[id.index()].payload.checked_sub(1) {
            Some(position) if self.op(id).is_binder() => &self.attributes[position as usize],
            _ => &[],
        }
    }

    /// The payload of a quantifier with these attributes.
    pub(crate) fn intern_attributes(&mut self, attributes: Vec<Attribute>) -> u32 {
        if attributes.is_empty() { 0 } else { self.attributes.insert_full(attributes).0 as u32 + 1 }
    }

    /// How many `:pattern` attributes the node has.
    pub fn pattern_count(&self, id: NodeId) -> usize {
        self.attributes(id).iter().filter(|attribute| matches!(attribute, Attribute::Pattern(_))).count()
    }

    /// Whether any term of the script has an attribute.
    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty() || !self.labels.is_empty()
    }

    /// Each `:named` with its term.
    pub fn named_terms(&self) -> impl Iterator<Item = (&str, NodeId)> {
        let labels =
            self.labels.iter().flat_map(|(&term, labels)| labels.iter().map(move |label| (label, term)));
        labels.filter_map(|(label, term)| Some((self.symbol(label.name?).name.as_str(), term)))
    }

    /// Gives the attributes of the term `old` to the one that replaces it.
    pub(crate) fn move_labels(&mut self, old: NodeId, new: NodeId) {
        if let Some(labels) = (old != new).then(|| self.labels.remove(&old)).flatten() {
            self.labels.entry(new).or_default().extend(labels);
        }
    }

    /// The children of the node, and then the terms of its patterns.
    pub(crate) fn parts(&self, id: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        let patterns = self.attributes(id).iter().flat_map(Attribute::terms);
        self.children(id).iter().chain(patterns).copied()
    }

    /// The node `id` with each of its [`parts`](Self::parts) replaced by a term of the same sort.
    pub(crate) fn with_parts(&mut self, id: NodeId, replace: impl Fn(NodeId) -> NodeId) -> NodeId {
        let children: SmallVec<[NodeId; 8]> = self.children(id).iter().map(|&child| replace(child)).collect();
        if self.attributes(id).is_empty() {
            return self.with_children(id, &children);
        }
        let attributes = self.attributes(id).iter().map(|attribute| attribute.mapped(&replace)).collect();
        let payload = self.intern_attributes(attributes);
        self.intern(self.op(id), self.sort(id), payload, &children)
    }
}
