//! Writes the options and the logic of a script where they take effect.

use std::collections::VecDeque;

use crate::header::{Header, Part, SetOption};
use crate::spelling::quoted;

pub(super) struct Setup<'a> {
    /// The parts that have not started yet, each with the logic to state.
    parts: VecDeque<(&'a Part, Option<&'a str>)>,
    /// The options of the present part that are not written yet.
    options: VecDeque<&'a SetOption>,
    queries: usize,
    has_global_declarations: bool,
}

impl<'a> Setup<'a> {
    pub(super) fn of(
        header: &'a Header,
        logics: &'a [Option<String>],
        has_global_declarations: bool,
    ) -> Self {
        let parts = header.parts.iter().zip(logics.iter().map(Option::as_deref)).collect();
        Setup { parts, options: VecDeque::new(), queries: 0, has_global_declarations }
    }

    /// Solvers take some options only before the logic, so all that hold at the first query of a part come first.
    pub(super) fn start_part(&mut self, out: &mut String) {
        let Some((part, logic)) = self.parts.pop_front() else { return };
        self.options = part.options_in_order().into();
        self.write_due_options(out);
        if self.has_global_declarations && !part.options.contains_key(":global_declarations") {
            out.push_str("(set-option :global-declarations true)\n");
        }
        if let Some(logic) = logic {
            out.extend(["(set-logic ", &quoted(logic), ")\n"]);
        }
    }

    pub(super) fn before_query(&mut self, out: &mut String) {
        self.write_due_options(out);
        self.queries += 1;
    }

    pub(super) fn finish_part(&mut self, out: &mut String) {
        self.options.drain(..).for_each(|option| out.extend([&option.text, "\n"]));
    }

    fn write_due_options(&mut self, out: &mut String) {
        while let Some(option) = self.options.pop_front_if(|option| option.queries_before <= self.queries) {
            out.extend([&option.text, "\n"]);
        }
    }
}
