//! Writes formulas as strict SMT-LIB, with the options, the logic and the attributes that their author gave them.
//!
//! The text is linear in the DAG of the whole script. Where the expanded trees would be much longer than the
//! source, a term that is shared within one command gets a `let`. Only where that is still too long does a term that
//! commands share get a `define-fun`, since z3 4.8 takes much longer to read a definition than a `let`.

mod binders;
mod command;
mod names;
mod reached;
mod refused;
mod scopes;
mod setup;
mod sharing;
mod term;

use std::borrow::Cow;
use std::fmt::Write;

use names::Names;
use setup::Setup;
use sharing::Naming;
use term::Writer;

use crate::error::Cause;
use crate::formula::{Command, Formula, NodeId, SymbolId};
use crate::logic::{Feature, Logic, Needs};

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

    /// The whole script, with its header, options, scopes, queries and their statuses.
    pub fn script(&self) -> Result<String, Cause> {
        let header = &self.formula.header;
        let needs = Needs::of_commands(self.formula);
        let version = if self.needs_version_2_7(needs) { "2.7" } else { "2.6" };
        let mut out = format!("(set-info :smt-lib-version {version})\n");
        let mut credits = String::new();
        for (key, text) in &header.credits {
            _ = match key.as_str() {
                ":source" => writeln!(credits, "(set-info {key} |{}|)", text.replace(['|', '\\'], "/")),
                _ => writeln!(credits, "(set-info {key} \"{}\")", text.replace('"', "\"\"")),
            };
        }
        header.notes.iter().for_each(|note| credits.extend([note, "\n"]));
        // The standard demands a logic. Options are tuned to what a solver does without one, and `ALL` keeps that.
        let for_unstated = if header.sets_options() { "ALL".into() } else { needs.logic_for_solvers() };
        let logics = self.logics(needs).into_iter().map(|logic| logic.or_else(|| Some(for_unstated.clone())));
        self.write_commands(&Vec::from_iter(logics), &credits, true, &mut out)?;
        if header.has_exit {
            out.push_str("(exit)\n");
        }
        Ok(out)
    }

    /// The script as a solver gets it: without credits, without a `:status` that could sway it, and with a logic only
    /// if its author stated one.
    pub fn problem(&self) -> Result<String, Cause> {
        let mut out = String::new();
        self.write_commands(&self.logics(Needs::of_commands(self.formula)), "", false, &mut out)?;
        Ok(out)
    }

    /// For each part of the script the logic that it states, or a wider one if that is too narrow.
    fn logics(&self, needs: Needs) -> Vec<Option<String>> {
        let header = &self.formula.header;
        let wider = (!Logic::stated_in(header).covers(needs)).then(|| needs.logic_for_solvers());
        header
            .parts
            .iter()
            .map(|part| part.logic.as_ref().map(|stated| wider.as_ref().unwrap_or(stated).clone()))
            .collect()
    }

    fn needs_version_2_7(&self, needs: Needs) -> bool {
        let formula = self.formula;
        let is_new = |id: NodeId| formula.op(id).is_new_in_2_7();
        needs.has(Feature::Maps)
            || needs.has(Feature::SortParameters)
            || (formula.ids().any(is_new)
                && formula.reachable_with_patterns(formula.roots()).into_iter().any(is_new))
    }

    /// Appends one term, with a `let` for what it shares if its tree would be very large.
    pub fn term(&self, root: NodeId, out: &mut String) -> Result<(), Cause> {
        let has_real_numerals = Logic::stated_in(&self.formula.header).has_real_numerals();
        Writer::new(self.formula, &self.names, has_real_numerals, out)
            .lone_term(root, self.tree_sizes[root.index()])
    }

    fn write_commands(
        &self,
        logics: &[Option<String>],
        credits: &str,
        with_status: bool,
        out: &mut String,
    ) -> Result<(), Cause> {
        if let Some(opaque) = &self.formula.opaque {
            return Err(Cause::Opaque(opaque.clone()));
        }
        let mut formula = refused::spelt_out(self.formula);
        let tree_size = self
            .formula
            .roots()
            .iter()
            .fold(0, |sum, root| crate::add_counts(sum, self.tree_sizes[root.index()]));
        let allowed = formula.node_count() * TREE_BYTES_PER_NODE.max(2 * formula.source_bytes_per_node);
        let naming = Naming::for_script(&formula, tree_size, allowed as i64);
        if naming != Naming::Trees && binders::share_variables(&formula, &formula.roots()) {
            formula = Cow::Owned(binders::separated(formula.into_owned())?);
        }
        let mut setup = Setup::of(&self.formula.header, logics, formula.global_declarations);
        setup.start_part(out);
        out.push_str(credits);
        let has_real_numerals = |logic: &Option<String>| {
            logic.as_deref().is_some_and(|name| Logic::named(name).has_real_numerals())
        };
        let mut writer = Writer::new(&formula, &self.names, logics.iter().all(has_real_numerals), out);
        writer.commands(&mut setup, naming, with_status)?;
        if formula.query_count() == 0 {
            writer.query(&[], naming, formula.status.filter(|_| with_status))?;
        }
        setup.finish_part(out);
        Ok(())
    }
}

/// Nothing that a script has defined outlives such a command.
fn is_reset(command: &Command) -> bool {
    matches!(command, Command::Reset { .. })
}
