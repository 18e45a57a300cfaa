//! A term over the holes of a pattern: a template, or the condition of `:if`.

use smtlib::Op;

/// The functions of RARE that the standard lacks, and that are worked out as a term is built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Helper {
    Width,
    PowerOfTwo,
    Logarithm,
    IsPowerOfTwo,
    /// The value of its argument if that has one, and else the argument itself.
    Folded,
}

impl Helper {
    pub(crate) const ALL: [(&str, Helper); 5] = [
        ("@bvsize", Helper::Width),
        ("int.pow2", Helper::PowerOfTwo),
        ("int.log2", Helper::Logarithm),
        ("int.ispow2", Helper::IsPowerOfTwo),
        ("@fold", Helper::Folded),
    ];
}

#[derive(Debug, Clone)]
pub(crate) enum Function {
    Operator {
        op: Op,
        indices: Vec<Expression>,
    },
    /// What a hole has matched at the head of a term.
    Hole(usize),
    /// A declared function, or one that only some solver knows, as it is written.
    Written(String),
}

#[derive(Debug, Clone)]
pub(crate) enum Expression {
    /// Among arguments, a list stands for all its terms.
    Hole(usize),
    Numeral(String),
    /// Another literal or a declared constant, as it is written.
    Written(String),
    Apply(Function, Vec<Expression>),
    Helper(Helper, Box<Expression>),
    /// A quantifier over new variables, each with its name and its sort.
    Quantifier {
        op: Op,
        variables: Vec<[String; 2]>,
        body: Box<Expression>,
    },
    /// One of those, by its name.
    Bound(String),
}

impl Expression {
    pub(crate) fn any(&self, holds: &mut impl FnMut(&Expression) -> bool) -> bool {
        holds(self)
            || match self {
                Expression::Apply(Function::Operator { indices, .. }, arguments) => {
                    indices.iter().chain(arguments).any(|inner| inner.any(holds))
                }
                Expression::Apply(_, arguments) => arguments.iter().any(|inner| inner.any(holds)),
                Expression::Helper(_, inner) | Expression::Quantifier { body: inner, .. } => inner.any(holds),
                Expression::Hole(_)
                | Expression::Numeral(_)
                | Expression::Written(_)
                | Expression::Bound(_) => false,
            }
    }

    /// A bit for each hole whose value may be worked out as it is built.
    pub(crate) fn evaluated_holes(&self) -> u64 {
        let mut holes = 0;
        self.any(&mut |inner| {
            holes |= match inner {
                Expression::Apply(Function::Operator { indices, .. }, _) => {
                    indices.iter().fold(0, |all, index| all | index.holes())
                }
                Expression::Helper(helper, argument) if *helper != Helper::Width => argument.holes(),
                _ => 0,
            };
            false
        });
        holes
    }

    /// A bit for each hole that it names.
    pub(crate) fn holes(&self) -> u64 {
        let mut holes = 0;
        self.any(&mut |inner| {
            if let Expression::Hole(hole) | Expression::Apply(Function::Hole(hole), _) = inner {
                holes |= 1 << hole;
            }
            false
        });
        holes
    }
}
