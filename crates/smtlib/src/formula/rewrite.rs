//! Rebuilds the terms of a formula from the leaves up.

use super::{Command, Formula, NodeId};

/// What each node of a formula has become so far.
pub struct Replacements(Vec<NodeId>);

impl Replacements {
    /// At first each node of `formula` stands for itself.
    pub fn none(formula: &Formula) -> Replacements {
        Replacements(formula.ids().collect())
    }

    pub fn of(&self, id: NodeId) -> NodeId {
        self.0[id.index()]
    }

    pub fn set(&mut self, id: NodeId, replacement: NodeId) {
        self.0[id.index()] = replacement;
    }

    /// The same, and the replacement gets the attributes that `id` has in `formula`.
    pub fn set_with_attributes(&mut self, formula: &mut Formula, id: NodeId, replacement: NodeId) {
        formula.move_labels(id, replacement);
        self.set(id, replacement);
    }

    /// The node `id` with the replacements of its children. A quantifier keeps its patterns as they are.
    pub fn rebuilt(&self, formula: &mut Formula, id: NodeId) -> NodeId {
        let children: Vec<NodeId> = formula.children(id).iter().map(|&child| self.of(child)).collect();
        formula.with_children(id, &children)
    }
}

impl Formula {
    /// Puts any number of assertions in the place of each.
    pub fn with_assertions<I: IntoIterator<Item = NodeId>>(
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

    /// For a formula that has been changed in a way that may change its answers.
    pub fn without_status(mut self) -> Formula {
        self.status = None;
        for command in &mut self.commands {
            if let Command::Check { status, .. } = command {
                *status = None;
            }
        }
        self
    }

    /// Replaces each term that a command holds.
    pub(crate) fn replace_roots(&mut self, replace: impl Fn(NodeId) -> NodeId) {
        for command in &mut self.commands {
            match command {
                Command::Assert(id) => *id = replace(*id),
                Command::Check { assumptions, .. } => {
                    assumptions.iter_mut().for_each(|id| *id = replace(*id))
                }
                Command::Define(definition) => definition.body = replace(definition.body),
                Command::DefineRecursive(group) => {
                    for definition in &mut self.recursive_groups[*group as usize] {
                        definition.body = replace(definition.body);
                    }
                }
                _ => {}
            }
        }
    }
}
