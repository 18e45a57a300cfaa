//! Evaluates a formula under a partial assignment, noting what each value read and what each open term needs next.
//!
//! A string variable of known length is a word of placeholders, one for each character. Operators that only
//! move characters pass those on; the others look them up, and that is a read.

use analysis::Definitions;
use smtlib::eval::{Evaluator, Value};
use smtlib::{Formula, MAX_CHAR, NodeId, Op, Word};

use super::depths::Depths;

const PLACEHOLDERS: u32 = MAX_CHAR + 1;

/// Something that the search can choose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unknown {
    /// The value of a Boolean or integer variable, or the length of a string variable.
    Variable(NodeId),
    /// A character, and the one that it was compared with.
    Letter(usize, Option<u32>),
}

/// What an open term needs; `None` if no choice helps, as after a division by zero.
type Need = Option<Unknown>;

/// Lengths come before letters, because they decide which letters there are.
fn sooner(a: Need, b: Need) -> Need {
    if matches!((a, b), (None, _) | (Some(Unknown::Letter(..)), Some(Unknown::Variable(_)))) { b } else { a }
}

pub(super) struct PartialModel<'a> {
    pub(super) formula: &'a Formula,
    pub(super) definitions: &'a Definitions,
    evaluator: Evaluator,
    /// These three by node.
    pub(super) values: Vec<Option<Value>>,
    pub(super) reads: Vec<Depths>,
    pub(super) needs: Vec<Need>,
    /// For each placeholder its character, and the depth at which that was chosen.
    pub(super) letters: Vec<Option<(u32, usize)>>,
    /// The nodes in the order in which they got their values, each with the bytes kept up to it.
    trail: Vec<(NodeId, usize)>,
}

/// A point to come back to.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize, usize);

impl<'a> PartialModel<'a> {
    pub(super) fn new(formula: &'a Formula, definitions: &'a Definitions) -> Self {
        let size = formula.node_count();
        let values = vec![None; size];
        let reads = vec![Depths::default(); size];
        let needs = vec![None; size];
        PartialModel {
            formula,
            definitions,
            evaluator: Evaluator::default(),
            values,
            reads,
            needs,
            letters: Vec::new(),
            trail: Vec::new(),
        }
    }

    pub(super) fn memory(&self) -> usize {
        self.trail.last().map_or(0, |&(_, bytes)| bytes) + 24 * self.letters.len() + self.evaluator.memory()
    }

    pub(super) fn mark(&self) -> Mark {
        Mark(self.trail.len(), self.letters.len())
    }

    pub(super) fn undo(&mut self, Mark(nodes, letters): Mark) {
        self.trail.drain(nodes..).for_each(|(id, _)| self.values[id.index()] = None);
        self.letters.truncate(letters);
    }

    pub(super) fn set(&mut self, id: NodeId, value: Value, reads: Depths) {
        let added = if let Value::Word(word) = &value { 4 * word.len() } else { 0 };
        self.trail.push((id, self.trail.last().map_or(0, |&(_, bytes)| bytes) + added));
        self.values[id.index()] = Some(value);
        self.reads[id.index()] = reads;
    }

    /// A word of new placeholders.
    pub(super) fn blank(&mut self, length: usize) -> Value {
        let first = PLACEHOLDERS + self.letters.len() as u32;
        self.letters.resize(self.letters.len() + length, None);
        Value::Word((first..first + length as u32).collect())
    }

    /// The character that `code` stands for, or else its open placeholder.
    pub(super) fn letter(&self, code: u32, reads: &mut Depths) -> Result<u32, usize> {
        let Some(index) = code.checked_sub(PLACEHOLDERS) else { return Ok(code) };
        let (code, depth) = self.letters[index as usize].ok_or(index as usize)?;
        *reads |= Depths::only(depth);
        Ok(code)
    }

    /// Gives the node its value if it has one by now, or else notes what it needs.
    pub(super) fn visit(&mut self, id: NodeId) {
        let mut reads = Depths::default();
        match self.value(id, &mut reads) {
            Ok(value) => self.set(id, value, reads),
            Err(need) => self.needs[id.index()] = need,
        }
    }

    fn known(&self, id: NodeId, reads: &mut Depths) -> Result<Value, Need> {
        let value = self.values[id.index()].clone().ok_or(self.needs[id.index()])?;
        *reads |= self.reads[id.index()];
        Ok(value)
    }

