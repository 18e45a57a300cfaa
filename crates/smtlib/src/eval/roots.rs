//! One real root of a polynomial, as z3 and cvc5 write it in a model, known to any precision.

use std::sync::LazyLock;

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use regex::Regex;

use super::Budget;
use super::numbers::Rational;

/// A polynomial of a higher degree is not read.
const MAX_DEGREE: usize = 1000;

/// The coefficients of a polynomial in one variable, that of the constant first. The last is not zero.
type Coefficients = Vec<BigInt>;

/// It lies in `(low, low + 1] / 2^bits`, and no other root of its polynomial does.
pub(super) struct Root {
    pub(super) polynomial: Coefficients,
    /// Counts the real roots of the polynomial from the least, from 1.
    pub(super) index: usize,
    low: BigInt,
    bits: usize,
}

/// The value at `point / 2^bits`, times `2^bits` for each degree.
fn scaled_value(polynomial: &[BigInt], point: &BigInt, bits: usize, budget: &mut Budget) -> Option<BigInt> {
    let mut value = BigInt::zero();
    for (step, coefficient) in polynomial.iter().rev().enumerate() {
        budget.spend_on_product(64 + value.bits() + point.bits())?;
        value = value * point + (coefficient << (step * bits));
    }
    Some(value)
}

fn derivative(polynomial: &[BigInt]) -> Coefficients {
    polynomial.iter().enumerate().skip(1).map(|(power, coefficient)| coefficient * power).collect()
}

/// A positive multiple of the remainder of `dividend` by `divisor`.
fn remainder(mut dividend: Coefficients, divisor: &[BigInt], budget: &mut Budget) -> Option<Coefficients> {
    let leading = divisor.last()?;
    while dividend.len() >= divisor.len() {
        let factor = dividend.last()? * leading.signum();
        budget.spend_on_product((factor.bits() + leading.bits()) * dividend.len() as u64)?;
        let shift = dividend.len() - divisor.len();
        dividend.iter_mut().for_each(|coefficient| *coefficient *= leading.abs());
        dividend[shift..]
            .iter_mut()
            .zip(divisor)
            .for_each(|(coefficient, other)| *coefficient -= &factor * other);
        while dividend.pop_if(|coefficient| coefficient.is_zero()).is_some() {}
    }
    let content = dividend.iter().fold(BigInt::zero(), |content, coefficient| content.gcd(coefficient));
    Some(dividend.into_iter().map(|coefficient| coefficient / &content).collect())
}

/// Sturm's sequence of a polynomial, which counts its roots.
struct Sturm(Vec<Coefficients>);

impl Sturm {
    /// `None` if the polynomial is constant or has a repeated root. No solver writes such a one.
    fn of(polynomial: &[BigInt], budget: &mut Budget) -> Option<Sturm> {
        let mut sequence = vec![polynomial.to_vec(), derivative(polynomial)];
        while let [.., before, last] = &sequence[..]
            && last.len() != 1
        {
            let next = remainder(before.clone(), last, budget)?;
            sequence.push(next.into_iter().map(|coefficient| -coefficient).collect());
        }
        Some(Sturm(sequence))
    }

    /// How many roots are at most `point / 2^bits`.
    fn roots_up_to(&self, point: &BigInt, bits: usize, budget: &mut Budget) -> Option<usize> {
        let changes = |mut signs: Vec<Sign>| {
            signs.retain(|&sign| sign != Sign::NoSign);
            signs.windows(2).filter(|pair| pair[0] != pair[1]).count()
        };
        let far_left = |polynomial: &Coefficients| {
            let leading = polynomial.last()?.sign();
            Some(if polynomial.len() % 2 == 1 { leading } else { -leading })
        };
        let at_start = self.0.iter().map(far_left).collect::<Option<_>>()?;
        let at_point =
            self.0.iter().map(|polynomial| Some(scaled_value(polynomial, point, bits, budget)?.sign()));
        changes(at_start).checked_sub(changes(at_point.collect::<Option<_>>()?))
    }
}

/// The polynomial in `x` that `terms` add up to. `term` finds the digits of the coefficient, the `x` and the power.
fn sum_of<'a>(terms: impl Iterator<Item = &'a str>, term: &Regex) -> Option<Coefficients> {
    let mut polynomial = Coefficients::new();
    for text in terms {
        let parts = term.captures(text)?;
        let size = parts.name("size").map_or(Some(BigInt::one()), |size| size.as_str().parse().ok())?;
        let power = match parts.name("power") {
            Some(power) => power.as_str().parse().ok().filter(|&power| power <= MAX_DEGREE)?,
            None => usize::from(text.contains('x')),
        };
        polynomial.resize(polynomial.len().max(power + 1), BigInt::zero());
        polynomial[power] += if text.contains('-') { -size } else { size };
    }
    Some(polynomial).filter(|polynomial| polynomial.last().is_some_and(|leading| !leading.is_zero()))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The polynomial and the index of `(root-obj (+ (* 2 (^ x 3)) x (- 7)) 1)`.
fn of_z3(text: &str) -> Option<(Coefficients, usize)> {
    static TERM: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:\(\* )?(?:(?:\(- )?(?<size>\d+)\)? ?)?(?:x|\(\^ x (?<power>\d+)\))?\)?$")
    });
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    let parts = |list| crate::script::elements(text.as_bytes(), list);
    let [_, sum, index] = <[_; 3]>::try_from(parts(0..text.len())).ok()?;
    let terms = if text[sum.clone()].starts_with("(+") { parts(sum).split_off(1) } else { vec![sum] };
    Some((sum_of(terms.into_iter().map(|term| &text[term]), &TERM)?, text[index].parse().ok()?))
}

