//! Makes a term of an expression and the bindings of its holes. A template is built in the formula that is rewritten,
//! and a condition in one of its own.

use num_bigint::{BigInt, Sign};
use smtlib::eval::Value;
use smtlib::{Declarations, Formula, NodeId, Op, Sort};

use crate::binding::Binding;
use crate::expression::{Expression, Function, Helper};
use crate::terms::Term;

/// No larger power of two is worked out.
const LARGEST_EXPONENT: u32 = 1 << 16;

/// Why a term cannot be built.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Misfit {
    /// RARE takes it for granted that a rule is not applied then.
    #[error("the indices of `{0}` do not suit it here")]
    Indices(&'static str),
    #[error("{0}")]
    Other(String),
}

type Result<T> = std::result::Result<T, Misfit>;

/// Where a term is built.
pub(crate) trait Site: Sized {
    /// With what it declares.
    fn formula(&mut self) -> (&mut Formula, &Declarations);

    fn binding(&self, hole: usize) -> Option<&Binding>;

    /// The node for a matched term.
    fn node(&mut self, term: Term) -> NodeId;

    /// Those of a list.
    fn terms_of(&self, binding: &Binding) -> Vec<Term>;

    /// What stands for a binding that is no term, as text.
    fn text_of(&self, binding: &Binding) -> String;

    /// The value of `expression`, if our evaluator finds one.
    fn value(&mut self, expression: &Expression) -> Option<Value>;

    fn build(&mut self, expression: &Expression) -> Result<NodeId> {
        Builder { site: self, bound: Vec::new() }.build(expression)
    }
}

struct Builder<'a, S> {
    site: &'a mut S,
    /// The variables of the quantifiers around the expression, by their names.
    bound: Vec<(String, NodeId)>,
}

fn other(cause: impl ToString) -> Misfit {
    Misfit::Other(cause.to_string())
}

/// `node` as a real, if it is an integer numeral. A template says `0` for either.
pub(crate) fn as_real(formula: &mut Formula, node: NodeId) -> NodeId {
    match formula.term(node) {
        _ if formula.sort(node) != Sort::INT => node,
        (Op::Numeral, _) => {
            let digits = formula.text(node).to_owned();
            formula.numeral(&digits, Sort::REAL)
        }
        (Op::Sub, &[negated]) if formula.op(negated) == Op::Numeral => {
            formula.numeral(&format!("-{}", formula.text(negated)), Sort::REAL)
        }
        _ => node,
    }
}

