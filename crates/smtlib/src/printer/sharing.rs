//! Decides which terms get a name, and where: in the innermost scope that holds all their uses.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::reached::Reached;
use super::scopes::{Place, ScopeId, Scopes};
use crate::formula::{Command, Formula, NodeId, add_counts};
use crate::operator::Op;
use crate::sort::Sort;

/// About how many bytes a name takes, and binding it with `let` or with `define-fun`.
const NAME_BYTES: i64 = 7;
const LET_BYTES: i64 = 14;
const DEFINITION_BYTES: i64 = 26;

/// About how many bytes the node takes without its children.
pub(super) fn own_size(formula: &Formula, id: NodeId) -> i64 {
    let (op, children) = formula.term(id);
    let head = match op {
        Op::Literal => {
            let is_escaped = |&&code: &&u32| !(0x20..0x7F).contains(&code) || code == 0x5C;
            2 + formula.word(id).len() + 5 * formula.word(id).iter().filter(is_escaped).count()
        }
        Op::ConstArray => 11 + formula.sorts.text(formula.sort(id)).len(),
        Op::Variable | Op::Bound | Op::Apply => formula.name(id).len(),
        Op::Is => 7 + formula.name(id).len(),
        Op::Numeral | Op::Constant | Op::Extension => formula.text(id).len(),
        _ if op.is_indexed() => 5 + op.name().len() + formula.text(id).len(),
        _ if op.is_binder() => {
            8 + children.iter().map(|&child| 3 + formula.sorts.text(formula.sort(child)).len()).sum::<usize>()
        }
        _ => op.name().len(),
    };
    (head + if children.is_empty() { 0 } else { 2 + children.len() }) as i64
}

/// About how many bytes each node takes as a tree, with its patterns.
pub(super) fn tree_sizes(formula: &Formula) -> Vec<i64> {
    let mut sizes: Vec<i64> = Vec::with_capacity(formula.node_count());
    for id in formula.ids() {
        sizes.push(
            formula.parts(id).fold(own_size(formula, id), |sum, part| add_counts(sum, sizes[part.index()])),
        );
    }
    sizes
}

/// Which shared terms of a script get a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Trees,
    /// Those that one command uses several times.
    WithinCommands,
    /// Also those that several commands use.
    AcrossCommands,
}

impl Naming {
    /// The first under which the text takes no more than about `allowed` bytes. As trees it takes `tree_size`.
    pub(super) fn for_script(formula: &Formula, tree_size: i64, allowed: i64) -> Naming {
        if tree_size <= allowed {
            return Naming::Trees;
        }
        let mut size = 0;
        for root in formula.roots() {
            size += Reached::by(formula, [root]).nodes.iter().map(|&id| own_size(formula, id)).sum::<i64>();
            if size > allowed {
                return Naming::AcrossCommands;
            }
        }
        Naming::WithinCommands
    }
}

/// The shared terms of some commands. The default has none.
#[derive(Default)]
pub(super) struct Sharing {
    /// The number in the name of each.
    pub(super) numbers: HashMap<NodeId, usize>,
    /// The terms that `let` binds at each place, in groups that need only earlier groups.
    pub(super) lets: HashMap<Place, BTreeMap<u32, Vec<NodeId>>>,
    /// The terms that are defined before each command, by its position, children first.
    pub(super) definitions: HashMap<usize, Vec<NodeId>>,
}

/// Where a term is used.
#[derive(Clone, Copy)]
struct Uses {
    count: i64,
    /// The innermost scope that holds them all.
    scope: ScopeId,
    /// The root of the first.
    first: ScopeId,
}

impl Sharing {
    /// For one term, which is the root 0. The names are numbered after `numbered`.
    pub(super) fn within(formula: &Formula, root: NodeId, numbered: usize) -> Sharing {
        let mut scopes = Scopes::new();
        let scope = scopes.add(Scopes::OUTERMOST, Place::Root(0), 0);
        Sharing::of(formula, scopes, &[(root, scope)], numbered)
    }

