//! The steps that know sorts: dropping conjuncts, and replacing a subterm by a smaller one of its sort.

use analysis::conjuncts;
use foldhash::HashSet;
use smtlib::{Formula, NodeId, Op, Printer, Sort, add_counts};

use super::{Shrinker, chunks, deepest_first, halved};
use crate::replace::replaced;

/// How many nearby terms are tried in the place of one.
const NEAREST: usize = 8;

type Printed = (Formula, String);

fn printed(formula: Formula) -> Option<Printed> {
    let script = Printer::new(&formula).script().ok()?;
    Some((formula, script))
}

impl<E: Send> Shrinker<'_, E> {
    pub(super) fn formula_and_text(&mut self, formula: Formula) -> Result<Option<Printed>, E> {
        let mut formula = formula.into_first_query();
        let Some(whole) = Printer::new(&formula).script().ok() else { return Ok(None) };
        if !(self.test)(whole.as_bytes())? {
            return Ok(None);
        }
        self.shortest = whole.len();
        // The status of a smaller formula is not known.
        formula.status = None;
        let mut best = (formula, whole);
        loop {
            let before = self.shortest;
            self.drop_conjuncts(&mut best)?;
            self.replace_subterms(&mut best)?;
            if self.shortest >= before {
                return Ok(Some(best));
            }
        }
    }

    fn drop_conjuncts(&mut self, best: &mut Printed) -> Result<(), E> {
        let mut size = conjuncts(&best.0).len().max(1);
        while size > 0 {
            let mut end = usize::MAX;
            loop {
                let all = conjuncts(&best.0);
                let without = |range: std::ops::Range<usize>| {
                    let (formula, text) =
                        printed(best.0.excerpt(&[&all[..range.start], &all[range.end..]].concat()))?;
                    Some(((range.start, formula), text))
                };
                let Some(((start, formula), text)) =
                    self.first_passing(chunks(all.len().min(end), size).map(without))?
                else {
                    break;
                };
                end = start;
                *best = (formula, text);
            }
            size = halved(size);
        }
        // Unused declarations go even if no conjunct does.
        let all: Vec<NodeId> = best.0.assertions().collect();
        if let Some(smaller) = self.first_passing([printed(best.0.excerpt(&all))].into_iter())? {
            *best = smaller;
        }
        Ok(())
    }

    /// Goes from the top, where one step takes the most away.
    fn replace_subterms(&mut self, best: &mut Printed) -> Result<(), E> {
        let mut start = 0;
        loop {
            let formula = &best.0;
            let roots = best.0.assertions().collect::<Vec<_>>();
            let order = formula.in_reading_order(roots.iter().copied());
            let sizes = tree_sizes(formula);
            let roots = &roots;
            let sizes = &sizes;
            let candidates = order.iter().enumerate().skip(start).flat_map(|(position, &id)| {
                let mut scratch = formula.clone();
                smaller_terms(&mut scratch, id, sizes).into_iter().map(move |smaller| {
                    let roots = replaced(&mut scratch, roots, id, smaller)?;
                    let (candidate, text) = printed(scratch.excerpt(&roots))?;
                    Some(((position, candidate), text))
                })
            });
            let Some(((position, candidate), text)) = self.first_passing(candidates)? else { return Ok(()) };
            start = position;
            *best = (candidate, text);
        }
    }
}

/// For each node, how many nodes its expanded tree has.
fn tree_sizes(formula: &Formula) -> Vec<i64> {
    let mut sizes = Vec::with_capacity(formula.node_count());
    for id in formula.ids() {
        sizes.push(formula.children(id).iter().map(|child| sizes[child.index()]).fold(1, add_counts));
    }
    sizes
}

fn smaller_terms(formula: &mut Formula, id: NodeId, sizes: &[i64]) -> Vec<NodeId> {
    let op = formula.op(id);
    let sort = formula.sort(id);
    let children = formula.children(id).to_vec();
    if op == Op::Bound || sort == Sort::UNKNOWN {
        return Vec::new();
    }
    let is_other_variable = |other: &NodeId| *other != id && formula.op(*other) == Op::Variable;
    let variable = formula.ids().filter(is_other_variable).find(|&other| formula.sort(other) == sort);
    let mut terms = plainest_values(formula, sort);
    terms.extend(variable);
    if !children.is_empty() && sort != Sort::REGEX {
        terms.push(formula.variable("x", sort));
    }
    terms.extend(subterms_of_the_same_sort(formula, id, sizes));
    if children.len() > 2 && !op.is_binder() {
        for rest in without_parts(&children) {
            terms.extend(formula.try_apply(op, &[], &rest).filter(|&shorter| formula.sort(shorter) == sort));
        }
    }
    if op == Op::Literal {
        terms.extend(without_parts(formula.word(id)).into_iter().map(|rest| formula.literal(rest)));
    } else if let (Op::Numeral, Some(value)) = (op, formula.small_integer(id)) {
        terms.push(formula.numeral(&(value / 10).to_string(), sort));
    }
    terms
}

fn plainest_values(formula: &mut Formula, sort: Sort) -> Vec<NodeId> {
    match sort {
        Sort::BOOL => vec![formula.boolean(true), formula.boolean(false)],
        Sort::INT | Sort::REAL => vec![formula.numeral("0", sort), formula.numeral("1", sort)],
        Sort::STRING => vec![formula.literal(Vec::new()), formula.literal(vec![u32::from('a')])],
        Sort::REGEX => [Op::ReNone, Op::ReAll, Op::ReAllChar].map(|op| formula.apply(op, &[])).into(),
        Sort::ROUNDING_MODE => vec![formula.apply(Op::Rne, &[])],
        _ => match (formula.sorts.width(sort), formula.sorts.float_format(sort)) {
            (Some(width), _) => vec![formula.small_bits(0, width), formula.small_bits(1, width)],
            (_, Some(format)) => {
                Vec::from_iter(formula.try_apply(Op::PlusZero, &[format.exponent, format.significand], &[]))
            }
            _ => Vec::new(),
        },
    }
}

/// Some that lie far down the path of the largest arguments, and then the nearest ones. None is inside a binder.
fn subterms_of_the_same_sort(formula: &Formula, id: NodeId, sizes: &[i64]) -> Vec<NodeId> {
    let arguments = |id: NodeId| if formula.op(id).is_binder() { &[] } else { formula.children(id) };
    let largest = |&id: &NodeId| arguments(id).iter().copied().max_by_key(|child| sizes[child.index()]);
    let mut path: Vec<NodeId> = std::iter::successors(largest(&id), largest).collect();
    path.retain(|&inner| formula.sort(inner) == formula.sort(id));
    let mut terms: Vec<NodeId> = deepest_first(&path).collect();

    let mut pending = arguments(id).to_vec();
    let mut seen = HashSet::default();
    let most = terms.len() + NEAREST;
    while terms.len() < most
        && let Some(next) = pending.pop()
    {
        if formula.sort(next) == formula.sort(id) {
            terms.push(next);
        } else {
            pending.extend(arguments(next).iter().filter(|&&child| seen.insert(child)));
        }
    }
    terms
}

/// `items` without each half, and then without each eighth.
fn without_parts<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    let ranges = [2, 8].into_iter().flat_map(|parts| chunks(items.len(), items.len().div_ceil(parts).max(1)));
    ranges.map(|range| [&items[..range.start], &items[range.end..]].concat()).collect()
}
