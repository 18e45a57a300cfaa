//! The theory of bit-vectors, of any width.

use std::rc::Rc;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{Num, One, Signed, ToPrimitive, Zero};

use super::{Budget, Value};
use crate::{Family, Op};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bits {
    pub(super) width: u32,
    /// Below 2 to the power of the width.
    pub(super) unsigned: BigUint,
}

fn all_ones(width: u32) -> BigUint {
    (BigUint::one() << width) - 1_u8
}

impl Value {
    /// The lowest `width` bits of `number`.
    pub(super) fn bits(width: u32, number: BigUint) -> Value {
        let unsigned = if number.bits() > width.into() { number & all_ones(width) } else { number };
        Value::Bits(Rc::new(Bits { width, unsigned }))
    }

    /// The lowest `width` bits of `number` in two's complement.
    pub(super) fn wrapped(width: u32, number: BigInt) -> Value {
        Value::bits(width, (number & BigInt::from(all_ones(width))).into_parts().1)
    }
}

impl Bits {
    pub(super) fn signed(&self) -> BigInt {
        let number = BigInt::from(self.unsigned.clone());
        let is_negative = self.width > 0 && self.unsigned.bit(u64::from(self.width) - 1);
        if is_negative { number - (BigInt::one() << self.width) } else { number }
    }

    fn natural(&self) -> BigInt {
        self.unsigned.clone().into()
    }

    /// As the distance of a shift. One past the width shifts no further than the width does.
    fn distance(&self) -> u32 {
        self.unsigned.to_u32().map_or(self.width, |distance| distance.min(self.width))
    }
}

/// Whether `number` is a value of `width` bits, with a sign or without.
pub(super) fn fits(number: &BigInt, width: u32, is_signed: bool) -> bool {
    match (is_signed, number.is_negative()) {
        (false, is_negative) => !is_negative && number.bits() <= width.into(),
        (true, false) => number.bits() < width.into(),
        (true, true) => (number + 1_u8).bits() < width.into(),
    }
}

/// The value of `#x1f`, `#b101` or `(_ bv5 8)`.
pub(super) fn literal(text: &str, width: u32, budget: &mut Budget) -> Option<Value> {
    let (digits, radix) = crate::formula::digits_of_bits(text)?;

    budget.spend(width as usize / 8 + if radix == 10 { digits.len() * digits.len() / 1000 } else { 0 })?;
    Some(Value::bits(width, BigUint::from_str_radix(digits, radix).ok()?))
}

pub(super) fn apply(op: Op, indices: &[u32], arguments: &[&Value], budget: &mut Budget) -> Option<Value> {
    if let (Op::IntToBv | Op::Int2Bv | Op::Nat2Bv, &[width], [Value::Int(number)]) = (op, indices, arguments)
    {
        budget.spend(width as usize / 8)?;
        return Some(Value::wrapped(width, (**number).clone()));
    }
    let operands: Vec<&Bits> = arguments
        .iter()
        .map(|argument| if let Value::Bits(bits) = argument { Some(&**bits) } else { None })
        .collect::<Option<_>>()?;
    let total: u64 = operands.iter().map(|operand| u64::from(operand.width)).sum();
    match op.family() {
        Family::BitVectorProduct | Family::BitVectorOverflow => budget.spend_on_product(total)?,
        _ => budget.spend(total as usize / 64)?,
    }
    match (op.family(), &operands[..]) {
        (Family::BitVectorLayout, _) => layout(op, indices, &operands, budget),
        (_, [only]) => unary(op, indices, only),
        (_, [first, rest @ ..]) if rest.iter().all(|operand| operand.width == first.width) => {
            let mut result = binary(op, first, rest.first()?)?;
            for operand in &rest[1..] {
                let Value::Bits(so_far) = &result else { return None };
                result = binary(op, so_far, operand)?;
            }
            Some(result)
        }
        _ => None,
    }
}

fn layout(op: Op, indices: &[u32], operands: &[&Bits], budget: &mut Budget) -> Option<Value> {
    let first = operands[0];
    let (width, number) = match (op, indices) {
        (Op::Extract, &[high, low]) => (high.checked_sub(low)? + 1, &first.unsigned >> low),
        (Op::ZeroExtend, &[more]) => (first.width.checked_add(more)?, first.unsigned.clone()),
        (Op::SignExtend, &[more]) => {
            budget.spend(more as usize / 8)?;
            return Some(Value::wrapped(first.width.checked_add(more)?, first.signed()));
        }
        (Op::Repeat, &[times]) => {
            let width = first.width.checked_mul(times).filter(|&width| width > 0)?;
            budget.spend_on_product(width.into())?;
            (width, all_ones(width) / all_ones(first.width) * &first.unsigned)
        }
        _ => {
            let mut width = 0_u32;
            let mut number = BigUint::zero();
            for operand in operands {
                width = width.checked_add(operand.width)?;
                budget.spend(width as usize / 512)?;
                number = number << operand.width | &operand.unsigned;
            }
            (width, number)
        }
    };
    budget.spend(width as usize / 64)?;
    Some(Value::bits(width, number))
}

