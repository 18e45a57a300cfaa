//! Reads the terms that have no arguments: names, numbers and literals.

use num_bigint::BigUint;

use super::Reader;
use super::head::Head;
use super::scope::Meaning;
use crate::dialect::{Dialect, MAX_CHAR, decode_with, looks_legacy};
use crate::error::{Cause, Fault};
use crate::extension;
use crate::form::Form;
use crate::formula::NodeId;
use crate::lexer::{Token, excerpt};
use crate::operator::Op;
use crate::sexpr::{Sexpr, without_leading_zeros};

/// An escape makes six bytes of one, and all values of a formula share a Parquet page of less than 2 GiB.
const MAX_ESCAPED: usize = 200_000_000;

/// Finding the bits of a decimal number takes quadratic time.
const MAX_DECIMAL_DIGITS: usize = 100_000;

fn are_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_digit(radix))
}

impl<'a> Reader<'a> {
    /// A string literal, given the text between its quotes.
    pub(super) fn literal(&mut self, raw: &'a [u8]) -> Result<NodeId, Fault> {
        if let Some(known) = self.literals.get(raw) {
            return Ok(known);
        }
        let at = self.lexer.start;
        let unprintable = raw.iter().filter(|byte| !(b' '..=b'~').contains(byte)).count();
        self.escaped_bytes += unprintable + memchr::memchr_iter(b'\\', raw).count();
        if self.escaped_bytes > MAX_ESCAPED {
            let what = "backslashes and bytes other than printable ASCII in the literals of a file";
            return Err(Cause::Limit { limit: MAX_ESCAPED, what }.at(at));
        }
        let word = decode_with(raw, self.options.escapes).map_err(|cause| cause.at(at))?;
        if looks_legacy(raw) {
            self.formula.legacy_escapes = true;
            if self.options.dialect == Dialect::Legacy {
                self.lenient(at, || "a literal holds an escape of 2.5, which 2.6 reads as plain text".into());
            }
        }
        if unprintable > 0 {
            self.lenient(at, || "a literal holds a character that is not printable ASCII".into());
        }
        let literal = self.formula.literal(word);
        self.literals.insert(raw, literal);
        Ok(literal)
    }

    /// A number, or a name that is no plain constant.
    pub(super) fn atom(&mut self, atom: &'a [u8]) -> Result<NodeId, Fault> {
        let edits = self.edits.len();
        let Some(number) = self.number(std::str::from_utf8(atom).unwrap_or_default())? else {
            return self.name_alone(atom);
        };
        // Each place of an odd number needs its own edit.
        if self.scopes.meaning(atom) == Meaning::Free && self.edits.len() == edits {
            self.scopes.remember(atom, Meaning::Number(number));
        }
        Ok(number)
    }

