//! The theory of floating-point numbers. Each operator works out its exact result and rounds that once.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};

use super::bits::{self, Bits};
use super::numbers::Rational;
use super::rounding::{Float, Rounding, floor_log2, power_of_two};
use super::{Budget, Value};
use crate::{Family, FloatFormat, Op};

pub(super) fn apply(op: Op, indices: &[u32], arguments: &[&Value], budget: &mut Budget) -> Option<Value> {
    let (mode, operands) = match arguments {
        [Value::Rounding(mode), operands @ ..] => (*mode, operands),
        operands => (Rounding::TiesToEven, operands),
    };
    if let &[exponent, significand] = indices {
        let format = FloatFormat { exponent, significand }.affordable(budget)?;
        return match arguments {
            [Value::Bits(bits)] => from_bits(format, bits),
            _ => to_format(op, format, mode, operands, budget),
        };
    }
    if let (Op::Fp, [Value::Bits(sign), Value::Bits(exponent), Value::Bits(fraction)]) = (op, operands) {
        let format =
            FloatFormat { exponent: exponent.width, significand: fraction.width + 1 }.affordable(budget)?;
        return Some(format.of_fields(
            sign.unsigned.is_one(),
            exponent.unsigned.to_u64()?,
            fraction.unsigned.clone(),
        ));
    }
    let floats: Vec<&Float> = operands
        .iter()
        .map(|operand| if let Value::Float(float) = operand { Some(&**float) } else { None })
        .collect::<Option<_>>()?;
    match op.family() {
        Family::RoundingMode => Rounding::OPERATORS
            .iter()
            .find(|(_, operator)| *operator == op)
            .map(|&(mode, _)| Value::Rounding(mode)),
        Family::FloatClass => Some(Value::Bool(is_in_class(op, floats.first()?))),
        Family::FloatComparison => {
            Some(Value::Bool(floats.windows(2).all(|pair| compares(op, pair[0], pair[1]))))
        }
        // The standard leaves open what these give for an infinity, for NaN and out of range.
        Family::FloatConversion => {
            let exact = floats.first()?.exact(budget)?;
            let &[width] = indices else { return Some(Value::real(exact)) };
            budget.spend(width as usize / 8)?;
            let whole = mode.to_integer(&exact);
            bits::fits(&whole, width, op == Op::FpToSbv).then(|| Value::wrapped(width, whole))
        }
        _ => arithmetic(op, mode, &floats, budget),
    }
}

/// The operators whose indices are a format.
fn to_format(
    op: Op,
    format: FloatFormat,
    mode: Rounding,
    operands: &[&Value],
    budget: &mut Budget,
) -> Option<Value> {
    let exact = match (op, operands) {
        (Op::NaN, _) => return Some(format.nan()),
        (Op::PlusInfinity | Op::MinusInfinity, _) => return Some(format.infinity(op == Op::MinusInfinity)),
        (Op::PlusZero | Op::MinusZero, _) => return Some(format.zero(op == Op::MinusZero)),
        (_, [Value::Float(float)]) if float.is_nan() => return Some(format.nan()),
        (_, [Value::Float(float)]) if float.is_infinite() => return Some(format.infinity(float.is_negative)),
        (_, [Value::Float(float)]) => {
            return format.round(mode, &float.exact(budget)?, float.is_negative, budget);
        }
        (Op::ToFpUnsigned, [Value::Bits(bits)]) => Rational::from_integer(bits.unsigned.clone().into()),
        (_, [Value::Bits(bits)]) => Rational::from_integer(bits.signed()),
        (_, [number]) => number.rational()?,
        _ => return None,
    };
    format.round(mode, &exact, false, budget)
}

/// `to_fp` without a rounding mode: the float that has these bits.
fn from_bits(format: FloatFormat, bits: &Bits) -> Option<Value> {
    let hidden = format.significand - 1;
    let field = |from: u32, width: u32| (&bits.unsigned >> from) & ((BigUint::one() << width) - 1_u8);
    let is_negative = bits.unsigned.bit((hidden + format.exponent).into());
    Some(format.of_fields(is_negative, field(hidden, format.exponent).to_u64()?, field(0, hidden)))
}

fn is_in_class(op: Op, float: &Float) -> bool {
    match op {
        Op::FpIsNormal => float.is_finite() && float.exponent > 0,
        Op::FpIsSubnormal => float.exponent == 0 && !float.is_zero(),
        Op::FpIsZero => float.is_zero(),
        Op::FpIsInfinite => float.is_infinite(),
        Op::FpIsNegative => float.is_negative,
        Op::FpIsPositive => !float.is_negative && !float.is_nan(),
        _ => float.is_nan(),
    }
}

fn compares(op: Op, a: &Float, b: &Float) -> bool {
    a.compare(b).is_some_and(match op {
        Op::FpLeq => Ordering::is_le,
        Op::FpLt => Ordering::is_lt,
        Op::FpGeq => Ordering::is_ge,
        Op::FpGt => Ordering::is_gt,
        _ => Ordering::is_eq,
    })
}

/// An operand of a sum, or a product that is not rounded yet. It is infinite if it has no exact value.
struct Summand {
    is_negative: bool,
    exact: Option<Rational>,
}

impl Summand {
    fn of(float: &Float, is_negated: bool, budget: &mut Budget) -> Option<Summand> {
        let exact = if float.is_finite() { Some(float.exact(budget)?) } else { None };
        let exact = exact.map(|exact| if is_negated { -exact } else { exact });
        Some(Summand { is_negative: float.is_negative != is_negated, exact })
    }

