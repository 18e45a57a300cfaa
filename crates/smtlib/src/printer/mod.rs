//! Writes formulas as strict SMT-LIB, with the logic and the attributes that their author gave them.
//!
//! The text is linear in the DAG of the whole script. Where the expanded trees would be much longer than the
//! source, a term that is shared within one command gets a `let`, and one that commands share a `define-fun`.

mod binders;
mod command;
mod names;
mod reached;
mod refused;
mod scopes;
mod sharing;
mod term;

use std::borrow::Cow;
use std::fmt::Write;

pub(crate) use names::is_simple_symbol;
pub use names::quoted;

use crate::error::Cause;
use crate::formula::{Command, Formula, NodeId, SymbolId};
use crate::logic::{Feature, Logic, Needs};
use names::Names;
use term::Writer;

/// A script is written as trees while that takes no more bytes for each node than this, or than twice what
/// its source took.
const TREE_BYTES_PER_NODE: usize = 30;

pub struct Printer<'a> {
    formula: &'a Formula,
    names: Names,
    /// About how many bytes each node takes as a tree.
    tree_sizes: Vec<i64>,
}

impl<'a> Printer<'a> {
    pub fn new(formula: &'a Formula) -> Self {
        Printer { formula, names: Names::of(formula), tree_sizes: sharing::tree_sizes(formula) }
    }

    /// The name under which a solver knows a declared `symbol`, without bars.
    pub fn name(&self, symbol: SymbolId) -> &str {
        self.names.symbol(symbol)
    }

    /// The logic that a printing states: the formula's own unless that is too narrow.
    pub fn logic(&self) -> String {
        let needs = Needs::of_commands(self.formula);
        match self.formula.header.logic() {
            Some(stated) if Logic::named(stated).covers(needs) => stated.into(),
            _ => needs.logic_for_solvers(),
        }
    }

    /// The whole script, with its credits, scopes, queries and their statuses.
    pub fn script(&self) -> Result<String, Cause> {
        let (header, logic) = (&self.formula.header, self.logic());
        let is_new = header.declares_at_least(7) || logic.starts_with("HO_");
        let mut out = format!("(set-info :smt-lib-version {})\n", if is_new { "2.7" } else { "2.6" });
        let mut credits = String::new();
        for (key, text) in &header.credits {
            _ = match key.as_str() {
                ":source" => writeln!(credits, "(set-info {key} |{}|)", text.replace(['|', '\\'], "/")),
                _ => writeln!(credits, "(set-info {key} \"{}\")", text.replace('"', "\"\"")),
            };
        }
        self.write_commands(&logic, &credits, true, &mut out)?;
        Ok(out)
    }

    /// The script as a solver gets it: without credits, and without a `:status` that could sway it.
    pub fn problem(&self) -> Result<String, Cause> {
        self.problem_under(&self.logic())
    }

    pub(crate) fn problem_under(&self, logic: &str) -> Result<String, Cause> {
        let mut out = String::new();
        self.write_commands(logic, "", false, &mut out)?;
        Ok(out)
    }

    /// Appends one term, with a `let` for what it shares if its tree would be very large.
    pub fn term(&self, root: NodeId, out: &mut String) -> Result<(), Cause> {
        let has_real_numerals = !Logic::stated_in(&self.formula.header).allows(Feature::IntSort);
        Writer::new(self.formula, &self.names, has_real_numerals, out)
            .lone_term(root, self.tree_sizes[root.index()])
    }

    fn write_commands(
        &self,
        logic: &str,
        credits: &str,
        with_status: bool,
        out: &mut String,
    ) -> Result<(), Cause> {
        let mut formula = refused::spelt_out(self.formula);
        let tree_size = self
            .formula
            .roots()
            .iter()
            .fold(0, |sum, root| crate::add_counts(sum, self.tree_sizes[root.index()]));
        let allowed = formula.node_count() * TREE_BYTES_PER_NODE.max(2 * formula.source_bytes_per_node);
        let shares = tree_size > allowed as i64;
        if shares && binders::share_variables(&formula, &formula.roots()) {
            formula = Cow::Owned(binders::separated(formula.into_owned())?);
        }
        let global =
            if formula.global_declarations { "(set-option :global-declarations true)\n" } else { "" };
        let start = format!("{global}(set-logic {})\n", quoted(logic));
        out.extend([&start, credits]);
        let mut writer = Writer::new(&formula, &self.names, Logic::named(logic).has_real_numerals(), out);
        writer.commands(&start, shares, with_status)?;
        if formula.query_count() == 0 {
            writer.query(&[], formula.status.filter(|_| with_status))?;
        }
        Ok(())
    }
}

/// Nothing that a script has defined outlives such a command.
fn is_reset(command: &Command) -> bool {
    matches!(command, Command::Reset { .. })
}
