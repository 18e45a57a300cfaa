//! Greedy reduction: drops conjuncts, then replaces subterms by smaller ones, while a test keeps holding.

use foldhash::HashSet;

use super::{Action, Function};
use crate::analysis::conjuncts;
use crate::smtlib::{Formula, NodeId, Op, Printer, Sort};

pub(super) const FUNCTION: Function = Function {
    name: "Shrink",
    about: "Makes each instance as small as 1,000 tries can while a QLANG condition keeps holding. Skips those where it does not hold",
    action: Action::Shrink,
};

const TRIES: usize = 1000;

struct Shrinking<'a, E> {
    best: Formula,
    test: &'a dyn Fn(&Formula) -> Result<bool, E>,
    /// The scripts that have been tested.
    tried: HashSet<String>,
}

/// Every accepted step lowers this, so shrinking ends.
fn weight(formula: &Formula) -> (i64, usize) {
    let occurrences = formula.occurrences(formula.assertions());
    let own = |id| match formula.op(id) {
        Op::Literal => 1 + formula.word(id).len() as i64,
        Op::Numeral => {
            1 + formula
                .small_integer(id)
                .map_or(64, |value| value.checked_ilog2().map_or(0, |bits| i64::from(bits) + 1))
        }
        _ => 3,
    };
    (
        formula
            .ids()
            .fold(0, |sum: i64, id| sum.saturating_add(occurrences[id.index()].saturating_mul(own(id)))),
        formula.symbols.len(),
    )
}

/// A small formula on which `test` holds, or `None` if it does not hold on the first query of `formula`.
pub(crate) fn shrink<E>(
    formula: Formula,
    test: &dyn Fn(&Formula) -> Result<bool, E>,
) -> Result<Option<Formula>, E> {
    let best = formula.into_first_query();
    if !test(&best)? {
        return Ok(None);
    }
    let mut own = Shrinking { best, test, tried: HashSet::default() };
    own.best.status = None;
    own.accept(own.best.excerpt(&conjuncts(&own.best)))?;
    loop {
        let before = weight(&own.best);
        own.drop_conjuncts()?;
        own.replace_subterms()?;
        if weight(&own.best) >= before {
            return Ok(Some(own.best));
        }
    }
}

impl<E> Shrinking<'_, E> {
    fn accept(&mut self, candidate: Formula) -> Result<bool, E> {
        let is_new = |tried: &mut HashSet<String>| {
            Printer::new(&candidate).script().is_ok_and(|script| tried.insert(script))
        };
        let better = self.tried.len() < TRIES
            && weight(&candidate) < weight(&self.best)
            && is_new(&mut self.tried)
            && (self.test)(&candidate)?;
        if better {
            self.best = candidate;
        }
        Ok(better)
    }

    fn drop_conjuncts(&mut self) -> Result<(), E> {
        let mut size = conjuncts(&self.best).len();
        while size > 1 {
            size = size.div_ceil(2);
            let mut start = 0;
            while self.tried.len() < TRIES
                && let Some(all) = Some(conjuncts(&self.best)).filter(|all| start < all.len())
            {
                let rest = [&all[..start], &all[all.len().min(start + size)..]].concat();
                if !self.accept(self.best.excerpt(&rest))? {
                    start += size;
                }
            }
        }
        Ok(())
    }

    /// From the top, where one step takes the most away.
    fn replace_subterms(&mut self) -> Result<(), E> {
        let mut position = 0;
        while self.tried.len() < TRIES
            && let Some(&id) = self.best.in_reading_order(self.best.assertions()).get_index(position)
        {
            let (mut scratch, mut better) = (self.best.clone(), false);
            for smaller in smaller_terms(&mut scratch, id) {
                if !better && let Some(candidate) = scratch.replaced(id, smaller) {
                    better = self.accept(candidate)?;
                }
            }
            position += usize::from(!better);
        }
        Ok(())
    }
}

fn smaller_terms(formula: &mut Formula, id: NodeId) -> Vec<NodeId> {
    let (op, sort, children) = (formula.op(id), formula.sort(id), formula.children(id).to_vec());
    let mut terms = match sort {
        _ if op == Op::Bound => return Vec::new(),
        Sort::BOOL => vec![formula.boolean(true), formula.boolean(false)],
        Sort::INT => vec![formula.integer("0"), formula.integer("1")],
        Sort::STRING => vec![formula.literal(Vec::new()), formula.literal(vec![97])],
        Sort::REGEX => [Op::ReNone, Op::ReAll, Op::ReAllChar].map(|op| formula.apply(op, &[])).into(),
        _ => Vec::new(),
    };
    // The nearest terms of the same sort, but none from inside a binder.
    let (mut pending, mut seen) = (vec![id], HashSet::default());
    while let Some(next) = pending.pop().filter(|_| terms.len() < 12) {
        if next != id && formula.sort(next) == sort {
            terms.push(next);
        } else if !formula.op(next).is_binder() {
            pending.extend(formula.children(next).iter().filter(|&&child| seen.insert(child)));
        }
    }
    if children.len() > 2
        && op.takes(&children[1..].iter().map(|&child| formula.sort(child)).collect::<Vec<_>>()) == Some(sort)
    {
        terms.extend(
            without_parts(&children)
                .iter()
                .filter(|rest| rest.len() > 1)
                .map(|rest| formula.with_children(id, rest)),
        );
    }
    match op {
        Op::Literal => {
            terms.extend(without_parts(formula.word(id)).into_iter().map(|rest| formula.literal(rest)))
        }
        Op::Numeral => {
            terms.extend(formula.small_integer(id).map(|value| formula.integer(&(value / 2).to_string())))
        }
        Op::Variable => terms.extend(
            formula
                .ids()
                .find(|&other| other != id && formula.op(other) == op && formula.sort(other) == sort),
        ),
        _ => {}
    }
    terms
}

/// `items` without each half, and then without each eighth.
fn without_parts<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    let without = |size: usize| {
        (0..items.len())
            .step_by(size)
            .map(move |start| [&items[..start], &items[items.len().min(start + size)..]].concat())
    };
    [2, 8].into_iter().flat_map(|parts| without(items.len().div_ceil(parts).max(1))).collect()
}
