//! Gives each binder variables of its own.
//!
//! The expansions of one definition share the variables of its quantifiers, and so the terms over them. A
//! printing must not share such a term, since no place lies within both binders.

use foldhash::HashMap;

use crate::error::Cause;
use crate::formula::{Formula, NodeId, SymbolKind};
use crate::operator::Op;

/// Separating binders can multiply the terms in them.
const MAX_COPIES: usize = 20_000_000;

/// Whether two binders that `roots` reach have a variable in common.
pub(super) fn share_variables(formula: &Formula, roots: &[NodeId]) -> bool {
    let mut seen = foldhash::HashSet::default();
    let nodes = formula.in_reading_order(roots.iter().copied());
    nodes.into_iter().any(|id| formula.op(id).is_binder() && !seen.insert(formula.children(id)[0]))
}

/// The same formula, in which no two binders have a variable in common.
pub(super) fn separated(mut formula: Formula) -> Result<Formula, Cause> {
    let roots = formula.roots();
    let copies: HashMap<NodeId, NodeId> =
        roots.iter().copied().zip(separate(&mut formula, &roots)?).collect();
    formula.replace_roots(|root| copies[&root]);
    Ok(formula)
}

/// A term within one copy of a binder. Closed terms, and all outside a binder, are in the scope 0.
type Scoped = (NodeId, usize);

enum Task {
    Visit(Scoped),
    /// Its parts have been copied in the given scope.
    Build(Scoped, usize),
}

/// Copies `roots` with new variables for each binder.
pub(super) fn separate(formula: &mut Formula, roots: &[NodeId]) -> Result<Vec<NodeId>, Cause> {
    let is_closed = formula.closed_nodes();
    let scoped = |id: NodeId, scope: usize| (id, if is_closed[id.index()] { 0 } else { scope });
    let mut copies: HashMap<Scoped, NodeId> = HashMap::default();
    // For each variable its copies in the binders that are open, the innermost last.
    let mut variables: HashMap<NodeId, Vec<NodeId>> = HashMap::default();
    let mut scopes = 0;
    let mut tasks: Vec<Task> = roots.iter().map(|&root| Task::Visit((root, 0))).collect();
    while let Some(task) = tasks.pop() {
        match task {
            Task::Visit(term) if copies.contains_key(&term) => {}
            Task::Visit(term @ (id, _)) if formula.op(id) == Op::Bound => {
                copies.insert(term, variables.get(&id).and_then(|open| open.last().copied()).unwrap_or(id));
            }
            Task::Visit(term @ (id, mut scope)) => {
                if formula.op(id).is_binder() {
                    scopes += 1;
                    scope = scopes;
                    for variable in bound_by(formula, id) {
                        let name = formula.name(variable).to_owned();
                        let copy = formula.leaf(&name, SymbolKind::Bound, formula.sort(variable));
                        variables.entry(variable).or_default().push(copy);
                    }
                }
                tasks.push(Task::Build(term, scope));
                tasks.extend(formula.parts(id).map(|part| Task::Visit(scoped(part, scope))));
            }
            Task::Build(term @ (id, _), inner) => {
                let copy = formula.with_parts(id, |part| copies[&scoped(part, inner)]);
                formula.move_labels(id, copy);
                copies.insert(term, copy);
                for variable in bound_by(formula, id) {
                    variables.entry(variable).or_default().pop();
                }
            }
        }
        if copies.len() > MAX_COPIES {
            return Err(Cause::Limit {
                limit: MAX_COPIES,
                what: "terms in the expanded quantifiers of definitions",
            });
        }
    }
    Ok(roots.iter().map(|&root| copies[&(root, 0)]).collect())
}

fn bound_by(formula: &Formula, id: NodeId) -> Vec<NodeId> {
    match formula.term(id) {
        (op, [variables @ .., _]) if op.is_binder() => variables.to_vec(),
        _ => Vec::new(),
    }
}
