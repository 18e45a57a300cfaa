//! Files of rules in RARE, as `@FILE` names them.

use std::path::Path;

use patterns::RuleFile;

use crate::error::{Error, Result};
use crate::qlang::{Query, Word};

impl Query {
    pub(crate) fn rule_file(&self, word: &Word) -> Result<RuleFile> {
        let path = word.text.strip_prefix('@').map(Path::new);
        let path = path.ok_or_else(|| self.fault(word, "expected `@` and a file of rules"))?;
        let text = files::read_text(path)?;
        RuleFile::parse(&text).map_err(|fault| {
            let line = 1 + text[..fault.span.start].matches('\n').count();
            Error::in_query(&text, fault.span, format!("{}:{line}: {}", path.display(), fault.message))
        })
    }
}
