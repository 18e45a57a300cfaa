//! Floats of any format, and how an exact number is rounded to one.

use std::cmp::Ordering;
use std::rc::Rc;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::numbers::Rational;
use super::{Budget, Value};
use crate::{FloatFormat, Op};

/// The exponents of a wider format would not fit in an `i64`.
const MAX_EXPONENT_BITS: u32 = 60;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rounding {
    TiesToEven,
    TiesToAway,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub(super) const OPERATORS: [(Rounding, Op); 5] = [
        (Rounding::TiesToEven, Op::Rne),
        (Rounding::TiesToAway, Op::Rna),
        (Rounding::Up, Op::Rtp),
        (Rounding::Down, Op::Rtn),
        (Rounding::TowardZero, Op::Rtz),
    ];

    pub(super) fn to_integer(self, number: &Rational) -> BigInt {
        let (below, rest) = number.numer().div_mod_floor(number.denom());
        let goes_up = match (self, (&rest * 2_u8).cmp(number.denom())) {
            _ if rest.is_zero() => false,
            (Rounding::Up, _) => true,
            (Rounding::Down, _) => false,
            (Rounding::TowardZero, _) => number.is_negative(),
            (Rounding::TiesToEven, Ordering::Equal) => below.is_odd(),
            (Rounding::TiesToAway, Ordering::Equal) => number.is_positive(),
            (_, against_half) => against_half == Ordering::Greater,
        };
        below + u8::from(goes_up)
    }
}

/// A float by the fields of IEEE 754. A format has only one NaN.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Float {
    pub(super) format: FloatFormat,
    pub(super) is_negative: bool,
    /// With its bias.
    pub(super) exponent: u64,
    /// Without the hidden bit.
    pub(super) fraction: BigUint,
}

impl FloatFormat {
    /// The exponent field of the infinities and NaN.
    fn special_exponent(self) -> u64 {
        (1 << self.exponent) - 1
    }

    /// The power of two that the last bit is worth in a subnormal number, and in the least normal ones.
    fn least_power(self) -> i64 {
        3 - (1 << (self.exponent - 1)) - i64::from(self.significand)
    }

    /// Itself, if the evaluator can work in it.
    pub(super) fn affordable(self, budget: &mut Budget) -> Option<FloatFormat> {
        budget.spend(self.significand as usize / 8)?;
        ((2..=MAX_EXPONENT_BITS).contains(&self.exponent) && self.significand >= 2).then_some(self)
    }

    pub(super) fn of_fields(self, is_negative: bool, exponent: u64, fraction: BigUint) -> Value {
        if exponent == self.special_exponent() && !fraction.is_zero() {
            return self.nan();
        }
        Value::Float(Rc::new(Float { format: self, is_negative, exponent, fraction }))
    }

    pub(super) fn nan(self) -> Value {
        let exponent = self.special_exponent();
        let fraction = BigUint::one();
        Value::Float(Rc::new(Float { format: self, is_negative: false, exponent, fraction }))
    }

    pub(super) fn infinity(self, is_negative: bool) -> Value {
        self.of_fields(is_negative, self.special_exponent(), BigUint::zero())
    }

    pub(super) fn zero(self, is_negative: bool) -> Value {
        self.of_fields(is_negative, 0, BigUint::zero())
    }

    /// The float for `exact`. If that is zero, `zero_is_negative` gives the sign.
    pub(super) fn round(
        self,
        mode: Rounding,
        exact: &Rational,
        zero_is_negative: bool,
        budget: &mut Budget,
    ) -> Option<Value> {
        if exact.is_zero() {
            return Some(self.zero(zero_is_negative));
        }
        let is_negative = exact.is_negative();
        let hidden = u64::from(self.significand) - 1;
        let power = (floor_log2(exact) - hidden as i64).max(self.least_power());
        let scaled = exact * power_of_two(-power, budget)?;
        // The fields as one number. A significand that is rounded up past its width carries into the exponent.
        let steps = BigUint::from((power - self.least_power()).unsigned_abs());
        let fields = (steps << hidden) + mode.to_integer(&scaled).magnitude();
        let fraction_mask = (BigUint::one() << hidden) - 1_u8;
        if let Some(exponent) =
            (&fields >> hidden).to_u64().filter(|&exponent| exponent < self.special_exponent())
        {
            return Some(self.of_fields(is_negative, exponent, fields & fraction_mask));
        }
        let stays_finite =
            mode == Rounding::TowardZero || mode == if is_negative { Rounding::Up } else { Rounding::Down };
        Some(match stays_finite {
            true => self.of_fields(is_negative, self.special_exponent() - 1, fraction_mask),
            false => self.infinity(is_negative),
        })
    }
}

impl Float {
    pub(super) fn is_nan(&self) -> bool {
        !self.is_finite() && !self.fraction.is_zero()
    }

    pub(super) fn is_infinite(&self) -> bool {
        !self.is_finite() && self.fraction.is_zero()
    }

    pub(super) fn is_finite(&self) -> bool {
        self.exponent != self.format.special_exponent()
    }

    pub(super) fn is_zero(&self) -> bool {
        self.exponent == 0 && self.fraction.is_zero()
    }

    /// The number that it is. `None` unless it is finite.
    pub(super) fn exact(&self, budget: &mut Budget) -> Option<Rational> {
        self.is_finite().then_some(())?;
        if self.is_zero() {
            return Some(Rational::zero());
        }
        let hidden = BigUint::from(u8::from(self.exponent > 0)) << (self.format.significand - 1);
        let power = self.format.least_power() + self.exponent.saturating_sub(1) as i64;
        let magnitude = power_of_two(power, budget)? * BigInt::from(hidden + &self.fraction);
        Some(if self.is_negative { -magnitude } else { magnitude })
    }

    /// The order of IEEE 754, in which both zeros are equal and NaN has no place.
    pub(super) fn compare(&self, other: &Float) -> Option<Ordering> {
        let magnitudes = (self.exponent, &self.fraction).cmp(&(other.exponent, &other.fraction));
        match (self.is_negative, other.is_negative) {
            _ if self.is_nan() || other.is_nan() => None,
            _ if self.is_zero() && other.is_zero() => Some(Ordering::Equal),
            (false, false) => Some(magnitudes),
            (true, true) => Some(magnitudes.reverse()),
            (is_negative, _) => Some(if is_negative { Ordering::Less } else { Ordering::Greater }),
        }
    }
}

pub(super) fn power_of_two(power: i64, budget: &mut Budget) -> Option<Rational> {
    budget.spend_on_product(4 * power.unsigned_abs())?;
    let magnitude = Rational::from_integer(BigInt::one() << power.unsigned_abs());
    Some(if power < 0 { magnitude.recip() } else { magnitude })
}

/// The greatest power of two that is at most the magnitude of `number`, which is not zero.
pub(super) fn floor_log2(number: &Rational) -> i64 {
    let above = number.numer().magnitude();
    let below = number.denom().magnitude();
    let estimate = above.bits() as i64 - below.bits() as i64;
    let is_reached = if estimate >= 0 { *above >= below << estimate } else { above << -estimate >= *below };
    estimate - i64::from(!is_reached)
}
