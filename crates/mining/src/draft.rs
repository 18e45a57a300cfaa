//! A pattern while it is being grown: a tree of places, each with a test of the term that stands there.

use crate::digest::{Digest, Head};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Test {
    /// Any term. A later place repeats it.
    Hole,
    Variable,
    Literal,
    /// The term of this earlier place.
    Same(u8),
    /// Without an arity it may have any number of arguments.
    Head {
        head: u32,
        arity: Option<u8>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    /// An earlier place. That of the root means nothing.
    pub(crate) parent: u8,
    /// Without one, it is any argument that no other place has.
    pub(crate) position: Option<u8>,
    pub(crate) test: Test,
}

/// The root comes first.
#[derive(Debug, Clone, Default)]
pub(crate) struct Draft(pub(crate) Vec<Place>);

/// A term is tried in at most so many of the ways in which a draft fits it.
const MOST_WAYS: usize = 16;

impl Test {
    pub(crate) fn head(self) -> Option<u32> {
        if let Test::Head { head, .. } = self { Some(head) } else { None }
    }
    /// `bound` has the nodes of the earlier places.
    fn holds(self, digest: &Digest, position: u32, bound: &[u32]) -> bool {
        let node = &digest.nodes[position as usize];
        match self {
            Test::Hole => true,
            Test::Variable => node.is_variable,
            Test::Literal => node.is_literal,
            Test::Same(place) => bound[place as usize] == position,
            Test::Head { head, arity } => {
                node.heads.contains(&Some(head)) && arity.is_none_or(|arity| u32::from(arity) == node.arity)
            }
        }
    }
}

impl Draft {
    /// The places directly below `parent`.
    pub(crate) fn below(&self, parent: usize) -> impl Iterator<Item = usize> {
        (parent + 1..self.0.len()).filter(move |&place| self.0[place].parent as usize == parent)
    }

    /// How many places it has, and how many of those take any number of arguments.
    pub(crate) fn wordiness(&self) -> (usize, usize) {
        (
            self.0.len(),
            self.0.iter().filter(|place| matches!(place.test, Test::Head { arity: None, .. })).count(),
        )
    }

    /// Calls `visit` with the node of each place, for some of the ways in which it fits `root`.
    pub(crate) fn each_way(
        &self,
        digest: &Digest,
        root: u32,
        bound: &mut Vec<u32>,
        visit: &mut impl FnMut(&[u32]),
    ) {
        if self.0[0].test.holds(digest, root, &[]) {
            bound.clear();
            bound.push(root);
            self.bind_rest(digest, bound, &mut { MOST_WAYS }, visit);
        }
    }

    fn bind_rest(
        &self,
        digest: &Digest,
        bound: &mut Vec<u32>,
        ways_left: &mut usize,
        visit: &mut impl FnMut(&[u32]),
    ) {
        let Some(place) = self.0.get(bound.len()) else {
            *ways_left -= 1;
            return visit(bound);
        };
        let parent = place.parent as usize;
        for (position, &child) in digest.children(bound[parent]).iter().enumerate() {
            let fits = place.position.is_none_or(|wanted| wanted as usize == position)
                && place.test.holds(digest, child, bound)
                && (place.position.is_some() || self.is_free(digest, bound, parent, position));
            if fits && *ways_left > 0 {
                bound.push(child);
                self.bind_rest(digest, bound, ways_left, visit);
                bound.pop();
            }
        }
    }

    /// Whether none of the places that are `bound` has the argument at `position` of the place `parent`.
    pub(crate) fn is_free(&self, digest: &Digest, bound: &[u32], parent: usize, position: usize) -> bool {
        let arguments = digest.children(bound[parent]);
        let mut taken = 0;
        for place in self.below(parent).take_while(|&place| place < bound.len()) {
            match self.0[place].position {
                Some(own) if own as usize == position => return false,
                Some(_) => {}
                None => taken += usize::from(bound[place] == arguments[position]),
            }
        }
        // Of equal arguments, the first ones count as taken.
        taken == 0
            || arguments[..position].iter().filter(|&&other| other == arguments[position]).count() >= taken
    }

    /// As `matches` takes it. Its named holes get `names`, in the order of the text.
    pub(crate) fn text(&self, heads: &[Head], names: &[&str]) -> String {
        let mut named = Vec::new();
        self.text_of(0, heads, &mut |place| {
            if !named.contains(&place) {
                named.push(place);
            }
            let at = named.iter().position(|&other| other == place).unwrap_or_default();
            names.get(at).map_or_else(|| format!("x{at}"), |name| (*name).into())
        })
    }

    fn text_of(&self, place: usize, heads: &[Head], name_of: &mut dyn FnMut(usize) -> String) -> String {
        let is_repeated = self.0.iter().any(|other| other.test == Test::Same(place as u8));
        let (head, arity) = match self.0[place].test {
            Test::Hole => return format!("?{}", name_of(place)),
            Test::Same(earlier) => return format!("?{}", name_of(earlier.into())),
            Test::Variable if is_repeated => return format!("?{}:variable", name_of(place)),
            Test::Variable => return "?:variable".into(),
            Test::Literal => return "?:literal".into(),
            Test::Head { head, arity: Some(0) } => return heads[head as usize].text.clone(),
            Test::Head { head, arity } => (&heads[head as usize], arity.map(usize::from)),
        };
        let mut places = Vec::from_iter(self.below(place));
        // Arguments in any order stand as people write them: variables, then applications, then values.
        places.sort_by_cached_key(|&below| {
            let is_value = matches!(self.0[below].test, Test::Literal | Test::Head { arity: Some(0), .. });
            let text = self.text_of(below, heads, &mut |_| String::new());
            (self.0[below].position, is_value, text.starts_with('('), text)
        });
        let mut arguments: Vec<String> = Vec::new();
        for below in places {
            let gap = self.0[below].position.map_or(0, usize::from);
            arguments.resize(arguments.len().max(gap), "?".into());
            arguments.push(self.text_of(below, heads, name_of));
        }
        let rest = || "...".to_owned();
        match arity {
            Some(arity) => arguments.resize(arity, "?".into()),
            None if head.op.is_binder() => arguments.insert(0, rest()),
            None if head.op.is_commutative() || arguments.is_empty() => arguments.push(rest()),
            None => arguments = [vec![rest()], arguments, vec![rest()]].concat(),
        }
        format!("({} {})", head.text, arguments.join(" "))
    }
}