/// The same of `(_ real_algebraic_number <2*x^3 + (-5*x) + (-7), (2, 9/4)>)`, whose interval has dyadic ends.
fn of_cvc5(text: &str, budget: &mut Budget) -> Option<(Coefficients, usize)> {
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"<([^,]+), \((-?\d+)(?:/(\d+))?, [-\d/]+\)>"));
    static TERM: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\(?-?(?<size>\d+)(?:\*x(?:\^(?<power>\d+))?)?\)?$"));
    let parts = WHOLE.captures(text)?;
    let polynomial = sum_of(parts[1].split(" + "), &TERM)?;
    let denominator: BigInt = parts.get(3).map_or("1", |digits| digits.as_str()).parse().ok()?;
    let bits = denominator.trailing_zeros().filter(|&zeros| zeros + 1 == denominator.bits())?;
    let below =
        Sturm::of(&polynomial, budget)?.roots_up_to(&parts[2].parse().ok()?, bits as usize, budget)?;
    Some((polynomial, below + 1))
}

impl Root {
    /// The root that a solver's `text` names.
    pub(super) fn read(text: &str, budget: &mut Budget) -> Option<Root> {
        let (polynomial, index) =
            if text.starts_with("(root-obj") { of_z3(text)? } else { of_cvc5(text, budget)? };
        let sturm = Sturm::of(&polynomial, budget)?;
        let mut root = Root { polynomial, index, low: BigInt::zero(), bits: 0 };
        let mut width = root.bound();
        root.low = -&width;
        width *= 2;
        if index == 0 || sturm.roots_up_to(&(&root.low + &width), 0, budget)? < index {
            return None;
        }
        // Halve the interval until it is one step wide and starts after the root before this one.
        loop {
            if width.is_one() {
                let is_alone = sturm.roots_up_to(&root.low, root.bits, budget)? + 1 == index
                    && sturm.roots_up_to(&(&root.low + 1), root.bits, budget)? == index;
                if is_alone {
                    return Some(root);
                }
                root.low *= 2;
                root.bits += 1;
            } else {
                width /= 2;
            }
            let middle = &root.low + &width;
            if sturm.roots_up_to(&middle, root.bits, budget)? < index {
                root.low = middle;
            }
        }
    }

    /// A power of two above the size of each root of the polynomial, real or complex, by Cauchy's bound.
    pub(super) fn bound(&self) -> BigInt {
        let largest = self.polynomial.iter().map(BigInt::bits).max().unwrap_or(0);
        BigInt::one() << (largest + 3 - self.leading().bits())
    }

    pub(super) fn leading(&self) -> &BigInt {
        &self.polynomial[self.degree()]
    }

    pub(super) fn degree(&self) -> usize {
        self.polynomial.len() - 1
    }

    /// `x^degree` as a sum of the lower powers, that of the constant first.
    pub(super) fn highest_power(&self) -> impl Iterator<Item = Rational> {
        self.polynomial[..self.degree()]
            .iter()
            .map(|coefficient| Rational::new(-coefficient, self.leading().clone()))
    }

    /// A whole number that is at most 1 away from the root times `2^bits`.
    pub(super) fn scaled(&mut self, bits: usize, budget: &mut Budget) -> Option<BigInt> {
        while self.bits < bits {
            if !self.try_newton(budget)? {
                let middle = 2 * &self.low + 1;
                let is_above = self.side_of(&middle, self.bits + 1, budget)? == Sign::Plus;
                self.low = if is_above { middle } else { 2 * &self.low };
                self.bits += 1;
            }
        }
        Some(&self.low >> (self.bits - bits))
    }

    /// The sign of the root less `point / 2^bits`, which lies in its interval.
    fn side_of(&self, point: &BigInt, bits: usize, budget: &mut Budget) -> Option<Sign> {
        let at_end = scaled_value(&self.polynomial, &(&self.low + 1), self.bits, budget)?.sign();
        Some(match scaled_value(&self.polynomial, point, bits, budget)?.sign() {
            Sign::NoSign => Sign::NoSign,
            sign if sign == at_end => Sign::Minus,
            _ => Sign::Plus,
        })
    }

    /// One step of Newton's method, which nearly doubles the precision. Says whether the signs confirm its result.
    fn try_newton(&mut self, budget: &mut Budget) -> Option<bool> {
        let more = self.bits / 2 + 1;
        let bits = self.bits + more;
        let value = scaled_value(&self.polynomial, &self.low, self.bits, budget)?;
        let slope = scaled_value(&derivative(&self.polynomial), &self.low, self.bits, budget)?;
        if slope.is_zero() {
            return Some(false);
        }
        let start = &self.low << more;
        let low = &start + (-value << more).div_floor(&slope);
        let is_inside = low > start && low < (&self.low + 1) << more;
        let holds_root = is_inside
            && self.side_of(&low, bits, budget)? == Sign::Plus
            && self.side_of(&(&low + 1), bits, budget)? != Sign::Plus;
        if holds_root {
            self.low = low;
            self.bits = bits;
        }
        Some(holds_root)
    }
}