impl<S: Site> Builder<'_, S> {
    fn formula(&mut self) -> &mut Formula {
        self.site.formula().0
    }

    fn binding(&self, hole: usize) -> Result<Binding> {
        self.site.binding(hole).cloned().ok_or_else(|| other("a hole has matched nothing"))
    }

    /// `head` applied to `arguments` as the reader takes that, or `head` alone if there are none.
    fn read(&mut self, head: &str, arguments: &[NodeId]) -> Result<NodeId> {
        let names =
            Vec::from_iter(arguments.iter().zip(1..).map(|(&node, number)| (format!(".term{number}"), node)));
        let listed = String::from_iter(names.iter().map(|(name, _)| format!(" {name}")));
        let text = if arguments.is_empty() { head.into() } else { format!("({head}{listed})") };
        let (formula, declarations) = self.site.formula();
        declarations.read_term(formula, &text, &names).map_err(|error| other(error.cause))
    }

    fn integer(&mut self, expression: &Expression) -> Option<BigInt> {
        match self.site.value(expression)? {
            Value::Int(number) => Some((*number).clone()),
            _ => None,
        }
    }

    fn build(&mut self, expression: &Expression) -> Result<NodeId> {
        match expression {
            Expression::Hole(hole) => match self.binding(*hole)? {
                Binding::Term(term) => Ok(self.site.node(term)),
                number => {
                    let digits = self.site.text_of(&number);
                    Ok(self.formula().integer(&digits))
                }
            },
            Expression::Numeral(digits) => Ok(self.formula().integer(digits)),
            Expression::Written(text) => self.read(text, &[]),
            Expression::Apply(function, arguments) => self.apply(function, arguments),
            Expression::Helper(helper, argument) => self.help(*helper, argument),
            Expression::Bound(name) => {
                let found = self.bound.iter().rfind(|(known, _)| known == name);
                found.map(|&(_, node)| node).ok_or_else(|| other(format!("`{name}` has no value")))
            }
            Expression::Quantifier { op, variables, body } => {
                let declared =
                    String::from_iter(variables.iter().map(|[name, sort]| format!("({name} {sort})")));
                let empty = self.read(&format!("({} ({declared}) true)", op.name()), &[])?;
                let mut children = self.formula().children(empty).to_vec();
                self.bound
                    .extend(variables.iter().zip(&children).map(|([name, _], &node)| (name.clone(), node)));
                children[variables.len()] = self.build(body)?;
                self.bound.truncate(self.bound.len() - variables.len());
                self.quantifier(*op, &children)
            }
        }
    }

    fn quantifier(&mut self, op: Op, children: &[NodeId]) -> Result<NodeId> {
        let made = self.formula().quantifier(op, children);
        made.ok_or_else(|| other(format!("`{}` takes bound variables and then a Boolean term", op.name())))
    }

    fn help(&mut self, helper: Helper, argument: &Expression) -> Result<NodeId> {
        let integer = |builder: &mut Self, number: BigInt| Ok(builder.formula().integer(&number.to_string()));
        if matches!(helper, Helper::Width | Helper::Folded) {
            let node = self.build(argument)?;
            let sort = self.formula().sort(node);
            if helper == Helper::Width {
                let width =
                    self.formula().sorts.width(sort).ok_or_else(|| other("`@bvsize` takes a bit-vector"))?;
                return integer(self, width.into());
            }
            let value = self.site.value(argument);
            let literal = value
                .and_then(|value| smtlib::eval::Evaluator::default().term_of(self.formula(), &value, sort));
            return Ok(literal.unwrap_or(node));
        }
        let number = self.integer(argument);
        let exponent = number.as_ref().and_then(|number| u32::try_from(number).ok());
        match (helper, number) {
            (Helper::IsPowerOfTwo, Some(number)) => Ok(self
                .formula()
                .boolean(number.sign() == Sign::Plus && number.magnitude().count_ones() == 1)),
            (Helper::Logarithm, Some(number)) if number.sign() == Sign::Plus => {
                integer(self, (number.bits() - 1).into())
            }
            (Helper::PowerOfTwo, _) if let Some(exponent @ ..=LARGEST_EXPONENT) = exponent => {
                integer(self, BigInt::from(1) << exponent)
            }
            _ => {
                let name =
                    Helper::ALL.iter().find(|(_, known)| *known == helper).map_or("", |(name, _)| name);
                let node = self.build(argument)?;
                self.read(name, &[node])
            }
        }
    }

    fn apply(&mut self, function: &Function, arguments: &[Expression]) -> Result<NodeId> {
        let mut nodes = Vec::with_capacity(arguments.len());
        let mut parent_of_list = None;
        for argument in arguments {
            match argument {
                Expression::Hole(hole)
                    if let list @ (Binding::Stretch { parent, .. } | Binding::Rest { parent, .. }) =
                        self.binding(*hole)? =>
                {
                    parent_of_list = Some(parent);
                    nodes.extend(self.site.terms_of(&list).into_iter().map(|term| self.site.node(term)));
                }
                single => nodes.push(self.build(single)?),
            }
        }
        let (op, indices) = match function {
            Function::Operator { op, indices } => (*op, indices),
            Function::Written(head) => return self.read(head, &nodes),
            Function::Hole(hole) => {
                let head = self.site.text_of(&self.binding(*hole)?);
                return self.read(&head, &nodes);
            }
        };
        let takes_any_number = op.is_associative() || matches!(op, Op::BvConcat | Op::Xor) || op.is_binder();
        match (parent_of_list, &nodes[..]) {
            (_, &[only]) if takes_any_number => return Ok(only),
            (Some(parent), []) if takes_any_number => return self.neutral(op, parent),
            _ if op.is_binder() => return self.quantifier(op, &nodes),
            _ => {}
        }
        let index = |index| self.integer(index).and_then(|number| u32::try_from(number).ok());
        let indices: Vec<u32> =
            indices.iter().map(index).collect::<Option<_>>().ok_or(Misfit::Indices(op.name()))?;
        let formula = self.formula();
        if nodes.iter().any(|&node| formula.sort(node) == Sort::REAL) {
            nodes.iter_mut().for_each(|node| *node = as_real(formula, *node));
        }
        formula.try_apply(op, &indices, &nodes).ok_or_else(|| {
            let sorts =
                Vec::from_iter(nodes.iter().take(5).map(|&node| formula.sorts.text(formula.sort(node))));
            match op.is_indexed() {
                true => Misfit::Indices(op.name()),
                false => {
                    other(format!("`{}` cannot take arguments of the sorts {}", op.name(), sorts.join(", ")))
                }
            }
        })
    }

    /// What `op` gives for no arguments, where those would have been arguments of `parent`.
    fn neutral(&mut self, op: Op, parent: Term) -> Result<NodeId> {
        let parent = self.site.node(parent);
        let formula = self.formula();
        let width = formula.sorts.width(formula.sort(parent)).unwrap_or(0);
        let text = match op {
            Op::And => "true".into(),
            Op::Or | Op::Xor => "false".into(),
            Op::Add => "0".into(),
            Op::Mul => "1".into(),
            Op::Concat => "\"\"".into(),
            Op::ReConcat => "(str.to_re \"\")".into(),
            Op::ReUnion => "re.none".into(),
            Op::ReInter => "re.all".into(),
            Op::BvAdd | Op::BvOr | Op::BvXor if width > 0 => format!("(_ bv0 {width})"),
            Op::BvMul if width > 0 => format!("(_ bv1 {width})"),
            Op::BvAnd if width > 0 => format!("(bvnot (_ bv0 {width}))"),
            _ => return Err(other(format!("`{}` would have no arguments", op.name()))),
        };
        self.read(&text, &[])
    }
}
