//! The ways to build a term of some sort from the sorts that a formula has, read off the table of theories.

use foldhash::{HashMap, HashSet};
use smtlib::{Formula, NodeId, Op, Sort};

/// With more sorts than this, only the most frequent ones serve as arguments.
const MOST_SORTS: usize = 7;

/// What stands at the head of an application.
#[derive(Clone, PartialEq)]
pub(crate) enum Head {
    Operator {
        op: Op,
        indices: Vec<u32>,
    },
    /// The function, constructor, selector or tester that this node applies.
    SymbolOf(NodeId),
}

#[derive(Clone)]
pub(crate) struct Rank {
    pub(crate) head: Head,
    pub(crate) arguments: Vec<Sort>,
}

impl Rank {
    pub(crate) fn apply(&self, formula: &mut Formula, arguments: &[NodeId]) -> Option<NodeId> {
        match &self.head {
            Head::Operator { op, indices } => formula.try_apply(*op, indices, arguments),
            Head::SymbolOf(node) => Some(formula.with_children(*node, arguments)),
        }
    }
}

pub(crate) struct Ranks {
    /// The sorts whose terms may be replaced, the most frequent first.
    pub(crate) sorts: Vec<Sort>,
    pub(crate) operators: Vec<Op>,
    /// One application of each symbol.
    pub(crate) applications: Vec<NodeId>,
    /// For each result, the ranks of each head that has any.
    by_result: HashMap<Sort, Vec<Vec<Rank>>>,
}

impl Ranks {
    pub(crate) fn of(formula: &Formula) -> Ranks {
        let live = formula.reachable(formula.assertions());
        let is_ground = formula.ground_nodes();
        let mut counts = vec![0; formula.sorts.all().count()];
        for &id in &live {
            // A logic of floats has decimals and bit literals only to write floats with.
            let sort = formula.sort(id);
            let may_be_notation = sort == Sort::REAL || formula.sorts.width(sort).is_some();
            counts[sort.index()] += usize::from(!(may_be_notation && is_ground[id.index()]));
        }
        let mut sorts: Vec<Sort> = formula.sorts.all().filter(|sort| counts[sort.index()] > 0).collect();
        sorts.retain(|&sort| sort != Sort::UNKNOWN);
        sorts.sort_by_key(|&sort| (sort != Sort::BOOL, std::cmp::Reverse(counts[sort.index()])));

        // Some solvers lack the newest operators, and those outside the standard.
        let used: HashSet<Op> = live.iter().map(|&id| formula.op(id)).collect();
        let is_known = |op: &Op| used.contains(op) || !(op.is_new_in_2_7() || op.is_outside_standard());
        let mut seen = HashSet::default();
        let mut is_new_application = |id: NodeId| {
            let op = formula.op(id);
            matches!(op, Op::Apply | Op::Is) && seen.insert((op, formula.symbol_id(id)))
        };
        Ranks {
            sorts,
            operators: Op::callable().filter(is_known).filter(|&op| op != Op::Power).collect(),
            applications: live.iter().copied().filter(|&id| is_new_application(id)).collect(),
            by_result: HashMap::default(),
        }
    }

    /// The ranks that give `result`, grouped by their head.
    pub(crate) fn giving(&mut self, formula: &Formula, result: Sort) -> &[Vec<Rank>] {
        if !self.by_result.contains_key(&result) {
            let mut groups = self.operator_ranks(formula, result);
            let symbols = self.applications.iter().filter(|&&id| formula.sort(id) == result);
            let rank =
                |&id: &NodeId| Rank { head: Head::SymbolOf(id), arguments: argument_sorts(formula, id) };
            groups.push(symbols.map(rank).collect());
            groups.retain(|group| !group.is_empty());
            self.by_result.insert(result, groups);
        }
        &self.by_result[&result]
    }

    fn operator_ranks(&self, formula: &Formula, result: Sort) -> Vec<Vec<Rank>> {
        let mut sorts: Vec<Sort> = self.sorts.iter().copied().take(MOST_SORTS).collect();
        sorts.extend(Some(result).filter(|result| !sorts.contains(result)));
        let mut lists: Vec<Vec<Sort>> = vec![Vec::new()];
        for position in 0.. {
            let Some(shorter) = lists.get(position).filter(|list| list.len() < 3).cloned() else { break };
            lists.extend(sorts.iter().map(|&sort| [&shorter[..], &[sort]].concat()));
        }
        lists.push(vec![Sort::ROUNDING_MODE, result, result, result]);

        let mut table = formula.sorts.clone();
        let mut groups = Vec::new();
        for &op in &self.operators {
            let mut ranks = Vec::new();
            for arguments in lists.iter().filter(|list| is_plain_use(op, list)) {
                for indices in index_choices(formula, op, arguments, result) {
                    if op.takes(&mut table, &indices, arguments) == Some(result) {
                        ranks.push(Rank {
                            head: Head::Operator { op, indices },
                            arguments: arguments.clone(),
                        });
                    }
                }
            }
            // An operator that takes any number of arguments gets two.
            let fewest = ranks.iter().map(|rank| rank.arguments.len()).min().unwrap_or(0);
            ranks.retain(|rank| rank.arguments.len() <= fewest.max(2));
            groups.push(ranks);
        }
        groups
    }
}

pub(crate) fn argument_sorts(formula: &Formula, id: NodeId) -> Vec<Sort> {
    formula.children(id).iter().map(|&child| formula.sort(child)).collect()
}

/// The reader lets an integer stand for a real, but a new term should not lean on that.
pub(crate) fn is_plain_use(op: Op, arguments: &[Sort]) -> bool {
    let has = |sort| arguments.contains(&sort);
    match op {
        Op::RealDiv | Op::Floor | Op::IsInt | Op::ToFp => !has(Sort::INT),
        Op::ToReal | Op::Abs => !has(Sort::REAL),
        Op::Select | Op::Store => true,
        _ => !(has(Sort::INT) && has(Sort::REAL)),
    }
}

/// Some indices with which `op` might turn `arguments` into `result`.
fn index_choices(formula: &Formula, op: Op, arguments: &[Sort], result: Sort) -> Vec<Vec<u32>> {
    let sorts = &formula.sorts;
    let to = sorts.width(result).unwrap_or(1);
    let from = arguments.first().and_then(|&sort| sorts.width(sort)).unwrap_or(1);
    match (op, sorts.float_format(result)) {
        _ if !op.is_indexed() => vec![Vec::new()],
        (Op::ReLoop, _) => vec![vec![0, 1], vec![0, 3], vec![1, 2], vec![2, 2], vec![2, 3], vec![2, 1]],
        (Op::RePower | Op::RotateLeft | Op::RotateRight, _) => vec![vec![1], vec![2], vec![3]],
        (Op::Extract, _) if from > to => vec![vec![to - 1, 0], vec![from - 1, from - to]],
        (Op::ZeroExtend | Op::SignExtend, _) if to > from => vec![vec![to - from]],
        (Op::Repeat, _) if to > from => vec![vec![to / from]],
        (Op::Extract | Op::ZeroExtend | Op::SignExtend | Op::Repeat, _) => Vec::new(),
        (_, Some(format)) if op.index_count() == 2 => vec![vec![format.exponent, format.significand]],
        _ if op.index_count() == 1 => vec![vec![to]],
        _ => Vec::new(),
    }
}
