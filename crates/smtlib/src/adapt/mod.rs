//! Rewrites, in place, the forms that a solver would refuse or misread. The rest of the author's text stays.
//!
//! An [`Adaptable`] script knows which [`Form`]s it has. Each form has a tiny script with which to ask a solver
//! whether it takes the form. This module asks nobody.

mod tokens;

use std::borrow::Cow;
use std::collections::BTreeSet;

pub use tokens::name_after;

use crate::dialect::Dialect;
use crate::error::ReadError;
pub use crate::form::Form;
use crate::form::{Edit, Place};
use crate::formula::Formula;
use crate::lexer::without_bom;
use crate::reader::{Options, Reader};
use crate::script::{self, CommandKind};
use crate::spelling::quoted;

/// A script with the forms in it that some solver may not take.
pub struct Adaptable {
    /// Without a byte order mark.
    text: Vec<u8>,
    dialect: Dialect,
    /// Of a script that cannot be read, only single tokens can be rewritten.
    pub formula: Result<Formula, ReadError>,
    edits: Vec<Edit>,
    pub forms: BTreeSet<Form>,
}

impl Adaptable {
    pub fn read(file: &[u8], dialect: Dialect) -> Adaptable {
        let text = without_bom(file);
        let (formula, edits) =
            match Reader::script(text, Options { keeps_edits: true, ..Options::of(dialect) }) {
                Ok(reader) => (Ok(reader.formula), reader.edits),
                Err(fault) => (Err(fault.locate(text)), Vec::new()),
            };
        let mut forms = tokens::forms(text, dialect);
        for edit in &edits {
            if !forms.contains(&edit.form) {
                forms.insert(edit.form.clone());
            }
        }
        if let Ok(formula) = &formula {
            forms.retain(|form| !means_built_in_too(form, formula));
        }
        Adaptable { text: text.into(), dialect, formula, edits, forms }
    }

    /// As its author wrote it.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// The text with each of `forms` written otherwise, and with `logic` in the place of its own.
    pub fn rewritten(&self, forms: &BTreeSet<Form>, logic: Option<&str>) -> Cow<'_, [u8]> {
        let mut text = Cow::from(&self.text);
        if !forms.is_empty() {
            let edited = apply(&text, self.edits.iter().filter(|edit| forms.contains(&edit.form)));
            text = tokens::rewritten(&edited, self.dialect, forms).into();
        }
        let stated = self.formula.as_ref().ok().and_then(|formula| formula.header.logic());
        match logic.or(stated.filter(|_| forms.contains(&Form::LateLogic))) {
            Some(logic) => with_logic(&text, logic).into(),
            None => text,
        }
    }
}

/// A script may use a name both for a function of its own and for the built-in one. It cannot change everywhere then.
fn means_built_in_too(form: &Form, formula: &Formula) -> bool {
    matches!(form, Form::BuiltInName { name, is_sort: false, .. }
        if formula.ids().any(|id| formula.op_name(id) == name && !formula.op(id).has_symbol()))
}

/// `edits` come with inner terms before outer ones. An edit within what another replaces is dropped.
fn apply<'a>(text: &[u8], edits: impl Iterator<Item = &'a Edit>) -> Vec<u8> {
    let mut edits: Vec<(&Edit, isize)> = edits.zip(0..).collect();
    edits.sort_by_key(|&(edit, number)| match &edit.place {
        Place::After(at) => (*at, 0, number),
        Place::Before(at) => (*at, 1, -number),
        Place::Instead(span) => (span.start, 2, -number),
    });
    // The same edit may be noted for many places, as the option that goes before the first command.
    edits.dedup_by(|(a, _), (b, _)| a.form == Form::RemovedName && b.form == Form::RemovedName);
    let mut out = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (edit, _) in edits {
        let span = match &edit.place {
            Place::After(at) | Place::Before(at) => *at..*at,
            Place::Instead(span) => span.clone(),
        };
        if span.start >= copied {
            out.extend(&text[copied..span.start]);
            out.extend(edit.text.as_bytes());
            // Solvers name lines in their messages, and those should be the author's.
            out.extend(text[span.clone()].iter().filter(|&&byte| byte == b'\n'));
            copied = span.end;
        }
    }
    out.extend(&text[copied..]);
    out
}

/// `text` under `logic`, which stands where the script states its own, or else before the first command that needs one.
fn with_logic(text: &[u8], logic: &str) -> Vec<u8> {
    let command = format!("(set-logic {})", quoted(logic));
    let mut out = Vec::with_capacity(text.len() + command.len());
    let mut copied = 0;
    let mut is_stated = false;
    for (kind, bytes) in script::commands(text) {
        out.extend(&text[copied..bytes.start]);
        copied = if kind == CommandKind::Logic { bytes.end } else { bytes.start };
        if kind == CommandKind::Reset {
            is_stated = false;
        } else if !is_stated && (kind == CommandKind::Logic || !kind.is_setting()) {
            out.extend(command.as_bytes());
            is_stated = true;
        }
    }
    out.extend(&text[copied..]);
    out
}

impl Form {
    /// Its [question](Form::question) with the form rewritten.
    pub fn rewritten_question(&self) -> String {
        let dialect = if *self == Form::OldEscape { Dialect::Legacy } else { Dialect::Standard };
        let script = Adaptable::read(self.question().as_bytes(), dialect);
        String::from_utf8_lossy(&script.rewritten(&BTreeSet::from([self.clone()]), None)).into()
    }
}
