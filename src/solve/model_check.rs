//! Checks a model: by the evaluator, or else by handing a second solver the formula with the model in it.

use foldhash::HashMap;

use crate::eval::{Evaluator, Value};
use crate::smtlib::{Command, Formula, Model, NodeId, Op, Printer};

/// Whether `model` satisfies `formula`, if the evaluator can tell.
pub(super) fn evaluate(formula: &Formula, printer: &Printer, model: &Model) -> Option<bool> {
    let mut evaluator = Evaluator::default();
    let bodies: Vec<NodeId> = model.definitions.values().flatten().map(|(_, body)| *body).collect();
    let values = evaluator.values(&model.terms, &bodies, |_| None);
    let mut given: HashMap<NodeId, Option<Value>> = HashMap::default();
    for variable in formula.ids().filter(|&id| formula.op(id) == Op::Variable) {
        let (definition, sort) =
            (model.definitions.get(printer.name(formula.symbol_id(variable))), formula.sort(variable));
        match definition {
            None => {}
            Some(None) => _ = given.insert(variable, None),
            Some(Some((parameters, body)))
                if sort.is_evaluated() && (model.terms.sort(*body) != sort || !parameters.is_empty()) =>
            {
                return Some(false);
            }
            Some(Some((_, body))) => {
                _ = given.insert(variable, values[body.index()].clone().filter(|_| sort.is_evaluated()))
            }
        }
    }
    // Solvers omit variables whose value does not matter, so any value should do for those.
    let completed = |id| given.get(&id).cloned().unwrap_or_else(|| Value::plain(formula.sort(id)));
    evaluator.holds(formula, completed)
}

/// `formula` with the model's definitions in place of its declarations, and whether that is all of the model.
pub(super) fn with_model(formula: &Formula, printer: &Printer, model: &Model) -> Option<(String, bool)> {
    let model_printer = Printer::new(&model.terms);
    let (mut script, mut whole) = (String::from("(set-logic ALL)\n"), true);
    for command in &formula.commands {
        if let Command::Declare(symbol) = command {
            let (name, sort) = (printer.name(*symbol), formula.sorts.text(formula.symbol(*symbol).sort));
            if model.define(&model_printer, name, sort, &mut script).ok()? {
                continue;
            }
            whole &= !model.definitions.contains_key(name);
        }
        printer.command(command, &mut script).ok()?;
    }
    Some((script + "(check-sat)\n", whole))
}
