//! Reads new terms into a formula that has been read before.

use foldhash::HashMap;

use super::scope::Meaning;
use super::{Options, Reader};
use crate::dialect::Dialect;
use crate::error::ReadError;
use crate::formula::{Formula, NodeId, SymbolId, SymbolKind};
use crate::lexer::{Lexer, Token};

/// The sorts, variables and functions that a formula declares, by name. Of several with one name, the last counts.
#[derive(Default)]
pub struct Declarations(HashMap<(Vec<u8>, bool), SymbolId>);

impl Declarations {
    pub fn of(formula: &Formula) -> Declarations {
        let entry = |id: SymbolId| {
            let symbol = formula.symbol(id);
            let is_declared =
                !matches!(symbol.kind, SymbolKind::Bound | SymbolKind::Macro(_) | SymbolKind::Label);
            is_declared.then(|| ((symbol.name.clone().into_bytes(), symbol.kind.is_sort()), id))
        };
        Declarations(formula.symbol_ids().filter_map(entry).collect())
    }

    /// Those that `text` names. A formula may have very many, and a new term has few.
    fn named_in(&self, text: &str, formula: &Formula) -> Vec<(SymbolId, String)> {
        let mut lexer = Lexer::new(text.as_bytes());
        let mut symbols = std::collections::BTreeSet::<SymbolId>::new();
        while let Some(token) = lexer.next().ok().filter(|token| *token != Token::End) {
            if let Token::Atom(name) | Token::Quoted(name) = token {
                symbols.extend(
                    [false, true].into_iter().filter_map(|is_sort| self.0.get(&(name.to_vec(), is_sort))),
                );
            }
        }
        symbols.into_iter().map(|id| (id, formula.symbol(id).name.clone())).collect()
    }

    /// Adds the term `text` to `formula`. In it, each name of `terms` stands for its node.
    pub fn read_term(
        &self,
        formula: &mut Formula,
        text: &str,
        terms: &[(String, NodeId)],
    ) -> Result<NodeId, ReadError> {
        let names = self.named_in(text, formula);
        let mut reader = Reader::new(text.as_bytes(), Options::of(Dialect::Standard));
        reader.formula = std::mem::take(formula);
        reader.put_in_scope(&names);
        terms.iter().for_each(|(name, node)| reader.scopes.declare(name.as_bytes(), Meaning::Term(*node)));
        let term = reader.only_term();
        *formula = reader.formula;
        term
    }
}
