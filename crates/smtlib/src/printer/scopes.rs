//! The tree of the places where a shared term can get a name: levels of `push`, terms of commands, and the
//! bodies of binders.

use crate::formula::NodeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    /// A level of the assertion stack, where a name comes from `define-fun`.
    Level,
    /// This one of the terms that the commands hold, counted through the script.
    Root(usize),
    Body(NodeId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ScopeId(u32);

struct Scope {
    place: Place,
    /// The position of its first command.
    start: usize,
    depth: u32,
    parent: ScopeId,
    /// A farther ancestor. Following these reaches any ancestor in logarithmic time.
    jump: ScopeId,
}

pub(super) struct Scopes(Vec<Scope>);

impl Scopes {
    pub(super) const OUTERMOST: ScopeId = ScopeId(0);

    pub(super) fn new() -> Scopes {
        let outermost = Scopes::OUTERMOST;
        Scopes(vec![Scope { place: Place::Level, start: 0, depth: 0, parent: outermost, jump: outermost }])
    }

    fn get(&self, id: ScopeId) -> &Scope {
        &self.0[id.0 as usize]
    }

    pub(super) fn place(&self, id: ScopeId) -> Place {
        self.get(id).place
    }

    pub(super) fn add(&mut self, parent: ScopeId, place: Place, start: usize) -> ScopeId {
        let near = self.get(parent);
        let far = self.get(near.jump);
        let are_equally_long = near.depth - far.depth == far.depth - self.get(far.jump).depth;
        let jump = if are_equally_long { far.jump } else { parent };
        self.0.push(Scope { place, start, depth: near.depth + 1, parent, jump });
        ScopeId(self.0.len() as u32 - 1)
    }

    fn ancestor_at(&self, mut id: ScopeId, depth: u32) -> ScopeId {
        while self.get(id).depth > depth {
            let Scope { parent, jump, .. } = *self.get(id);
            id = if self.get(jump).depth >= depth { jump } else { parent };
        }
        id
    }

    /// The innermost scope that holds both.
    pub(super) fn common(&self, one: ScopeId, other: ScopeId) -> ScopeId {
        let depth = self.get(one).depth.min(self.get(other).depth);
        let mut one = self.ancestor_at(one, depth);
        let mut other = self.ancestor_at(other, depth);
        while one != other {
            let a = self.get(one);
            let b = self.get(other);
            (one, other) = if a.jump == b.jump { (a.parent, b.parent) } else { (a.jump, b.jump) };
        }
        one
    }

    /// The last command of the level `outer` that comes no later than its descendant `inner`.
    pub(super) fn entry(&self, outer: ScopeId, inner: ScopeId) -> usize {
        self.get(self.ancestor_at(inner, self.get(outer).depth + 1)).start
    }
}

impl ScopeId {
    /// Scopes are added in the order of the script.
    pub(super) fn earlier(self, other: ScopeId) -> ScopeId {
        ScopeId(self.0.min(other.0))
    }
}
