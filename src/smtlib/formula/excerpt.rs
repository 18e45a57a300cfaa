//! Copies some terms of a formula into a formula of their own.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{Command, Definition, Formula, NodeId, Op, SymbolId, SymbolKind};

impl Formula {
    /// A formula that asserts `assertions` and declares only the symbols that they need. It has no status.
    /// `self` must have no scopes.
    pub(crate) fn excerpt(&self, assertions: &[NodeId]) -> Formula {
        let mut copy =
            Formula { sorts: self.sorts.clone(), credits: self.credits.clone(), ..Formula::default() };
        let mut recursive = Vec::new();
        for command in &self.commands {
            match command {
                Command::DeclareSorts(_) => copy.commands.push(command.clone()),
                Command::DefineRecursive(group) => recursive.push(group),
                _ => {}
            }
        }
        let definitions = || recursive.iter().copied().flatten();
        let defining = definitions().flat_map(|each| each.parameters.iter().copied().chain([each.body]));
        let mut nodes = self.in_reading_order(assertions.iter().copied().chain(defining));
        nodes.sort_unstable();

        let has_symbol = |id: NodeId| matches!(self.op(id), Op::Variable | Op::Bound | Op::Apply);
        let defined: BTreeSet<SymbolId> = definitions().map(|each| each.function).collect();
        let used: BTreeSet<SymbolId> =
            nodes.iter().filter(|&&id| has_symbol(id)).map(|&id| self.symbol_id(id)).collect();
        let mut symbols = BTreeMap::new();
        for &old in used.union(&defined) {
            let symbol = self.symbol(old);
            let new = copy.add_symbol(&symbol.name, symbol.kind, symbol.parameters.clone(), symbol.sort);
            if matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Function) && !defined.contains(&old) {
                copy.commands.push(Command::Declare(new));
            }
            symbols.insert(old, new);
        }
        let mut copies: HashMap<NodeId, NodeId> = HashMap::default();
        for id in nodes {
            let (op, children) = self.term(id);
            let payload = match op {
                _ if has_symbol(id) => symbols[&self.symbol_id(id)].0,
                Op::Literal => copy.words.insert_full(self.word(id).into()).0 as u32,
                _ if op.is_indexed() || matches!(op, Op::Numeral | Op::Constant | Op::Theory) => {
                    copy.intern_text(self.text(id))
                }
                _ => 0,
            };
            let children: Vec<NodeId> = children.iter().map(|child| copies[child]).collect();
            copies.insert(id, copy.intern(op, self.sort(id), payload, &children));
        }
        let definition = |old: &Definition| Definition {
            function: symbols[&old.function],
            parameters: old.parameters.iter().map(|parameter| copies[parameter]).collect(),
            body: copies[&old.body],
        };
        copy.commands.extend(
            recursive.iter().map(|group| Command::DefineRecursive(group.iter().map(definition).collect())),
        );
        copy.commands.extend(assertions.iter().map(|id| Command::Assert(copies[id])));
        copy
    }
}
