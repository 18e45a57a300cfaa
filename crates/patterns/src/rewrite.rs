//! Applies rules from the leaves up, the first that fits, until none does.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use smtlib::{Declarations, Formula, NodeId, Op, Replacements};

use crate::build::Misfit;
use crate::census::Census;
use crate::expression::Expression;
use crate::matcher::{Matcher, budget_for, with_stack};
use crate::rule::{InPlace, Rule};
use crate::terms::{Term, Terms};

/// Rules may make so many terms and arguments in any formula, and so many more for each that it had.
const GROWTH_OF_ANY_FORMULA: usize = 1_000_000;
const GROWTH_FOR_EACH: usize = 20;

/// What is to be done next for a term.
enum Step {
    /// Its arguments are rewritten.
    Open(NodeId),
    /// It gets the new arguments, and the rules are tried.
    Close(NodeId),
    /// It becomes what its result has become.
    Take { old: NodeId, result: NodeId },
}

struct Rewriter<'r> {
    formula: Formula,
    declarations: Declarations,
    rules: Census<'r>,
    matcher: Matcher<'r>,
    /// What each term has become, or `None` while it is being rewritten.
    results: HashMap<NodeId, Option<NodeId>>,
    /// How often each rule has been applied.
    uses: Vec<usize>,
    largest_size: usize,
}

/// `formula` with `rules` applied to its assertions. The error names the rule that has failed.
pub fn rewritten<'r>(formula: Formula, rules: impl IntoIterator<Item = &'r Rule>) -> Result<Formula, String> {
    let rules = Census::of(rules);
    let originals = formula.reachable(formula.assertions());
    let mut replacements = Replacements::none(&formula);
    let mut rewriter = Rewriter {
        declarations: Declarations::of(&formula),
        uses: vec![0; rules.rules.len()],
        largest_size: GROWTH_OF_ANY_FORMULA + (GROWTH_FOR_EACH + 1) * size_of(&formula),
        matcher: Matcher::default(),
        results: HashMap::default(),
        formula,
        rules,
    };
    rewriter.matcher.steps_left = 4 * budget_for(&rewriter.formula);
    for old in originals {
        let new = with_stack(|| rewriter.normal_form(old))?;
        replacements.set_with_attributes(&mut rewriter.formula, old, new);
    }
    Ok(rewriter.formula.with_assertions(|_, old| [replacements.of(old)]))
}

fn size_of(formula: &Formula) -> usize {
    formula.node_count() + formula.edge_count()
}

/// The bound variables in `root` that no binder in it binds there.
fn free_variables(formula: &Formula, root: NodeId, steps_left: &mut i64) -> BTreeSet<NodeId> {
    let mut nodes = formula.in_reading_order([root]);
    nodes.sort_unstable();
    let mut free: HashMap<NodeId, BTreeSet<NodeId>> = HashMap::default();
    for node in nodes {
        let (op, children) = formula.term(node);
        let mut variables: BTreeSet<NodeId> =
            children.iter().flat_map(|child| &free[child]).copied().collect();
        variables.extend((op == Op::Bound).then_some(node));
        *steps_left -= 1 + variables.len() as i64;
        if op.is_binder() {
            children[..children.len() - 1].iter().for_each(|variable| _ = variables.remove(variable));
        }
        free.insert(node, variables);
    }
    free.remove(&root).unwrap_or_default()
}