fn unary(op: Op, indices: &[u32], operand: &Bits) -> Option<Value> {
    let width = operand.width;
    let number = &operand.unsigned;
    let rotated_left = |distance: u32| Value::bits(width, number << distance | number >> (width - distance));
    Some(match (op, indices) {
        (Op::BvNot, _) => Value::bits(width, number ^ all_ones(width)),
        (Op::BvNeg, _) => Value::wrapped(width, -operand.natural()),
        (Op::BvNegO, _) => Value::Bool(!fits(&-operand.signed(), width, true)),
        (Op::RotateLeft, &[distance]) => rotated_left(distance.checked_rem(width)?),
        (Op::RotateRight, &[distance]) => rotated_left(width - distance.checked_rem(width)?),
        (Op::UbvToInt | Op::Bv2Nat | Op::Bv2Int, _) => Value::int(operand.natural()),
        (Op::SbvToInt, _) => Value::int(operand.signed()),
        _ if op.is_associative() => Value::bits(width, number.clone()),
        _ => return None,
    })
}

fn binary(op: Op, left: &Bits, right: &Bits) -> Option<Value> {
    let width = left.width;
    let a = &left.unsigned;
    let b = &right.unsigned;
    let bits = |number| Value::bits(width, number);
    let wrapped = |number| Value::wrapped(width, number);
    let overflows = |number: BigInt, is_signed| Value::Bool(!fits(&number, width, is_signed));
    Some(match op {
        Op::BvAnd => bits(a & b),
        Op::BvOr => bits(a | b),
        Op::BvXor => bits(a ^ b),
        Op::BvNand => bits(a & b ^ all_ones(width)),
        Op::BvNor => bits((a | b) ^ all_ones(width)),
        Op::BvXnor => bits(a ^ b ^ all_ones(width)),
        Op::BvAdd => bits(a + b),
        Op::BvSub => wrapped(left.natural() - right.natural()),
        Op::BvMul => bits(a * b),
        // The standard defines division by zero: a quotient has all bits set before its sign is applied, and a
        // remainder is the dividend.
        Op::BvUdiv if b.is_zero() => bits(all_ones(width)),
        Op::BvSdiv if b.is_zero() => wrapped(if left.signed().is_negative() { 1 } else { -1 }.into()),
        Op::BvUrem | Op::BvSrem | Op::BvSmod if b.is_zero() => bits(a.clone()),
        Op::BvUdiv => bits(a / b),
        Op::BvUrem => bits(a % b),
        Op::BvSdiv => wrapped(left.signed() / right.signed()),
        Op::BvSrem => wrapped(left.signed() % right.signed()),
        Op::BvSmod => wrapped(left.signed().mod_floor(&right.signed())),
        Op::BvShl => bits(a << right.distance()),
        Op::BvLshr => bits(a >> right.distance()),
        Op::BvAshr => wrapped(left.signed() >> right.distance()),
        Op::BvComp => Value::bits(1, u8::from(a == b).into()),
        Op::BvUlt => Value::Bool(a < b),
        Op::BvUle => Value::Bool(a <= b),
        Op::BvUgt => Value::Bool(a > b),
        Op::BvUge => Value::Bool(a >= b),
        Op::BvSlt => Value::Bool(left.signed() < right.signed()),
        Op::BvSle => Value::Bool(left.signed() <= right.signed()),
        Op::BvSgt => Value::Bool(left.signed() > right.signed()),
        Op::BvSge => Value::Bool(left.signed() >= right.signed()),
        Op::BvUaddO => overflows(left.natural() + right.natural(), false),
        Op::BvUsubO => overflows(left.natural() - right.natural(), false),
        Op::BvUmulO => overflows(left.natural() * right.natural(), false),
        Op::BvSaddO => overflows(left.signed() + right.signed(), true),
        Op::BvSsubO => overflows(left.signed() - right.signed(), true),
        Op::BvSmulO => overflows(left.signed() * right.signed(), true),
        Op::BvSdivO if b.is_zero() => Value::Bool(false),
        Op::BvSdivO => overflows(left.signed() / right.signed(), true),
        _ => return None,
    })
}
