//! Values as terms.

use num_traits::Signed;

use super::arrays::Background;
use super::bits::Bits;
use super::rounding::{Float, Rounding};
use super::{Evaluator, Value};
use crate::{Formula, NodeId, Op, Sort, SymbolKind};

impl Evaluator {
    /// The term of `sort` that writes `value`. A regex, and an array that is no table, have none.
    #[recursive::recursive]
    pub fn term_of(&mut self, formula: &mut Formula, value: &Value, sort: Sort) -> Option<NodeId> {
        self.spend(1)?;
        Some(match value {
            Value::Bool(value) => formula.boolean(*value),
            Value::Int(number) => {
                formula.numeral(&number.to_string(), if sort == Sort::REAL { sort } else { Sort::INT })
            }
            Value::Fraction(fraction) => {
                let parts = [&fraction.numer().abs(), fraction.denom()]
                    .map(|part| formula.numeral(&part.to_string(), Sort::REAL));
                let quotient = formula.apply(Op::RealDiv, &parts);
                if fraction.is_negative() { formula.apply(Op::Sub, &[quotient]) } else { quotient }
            }
            Value::Word(word) => formula.literal(word.to_vec()),
            Value::Regex(_) | Value::Algebraic(_) => return None,
            Value::Bits(bits) => formula.bits(&bits.unsigned, bits.width),
            Value::Float(float) => float_term(formula, float)?,
            Value::Rounding(mode) => {
                formula.apply(Rounding::OPERATORS.iter().find(|(rounding, _)| rounding == mode)?.1, &[])
            }
            Value::Element(symbol) => (formula.symbol(*symbol).kind == SymbolKind::Element)
                .then(|| formula.intern(Op::Variable, sort, symbol.0, &[]))?,
            Value::Constructed(constructed) => {
                let entry = self.datatypes.get(*constructed).clone();
                let mut fields = Vec::new();
                for (field, sort) in entry.fields.iter().zip(formula.field_sorts(entry.constructor, sort)) {
                    fields.push(self.term_of(formula, field, sort)?);
                }
                formula.apply_symbol(entry.constructor, sort, &fields)
            }
            Value::Array(array) => {
                let [index_sort, element_sort] = formula.sorts.array_parts(sort)?;
                let Background::Constant(background) = &array.background else { return None };
                let background = self.term_of(formula, background, element_sort)?;
                let mut term = formula.constant_array(sort, background);
                for (index, element) in &array.entries {
                    let stored = [
                        term,
                        self.term_of(formula, index, index_sort)?,
                        self.term_of(formula, element, element_sort)?,
                    ];
                    term = formula.apply(Op::Store, &stored);
                }
                term
            }
        })
    }
}

fn float_term(formula: &mut Formula, float: &Float) -> Option<NodeId> {
    let format = float.format;
    if float.is_nan() {
        return formula.try_apply(Op::NaN, &[format.exponent, format.significand], &[]);
    }
    let fields = [
        Bits { width: 1, unsigned: u8::from(float.is_negative).into() },
        Bits { width: format.exponent, unsigned: float.exponent.into() },
        Bits { width: format.significand - 1, unsigned: float.fraction.clone() },
    ];
    let fields = fields.map(|field| formula.bits(&field.unsigned, field.width));
    formula.try_apply(Op::Fp, &[], &fields)
}