    fn number(&mut self, text: &str) -> Result<Option<NodeId>, Fault> {
        let at = self.lexer.start;
        if let Some((prefix @ ("#x" | "#b"), digits)) = text.split_at_checked(2) {
            let (radix, bits_per_digit) = if prefix == "#x" { (16, 4) } else { (2, 1) };
            let value = BigUint::parse_bytes(digits.as_bytes(), radix).filter(|_| are_digits(digits, radix));
            let value =
                value.ok_or_else(|| self.lexer.unexpected("a bit-vector", Token::Atom(text.as_bytes())))?;
            return Ok(Some(self.formula.bits(&value, digits.len() as u32 * bits_per_digit)));
        }

        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) =
            unsigned.split_once('.').map_or((unsigned, None), |(whole, rest)| (whole, Some(rest)));
        if !are_digits(whole, 10) || fraction.is_some_and(|fraction| !are_digits(fraction, 10)) {
            return Ok(None);
        }
        let digits = &unsigned[whole.len() - without_leading_zeros(whole).len()..];
        if digits != unsigned {
            self.lenient(at, || "a number has leading zeros".into());
            let start = at + text.len() - unsigned.len();
            self.edit(Form::LeadingZeros, start..start + unsigned.len() - digits.len(), "");
        }
        let number = match fraction {
            None => self.formula.numeral(digits, self.numeral_sort),
            Some(fraction) => {
                self.has_six_places |= fraction.len() == 6;
                self.formula.decimal(without_leading_zeros(whole), fraction)
            }
        };
        if unsigned == text {
            return Ok(Some(number));
        }
        self.lenient(at, || "a negative number is written as in `-1`, not `(- 1)`".into());
        self.edit(Form::NegativeNumber, at..at + 1, "(- ");
        self.append(Form::NegativeNumber, at + text.len(), ")");
        Ok(Some(self.formula.apply(Op::Sub, &[number])))
    }

    /// A name that stands without arguments.
    pub(super) fn name_alone(&mut self, name: &'a [u8]) -> Result<NodeId, Fault> {
        let at = self.lexer.start;
        if let Meaning::Term(term) | Meaning::Local(term, _) = self.declared_meaning(name, at) {
            return Ok(term);
        }
        let is_constant = || extension::is_constant(std::str::from_utf8(name).unwrap_or_default());
        let term = match self.head(name) {
            Ok(Head::Extension(_)) if !is_constant() => None,
            Ok(Head::Operator(op)) if !op.family().is_of_string_logic() => {
                self.apply(Head::Operator(op), &[], at).ok()
            }
            Ok(head) => return self.apply(head, &[], at),
            Err(_) => self.numbered_element(name),
        };
        term.ok_or_else(|| Cause::Undeclared { kind: "variable", name: excerpt(name) }.at(at))
    }

    /// Reads the rest of `(_ ...)` or `(as ...)` as a whole term. Its `(` is at `at`.
    pub(super) fn compound_constant(&mut self, kind: &str, at: usize) -> Result<NodeId, Fault> {
        let text = self.flat_list(at).unwrap_or_default();
        if let Some(known) = self.indexed_constants.get(text) {
            self.lexer.position = at + text.len();
            return Ok(known);
        }
        let items = Sexpr::read_rest(&mut self.lexer)?;
        if let [first, second] = &items[..] {
            let name = first.name()?;
            if let Some(term) = self.model_constant(kind, name, second)? {
                return Ok(term);
            }
            if let ("as", Meaning::Local(term, _)) = (kind, self.scopes.meaning(name.as_bytes())) {
                return Ok(term);
            }
            if let Some(literal) = if kind == "_" { self.indexed_literal(name, second, at)? } else { None } {
                if self.lexer.position == at + text.len() {
                    self.indexed_constants.insert(text, literal);
                }
                return Ok(literal);
            }
        }
        let head = self.compound_head(kind, &items, at)?;
        self.apply(head, &[], at)
    }

    /// `(_ char #x41)` or `(_ bv5 8)`.
    fn indexed_literal(&mut self, name: &str, index: &Sexpr, at: usize) -> Result<Option<NodeId>, Fault> {
        if name == "char" {
            let code = index.name()?.strip_prefix("#x").and_then(|hex| u32::from_str_radix(hex, 16).ok());
            return match code.ok_or_else(|| index.unexpected("a hexadecimal code point"))? {
                code @ ..=MAX_CHAR => Ok(Some(self.formula.literal(vec![code]))),
                code => Err(Cause::BeyondAlphabet(code).at(at)),
            };
        }
        let Some(digits) = name.strip_prefix("bv").filter(|digits| are_digits(digits, 10)) else {
            return Ok(None);
        };
        if digits.len() > MAX_DECIMAL_DIGITS {
            return Err(
                Cause::Limit { limit: MAX_DECIMAL_DIGITS, what: "decimal digits in a bit-vector" }.at(at)
            );
        }
        let width = index.number()?;
        self.formula.first_indexed_bits.get_or_insert(at);
        Ok(BigUint::parse_bytes(digits.as_bytes(), 10).map(|value| self.formula.bits(&value, width)))
    }
}
