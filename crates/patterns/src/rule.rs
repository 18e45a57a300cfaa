//! A rule: a pattern, and the term that takes the place of its matches.

use smtlib::eval::Value;
use smtlib::{Declarations, Formula, NodeId, Op, Sort};

use crate::binding::Binding;
use crate::build::{Misfit, Site, as_real};
use crate::calculator::Calculator;
use crate::expression::{Expression, Function};
use crate::matcher::{Matcher, budget_for, with_stack};
use crate::parse::ExpressionParser;
use crate::part::{Form, Head};
use crate::pattern::{MAX_SIZE, Pattern};
use crate::syntax::{Fault, Tree};
use crate::terms::Term;

/// Of a very long list, the further terms stay as they are in a challenge.
const MOST_STAND_INS: usize = 1000;

#[derive(Debug, Clone)]
pub struct Rule {
    pub name: String,
    /// With its condition, if it has one.
    pub(crate) pattern: Pattern,
    pub(crate) template: Expression,
    pub(crate) rare: Option<RareParts>,
}

/// What only a rule in RARE has.
#[derive(Debug, Clone)]
pub(crate) struct RareParts {
    /// As a term, over the same holes.
    pub(crate) left: Expression,
    /// The condition, and the left side without it.
    pub(crate) conditional: Option<(Expression, Pattern)>,
}

/// Builds in the formula in which a rule has matched.
pub(crate) struct InPlace<'a> {
    pub(crate) formula: &'a mut Formula,
    pub(crate) declarations: &'a Declarations,
    pub(crate) calculator: &'a mut Calculator,
    pub(crate) bindings: &'a [Option<Binding>],
    /// Some matched terms, each with the node that is built in its place.
    pub(crate) stand_ins: &'a [(Term, NodeId)],
}

impl Site for InPlace<'_> {
    fn formula(&mut self) -> (&mut Formula, &Declarations) {
        (self.formula, self.declarations)
    }

    fn binding(&self, hole: usize) -> Option<&Binding> {
        self.bindings[hole].as_ref()
    }

    fn node(&mut self, term: Term) -> NodeId {
        self.stand_ins.iter().find(|(matched, _)| *matched == term).map_or(term.into(), |&(_, node)| node)
    }

    fn terms_of(&self, binding: &Binding) -> Vec<Term> {
        binding.terms(self.formula)
    }

    fn text_of(&self, binding: &Binding) -> String {
        binding.text(self.formula, usize::MAX)
    }

    fn value(&mut self, expression: &Expression) -> Option<Value> {
        self.calculator.value(self.formula, expression, self.bindings)
    }
}

impl InPlace<'_> {
    /// `expression` as a term that can stand where one of `sort` does.
    pub(crate) fn build_as(&mut self, expression: &Expression, sort: Sort) -> Result<NodeId, Misfit> {
        let mut node = self.build(expression)?;
        if sort == Sort::REAL {
            node = as_real(self.formula, node);
        }
        let [wanted, found] = [sort, self.formula.sort(node)].map(|sort| self.formula.sorts.text(sort));
        if wanted == found {
            Ok(node)
        } else {
            Err(Misfit::Other(format!("its result has the sort {found}, not {wanted}")))
        }
    }
}

/// The template of `tree`, over the holes that `pattern` always binds.
pub(crate) fn template_of(tree: &Tree, pattern: &Pattern) -> Result<Expression, Fault> {
    if tree.size() > MAX_SIZE {
        return Err(tree.fault(format!("past the limit of {MAX_SIZE} parts in a template")));
    }
    let template = with_stack(|| ExpressionParser::of_template(&pattern.holes).parse(tree))?;
    match template.holes() & !pattern.root.binds {
        0 => Ok(template),
        unbound => {
            let name = &pattern.holes[unbound.trailing_zeros() as usize].name;
            Err(tree.fault(format!("the pattern may match without binding `?{name}`")))
        }
    }
}

