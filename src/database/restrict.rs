//! What a database refuses when its queries come from strangers.

use progress::folded;

use super::{Callback, Database};
use crate::error::{Error, Result};
use crate::qlang::{Action, Query};

/// These run a solver themselves.
const SOLVING_EXTRACTORS: [&str; 3] = ["models", "proofgraph", "discrepancies"];

impl Database {
    /// From now on no text of a query, in SQL or QLANG, can change the store, start a solver or a program, write a
    /// file, or read one outside the store. Extractors give their files in [`Response::contents`](crate::Response).
    ///
    /// It limits neither time nor memory, nor the calls to which you give a path yourself.
    pub fn restrict(&mut self) {
        self.is_restricted = true;
    }

    /// A text that changes whenever a query could have another answer.
    pub fn revision(&self) -> Result<String> {
        self.snapshot()?.revision()
    }

    pub(super) fn check_unrestricted(&self, deed: &str) -> Result<()> {
        if self.is_restricted { Err(Error::Usage(format!("nothing may {deed} here"))) } else { Ok(()) }
    }

    pub(super) fn check_allowed(&self, query: &Query) -> Result<()> {
        if let Some(path) = query.file_of_names() {
            query.at(path, self.check_unrestricted("read a file"))?;
        }
        if let Some(function) = query.functions.first() {
            query.at(&function.name, self.check_unrestricted("transform formulas"))?;
        }
        let Action::Extract(call) = &query.action else { return Ok(()) };
        let is_callers = self
            .plugins
            .iter()
            .any(|own| matches!(own.callback, Callback::Extractor(_)) && own.is_called(&call.name.text));
        match SOLVING_EXTRACTORS.contains(&folded(&call.name.text).as_str()) {
            true => query.at(&call.name, self.check_unrestricted("start a solver")),
            false if is_callers => {
                query.at(&call.name, self.check_unrestricted("run a plugin that may write files"))
            }
            false => Ok(()),
        }
    }
}