    fn value(&mut self, id: NodeId, reads: &mut Depths) -> Result<Value, Need> {
        let (op, children) = self.formula.term(id);
        let deciding = |value| {
            let those =
                children.iter().filter(|child| self.values[child.index()] == Some(Value::Bool(value)));
            those.min_by_key(|child| self.reads[child.index()])
        };
        match (op, children) {
            (Op::Variable, _) => {
                return self.known(self.definitions.terms.get(&id).ok_or(Unknown::Variable(id))?.0, reads);
            }
            (Op::Ite, &[condition, then, otherwise]) => {
                let branch =
                    if self.known(condition, reads)? == Value::Bool(true) { then } else { otherwise };
                return self.known(branch, reads);
            }
            (Op::And | Op::Or, _) if let Some(&child) = deciding(op == Op::Or) => {
                return self.known(child, reads);
            }
            _ => {}
        }
        let open = children.iter().filter(|child| self.values[child.index()].is_none());
        let need = open.map(|child| self.needs[child.index()]).reduce(sooner);
        if let (Some(need), false) = (need, op == Op::Implies) {
            return Err(need);
        }
        let mut arguments: Vec<Option<Value>> =
            children.iter().map(|&child| self.known(child, reads).ok()).collect();
        match (op, &arguments[..]) {
            (Op::Concat | Op::Len | Op::At | Op::Substr, _) => {}
            (Op::InRe, [Some(Value::Word(word)), Some(Value::Regex(regex))]) => {
                let letters: Vec<_> = word.iter().map(|&code| self.letter(code, reads)).collect();
                let open =
                    letters.iter().find_map(|letter| letter.err()).map(|index| Unknown::Letter(index, None));
                return self
                    .evaluator
                    .matches_partly(*regex, letters.into_iter().map(Result::ok))
                    .map(Value::Bool)
                    .ok_or(open);
            }
            (_, [Some(Value::Word(a)), Some(Value::Word(b)), rest @ ..])
                if let Some(value) = self.compare(op, a, b, rest, reads) =>
            {
                return value;
            }
            _ => {
                for word in arguments.iter_mut().filter_map(|argument| {
                    if let Some(Value::Word(word)) = argument { Some(word) } else { None }
                }) {
                    *word = word
                        .iter()
                        .map(|&code| self.letter(code, reads).map_err(|index| Unknown::Letter(index, None)))
                        .collect::<Result<_, _>>()?;
                }
            }
        }
        self.evaluator.step(self.formula, id, &arguments.iter().collect::<Vec<_>>()).ok_or(need.flatten())
    }

    /// The operators that can do with some of the characters of two words.
    fn compare(
        &self,
        op: Op,
        a: &Word,
        b: &Word,
        rest: &[Option<Value>],
        reads: &mut Depths,
    ) -> Option<Result<Value, Need>> {
        let truth = match (op, rest) {
            (Op::Eq | Op::Distinct, []) => self.equal(a, b, reads).map(|equal| equal == (op == Op::Eq)),
            (Op::PrefixOf, _) => self.equal(a, &b[..a.len().min(b.len())], reads),
            (Op::SuffixOf, _) => self.equal(a, &b[b.len().saturating_sub(a.len())..], reads),
            (Op::Contains, _) => self.find(a, b, 0, reads).map(|found| found.is_some()),
            (Op::IndexOf, [Some(Value::Int(from))]) => {
                let found = self.find(a, b, usize::try_from(&**from).unwrap_or(usize::MAX), reads);
                return Some(found.map(|found| Value::int(found.map_or(-1, |at| at as i64))));
            }
            _ => return None,
        };
        Some(truth.map(Value::Bool))
    }

    /// One differing pair decides, and is then all that was read.
    fn equal(&self, a: &Word, b: &Word, reads: &mut Depths) -> Result<bool, Need> {
        if a.len() != b.len() {
            return Ok(false);
        }
        let mut all = Depths::default();
        let mut need = None;
        for (&a, &b) in a.iter().zip(b).filter(|(a, b)| a != b) {
            let mut pair = Depths::default();
            match (self.letter(a, &mut pair), self.letter(b, &mut pair)) {
                (Ok(a), Ok(b)) if a != b => {
                    *reads |= pair;
                    return Ok(false);
                }
                (Ok(_), Ok(_)) => all |= pair,
                (Err(index), Ok(other)) | (Ok(other), Err(index))
                    if !matches!(need, Some(Unknown::Letter(_, Some(_)))) =>
                {
                    need = Some(Unknown::Letter(index, Some(other)));
                }
                (Err(index), _) | (_, Err(index)) => need = need.or(Some(Unknown::Letter(index, None))),
            }
        }
        *reads |= all;
        if need.is_some() { Err(need) } else { Ok(true) }
    }

    fn find(&self, text: &Word, part: &Word, from: usize, reads: &mut Depths) -> Result<Option<usize>, Need> {
        for at in from..(text.len() + 1).saturating_sub(part.len()) {
            if self.equal(&text[at..at + part.len()], part, reads)? {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}
