//! The theories of integers and reals, exactly and of any size.

use std::rc::Rc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{CheckedEuclid, One, Pow, Signed, ToPrimitive, Zero};

use super::{Budget, Evaluator, Value};
use crate::{Formula, Op};

pub(super) type Rational = num_rational::Ratio<BigInt>;

impl Value {
    pub(super) fn real(number: Rational) -> Value {
        if number.is_integer() { Value::int(number.into_raw().0) } else { Value::Fraction(Rc::new(number)) }
    }

    pub(super) fn rational(&self) -> Option<Rational> {
        match self {
            Value::Int(whole) => Some(Rational::from_integer((**whole).clone())),
            Value::Fraction(fraction) => Some((**fraction).clone()),
            _ => None,
        }
    }

    fn bit_length(&self) -> u64 {
        match self {
            Value::Int(whole) => whole.bits(),
            Value::Fraction(fraction) => fraction.numer().bits() + fraction.denom().bits(),
            _ => 0,
        }
    }
}

/// The value of a numeral or a decimal.
pub(super) fn decimal(text: &str, budget: &mut Budget) -> Option<Value> {
    budget.spend(text.len() * text.len() / 1000)?;
    let Some((whole, places)) = text.split_once('.') else {
        return text.parse::<BigInt>().ok().map(Value::int);
    };
    let scale = BigInt::from(10).pow(places.len());
    Some(Value::real(Rational::new(format!("{whole}{places}").parse().ok()?, scale)))
}

pub(super) fn divisible(divisor: &BigInt, value: &Value) -> Option<Value> {
    let Value::Int(value) = value else { return None };
    Some(Value::Bool(value.checked_rem_euclid(divisor)?.is_zero()))
}

/// All but the divisions.
pub(super) fn apply(op: Op, arguments: &[&Value], budget: &mut Budget) -> Option<Value> {
    // Repeated squaring makes huge numbers from a few nodes.
    let bits = arguments.iter().map(|argument| argument.bit_length()).sum::<u64>();
    let integers: Option<Vec<&BigInt>> = arguments
        .iter()
        .map(|argument| if let Value::Int(number) = argument { Some(&**number) } else { None })
        .collect();
    if op == Op::Mul || integers.is_none() {
        budget.spend_on_product(bits)?;
    }
    budget.spend(bits as usize / 8)?;
    match (op, integers) {
        (Op::ToReal, _) => Some(arguments[0].clone()),
        (Op::IsInt, integers) => Some(Value::Bool(integers.is_some())),
        (Op::Floor, _) => Some(Value::real(arguments[0].rational()?.floor())),
        (Op::Power, Some(integers)) => power(integers[0], integers[1], budget),
        (_, Some(integers)) => ring_operator(op, &integers, Value::int),
        (_, None) => {
            let reals: Vec<Rational> =
                arguments.iter().map(|argument| argument.rational()).collect::<Option<_>>()?;
            ring_operator(op, &Vec::from_iter(&reals), Value::real)
        }
    }
}

/// The operators that integers and reals have in common.
fn ring_operator<N: Signed + Ord + Clone>(op: Op, numbers: &[&N], value: fn(N) -> Value) -> Option<Value> {
    let chain =
        |holds: fn(&N, &N) -> bool| Value::Bool(numbers.windows(2).all(|pair| holds(pair[0], pair[1])));
    let fold = |step: fn(N, N) -> N| numbers.iter().copied().cloned().reduce(step).map(value);
    match (op, numbers) {
        (Op::Sub, &[only]) => Some(value(-only.clone())),
        (Op::Abs, &[only]) => Some(value(only.abs())),
        (Op::Add, _) => fold(N::add),
        (Op::Sub, _) => fold(N::sub),
        (Op::Mul, _) => fold(N::mul),
        (Op::Le, _) => Some(chain(N::le)),
        (Op::Lt, _) => Some(chain(N::lt)),
        (Op::Ge, _) => Some(chain(N::ge)),
        (Op::Gt, _) => Some(chain(N::gt)),
        _ => None,
    }
}

/// With a negative exponent the standard defines it as `(div 1 (** base (- exponent)))`.
fn power(base: &BigInt, exponent: &BigInt, budget: &mut Budget) -> Option<Value> {
    if exponent.is_zero() || (base.magnitude().is_one() && exponent.is_even()) {
        return Some(Value::int(1));
    }
    match (base.bits(), exponent.is_negative()) {
        (0, true) => None,
        (0 | 1, _) => Some(Value::int(base.clone())),
        (_, true) => Some(Value::int(0)),
        (bits, false) => {
            budget.spend_on_product(bits.checked_mul(exponent.to_u64()?)?)?;
            Some(Value::int(base.pow(exponent.to_u32()?)))
        }
    }
}

impl Evaluator {
    /// `div`, `mod` or `/`. What dividing by zero gives is up to the model.
    pub(super) fn divide(&mut self, formula: &Formula, op: Op, arguments: &[&Value]) -> Option<Value> {
        let mut result = arguments[0].clone();
        for &divisor in &arguments[1..] {
            self.regexes.budget.spend_on_product(result.bit_length() + divisor.bit_length())?;
            let zero = Value::int(0);
            let is_hidden_zero = divisor.is_algebraic() && self.compare(divisor, &zero)?.is_eq();
            let divisor = if is_hidden_zero { &zero } else { divisor };
            result = match (op, &result, divisor) {
                (_, _, Value::Int(zero)) if zero.is_zero() => {
                    let function = *self.interpretation.by_zero.get(&op)?;
                    self.call(formula, function, formula.symbol(function).sort, &[&result, divisor])?
                }
                (Op::Div, Value::Int(a), Value::Int(b)) => Value::int(a.checked_div_euclid(b)?),
                (Op::Mod, Value::Int(a), Value::Int(b)) => Value::int(a.checked_rem_euclid(b)?),
                _ if result.is_algebraic() || divisor.is_algebraic() => {
                    self.algebraic_operator(op, &[&result, divisor])?
                }
                _ => Value::real(result.rational()? / divisor.rational()?),
            };
        }
        Some(result)
    }
}
