//! Why a script cannot be read, and where.

/// What is wrong with a script.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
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
    #[error(transparent)]
    Opaque(Opaque),
    /// Some solver misreads or refuses this.
    #[error("not strict SMT-LIB: {0}")]
    Lenient(String),
    /// The standard forbids this, but the solvers that know it take it.
    #[error("not strict SMT-LIB: {0}")]
    Nonstandard(String),
    #[error("outside the logic {logic}: {what}")]
    OutsideLogic { logic: String, what: String },
    #[error("not ready for submission: {0}")]
    Submission(String),
}

/// A cause at a byte offset. Boxed, so that the reader's results stay in registers.
#[derive(Debug)]
pub(crate) struct Fault(pub(crate) Box<(usize, Cause)>);

impl Cause {
    #[cold]
    pub(crate) fn at(self, offset: usize) -> Fault {
        Fault(Box::new((offset, self)))
    }
}

/// A cause at a line and a column, both counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct ReadError {
    pub line: usize,
    pub column: usize,
    pub cause: Cause,
}

impl Fault {
    pub(crate) fn locate(self, text: &[u8]) -> ReadError {
        let (offset, cause) = *self.0;
        LineCounter::default().locate(text, offset, cause)
    }
}

/// Counts the lines of a text once, for offsets that never decrease.
#[derive(Debug, Default)]
pub(crate) struct LineCounter {
    offset: usize,
    /// How many lines end before `offset`.
    ended: usize,
    /// The last offset whose column was asked for, and how many characters its line has before it.
    last_column: (usize, usize),
}

impl LineCounter {
    /// The line of `offset`, counted from 1. A line ends with LF, CR LF or CR.
    pub(crate) fn line(&mut self, text: &[u8], offset: usize) -> usize {
        let offset = offset.clamp(self.offset, text.len());
        let passed = &text[self.offset..offset];
        let is_lone_return = |at: &usize| text.get(self.offset + at + 1) != Some(&b'\n');
        let lone_returns = memchr::memchr_iter(b'\r', passed).filter(is_lone_return);
        self.ended += memchr::memchr_iter(b'\n', passed).count() + lone_returns.count();
        self.offset = offset;
        self.ended + 1
    }

    /// Both are counted from 1. It never goes back, so many offsets on one long line cost that line once.
    pub(crate) fn line_and_column(&mut self, text: &[u8], offset: usize) -> [usize; 2] {
        let line = self.line(text, offset);
        let (earlier, characters) = self.last_column;
        let passed = &text[earlier..self.offset];
        let (passed, characters) = memchr::memrchr2(b'\n', b'\r', passed)
            .map_or((passed, characters), |end| (&passed[end + 1..], 0));
        // A UTF-8 continuation byte is part of the character before it.
        let starts_character = |byte: &&u8| !matches!(byte, 0x80..=0xBF);
        self.last_column = (self.offset, characters + passed.iter().filter(starts_character).count());
        [line, 1 + self.last_column.1]
    }

    pub(crate) fn locate(&mut self, text: &[u8], offset: usize, cause: Cause) -> ReadError {
        let [line, column] = self.line_and_column(text, offset);
        ReadError { line, column, cause }
    }
}

/// A command that we do not understand. It may add constraints, so from there on the terms are not the whole problem.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("we do not understand `{command}` on line {line}, which may add constraints")]
pub struct Opaque {
    pub command: String,
    pub line: usize,
    /// How many queries stand before it.
    pub queries_before: usize,
}
