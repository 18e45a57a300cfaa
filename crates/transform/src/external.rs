use smtlib::{Dialect, Formula, Printer};

use crate::{Action, Function, Pipe};

pub(crate) const FUNCTION: Function = Function {
    name: "External",
    about: "Pipes the script through `programs.NAME` of `conf.yml`, under the limits of a solver, and reads what it prints",
    action: Action::Pipe(through),
};

fn through(formula: &Formula, pipe: &Pipe) -> Result<Formula, String> {
    let reply = pipe(&Printer::new(formula).script().map_err(|cause| cause.to_string())?)?;
    let formula = smtlib::read(&reply, Dialect::detect(&reply))
        .map_err(|error| format!("its output cannot be read: {error}"))?;
    // An empty script is satisfiable, which would pass for a result.
    if formula.commands.is_empty() { Err("it printed no script".into()) } else { Ok(formula) }
}
