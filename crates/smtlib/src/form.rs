//! The forms that one solver takes and another does not, and how to ask a solver about each.

use std::fmt;

use crate::operator::{Op, Theory};
use crate::signature::{Signature, Slot};
use crate::sort::Sort;
use crate::spelling::quoted;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// One name of an operator that has several.
    Spelling(&'static str),
    OldRegexSort,
    NewRegexSort,
    LowerCaseBool,
    OldEscape,
    UnicodeEscape,
    /// A backslash that 2.6 reads as plain text, and 2.5 as the start of an escape.
    PlainBackslash,
    RawControlCharacter,
    RawNonAscii,
    NegativeNumber,
    LeadingZeros,
    NoArgument(Op),
    OneArgument(Op),
    Chain(Op),
    IndexOfWithoutStart,
    LoopWithArguments,
    OpenLoop,
    LoopWithOneIndex,
    Divisible,
    /// As an argument, a branch or the body of a definition.
    IntegerForReal,
    MixedEquality,
    MixedArithmetic,
    EmptyLet,
    RepeatedBinding,
    NameInBinder,
    MisplacedPattern,
    UnreadablePattern,
    OldTester,
    OldDatatypes,
    BareConstructor,
    SortWithoutArity,
    SecondDeclaration,
    RemovedName,
    BareScope,
    QueryWithArguments,
    Tactic,
    SecondLogic,
    LateLogic,
    NameWithoutBars,
    /// A name that starts with `@` or `.`.
    SolversName,
    NameWithBackslash,
    NameOnSeveralLines,
    /// z3 takes all up to the next line feed for the comment.
    CommentEndedByReturn,
    /// A declared name that some solver has built in, with the logic under which it is declared.
    BuiltInName {
        name: String,
        is_sort: bool,
        logic: Option<String>,
    },
}

impl Form {
    /// Whether a solver that does not take the form answers all the same, but to another problem.
    pub fn is_misread_silently(&self) -> bool {
        matches!(self, Form::OldEscape | Form::CommentEndedByReturn)
    }

    /// Whether solvers take the form in most files, so that asking is needless until one has refused a file.
    pub fn is_seldom_refused(&self) -> bool {
        matches!(self, Form::BuiltInName { .. })
    }

    /// The form as it stands in a script whose logic is replaced by `new_logic`, if there is one.
    pub fn under(&self, new_logic: Option<&str>) -> Form {
        let mut form = self.clone();
        if let (Form::BuiltInName { logic, .. }, Some(new)) = (&mut form, new_logic) {
            *logic = Some(new.into());
        }
        form
    }

    /// A tiny script with the form. A solver that takes the form answers unsat without an error.
    pub fn question(&self) -> String {
        let (_, logic, commands) = self.entry();
        let logic = logic.map(|name| format!("(set-logic {})\n", quoted(name))).unwrap_or_default();
        let query = if commands.contains("(check-sat") { "" } else { "\n(check-sat)" };
        format!("{logic}{commands}{query}\n")
    }