    fn product(a: &Float, b: &Float, budget: &mut Budget) -> Option<Summand> {
        let exact =
            if a.is_finite() && b.is_finite() { Some(a.exact(budget)? * b.exact(budget)?) } else { None };
        Some(Summand { is_negative: a.is_negative != b.is_negative, exact })
    }

    fn rounded(self, format: FloatFormat, mode: Rounding, budget: &mut Budget) -> Option<Value> {
        match self.exact {
            Some(exact) => format.round(mode, &exact, self.is_negative, budget),
            None => Some(format.infinity(self.is_negative)),
        }
    }

    fn plus(self, other: Summand, format: FloatFormat, mode: Rounding, budget: &mut Budget) -> Option<Value> {
        let have_one_sign = self.is_negative == other.is_negative;
        match (self.exact, other.exact) {
            (Some(a), Some(b)) => {
                let zero_is_negative = if have_one_sign { self.is_negative } else { mode == Rounding::Down };
                format.round(mode, &(a + b), zero_is_negative, budget)
            }
            (None, None) if !have_one_sign => Some(format.nan()),
            (None, _) => Some(format.infinity(self.is_negative)),
            (_, None) => Some(format.infinity(other.is_negative)),
        }
    }
}

fn arithmetic(op: Op, mode: Rounding, floats: &[&Float], budget: &mut Budget) -> Option<Value> {
    let format = floats.first()?.format;
    let signed = |float: &Float, is_negative| {
        Some(format.of_fields(is_negative, float.exponent, float.fraction.clone()))
    };
    let same = |float: &Float| signed(float, float.is_negative);
    let is_zero_times_infinity =
        |a: &Float, b: &Float| (a.is_zero() && b.is_infinite()) || (a.is_infinite() && b.is_zero());
    match (op, floats) {
        (Op::FpAbs, [x]) => signed(x, false),
        (Op::FpNeg, [x]) => signed(x, !x.is_negative),
        // The standard leaves open which zero is the lesser.
        (Op::FpMin | Op::FpMax, [x, y]) if x.is_zero() && y.is_zero() && x.is_negative != y.is_negative => {
            None
        }
        (Op::FpMin | Op::FpMax, [x, y]) => match x.compare(y) {
            None => same(if x.is_nan() { y } else { x }),
            Some(order) => same(if order.is_lt() == (op == Op::FpMin) { x } else { y }),
        },
        _ if floats.iter().any(|float| float.is_nan()) => Some(format.nan()),
        (Op::FpAdd | Op::FpSub, [x, y]) => Summand::of(x, false, budget)?.plus(
            Summand::of(y, op == Op::FpSub, budget)?,
            format,
            mode,
            budget,
        ),
        (Op::FpMul | Op::FpFma, [x, y, ..]) if is_zero_times_infinity(x, y) => Some(format.nan()),
        (Op::FpMul, [x, y]) => Summand::product(x, y, budget)?.rounded(format, mode, budget),
        (Op::FpFma, [x, y, z]) => {
            Summand::product(x, y, budget)?.plus(Summand::of(z, false, budget)?, format, mode, budget)
        }
        (Op::FpDiv, [x, y]) => quotient(mode, x, y, budget),
        (Op::FpRem, [x, y]) if x.is_infinite() || y.is_zero() => Some(format.nan()),
        (Op::FpRem, [x, y]) if y.is_infinite() => same(x),
        (Op::FpRem, [x, y]) => {
            let dividend = x.exact(budget)?;
            let divisor = y.exact(budget)?;
            let times = Rounding::TiesToEven.to_integer(&(&dividend / &divisor));
            format.round(mode, &(dividend - divisor * times), x.is_negative, budget)
        }
        (Op::FpSqrt, [x]) if x.is_negative && !x.is_zero() => Some(format.nan()),
        (Op::FpSqrt | Op::FpRound, [x]) if x.is_zero() || x.is_infinite() => same(x),
        (Op::FpSqrt, [x]) => square_root(format, mode, &x.exact(budget)?, budget),
        (Op::FpRound, [x]) => format.round(
            mode,
            &Rational::from_integer(mode.to_integer(&x.exact(budget)?)),
            x.is_negative,
            budget,
        ),
        _ => None,
    }
}

fn quotient(mode: Rounding, x: &Float, y: &Float, budget: &mut Budget) -> Option<Value> {
    let format = x.format;
    let is_negative = x.is_negative != y.is_negative;
    if (x.is_zero() && y.is_zero()) || (x.is_infinite() && y.is_infinite()) {
        Some(format.nan())
    } else if x.is_infinite() || y.is_zero() {
        Some(format.infinity(is_negative))
    } else if y.is_infinite() {
        Some(format.zero(is_negative))
    } else {
        format.round(mode, &(x.exact(budget)? / y.exact(budget)?), is_negative, budget)
    }
}

/// Takes the root to a few more bits than the format has. If that is not exact, half a step is added, which
/// rounds as the true root does.
fn square_root(
    format: FloatFormat,
    mode: Rounding,
    positive: &Rational,
    budget: &mut Budget,
) -> Option<Value> {
    let scale = i64::from(format.significand) + 3 - floor_log2(positive).div_euclid(2);
    let scaled = positive * power_of_two(2 * scale, budget)?;
    let root = scaled.to_integer().sqrt();
    let rest = scaled - &root * &root;
    let halves = root * 2_u8 + BigInt::from(u8::from(!rest.is_zero()));
    format.round(mode, &(power_of_two(-scale - 1, budget)? * halves), false, budget)
}
