//! Where a file first writes each of its terms.

use std::ops::Range;

use super::{Options, Reader};
use crate::dialect::Dialect;
use crate::error::{LineCounter, ReadError};
use crate::formula::{Formula, NodeId};
use crate::lexer::{Lexer, Token, without_bom};

/// The places of the terms of one script. One that arises by expanding a definition stands in that definition.
pub struct Places<'a> {
    /// Without its byte order mark.
    text: &'a [u8],
    length_of_mark: usize,
    offsets: Vec<usize>,
}

/// Reads a whole script, as [`read`](super::read) does.
pub fn read_with_places(file: &[u8], dialect: Dialect) -> Result<(Formula, Places<'_>), ReadError> {
    let text = without_bom(file);
    let options = Options { keeps_positions: true, ..Options::of(dialect) };
    let reader = Reader::script(text, options).map_err(|fault| fault.locate(text))?;
    Ok((
        reader.formula,
        Places { text, length_of_mark: file.len() - text.len(), offsets: reader.positions.nodes },
    ))
}

impl Places<'_> {
    /// It orders the terms as the file does.
    pub fn offset(&self, node: NodeId) -> usize {
        self.offsets.get(node.index()).copied().unwrap_or(0)
    }

    /// The line and the column of each of `nodes`, which are in the order of their offsets.
    pub fn lines_and_columns(&self, nodes: impl Iterator<Item = NodeId>) -> impl Iterator<Item = [usize; 2]> {
        let mut lines = LineCounter::default();
        nodes.map(move |node| lines.line_and_column(self.text, self.offset(node)))
    }

    /// The bytes of the file that write `node`.
    pub fn bytes(&self, node: NodeId) -> Range<usize> {
        let start = self.offset(node);
        let mut lexer = Lexer::new(self.text);
        lexer.position = start;
        if matches!(lexer.next(), Ok(Token::Open)) {
            _ = lexer.skip_list(start);
        }
        self.length_of_mark + start..self.length_of_mark + lexer.position
    }
}
