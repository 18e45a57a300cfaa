//! Why a script cannot be read, and where.

/// What is wrong with a script.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    #[error("this is an HTML or XML page, not SMT-LIB")]
    Html,
    #[error("this is a Git LFS pointer, not SMT-LIB; fetch the file with `git lfs pull`")]
    LfsPointer,
    #[error("the file is UTF-16 or binary; save it as UTF-8")]
    NotText,
    #[error("{0} is not valid UTF-8; save the file as UTF-8")]
    NotUtf8(&'static str),
    #[error("unterminated string literal")]
    UnterminatedLiteral,
    #[error("unterminated quoted symbol")]
    UnterminatedSymbol,
    #[error("unbalanced parenthesis: this one is never closed")]
    Unclosed,
    #[error("unbalanced parenthesis: this one closes nothing")]
    Unopened,
    #[error("expected {expected}, found {found}")]
    Expected { expected: &'static str, found: String },
    #[error("undeclared {kind} `{name}`")]
    Undeclared { kind: &'static str, name: String },
    #[error("`{0}` is already declared")]
    Redeclared(String),
    #[error("ill-sorted term: {0}")]
    IllSorted(String),
    #[error("`{name}` cannot take {found} argument(s)")]
    Arity { name: String, found: usize },
    #[error("unknown command `{0}`; did you mean `assert`?")]
    MistypedAssert(String),
    #[error("`pop` leaves more scopes than `push` opened")]
    PopTooFar,
    #[error("the character U+{0:X} is beyond the SMT-LIB alphabet, which ends at U+2FFFF")]
    BeyondAlphabet(u32),
    #[error("past the limit of {limit} {what}")]
    Limit { limit: usize, what: &'static str },
    #[error("not strict SMT-LIB 2.6: {0}")]
    Lenient(String),
    #[error("smt2parser {0}")]
    SecondOpinion(String),
}

/// A cause at a byte offset. Boxed, so that the reader's results stay in registers.
#[derive(Debug)]
pub(super) struct Fault(pub(super) Box<(usize, Cause)>);

impl Cause {
    #[cold]
    pub(super) fn at(self, offset: usize) -> Fault {
        Fault(Box::new((offset, self)))
    }
}

/// A cause at a line and a column, both counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub(crate) struct ReadError {
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) cause: Cause,
}

impl Fault {
    pub(super) fn locate(self, text: &[u8]) -> ReadError {
        let (offset, cause) = *self.0;
        let (mut line, mut column) = (1, 1);
        for (i, &byte) in text.iter().enumerate().take(offset) {
            match byte {
                b'\r' if text.get(i + 1) == Some(&b'\n') => {}
                b'\r' | b'\n' => (line, column) = (line + 1, 1),
                // A UTF-8 continuation byte is part of the character before it.
                0x80..=0xBF => {}
                _ => column += 1,
            }
        }
        ReadError { line, column, cause }
    }
}