impl Rewriter<'_> {
    fn busiest_rule(&self) -> &str {
        let busiest = (0..self.uses.len()).rev().max_by_key(|&rule| self.uses[rule]);
        busiest.map_or("", |rule| &self.rules.rules[rule].name)
    }

    fn normal_form(&mut self, root: NodeId) -> Result<NodeId, String> {
        let mut steps = vec![Step::Open(root)];
        let mut last_rule = 0;
        while let Some(step) = steps.pop() {
            match step {
                Step::Open(node) => match self.results.get(&node) {
                    Some(Some(_)) => {}
                    Some(None) => {
                        let name = &self.rules.rules[last_rule].name;
                        return Err(format!(
                            "the rule {name} never ends: it brings back a term that is being rewritten"
                        ));
                    }
                    None => {
                        self.results.insert(node, None);
                        steps.push(Step::Close(node));
                        steps.extend(self.formula.children(node).iter().map(|&child| Step::Open(child)));
                    }
                },
                Step::Close(old) => {
                    let rebuilt = self.rebuilt(old);
                    let result = match rebuilt == old {
                        true => self
                            .first_result(old)?
                            .inspect(|&(rule, _)| last_rule = rule)
                            .map(|(_, result)| result),
                        false => Some(rebuilt),
                    };
                    match result {
                        Some(result) => steps.extend([Step::Take { old, result }, Step::Open(result)]),
                        None => _ = self.results.insert(old, Some(old)),
                    }
                }
                Step::Take { old, result } => _ = self.results.insert(old, self.results[&result]),
            }
            if size_of(&self.formula) > self.largest_size {
                let limit = self.largest_size;
                return Err(format!(
                    "the rule {} does not end within the limit of {limit} terms and arguments",
                    self.busiest_rule()
                ));
            }
        }
        Ok(self.results[&root].unwrap_or(root))
    }

    /// `old` with what its arguments have become. A binder keeps its variables.
    fn rebuilt(&mut self, old: NodeId) -> NodeId {
        let (op, children) = self.formula.term(old);
        let kept = if op.is_binder() { children.len() - 1 } else { 0 };
        let new = children[kept..].iter().map(|child| self.results[child].unwrap_or(*child));
        let children = Vec::from_iter(children[..kept].iter().copied().chain(new));
        self.formula.with_children(old, &children)
    }

    /// The first rule that changes `old`, and what it makes of it.
    fn first_result(&mut self, old: NodeId) -> Result<Option<(usize, NodeId)>, String> {
        let term = old.index() as Term;
        for position in Vec::from_iter(self.rules.candidates(&self.formula, term)) {
            let rule = self.rules.rules[position];
            let failure = |cause: &dyn std::fmt::Display| format!("the rule {} fails: {cause}", rule.name);
            let fits = self.matcher.fits(&self.formula, &rule.pattern.root, rule.pattern.holes.len(), term);
            if !fits.map_err(|cause| failure(&cause))? {
                continue;
            }
            let sort = self.formula.sort(old);
            let first_new = self.formula.end();
            let mut site = InPlace {
                formula: &mut self.formula,
                declarations: &self.declarations,
                calculator: &mut self.matcher.calculator,
                bindings: &self.matcher.bindings,
                stand_ins: &[],
            };
            let new = match site.build_as(&rule.template, sort) {
                Ok(new) if new != old => new,
                Ok(_) => continue,
                Err(Misfit::Indices(_)) if rule.rare.is_some() => continue,
                Err(cause) => return Err(failure(&cause)),
            };
            if rule.may_cross_binders() {
                self.check_scopes(rule, old, new, first_new).map_err(|cause| failure(&cause))?;
            }
            self.uses[position] += 1;
            return Ok(Some((position, new)));
        }
        Ok(None)
    }

    /// An error if a bound variable means something else in `new` than in `old`. The rule has made the terms from
    /// `first_new` on.
    fn check_scopes(&mut self, rule: &Rule, old: NodeId, new: NodeId, first_new: Term) -> Result<(), String> {
        let formula = &self.formula;
        let [before, after] =
            [old, new].map(|root| free_variables(formula, root, &mut self.matcher.steps_left));
        if let Some(&freed) = after.difference(&before).next() {
            return Err(format!("it takes the variable `{}` out of its quantifier", formula.name(freed)));
        }
        let binders =
            (first_new..formula.end()).map(NodeId::from).filter(|&node| formula.op(node).is_binder());
        let bound: HashSet<NodeId> =
            binders.flat_map(|binder| formula.children(binder).iter().rev().skip(1).copied()).collect();
        let is_captured = |&&variable: &&NodeId| {
            let has_its_name = |[name, _]: &[String; 2]| name == formula.name(variable);
            let binds_its_name = |inner: &Expression| matches!(inner, Expression::Quantifier { variables, .. } if variables.iter().any(has_its_name));
            bound.contains(&variable) || rule.template.any(&mut { binds_its_name })
        };
        match before.iter().find(is_captured) {
            Some(&variable) => {
                Err(format!("it would capture the bound variable `{}`", formula.name(variable)))
            }
            None => Ok(()),
        }
    }
}