    /// For the assertions and assumptions of `commands`, which hold no reset.
    pub(super) fn across(formula: &Formula, commands: &[Command], numbered: usize) -> Sharing {
        let mut scopes = Scopes::new();
        let mut roots = Vec::new();
        let mut level = 0_u64;
        let mut open = vec![(level, Scopes::OUTERMOST)];
        for (position, command) in commands.iter().enumerate() {
            let mut start = position;
            match command {
                // A definition then outlives `pop`, as a declaration does.
                Command::Push(_) | Command::Pop(_) if formula.global_declarations => {}
                Command::Push(count) => level += u64::from(*count),
                Command::Pop(count) => {
                    level -= u64::from(*count);
                    while open.pop_if(|(opened_at, _)| *opened_at > level).is_some() {}
                    start = position + 1;
                }
                _ => {}
            }
            let (top_level, mut top) = open[open.len() - 1];
            if top_level < level {
                top = scopes.add(top, Place::Level, start);
                open.push((level, top));
            }
            if matches!(command, Command::Assert(_) | Command::Check { .. }) {
                for term in formula.terms_of(command) {
                    roots.push((term, scopes.add(top, Place::Root(roots.len()), position)));
                }
            }
        }
        Sharing::of(formula, scopes, &roots, numbered)
    }

    fn of(formula: &Formula, mut scopes: Scopes, roots: &[(NodeId, ScopeId)], numbered: usize) -> Sharing {
        let reached = Reached::by(formula, roots.iter().map(|&(root, _)| root));
        let nodes = &reached.nodes;
        let position = |id: &NodeId| reached.position(id);

        let mut uses: Vec<Option<Uses>> = vec![None; nodes.len()];
        for (root, scope) in roots {
            add_use(&mut uses[position(root)], *scope, *scope, &scopes);
        }
        for (at, &id) in nodes.iter().enumerate().rev() {
            let Some(Uses { mut scope, first, .. }) = uses[at] else { continue };
            if formula.op(id).is_binder() {
                scope = scopes.add(scope, Place::Body(id), 0);
            }
            formula
                .children(id)
                .iter()
                .for_each(|child| add_use(&mut uses[position(child)], scope, first, &scopes));
        }

        let mut sharing = Sharing::default();
        // For each node the bytes of one use, and the longest chain of names that it needs, its own included.
        let mut printed: Vec<(i64, u32)> = Vec::with_capacity(nodes.len());
        for (&id, uses) in nodes.iter().zip(uses.into_iter().flatten()) {
            let children = formula.children(id).iter().map(|child| printed[position(child)]);
            let (size, chain) = children.fold((own_size(formula, id), 0), |(size, chain), (bytes, names)| {
                (add_counts(size, bytes), chain.max(names))
            });
            let place = scopes.place(uses.scope);
            if !is_worth_a_name(formula, id, place, size, uses.count) {
                printed.push((size, chain));
                continue;
            }
            printed.push((NAME_BYTES, chain + 1));
            sharing.numbers.insert(id, numbered + sharing.numbers.len() + 1);
            match place {
                Place::Level => {
                    sharing.definitions.entry(scopes.entry(uses.scope, uses.first)).or_default().push(id)
                }
                _ => sharing.lets.entry(place).or_default().entry(chain).or_default().push(id),
            }
        }
        sharing
    }
}

fn add_use(uses: &mut Option<Uses>, scope: ScopeId, first: ScopeId, scopes: &Scopes) {
    *uses = Some(match *uses {
        None => Uses { count: 1, scope, first },
        Some(old) => Uses {
            count: old.count + 1,
            scope: scopes.common(old.scope, scope),
            first: old.first.earlier(first),
        },
    });
}

fn is_worth_a_name(formula: &Formula, id: NodeId, place: Place, size: i64, uses: i64) -> bool {
    let sort = formula.sort(id);
    let binding = match place {
        _ if formula.op(id) == Op::Bound => return false,
        // A definition has to state its sort.
        Place::Level if sort == Sort::UNKNOWN || formula.sorts.is_parametric(sort) => return false,
        Place::Level => DEFINITION_BYTES + formula.sorts.text(sort).len() as i64,
        _ => LET_BYTES,
    };
    (uses - 1).saturating_mul(size) > binding + uses * NAME_BYTES
}
