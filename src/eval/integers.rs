//! The theory of integers, of any size.

use num_bigint::BigInt;
use num_traits::{CheckedEuclid, Signed, Zero};

use super::{Budget, Value};
use crate::smtlib::Op;

pub(super) fn divisible(divisor: &BigInt, value: &Value) -> Option<Value> {
    let Value::Int(value) = value else { return None };
    Some(Value::Bool(value.checked_rem_euclid(divisor)?.is_zero()))
}

pub(super) fn apply(op: Op, arguments: &[&Value], budget: &mut Budget) -> Option<Value> {
    let numbers = arguments
        .iter()
        .map(|argument| if let Value::Int(number) = argument { Some(&**number) } else { None });
    let numbers: Vec<&BigInt> = numbers.collect::<Option<_>>()?;
    // Repeated squaring makes huge numbers from a few nodes.
    let bytes = numbers.iter().map(|number| number.bits() as usize / 8).sum::<usize>();
    budget.spend(if matches!(op, Op::Mul | Op::Div | Op::Mod) { bytes * bytes.isqrt() } else { bytes })?;
    let chain = |holds: fn(&BigInt, &BigInt) -> bool| {
        Some(Value::Bool(numbers.windows(2).all(|pair| holds(pair[0], pair[1]))))
    };
    let fold = |step: fn(BigInt, &BigInt) -> Option<BigInt>| {
        numbers[1..].iter().try_fold(numbers[0].clone(), |so_far, next| step(so_far, next)).map(Value::int)
    };
    match (op, &numbers[..]) {
        (Op::Sub, &[only]) => Some(Value::int(-only)),
        (Op::Abs, &[only]) => Some(Value::int(only.abs())),
        (Op::Add, _) => fold(|a, b| Some(a + b)),
        (Op::Sub, _) => fold(|a, b| Some(a - b)),
        (Op::Mul, _) => fold(|a, b| Some(a * b)),
        (Op::Div, _) => fold(|a, b| a.checked_div_euclid(b)),
        (Op::Mod, _) => fold(|a, b| a.checked_rem_euclid(b)),
        (Op::Le, _) => chain(BigInt::le),
        (Op::Lt, _) => chain(BigInt::lt),
        (Op::Ge, _) => chain(BigInt::ge),
        (Op::Gt, _) => chain(BigInt::gt),
        _ => None,
    }
}
