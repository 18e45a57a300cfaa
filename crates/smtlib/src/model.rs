//! A solver's model of a formula: whether it satisfies the formula, and a script that asks a second solver.

use std::rc::Rc;

use foldhash::HashSet;

use crate::dialect::Dialect;
use crate::eval::Evaluator;
use crate::formula::{Command, Definition, Formula, NodeId, SymbolId, SymbolKind};
use crate::header::Header;
use crate::interpretation::Interpretation;
use crate::logic::{Feature, Needs};
use crate::operator::Op;
use crate::printer::Printer;
use crate::reader::read_model;
use crate::sort::Sort;

pub struct Model {
    /// The query, with the terms of the model added to its arena.
    formula: Formula,
    interpretation: Rc<Interpretation>,
}

/// What the evaluator says of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelCheck {
    Valid,
    Invalid,
    /// It cannot tell, for this reason. A second solver may.
    Open(&'static str),
    /// Nobody can tell, for this reason.
    Uncheckable(&'static str),
}

impl Model {
    /// Reads the model at the start of `reply`, and returns it with the length of its text. `query` has no scopes,
    /// `name` says what the solver calls its symbols, and `dialect` how the solver writes literals. `None` if there is
    /// no whole list of definitions.
    pub fn read(
        reply: &[u8],
        query: &Formula,
        name: impl Fn(SymbolId) -> String,
        dialect: Dialect,
    ) -> Option<(Model, usize)> {
        let names: Vec<_> =
            symbols_in_force(query).into_iter().map(|symbol| (symbol, name(symbol))).collect();
        let (formula, mut interpretation, length) = read_model(reply, query.clone(), &names, dialect)?;
        for definition in formula.recursive_groups.iter().flatten() {
            interpretation.unreadable.remove(&definition.function);
            interpretation.definitions.insert(definition.function, definition.clone());
        }
        let is_declared =
            |id: &SymbolId| matches!(formula.symbol(*id).kind, SymbolKind::Variable | SymbolKind::Function);
        interpretation.ill_sorted.retain(is_declared);
        // A name may also be defined at another rank, as z3 does for overloaded definitions.
        let Interpretation { ill_sorted, definitions, .. } = &mut interpretation;
        ill_sorted.retain(|symbol| !definitions.contains_key(symbol));
        interpretation.fills_gaps = true;
        Some((Model { formula, interpretation: Rc::new(interpretation) }, length))
    }

    /// A symbol to which it gives a value of another sort.
    pub fn ill_sorted(&self) -> Option<&str> {
        self.interpretation.ill_sorted.iter().min().map(|&symbol| self.formula.symbol(symbol).name.as_str())
    }

    /// A model is invalid only if all of it is understood and an assertion is false under it.
    pub fn check(&self) -> ModelCheck {
        if self.formula.opaque.is_some() {
            return ModelCheck::Uncheckable("the script has a command that we do not understand");
        }
        if !self.interpretation.ill_sorted.is_empty() {
            return ModelCheck::Uncheckable("the model gives a symbol another sort than the script does");
        }
        let mut evaluator = Evaluator::under(self.interpretation.clone());
        let holds = evaluator.holds(&self.formula, |_| None);
        let needs = || Needs::of_commands(&self.formula);
        match holds {
            Some(true) => ModelCheck::Valid,
            _ if self.interpretation.has_rounded_numbers && needs().has(Feature::Nonlinear) => {
                ModelCheck::Uncheckable("the solver rounds the algebraic numbers in its models")
            }
            _ if !self.is_whole() => ModelCheck::Uncheckable("the model has a value that cannot be read"),
            Some(false) if !evaluator.has_chosen_values() => ModelCheck::Invalid,
            Some(false) => ModelCheck::Open("the model leaves out a value that matters"),
            None if needs().has(Feature::Quantifiers) => ModelCheck::Open("the formula has quantifiers"),
            None if needs().has(Feature::Extensions) => {
                ModelCheck::Open("the formula has an operator outside the standard")
            }
            None => ModelCheck::Open(
                "the model leaves a value open, such as that of a division by zero, or is too large",
            ),
        }
    }

    /// Whether every definition that the formula needs could be read.
    fn is_whole(&self) -> bool {
        !self.definition_order().iter().any(|symbol| self.interpretation.unreadable.contains(symbol))
    }

    /// The declared symbols and the helpers that the model defines them with, each after those that it uses.
    fn definition_order(&self) -> Vec<SymbolId> {
        let formula = &self.formula;
        let is_open =
            |id: &SymbolId| matches!(formula.symbol(*id).kind, SymbolKind::Variable | SymbolKind::Function);
        let mut pending: Vec<(SymbolId, bool)> = symbols_in_force(formula)
            .into_iter()
            .filter(is_open)
            .rev()
            .map(|symbol| (symbol, false))
            .collect();
        let mut order = Vec::new();
        let mut seen = HashSet::default();
        while let Some((symbol, is_ready)) = pending.pop() {
            if is_ready {
                order.push(symbol);
            } else if seen.insert(symbol) {
                pending.push((symbol, true));
                let body = self.interpretation.definitions.get(&symbol).map(|definition| definition.body);
                let uses =
                    formula.in_reading_order(body).into_iter().filter(|&id| formula.op(id).has_symbol());
                pending
                    .extend(uses.map(|id| formula.symbol_id(id)).filter(is_open).map(|used| (used, false)));
            }
        }
        order
    }

    /// The query with the model in place of its declarations. Where the check is [open](ModelCheck::Open), it is
    /// sat only if the model is valid.
    pub fn script(&self) -> Option<String> {
        let mut formula = self.formula.clone();
        let is_sort = |command: &Command| match command {
            Command::Declare(symbol) => formula.symbols[symbol.index()].kind.is_sort(),
            other => matches!(other, Command::DeclareDatatypes(_)),
        };
        let (mut commands, mut rest): (Vec<_>, Vec<_>) =
            self.formula.commands.iter().cloned().partition(is_sort);
        rest.retain(|command| !matches!(command, Command::Declare(_)));

        let has_quantifiers = Needs::of_commands(&self.formula).has(Feature::Quantifiers);
        for (&sort, elements) in &self.interpretation.elements {
            let elements = Vec::from_iter(elements.iter().copied());
            commands.extend(elements.iter().map(|&element| Command::Declare(formula.symbol_id(element))));
            if elements.len() > 1 {
                commands.push(Command::Assert(formula.apply(Op::Distinct, &elements)));
            }
            if has_quantifiers && self.interpretation.complete_sorts.contains(&sort) {
                commands.push(Command::Assert(no_other_elements(&mut formula, sort, &elements)));
            }
        }
        let mut evaluator =
            Evaluator::under(Rc::new(Interpretation { fills_gaps: false, ..(*self.interpretation).clone() }));
        for symbol in self.definition_order() {
            commands.push(match self.interpretation.definitions.get(&symbol) {
                None => Command::Declare(symbol),
                Some(definition) => {
                    Command::Define(Box::new(as_value(definition, &mut evaluator, &mut formula)))
                }
            });
        }
        commands.extend(rest);
        formula.commands = commands;
        // The options are meant for the first solver.
        formula.header = Header::default();
        formula.header.last_part().logic =
            Some(if Needs::of_commands(&formula).has(Feature::Maps) { "HO_ALL" } else { "ALL" }.into());
        Printer::new(&formula).problem().ok()
    }
}

/// The symbols that the commands of `query` introduce.
fn symbols_in_force(query: &Formula) -> Vec<SymbolId> {
    let mut symbols = Vec::new();
    for command in &query.commands {
        match command {
            Command::Declare(symbol) => symbols.push(*symbol),
            Command::DeclareDatatypes(group) => {
                for &datatype in &query.datatype_groups[*group as usize] {
                    symbols.push(datatype);
                    for &constructor in &query.symbol(datatype).members {
                        symbols.push(constructor);
                        symbols.extend(&query.symbol(constructor).members);
                    }
                }
            }
            Command::DefineRecursive(group) => {
                symbols.extend(query.recursive_groups[*group as usize].iter().map(|member| member.function))
            }
            _ => {}
        }
    }
    symbols
}

fn no_other_elements(formula: &mut Formula, sort: Sort, elements: &[NodeId]) -> NodeId {
    let any = formula.leaf("element", SymbolKind::Bound, sort);
    let cases: Vec<NodeId> = elements.iter().map(|&element| formula.apply(Op::Eq, &[any, element])).collect();
    let body = formula.junction(Op::Or, cases);
    formula.intern(Op::Forall, Sort::BOOL, 0, &[any, body])
}

/// A constant as a plain value where it has one, since only z3 reads `lambda` or a constructor without its sort.
fn as_value(definition: &Definition, evaluator: &mut Evaluator, formula: &mut Formula) -> Definition {
    let sort = formula.symbol(definition.function).sort;
    let value =
        definition.parameters.is_empty().then(|| evaluator.call(formula, definition.function, sort, &[]));
    let body = value.flatten().and_then(|value| evaluator.term_of(formula, &value, sort));
    Definition { body: body.unwrap_or(definition.body), ..definition.clone() }
}
