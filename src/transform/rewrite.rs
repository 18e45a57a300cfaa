//! Rebuilding a formula from the leaves up, and building connectives without dead parts.

use crate::smtlib::{Command, Formula, NodeId, Op};

/// What each node of a formula has become so far.
pub(super) struct Image(Vec<NodeId>);

impl Image {
    pub(super) fn identity(formula: &Formula) -> Image {
        Image(formula.ids().collect())
    }

    pub(super) fn of(&self, id: NodeId) -> NodeId {
        self.0[id.index()]
    }

    pub(super) fn set(&mut self, id: NodeId, image: NodeId) {
        self.0[id.index()] = image;
    }

    /// The node `id` with the images of its children.
    pub(super) fn rebuilt(&self, formula: &mut Formula, id: NodeId) -> NodeId {
        let children: Vec<NodeId> = formula.children(id).iter().map(|&child| self.of(child)).collect();
        formula.with_children(id, &children)
    }
}

impl Formula {
    /// Passes each term of the assertions through `rule`, children first.
    pub(super) fn rewritten(mut self, rule: impl Fn(&mut Formula, NodeId) -> NodeId) -> Formula {
        let mut image = Image::identity(&self);
        for id in self.reachable(self.assertions()) {
            let rebuilt = image.rebuilt(&mut self, id);
            image.set(id, rule(&mut self, rebuilt));
        }
        self.with_assertions(|_, id| [image.of(id)])
    }

    /// Puts any number of assertions in the place of each.
    pub(super) fn with_assertions<I: IntoIterator<Item = NodeId>>(
        mut self,
        replace: impl Fn(&Formula, NodeId) -> I,
    ) -> Formula {
        let mut commands = Vec::new();
        for command in std::mem::take(&mut self.commands) {
            match command {
                Command::Assert(id) => commands.extend(replace(&self, id).into_iter().map(Command::Assert)),
                other => commands.push(other),
            }
        }
        self.commands = commands;
        self
    }

    pub(super) fn negation(&mut self, id: NodeId) -> NodeId {
        match self.term(id) {
            (Op::Not, &[inner]) => inner,
            (op @ (Op::True | Op::False), _) => self.boolean(op == Op::False),
            _ => self.apply(Op::Not, &[id]),
        }
    }

    /// The `and` or the `or` of `operands`, without constants and repetitions.
    pub(super) fn junction(&mut self, op: Op, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        let (neutral, absorbing) = (self.boolean(op == Op::And), self.boolean(op != Op::And));
        let operands: indexmap::IndexSet<NodeId> = operands.into_iter().filter(|&id| id != neutral).collect();
        let decides = |&id: &NodeId| {
            id == absorbing || matches!(self.term(id), (Op::Not, [inner]) if operands.contains(inner))
        };
        match operands.len() {
            _ if operands.iter().any(decides) => absorbing,
            0 => neutral,
            1 => operands[0],
            _ => self.apply(op, &Vec::from_iter(operands)),
        }
    }
}
