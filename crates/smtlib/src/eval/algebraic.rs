//! Exact arithmetic on the algebraic numbers of a model.
//!
//! A value is a quotient of two polynomials in the model's roots. Its sign comes from approximating the roots ever more
//! closely. That also decides zero, since an algebraic number that is not zero cannot be arbitrarily small.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::numbers::Rational;
use super::roots::Root;
use super::{Evaluator, Value};
use crate::Op;

/// For the position of each root in the evaluator, its power. No power is zero.
type Monomial = BTreeMap<usize, usize>;

/// No coefficient is zero, and no power reaches the degree of its root.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Polynomial(BTreeMap<Monomial, Rational>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Algebraic {
    numerator: Polynomial,
    /// Its value is not zero.
    denominator: Polynomial,
}

impl Polynomial {
    fn constant(value: Rational) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add(Monomial::new(), value);
        polynomial
    }

    fn add(&mut self, monomial: Monomial, coefficient: Rational) {
        let sum = self.0.remove(&monomial).unwrap_or_else(Rational::zero) + coefficient;
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
    }

    fn as_constant(&self) -> Option<Rational> {
        self.0.keys().all(Monomial::is_empty).then(|| self.0.values().sum())
    }
}

impl Algebraic {
    fn of(value: &Value) -> Option<Algebraic> {
        match value {
            Value::Algebraic(number) => Some((**number).clone()),
            other => Some(Algebraic::whole(Polynomial::constant(other.rational()?))),
        }
    }

    fn whole(numerator: Polynomial) -> Algebraic {
        Algebraic { numerator, denominator: Polynomial::constant(Rational::one()) }
    }

    fn into_value(self) -> Value {
        match self.numerator.as_constant().zip(self.denominator.as_constant()) {
            Some((numerator, denominator)) => Value::real(numerator / denominator),
            None => Value::Algebraic(Rc::new(self)),
        }
    }
}

impl Value {
    pub(super) fn is_algebraic(&self) -> bool {
        matches!(self, Value::Algebraic(_))
    }
}

impl Evaluator {
    /// The number that a solver has written as `text`.
    pub(super) fn algebraic_number(&mut self, text: &str) -> Option<Value> {
        let root = Root::read(text, &mut self.regexes.budget)?;
        let is_same = |known: &Root| known.polynomial == root.polynomial && known.index == root.index;
        let position = self.roots.iter().position(is_same).unwrap_or_else(|| {
            self.roots.push(root);
            self.roots.len() - 1
        });
        let alone = Polynomial([(Monomial::from([(position, 1)]), Rational::one())].into());
        Some(Algebraic::whole(self.product(&alone, &Polynomial::constant(Rational::one()))?).into_value())
    }

    /// The operators of the reals. No divisor is zero.
    pub(super) fn algebraic_operator(&mut self, op: Op, arguments: &[&Value]) -> Option<Value> {
        let zero = Value::int(0);
        let holds: fn(Ordering) -> bool = match (op, arguments) {
            (Op::ToReal, &[only]) => return Some(only.clone()),
            (Op::Abs, &[only]) if self.compare(only, &zero)?.is_ge() => return Some(only.clone()),
            (Op::Sub | Op::Abs, &[only]) => return self.algebraic_operator(Op::Sub, &[&zero, only]),
            (Op::Add | Op::Sub | Op::Mul | Op::RealDiv, [first, rest @ ..]) => {
                let step = |left, right: &&Value| self.combined(op, &left, &Algebraic::of(right)?);
                return Some(rest.iter().try_fold(Algebraic::of(first)?, step)?.into_value());
            }
            (Op::Le, _) => Ordering::is_le,
            (Op::Lt, _) => Ordering::is_lt,
            (Op::Ge, _) => Ordering::is_ge,
            (Op::Gt, _) => Ordering::is_gt,
            _ => return None,
        };
        let links = arguments.windows(2).map(|pair| self.compare(pair[0], pair[1]).map(holds));
        super::all(links).map(Value::Bool)
    }

    pub(super) fn compare(&mut self, left: &Value, right: &Value) -> Option<Ordering> {
        let difference = self.combined(Op::Sub, &Algebraic::of(left)?, &Algebraic::of(right)?)?;
        let sign = self.sign(&difference.numerator)?;
        Some(if self.sign(&difference.denominator)?.is_lt() { sign.reverse() } else { sign })
    }

