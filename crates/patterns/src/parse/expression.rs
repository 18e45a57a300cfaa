//! Reads the tree of a template or a condition.

use smtlib::Op;
use wording::unknown;

use super::{check_arity, is_declaration, is_literal, name_of_list, operator};
use crate::binding::HoleKind;
use crate::expression::{Expression, Function, Helper};
use crate::part::Hole;
use crate::syntax::{Result, Tree};

pub(crate) struct ExpressionParser<'a> {
    holes: &'a [Hole],
    /// A template may name what its file declares.
    is_template: bool,
    /// The variables of the quantifiers around the tree at hand.
    bound: Vec<String>,
}

impl<'a> ExpressionParser<'a> {
    pub(crate) fn of_condition(holes: &'a [Hole]) -> Self {
        ExpressionParser { holes, is_template: false, bound: Vec::new() }
    }

    pub(crate) fn of_template(holes: &'a [Hole]) -> Self {
        ExpressionParser { is_template: true, ..Self::of_condition(holes) }
    }

    /// The hole called `name`, which must be of one of `kinds`.
    fn hole(&self, tree: &Tree, name: &str, kinds: &[HoleKind]) -> Result<usize> {
        let name = name.split(':').next().unwrap_or(name);
        let Some(hole) = self.holes.iter().position(|hole| hole.name == name) else {
            let known = self.holes.iter().map(|hole| format!("?{}", hole.name));
            return Err(tree.fault(match name {
                "" => "only a hole with a name can be used here, such as ?x or ?rest...".into(),
                _ => unknown("hole", &format!("?{name}"), known),
            }));
        };
        match self.holes[hole].kind {
            kind if kinds.contains(&kind) => Ok(hole),
            HoleKind::List => {
                Err(tree.fault(format!("this is a list: write ?{name}... among the arguments of a function")))
            }
            kind => Err(tree.fault(format!(
                "`?{name}` stands for {}, and not for {}",
                kind.in_words(),
                kinds[0].in_words()
            ))),
        }
    }

    pub(crate) fn parse(&mut self, tree: &Tree) -> Result<Expression> {
        let word = tree.word.as_str();
        match tree.head() {
            None if tree.is_list() => Err(tree.fault("these parentheses hold nothing")),
            None if let Some(name) = name_of_list(word).or(word.strip_prefix('?')) => {
                self.hole(tree, name, &[HoleKind::Term, HoleKind::Number]).map(Expression::Hole)
            }
            None if word.bytes().all(|byte| byte.is_ascii_digit())
                && (word == "0" || !word.starts_with('0')) =>
            {
                Ok(Expression::Numeral(word.into()))
            }
            None if is_literal(word) => literal(tree),
            None if self.bound.iter().any(|name| name == word) => Ok(Expression::Bound(word.into())),
            None => self.application(tree, tree, &[]),
            Some(("@bv", [value, width])) => self.bits(value, width),
            Some(("_", [name, width])) if let Some(value) = name.word.strip_prefix("bv") => {
                self.bits(&name.with_word(value), width)
            }
            Some(("_", [name, _])) if name.word == "char" => literal(tree),
            Some(("_" | "as", _)) => self.application(tree, tree, &[]),
            Some((name, [argument]))
                if let Some((_, helper)) = Helper::ALL.iter().find(|(known, _)| *known == name) =>
            {
                Ok(Expression::Helper(*helper, self.parse(argument)?.into()))
            }
            Some((name @ ("forall" | "exists"), [variables, body]))
                if variables.items.first().is_some_and(is_declaration) =>
            {
                let declared = |tree: &Tree| match &tree.items[..] {
                    [name, sort] if !tree.any(&Tree::is_hole) => Ok([name.text(), sort.text()]),
                    _ => Err(tree.fault("write it as (NAME SORT), without holes")),
                };
                let variables = variables.items.iter().map(declared).collect::<Result<Vec<_>>>()?;
                self.bound.extend(variables.iter().map(|[name, _]| name.clone()));
                let body = self.parse(body)?.into();
                self.bound.truncate(self.bound.len() - variables.len());
                Ok(Expression::Quantifier {
                    op: if name == "forall" { Op::Forall } else { Op::Exists },
                    variables,
                    body,
                })
            }
            Some((_, arguments)) => self.application(tree, &tree.items[0], arguments),
        }
    }

    fn bits(&mut self, value: &Tree, width: &Tree) -> Result<Expression> {
        let function = Function::Operator { op: Op::IntToBv, indices: vec![self.parse(width)?] };
        Ok(Expression::Helper(Helper::Folded, Expression::Apply(function, vec![self.parse(value)?]).into()))
    }

    fn application(&mut self, tree: &Tree, head: &Tree, trees: &[Tree]) -> Result<Expression> {
        let function = self.function(head)?;
        let lists = trees.iter().filter(|item| name_of_list(&item.word).is_some()).count();
        if let Function::Operator { op, .. } = function {
            check_arity(tree, op, trees.len() - lists, lists > 0)?;
        }
        let argument = |item: &Tree| match name_of_list(&item.word) {
            Some(name) => self.hole(item, name, &[HoleKind::List]).map(Expression::Hole),
            None => self.parse(item),
        };
        Ok(Expression::Apply(function, trees.iter().map(argument).collect::<Result<_>>()?))
    }

    fn function(&mut self, tree: &Tree) -> Result<Function> {
        let (name, indices) = match tree.head() {
            Some(("_", [name, indices @ ..])) => (name, indices),
            _ => (tree, &[][..]),
        };
        match operator(&name.word) {
            _ if let Some(hole) = tree.word.strip_prefix('?') => {
                self.hole(tree, hole, &[HoleKind::Head]).map(Function::Hole)
            }
            Some(op) if op.index_count() == indices.len() => Ok(Function::Operator {
                op,
                indices: indices.iter().map(|index| self.parse(index)).collect::<Result<_>>()?,
            }),
            Some(op) => Err(tree.fault(format!(
                "write it with its indices, as in (_ {}{})",
                op.name(),
                " N".repeat(op.index_count())
            ))),
            None if tree.any(&Tree::is_hole) => {
                Err(tree.fault("a function is expected here, and only an operator can have holes as indices"))
            }
            None if (self.is_template && !tree.word.starts_with([':', '@']))
                || smtlib::is_extension(&name.word) =>
            {
                Ok(Function::Written(tree.text()))
            }
            None => {
                let known = Op::callable().map(Op::name).chain(Helper::ALL.map(|(name, _)| name));
                Err(name.fault(unknown("operator", &name.text(), known)))
            }
        }
    }
}

fn literal(tree: &Tree) -> Result<Expression> {
    smtlib::read_term(&tree.text()).map_err(|error| tree.fault(error.cause.to_string()))?;
    Ok(Expression::Written(tree.text()))
}