impl Rule {
    /// A fault is one of `template`.
    pub fn new(name: &str, pattern: Pattern, template: &str) -> Result<Rule, Fault> {
        let template = template_of(&Tree::only_in(template, "template")?, &pattern)?;
        Ok(Rule { name: name.into(), pattern, template, rare: None })
    }

    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// Its pattern without the condition of a rule in RARE.
    pub(crate) fn left_side(&self) -> &Pattern {
        let conditional = self.rare.as_ref().and_then(|rare| rare.conditional.as_ref());
        conditional.map_or(&self.pattern, |(_, left)| left)
    }

    /// Whether it may move a term into a quantifier or out of one.
    pub(crate) fn may_cross_binders(&self) -> bool {
        let in_pattern = self.pattern.root.any(&mut |part| match &part.form {
            Form::Apply(application) => {
                matches!(application.head, Head::Operator { op, .. } if op.is_binder())
            }
            form => matches!(form, Form::Has(_)),
        });
        in_pattern
            || self.template.any(&mut |inner| match inner {
                Expression::Apply(Function::Operator { op, .. }, _) => op.is_binder(),
                other => matches!(other, Expression::Quantifier { .. }),
            })
    }

    /// A formula that is satisfiable just if this rule in RARE is unsound at the sorts, indices and literals of one of
    /// its matches in `formula`. Each other term that it has matched becomes a constant with the name of its hole.
    ///
    /// One that `is_general` also has a constant for a literal that is no index, and two for two holes with one term.
    pub fn challenge(&self, formula: &Formula, is_general: bool) -> Option<Formula> {
        let rare = self.rare.as_ref()?;
        let live = formula.reachable(formula.assertions());
        let mut matcher = Matcher::default();
        matcher.steps_left = budget_for(formula);
        let mut patterns = [&self.pattern, self.left_side()].into_iter();
        let term = patterns.find_map(|pattern| {
            let fits =
                |term: &Term| matcher.fits(formula, &pattern.root, pattern.holes.len(), *term) == Ok(true);
            live.iter().map(|node| node.index() as Term).find(fits)
        })?;

        let mut formula = formula.clone();
        let declarations = Declarations::of(&formula);
        let mut stand_ins: Vec<(Term, NodeId)> = Vec::new();
        let condition = rare.conditional.as_ref().map(|(condition, _)| condition);
        let parts = [&rare.left, &self.template].into_iter().chain(condition);
        let evaluated = parts.fold(0, |holes, part| holes | part.evaluated_holes());
        for (position, (hole, binding)) in self.pattern.holes.iter().zip(&mut matcher.bindings).enumerate() {
            if let Some(Binding::Term(term)) = binding
                && is_general
                && evaluated >> position & 1 == 0
                && formula.sort((*term).into()) != Sort::REGEX
            {
                *term = formula.variable(&hole.name, formula.sort((*term).into())).index() as Term;
                continue;
            }
            let terms = binding.as_ref().map(|binding| binding.terms(&formula)).unwrap_or_default();
            for (&term, number) in terms.iter().zip(1..) {
                let sort = formula.sort(term.into());
                // Solvers take no variable for a regex.
                let stays = sort == Sort::REGEX || matcher.calculator.is_ground(&formula, term);
                if !stays
                    && stand_ins.len() < MOST_STAND_INS
                    && stand_ins.iter().all(|&(known, _)| known != term)
                {
                    let name =
                        if terms.len() > 1 { format!("{}.{number}", hole.name) } else { hole.name.clone() };
                    stand_ins.push((term, formula.variable(&name, sort)));
                }
            }
        }
        let sort = formula.sort(term.into());
        let Matcher { calculator, bindings, .. } = &mut matcher;
        let mut site = InPlace {
            formula: &mut formula,
            declarations: &declarations,
            calculator,
            bindings,
            stand_ins: &stand_ins,
        };
        let sides = [site.build_as(&rare.left, sort).ok()?, site.build_as(&self.template, sort).ok()?];
        let condition = condition.map(|condition| site.build_as(condition, Sort::BOOL));
        let mut assertions = Vec::from_iter(condition.transpose().ok()?);
        assertions.push(formula.apply(Op::Distinct, &sides));
        formula.header = Default::default();
        Some(formula.excerpt(&assertions))
    }
}
