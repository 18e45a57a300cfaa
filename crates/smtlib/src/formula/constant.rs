//! Constants have one spelling in the arena, so that a value is one term however a file writes it.

use num_bigint::BigUint;

use super::{Formula, NodeId};
use crate::operator::Op;
use crate::sort::Sort;

/// A wider bit-vector that holds a small number is written as in `(_ bv5 256)`.
const WIDEST_IN_BINARY: u32 = 64;
const WIDEST_IN_HEXADECIMAL: u32 = 128;

/// The digits and their radix, if `text` is a bit-vector as the arena spells it.
pub fn digits_of_bits(text: &str) -> Option<(&str, u32)> {
    match text.split_at_checked(2)? {
        ("#x", digits) => Some((digits, 16)),
        ("#b", digits) => Some((digits, 2)),
        _ => Some((text.strip_prefix("(_ bv")?.split(' ').next()?, 10)),
    }
}

impl Formula {
    /// The value of a numeral or of a bit-vector without its sign, if that fits.
    pub fn number(&self, id: NodeId) -> Option<i64> {
        let (digits, radix) = match self.op(id) {
            Op::Numeral => (self.text(id), 10),
            Op::Constant => digits_of_bits(self.text(id))?,
            _ => return None,
        };
        i64::from_str_radix(digits, radix).ok()
    }
    /// The real with these digits before and after its point. A whole one is a numeral, as `1` is in a logic of reals.
    pub(crate) fn decimal(&mut self, whole: &str, fraction: &str) -> NodeId {
        match fraction.trim_end_matches('0') {
            "" => self.numeral(whole, Sort::REAL),
            fraction => self.constant(&format!("{whole}.{fraction}"), Sort::REAL),
        }
    }

    /// The bit-vector with the lowest `width` bits of `value`.
    pub(crate) fn bits(&mut self, value: &BigUint, width: u32) -> NodeId {
        if value.bits() > u64::from(width) {
            return self.bits(&(value % (BigUint::from(1_u8) << width)), width);
        }
        let is_hexadecimal = width.is_multiple_of(4);
        let is_wide = width > if is_hexadecimal { WIDEST_IN_HEXADECIMAL } else { WIDEST_IN_BINARY };
        let padded = |radix: u32, digits: u32| {
            let text = value.to_str_radix(radix);
            "0".repeat((digits as usize).saturating_sub(text.len())) + &text
        };
        let text = match is_hexadecimal {
            _ if is_wide && 4 * value.bits() <= u64::from(width) => format!("(_ bv{value} {width})"),
            true => format!("#x{}", padded(16, width / 4)),
            false => format!("#b{}", padded(2, width)),
        };
        let sort = self.sorts.bit_vector(width);
        self.constant(&text, sort)
    }

    pub fn small_bits(&mut self, value: u32, width: u32) -> NodeId {
        self.bits(&value.into(), width)
    }

    fn constant(&mut self, text: &str, sort: Sort) -> NodeId {
        let payload = self.intern_text(text);
        self.intern(Op::Constant, sort, payload, &[])
    }
}
