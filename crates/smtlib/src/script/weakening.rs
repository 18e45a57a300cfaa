//! Edits after which a script says no more than before, so that a proof of the new one is a proof of the old. Each keeps
//! all lines where they are.

use std::ops::Range;

use super::{Layout, Quantifier, elements, introduced, tokens};

/// Some bytes of a script, and what takes their place.
pub type Splice = (Range<usize>, Vec<u8>);

fn erasing(text: &[u8], bytes: Range<usize>) -> Splice {
    (bytes.clone(), text[bytes].iter().copied().filter(|&byte| byte == b'\n').collect())
}

/// `term` on one line, without its comments.
fn on_one_line(term: &[u8]) -> Option<Vec<u8>> {
    let mut line: Vec<u8> = Vec::new();
    for token in tokens(term)? {
        let is_tight = token == b")" || matches!(line.last(), None | Some(b'('));
        line.extend((!is_tight).then_some(b' '));
        line.extend(token);
    }
    Some(line).filter(|line| !line.contains(&b'\n'))
}

impl Layout<'_> {
    /// Takes out the assertion `premise`. One that names a term stays for that name, and asserts nothing.
    pub fn leaving_out(&self, premise: usize) -> Option<Splice> {
        let premise = &self.premises[premise];
        premise.assertion?;
        let command = self.commands[premise.command].1.clone();
        if introduced(self.text, command.clone()).is_empty() {
            return Some(erasing(self.text, command));
        }
        Some((premise.term.clone(), [b"(or true ", &self.text[premise.term.clone()], b")"].concat()))
    }

    /// Takes out the query at `position`.
    pub fn leaving_out_query(&self, position: usize) -> Splice {
        erasing(self.text, self.query_bytes(position))
    }

    /// Asserts an instance of `quantifier` just before the query at `position`. `terms` has a ground term of the right
    /// sort for each of its variables.
    ///
    /// `None` unless that plainly follows. So the quantifier must be universal, be part of an assertion that is in force,
    /// and stand below nothing but `and`, `or`, attributes and the conclusion of `=>`.
    pub fn adding_instance(
        &self,
        position: usize,
        quantifier: &Quantifier,
        terms: &[String],
    ) -> Option<Splice> {
        let text = self.text;
        let premise = self.premise_around(quantifier.variables.start)?;
        let is_in_force = self.premises_at(position).contains(&premise);
        let variables = elements(text, quantifier.variables.clone());
        if !quantifier.is_universal || !is_in_force || variables.len() != terms.len() {
            return None;
        }
        self.premises[premise].assertion?;
        let mut before = b"(assert ".to_vec();
        let mut after = b")".to_vec();
        let mut term = self.premises[premise].term.clone();
        loop {
            let parts = elements(text, term.clone());
            let place = parts.iter().position(|part| part.contains(&quantifier.variables.start))?;
            let inner = parts[place].clone();
            match &text[parts[0].clone()] {
                b"forall" if inner == quantifier.variables => break,
                b"and" => {}
                b"!" if place == 1 => {}
                connective if connective == b"or" || (connective == b"=>" && place == parts.len() - 1) => {
                    before.extend(&text[term.start..inner.start]);
                    after.splice(..0, text[inner.end..term.end].iter().copied());
                }
                _ => return None,
            }
            term = inner;
        }
        let mut body = quantifier.body.clone();
        while let [head, annotated, ..] = &elements(text, body.clone())[..]
            && &text[head.clone()] == b"!"
        {
            body = annotated.clone();
        }
        before.extend(b"(let (");
        for (variable, term) in variables.into_iter().zip(terms) {
            let name = elements(text, variable).into_iter().next()?;
            before.extend([b"(", &text[name], b" ", term.as_bytes(), b")"].concat());
        }
        let assertion = on_one_line(&[&before[..], b")", &text[body], b")", &after].concat())?;
        let start = self.query_bytes(position).start;
        // A name may be given only once.
        introduced(&assertion, 0..assertion.len()).is_empty().then(|| (start..start, assertion.clone()))
    }
}