    fn combined(&mut self, op: Op, left: &Algebraic, right: &Algebraic) -> Option<Algebraic> {
        let below = if op == Op::RealDiv { &right.numerator } else { &right.denominator };
        let above = if op == Op::Mul { &right.numerator } else { &right.denominator };
        let mut numerator = self.product(&left.numerator, above)?;
        if matches!(op, Op::Add | Op::Sub) {
            for (monomial, coefficient) in self.product(&right.numerator, &left.denominator)?.0 {
                numerator.add(monomial, if op == Op::Sub { -coefficient } else { coefficient });
            }
        }
        Some(Algebraic { numerator, denominator: self.product(&left.denominator, below)? })
    }

    fn product(&mut self, left: &Polynomial, right: &Polynomial) -> Option<Polynomial> {
        let mut pending = Polynomial::default();
        for (one, factor) in &left.0 {
            for (other, coefficient) in &right.0 {
                let mut monomial = one.clone();
                other.iter().for_each(|(&root, power)| *monomial.entry(root).or_default() += power);
                pending.add(monomial, self.times(factor, coefficient)?);
            }
        }
        let mut product = Polynomial::default();
        while let Some((monomial, coefficient)) = pending.0.pop_last() {
            let Some((&root, &power)) =
                monomial.iter().find(|&(&root, &power)| power >= self.roots[root].degree())
            else {
                product.add(monomial, coefficient);
                continue;
            };
            let rest = power - self.roots[root].degree();
            for (lower, factor) in Vec::from_iter(self.roots[root].highest_power()).into_iter().enumerate() {
                let mut reduced = monomial.clone();
                reduced.insert(root, rest + lower);
                reduced.retain(|_, power| *power > 0);
                pending.add(reduced, self.times(&factor, &coefficient)?);
            }
        }
        Some(product)
    }

    fn times(&mut self, left: &Rational, right: &Rational) -> Option<Rational> {
        let bits = [left, right].map(|number| number.numer().bits() + number.denom().bits());
        self.regexes.budget.spend_on_product(256 + 4 * (bits[0] + bits[1]))?;
        Some(left * right)
    }

    fn sign(&mut self, polynomial: &Polynomial) -> Option<Ordering> {
        if let Some(constant) = polynomial.as_constant() {
            return Some(constant.cmp(&Rational::zero()));
        }
        let scale =
            polynomial.0.values().fold(BigInt::one(), |scale, coefficient| scale.lcm(coefficient.denom()));
        let terms = Vec::from_iter(
            polynomial.0.iter().map(|(monomial, factor)| (monomial, (factor * &scale).to_integer())),
        );
        let mut highest = Monomial::new();
        for (&root, &power) in terms.iter().flat_map(|(monomial, _)| monomial.iter()) {
            highest.insert(root, power.max(highest.get(&root).copied().unwrap_or(0)));
        }
        let degree: usize = highest.values().sum();
        let bits_of = |size: fn(&Root) -> BigInt| -> usize {
            highest.iter().map(|(&root, power)| power * size(&self.roots[root]).bits() as usize).sum()
        };
        // The value and all its conjugates are below 2^size. Times a number below 2^leading it is an algebraic integer,
        // and the product of the conjugates of such a one is at least 1 unless it is zero.
        let size = terms.iter().map(|(_, factor)| factor.abs()).sum::<BigInt>().bits() as usize
            + bits_of(Root::bound);
        let leading = bits_of(|root| root.leading().clone());
        let conjugates =
            highest.keys().fold(1_usize, |count, &root| count.saturating_mul(self.roots[root].degree()));
        let smallest = conjugates.saturating_mul(size + leading);
        // With the roots known to some bits, the value is known to that many less `error`.
        let error = size + degree.ilog2() as usize + 1;
        let mut bits = error + 32;
        loop {
            let value = self.scaled_value(&terms, degree, bits)?;
            if value.bits() as usize > (degree - 1) * bits + error {
                return Some(value.cmp(&BigInt::zero()));
            } else if bits > smallest.saturating_add(error + 1) {
                return Some(Ordering::Equal);
            }
            bits = (2 * bits).min(smallest.saturating_add(error + 2));
        }
    }

    /// The sum of `terms` with each root known to `bits`, times `2^bits` for each `degree`.
    fn scaled_value(&mut self, terms: &[(&Monomial, BigInt)], degree: usize, bits: usize) -> Option<BigInt> {
        let budget = &mut self.regexes.budget;
        let mut sum = BigInt::zero();
        for (monomial, coefficient) in terms {
            budget.spend_on_product((degree * bits) as u64)?;
            let mut product = coefficient << ((degree - monomial.values().sum::<usize>()) * bits);
            for (&root, &power) in *monomial {
                product *= self.roots[root].scaled(bits, budget)?.pow(power as u32);
            }
            sum += product;
        }
        Some(sum)
    }
}
