//! Which arguments an operator takes, and the sort that it then gives.

use crate::sort::{FloatFormat, Shape, Sort, SortConstructor, Sorts};

/// The sorts that may stand in one place of a signature. All places of a signature that are not `Exactly`
/// have the same sort.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Exactly(Sort),
    Any,
    /// Integers, or reals if any argument is one.
    Number,
    Bits,
    Float,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Signature {
    /// These arguments, and the result.
    Fixed(&'static [Slot], Slot),
    /// Two or more arguments of one sort, and the result.
    Chain(Slot, Slot),
    /// Two or more arguments of the sort of the result. Real files also give it one.
    Associative(Slot),
    /// One or more numbers.
    Minus,
    JoinedBits,
    ExtractedBits,
    ExtendedBits,
    RepeatedBits,
    /// Two bit-vectors, to one bit.
    ComparedBits,
    /// These arguments, to a bit-vector as wide as the index says.
    BitsOfIndex(&'static [Slot]),
    ArrayRead,
    ArrayWrite,
    /// A sign, an exponent and a significand.
    FloatOfFields,
    /// These arguments, to the format that the indices give.
    FloatOfIndices(&'static [Slot]),
    /// The bits of a float; or a rounding mode with a float, a real or a signed bit-vector.
    ConvertedToFloat,
    MapApplication,
    /// No name stands for the operator alone, so the reader works out the sort.
    FromReader,
}

/// Why arguments do not suit an operator.
#[derive(Debug)]
pub(crate) enum Misfit {
    Arity,
    Argument { position: usize, wanted: String },
    Indices(&'static str),
}

/// The sorts of the arguments of one application.
struct Arguments<'a, F> {
    sorts: &'a mut Sorts,
    count: usize,
    sort_at: F,
}

impl Signature {
    /// The sort of an application to `count` arguments, whose sorts `sort_at` gives.
    #[inline]
    pub(crate) fn result(
        self,
        sorts: &mut Sorts,
        indices: &[u32],
        count: usize,
        sort_at: impl Fn(usize) -> Sort,
    ) -> Result<Sort, Misfit> {
        let mut arguments = Arguments { sorts, count, sort_at };
        match self {
            Signature::Fixed(slots, result) => Ok(result.sort(arguments.fit(slots)?)),
            Signature::Chain(slot, result) if count >= 2 => Ok(result.sort(arguments.fit_each(|_| slot)?)),
            Signature::Associative(slot) if count >= 1 => Ok(slot.sort(arguments.fit_each(|_| slot)?)),
            Signature::Minus if count >= 1 => arguments.fit_each(|_| Slot::Number),
            other => arguments.computed_result(other, indices),
        }
    }
}

impl Slot {
    fn sort(self, shared: Sort) -> Sort {
        if let Slot::Exactly(sort) = self { sort } else { shared }
    }
}

impl<F: Fn(usize) -> Sort> Arguments<'_, F> {
    /// Checks one argument against each slot, and returns the sort that the open slots share.
    #[inline]
    fn fit(&self, slots: &[Slot]) -> Result<Sort, Misfit> {
        if slots.len() == self.count { self.fit_each(|position| slots[position]) } else { Err(Misfit::Arity) }
    }

    #[inline]
    fn fit_each(&self, slot_at: impl Fn(usize) -> Slot) -> Result<Sort, Misfit> {
        let mut shared = Sort::UNKNOWN;
        let mut is_numeric = false;
        for position in 0..self.count {
            let sort = (self.sort_at)(position);
            let slot = slot_at(position);
            is_numeric |= slot == Slot::Number;
            let wanted = slot.sort(shared);
            if sort == wanted || sort == Sort::UNKNOWN {
                continue;
            }
            let is_open = !matches!(slot, Slot::Exactly(_));
            if is_open && shared == Sort::UNKNOWN {
                self.check_kind(position, slot)?;
                shared = sort;
            } else if is_open && (shared, sort) == (Sort::INT, Sort::REAL) {
                shared = Sort::REAL;
            } else if !sort.fits(wanted) {
                return Err(self.expected(position, self.sorts.text(wanted)));
            }
        }
        Ok(if is_numeric && shared == Sort::UNKNOWN { Sort::INT } else { shared })
    }

    fn check_kind(&self, position: usize, slot: Slot) -> Result<(), Misfit> {
        let sort = (self.sort_at)(position);
        match slot {
            Slot::Number if !sort.fits(Sort::REAL) => Err(self.expected(position, "Int")),
            Slot::Bits => self.width(position).map(drop),
            Slot::Float if self.sorts.float_format(sort).is_none() => Err(self.expected(position, "a float")),
            _ => Ok(()),
        }
    }

    #[cold]
    fn expected(&self, position: usize, wanted: &str) -> Misfit {
        Misfit::Argument { position, wanted: wanted.into() }
    }

    fn width(&self, position: usize) -> Result<u32, Misfit> {
        self.sorts.width((self.sort_at)(position)).ok_or_else(|| self.expected(position, "a bit-vector"))
    }

    fn bits(&mut self, width: Option<u32>) -> Result<Sort, Misfit> {
        let width = width.filter(|&width| width > 0);
        Ok(self.sorts.bit_vector(width.ok_or(Misfit::Indices("give no width from 1 to 2^32 - 1"))?))
    }

    fn float(&mut self, exponent: u32, significand: u32) -> Result<Sort, Misfit> {
        if exponent < 2 || significand < 2 {
            return Err(Misfit::Indices("give an exponent or a significand of fewer than 2 bits"));
        }
        Ok(self.sorts.float(FloatFormat { exponent, significand }))
    }

    /// The result of an operator whose sort depends on indices, widths or the parts of a sort.
    fn computed_result(&mut self, signature: Signature, indices: &[u32]) -> Result<Sort, Misfit> {
        match (signature, indices, self.count) {
            (Signature::JoinedBits, _, 2..) => {
                let mut total = Some(0_u32);
                for position in 0..self.count {
                    let width = self.width(position)?;
                    total = total.and_then(|total| total.checked_add(width));
                }
                self.bits(total)
            }
            (Signature::ExtractedBits, &[high, low], 1) => {
                if high < low || high >= self.width(0)? {
                    return Err(Misfit::Indices("name no range within the width of its argument"));
                }
                self.bits(Some(high - low + 1))
            }
            (Signature::ExtendedBits, &[more], 1) => self.bits(self.width(0)?.checked_add(more)),
            (Signature::RepeatedBits, &[times], 1) => self.bits(self.width(0)?.checked_mul(times)),
            (Signature::ComparedBits, ..) => self.fit(&[Slot::Bits; 2]).and_then(|_| self.bits(Some(1))),
            (Signature::BitsOfIndex(slots), &[width], _) => {
                self.fit(slots).and_then(|_| self.bits(Some(width)))
            }
            (Signature::ArrayRead, _, 2..) => self.array_access(false),
            (Signature::ArrayWrite, _, 3..) => self.array_access(true),
            (Signature::FloatOfFields, _, 3) => {
                if self.width(0)? != 1 {
                    return Err(self.expected(0, "(_ BitVec 1)"));
                }
                self.float(self.width(1)?, self.width(2)?.saturating_add(1))
            }
            (Signature::FloatOfIndices(slots), &[exponent, significand], _) => {
                self.fit(slots).and_then(|_| self.float(exponent, significand))
            }
            (Signature::ConvertedToFloat, &[exponent, significand], 1) => {
                if Some(self.width(0)?) != exponent.checked_add(significand) {
                    return Err(self.expected(0, "a bit-vector as wide as the float"));
                }
                self.float(exponent, significand)
            }
            (Signature::ConvertedToFloat, &[exponent, significand], 2) => {
                let source = self.fit(&[Slot::Exactly(Sort::ROUNDING_MODE), Slot::Any])?;
                let is_binary = matches!(self.sorts.shape(source), Shape::BitVector(_) | Shape::Float(_));
                if !is_binary && !source.fits(Sort::REAL) {
                    return Err(self.expected(1, "a float, a real or a bit-vector"));
                }
                self.float(exponent, significand)
            }
            (Signature::MapApplication, _, 2..) => self.map_application(),
            _ => Err(Misfit::Arity),
        }
    }

    /// The result of `select`, or of `store` if it `writes`.
    fn array_access(&self, writes: bool) -> Result<Sort, Misfit> {
        let array = (self.sort_at)(0);
        let Shape::Applied(SortConstructor::Array, parts) = self.sorts.shape(array) else {
            return Err(self.expected(0, "an array"));
        };
        if self.count != parts.len() + usize::from(writes) {
            return Err(Misfit::Arity);
        }
        match (1..self.count).find(|&position| !(self.sort_at)(position).fits(parts[position - 1])) {
            Some(position) => Err(self.expected(position, self.sorts.text(parts[position - 1]))),
            None if writes => Ok(array),
            None => Ok(parts[parts.len() - 1]),
        }
    }

    fn map_application(&self) -> Result<Sort, Misfit> {
        let mut result = (self.sort_at)(0);
        for position in 1..self.count {
            let Shape::Applied(SortConstructor::Map, parts) = self.sorts.shape(result) else {
                return Err(if position == 1 { self.expected(0, "a map") } else { Misfit::Arity });
            };
            if !(self.sort_at)(position).fits(parts[0]) {
                return Err(self.expected(position, self.sorts.text(parts[0])));
            }
            result = parts[1];
        }
        Ok(result)
    }
}