    /// What a message calls the form, and the logic and the commands of its question.
    fn entry(&self) -> (String, Option<&str>, String) {
        let (what, logic, commands): (&str, &str, &str) = match self {
            Form::Spelling(name) => return spelling_entry(name),
            &Form::NoArgument(op) => {
                return term_entry(
                    format!("`{}` without arguments", op.name()),
                    op,
                    format!("({})", op.name()),
                );
            }
            &Form::OneArgument(op) => {
                let term = format!("({} {})", op.name(), sample_arguments(op)[0]);
                return term_entry(format!("`{}` with one argument", op.name()), op, term);
            }
            &Form::Chain(op) => {
                let term = format!(r#"({} "a" "b" "c")"#, op.name());
                return term_entry(format!("`{}` with more than two arguments", op.name()), op, term);
            }
            Form::BuiltInName { name, is_sort, logic } => {
                let symbol = quoted(name);
                let commands = match is_sort {
                    true => format!(
                        "(define-sort {symbol} () Bool)(declare-fun p () {symbol})(assert (and p (not p)))"
                    ),
                    false => format!("(declare-fun {symbol} () Bool)(assert (and {symbol} (not {symbol})))"),
                };
                return (format!("the built-in name `{name}`"), logic.as_deref(), commands);
            }
            Form::OldRegexSort => {
                ("`(RegEx String)`", "QF_S", "(define-fun r () (RegEx String) re.allchar)(assert false)")
            }
            Form::NewRegexSort => ("`RegLan`", "QF_S", "(define-fun r () RegLan re.allchar)(assert false)"),
            Form::LowerCaseBool => ("the sort `bool`", "QF_UF", "(declare-fun p () bool)(assert false)"),
            Form::OldEscape => ("escapes of 2.5", "QF_SLIA", r#"(assert (distinct (str.len "\x41\n") 2))"#),
            Form::UnicodeEscape => {
                ("escapes of 2.6", "QF_SLIA", r#"(assert (distinct (str.len "\u{1}") 1))"#)
            }
            Form::PlainBackslash => {
                ("a plain backslash in a literal", "QF_SLIA", r#"(assert (distinct (str.len "\x41") 4))"#)
            }
            Form::RawControlCharacter => {
                ("a control character in a literal", "QF_SLIA", "(assert (distinct (str.len \"\t\n\") 2))")
            }
            Form::RawNonAscii => (
                "a character beyond ASCII in a literal",
                "QF_SLIA",
                "(assert (distinct (str.len \"\u{e9}\") 1))",
            ),
            Form::NegativeNumber => ("a number such as `-1`", "QF_LIA", "(assert (> -1 0))"),
            Form::LeadingZeros => ("leading zeros", "QF_LIA", "(assert (distinct 010 10))"),
            Form::IndexOfWithoutStart => (
                "`str.indexof` with two arguments",
                "QF_SLIA",
                r#"(assert (distinct (str.indexof "ab" "b") 1))"#,
            ),
            Form::LoopWithArguments => (
                "`re.loop` with its bounds as arguments",
                "QF_SLIA",
                "(assert (let ((t (re.loop re.allchar 1 2))) false))",
            ),
            Form::OpenLoop => {
                ("`re.loop` with one bound", "QF_SLIA", "(assert (let ((t (re.loop re.allchar 1))) false))")
            }
            Form::LoopWithOneIndex => (
                "`re.loop` with one index",
                "QF_SLIA",
                "(assert (let ((t ((_ re.loop 1) re.allchar))) false))",
            ),
            Form::Divisible => ("`divisible`", "QF_NIA", "(assert ((_ divisible 2) 3))"),
            Form::IntegerForReal => (
                "an integer in the place of a real",
                "ALL",
                "(declare-fun f (Real) Real)(declare-fun p () Bool)(define-fun one () Real 1)\
                 (assert (distinct (f 1) (f (ite p 1 one))))",
            ),
            Form::MixedEquality => {
                ("an integer that equals a real", "ALL", "(declare-fun i () Int)(assert (= i 0.5))")
            }
            Form::MixedArithmetic => (
                "arithmetic on an integer and a real",
                "ALL",
                "(declare-fun i () Int)(assert (< (+ i 0.5) (/ i 1)))",
            ),
            Form::EmptyLet => ("a `let` that binds nothing", "QF_UF", "(assert (let () false))"),
            Form::RepeatedBinding => {
                ("a `let` that binds a name twice", "QF_UF", "(assert (let ((p true) (p false)) p))")
            }
            Form::NameInBinder => {
                ("`:named` within a binder", "QF_UF", "(assert (let ((p true)) (! false :named n)))")
            }
            Form::MisplacedPattern => (
                "a pattern outside a quantifier",
                "UF",
                "(declare-fun f (Bool) Bool)(assert (! false :pattern ((f true))))",
            ),
            Form::UnreadablePattern => {
                ("a pattern that cannot be read", "UF", "(assert (forall ((p Bool)) (! p :pattern ((f p)))))")
            }
            Form::OldTester => (
                "a tester such as `is-nil`",
                "ALL",
                "(declare-datatypes ((D 0)) (((a) (b))))(assert (is-a b))",
            ),
            Form::OldDatatypes => {
                ("`declare-datatypes` of 2.5", "ALL", "(declare-datatypes () ((D a b)))(assert (= a b))")
            }
            Form::BareConstructor => (
                "a constructor without parentheses",
                "ALL",
                "(declare-datatypes ((D 0)) ((a b)))(assert (= a b))",
            ),
            Form::SortWithoutArity => {
                ("`declare-sort` without an arity", "QF_UF", "(declare-sort U)(assert false)")
            }
            Form::SecondDeclaration => (
                "a variable that is declared twice",
                "QF_UF",
                "(declare-fun p () Bool)(assert p)(declare-fun p () Bool)(assert (not p))",
            ),
            Form::RemovedName => (
                "a name after `reset-assertions`",
                "QF_UF",
                "(declare-fun p () Bool)(reset-assertions)(assert (and p (not p)))",
            ),
            Form::BareScope => ("`push` or `pop` without a number", "QF_UF", "(assert false)(push)(pop)"),
            Form::QueryWithArguments => (
                "`check-sat` with arguments",
                "QF_UF",
                "(declare-fun p () Bool)(assert (not p))\n(check-sat p)",
            ),
            Form::Tactic => ("`check-sat-using`", "QF_UF", "(assert false)\n(check-sat-using smt)"),
            Form::SecondLogic => ("a second `set-logic`", "QF_UF", "(set-logic QF_UF)(assert false)"),
            Form::LateLogic => {
                return ("a late `set-logic`".into(), None, "(assert false)(set-logic QF_UF)".into());
            }
            Form::NameWithoutBars => (
                "a name that needs bars",
                "QF_UF",
                "(declare-fun a,b () Bool)(declare-fun c#d () Bool)(declare-fun e' () Bool)(assert false)",
            ),
            Form::SolversName => (
                "a name that starts with `@` or `.`",
                "QF_UF",
                "(declare-fun @p () Bool)(declare-fun .q () Bool)(assert false)",
            ),
            Form::CommentEndedByReturn => {
                ("a carriage return at the end of a comment", "QF_UF", "; a comment\r(assert false)")
            }
            Form::NameWithBackslash => {
                ("a backslash in a name", "QF_UF", r"(declare-fun |a\b| () Bool)(assert false)")
            }
            // cvc5 1.0.3 cannot read such a name from a pipe once its buffer has to grow.
            Form::NameOnSeveralLines => {
                let name = format!("|{}|", "a line of a long name\n".repeat(100));
                let commands = format!("(declare-fun {name} () Bool)(assert (and {name} (not {name})))");
                return ("a name on several lines".into(), Some("QF_UF"), commands);
            }
        };
        (what.into(), Some(logic), commands.into())
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.entry().0)
    }
}

fn spelling_entry(name: &str) -> (String, Option<&'static str>, String) {
    let op = Op::named(name).unwrap_or(Op::True);
    let term = match sample_arguments(op).join(" ").as_str() {
        "" => name.into(),
        arguments => format!("({name} {arguments})"),
    };
    term_entry(format!("`{name}`"), op, term)
}

/// The solver has only to read `term`, which applies `op`.
fn term_entry(what: String, op: Op, term: String) -> (String, Option<&'static str>, String) {
    let logic = match op.theory() {
        Theory::Strings => "QF_SLIA",
        Theory::Arithmetic => "QF_LIA",
        Theory::BitVectors => "QF_BV",
        _ => "QF_UF",
    };
    (what, Some(logic), format!("(assert (let ((t {term})) false))"))
}

/// Arguments for `op` that all solvers with its theory spell alike.
fn sample_arguments(op: Op) -> Vec<&'static str> {
    let sample = |slot: &Slot| match slot {
        Slot::Exactly(Sort::INT) | Slot::Number => "1",
        Slot::Exactly(Sort::STRING) => "\"a\"",
        Slot::Exactly(Sort::REGEX) => "re.allchar",
        Slot::Bits => "#b1",
        _ => "true",
    };
    match op.signature() {
        Signature::Fixed(slots, _) => slots.iter().map(sample).collect(),
        Signature::Chain(slot, _) | Signature::Associative(slot) => vec![sample(&slot); 2],
        _ => vec![sample(&Slot::Bits); 2],
    }
}

/// One change that belongs to writing a form otherwise.
pub(crate) struct Edit {
    pub(crate) form: Form,
    pub(crate) place: Place,
    pub(crate) text: std::borrow::Cow<'static, str>,
}

/// Where the text of an edit goes, in bytes.
pub(crate) enum Place {
    /// Behind the term that ends here.
    After(usize),
    /// In front of the term that starts here.
    Before(usize),
    Instead(std::ops::Range<usize>),
}
