//! Cuts the two streams of a conversation into commands and lines as their bytes come. No byte is looked at twice.

/// Of a longer line of output only the start is kept.
const LONGEST_LINE: usize = 4096;

/// How deep in lists a stream is, and whether in a literal, a quoted symbol or a comment.
#[derive(Default)]
struct Nesting {
    depth: usize,
    /// The byte that ends the literal, the symbol or the comment.
    closer: Option<u8>,
}

impl Nesting {
    fn step(&mut self, byte: u8) {
        match (self.closer, byte) {
            (Some(closer), _) if closer == byte || (closer == b'\n' && byte == b'\r') => self.closer = None,
            (Some(_), _) => {}
            (None, b'"' | b'|') => self.closer = Some(byte),
            (None, b';') => self.closer = Some(b'\n'),
            (None, b'(') => self.depth += 1,
            (None, b')') => self.depth = self.depth.saturating_sub(1),
            (None, _) => {}
        }
    }
}

/// What the tool says.
#[derive(Default)]
pub(super) struct Commands {
    nesting: Nesting,
    /// The command that has not ended yet.
    open: Vec<u8>,
}

impl Commands {
    /// Calls `each` on each command that `bytes` complete.
    pub(super) fn add(&mut self, bytes: &[u8], mut each: impl FnMut(&[u8])) {
        for &byte in bytes {
            let was_open = self.nesting.depth > 0;
            self.nesting.step(byte);
            if was_open || self.nesting.depth > 0 {
                self.open.push(byte);
            }
            if was_open && self.nesting.depth == 0 {
                each(&self.open);
                self.open.clear();
            }
        }
    }
}

/// One line that the solver prints, without its end.
#[derive(Default)]
pub(super) struct Line {
    pub(super) start: Vec<u8>,
    /// Its last two bytes, apart from white space.
    pub(super) end: [u8; 2],
    /// By how many lists it opens more than it closes, if it continues no literal.
    pub(super) opened: isize,
    /// It leaves a literal or a quoted symbol open.
    pub(super) ends_in_quotes: bool,
}

/// What the solver says.
#[derive(Default)]
pub(super) struct Replies {
    line: Line,
    /// The byte that ends the literal, the symbol or the comment.
    closer: Option<u8>,
}

impl Replies {
    /// Calls `each` on each line that `bytes` complete.
    pub(super) fn add(&mut self, bytes: &[u8], mut each: impl FnMut(&Line)) {
        for &byte in bytes {
            if byte == b'\n' {
                self.line.ends_in_quotes = self.closer.take().is_some_and(|closer| closer != b'\n');
                each(&std::mem::take(&mut self.line));
                continue;
            }
            let mut nesting = Nesting { depth: 1, closer: self.closer };
            nesting.step(byte);
            self.closer = nesting.closer;
            self.line.opened += nesting.depth as isize - 1;
            if !byte.is_ascii_whitespace() {
                self.line.end = [self.line.end[1], byte];
            }
            if self.line.start.len() < LONGEST_LINE {
                self.line.start.push(byte);
            }
        }
    }

    /// Calls `last` on a last line that has no end.
    pub(super) fn finish(mut self, last: impl FnMut(&Line)) {
        if !self.line.start.is_empty() {
            self.add(b"\n", last);
        }
    }
}
