//! How the first release read and printed a file, to tell which of the runs that it stored still stand.

use crate::dialect::{Dialect, c_escape};
use crate::formula::Formula;
use crate::header::Header;
use crate::lexer::without_bom;
use crate::printer::Printer;
use crate::reader::{Options, Reader};

/// It read `\e` as the character 27, and kept a backslash that starts no escape.
fn legacy_escape(text: &str) -> Option<(u32, usize)> {
    if text.starts_with("\\e") { Some((27, 2)) } else { c_escape(text.as_bytes()) }
}

/// Whether the first query of `text` was the same problem then as `first_query` is now.
pub fn read_the_same(text: &[u8], dialect: Dialect, first_query: &Formula) -> bool {
    let mut options = Options { stops_at_exit: false, ..Options::of(dialect) };
    if dialect == Dialect::Legacy {
        options.escapes = legacy_escape;
    }
    let Ok(reader) = Reader::script(without_bom(text), options) else { return true };
    // Both are printed alike, whatever follows their first query.
    let canonical = |formula: &Formula| {
        let mut excerpt = formula.excerpt(&formula.assertions().collect::<Vec<_>>());
        excerpt.source_bytes_per_node = 0;
        excerpt.header = Header::default();
        Printer::new(&excerpt).problem()
    };
    canonical(&reader.formula.into_first_query()) == canonical(first_query)
}
