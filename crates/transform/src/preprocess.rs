//! A formula as a solver has simplified it.

use smtlib::{Command, Dialect, Formula, Printer, script};

use crate::{Action, Function, Pipe};

pub(crate) const FUNCTION: Function = Function {
    name: "Preprocess",
    about: "Gives the formula as z3 or cvc5 has simplified it. For z3 a tactic may follow",
    action: Action::Preprocess,
};

/// How a solver is asked.
#[derive(Debug, Clone)]
pub enum Preprocessor {
    /// With its tactic.
    Z3(String),
    /// Its arguments ask it.
    Cvc5,
}

impl Preprocessor {
    /// What z3 does to nearly every formula before it solves.
    pub const USUAL_TACTIC: &str = "(then simplify propagate-values solve-eqs elim-uncnstr simplify)";
}

/// The text of each command or other list at the top of `text`.
fn lists(text: &str) -> impl Iterator<Item = &str> {
    script::commands(text.as_bytes()).map(|(_, bytes)| &text[bytes])
}

/// The name that `command` declares or defines.
fn declared_name(command: &str) -> Option<&[u8]> {
    let elements = script::elements(command.as_bytes(), 0..command.len());
    let name = elements.get(1).filter(|_| command.starts_with("(de"))?;
    Some(script::without_bars(&command.as_bytes()[name.clone()]))
}

/// The commands before the query of `formula`, with its assumptions as assertions.
fn before_query(mut formula: Formula) -> Result<String, String> {
    if formula.query_count() > 1 {
        return Err("it has several queries; apply SplitQueries first".into());
    }
    if let Some(at) = formula.commands.iter().position(|command| matches!(command, Command::Check { .. })) {
        formula.commands.truncate(at + 1);
        if let Command::Check { assumptions, .. } = &mut formula.commands[at] {
            let asserted = std::mem::take(assumptions).into_iter().map(Command::Assert);
            formula.commands.splice(at..at, asserted);
        }
    }
    let text = Printer::new(&formula).script().map_err(|cause| cause.to_string())?;
    let is_before = |command: &&str| !command.starts_with("(check-sat") && !command.starts_with("(exit");
    Ok(Vec::from_iter(lists(&text).take_while(is_before)).join("\n"))
}

/// The commands of the result, and whether it is sure to have the same answer.
fn by_z3(before: &str, tactic: &str, pipe: &Pipe) -> Result<(Vec<String>, bool), String> {
    // The options of a script may be for another solver, and z3 would end with an error.
    let is_sent =
        |command: &&str| !command.starts_with("(set-option") || command.contains(":global-declarations");
    let sent = Vec::from_iter(lists(before).filter(is_sent)).join("\n");
    let reply = pipe(&format!("{sent}\n(apply {tactic} :print_benchmark true)\n"))?;
    let reply = String::from_utf8_lossy(&reply);
    // z3 may first have said that it does not know the logic.
    let mut printed = lists(&reply[reply.find("(goals").unwrap_or(reply.len())..]);
    let goals = printed.next().ok_or("it printed no goal")?;
    let [_, goal] = &script::elements(goals.as_bytes(), 0..goals.len())[..] else {
        return Err("the tactic has made several goals of it".into());
    };
    let attributes = goals[goal.clone()].rsplit_once(":precision").unwrap_or_default().1;
    // z3 prints no declaration of a sort, so the formula's own declarations stay, and only its new ones are taken.
    let own = Vec::from_iter(lists(before).filter(|command| !command.starts_with("(assert")));
    let known: std::collections::HashSet<&[u8]> = own.iter().copied().filter_map(declared_name).collect();
    let is_new = |command: &&str| {
        command.starts_with("(assert")
            || (command.starts_with("(declare-fun")
                && declared_name(command).is_some_and(|name| !known.contains(name)))
    };
    let commands = own.iter().copied().chain(printed.filter(is_new)).map(String::from).collect();
    Ok((commands, attributes.trim_start().starts_with("precise")))
}

fn by_cvc5(before: &str, pipe: &Pipe) -> Result<(Vec<String>, bool), String> {
    let reply = pipe(&format!("{before}\n(check-sat)\n"))?;
    let reply = String::from_utf8_lossy(&reply);
    let printed = reply
        .split_once(";; post-asserts start")
        .and_then(|(_, rest)| rest.split_once(";; post-asserts end"));
    let (printed, _) =
        printed.ok_or("it printed no assertions: the query has none, or cvc5 is older than 1.0")?;
    let header = lists(before).filter(|command| command.starts_with("(set-info"));
    let commands = header.chain(lists(printed).filter(|command| !command.starts_with("(check-sat")));
    // A symbol with an `@` may mean something to cvc5 that its declaration does not say.
    let has_own_symbols = lists(printed).filter_map(declared_name).any(|name| name.starts_with(b"@"));
    Ok((commands.map(String::from).collect(), !has_own_symbols))
}

pub(crate) fn preprocessed(
    formula: Formula,
    preprocessor: &Preprocessor,
    pipe: &Pipe,
) -> Result<Formula, String> {
    let before = before_query(formula)?;
    let (mut commands, keeps_answer) = match preprocessor {
        Preprocessor::Z3(tactic) => by_z3(&before, tactic, pipe)?,
        Preprocessor::Cvc5 => by_cvc5(&before, pipe)?,
    };
    // The result may lie in another logic, and its printing states the one that it needs.
    commands.retain(|command| !command.starts_with("(set-logic"));
    let text = commands.join("\n") + "\n(check-sat)\n";
    let formula = smtlib::read(text.as_bytes(), Dialect::Standard)
        .map_err(|error| format!("what the solver has made of it cannot be read: {}", error.cause))?;
    match &formula.opaque {
        Some(opaque) => Err(format!("what the solver has made of it cannot be read: {opaque}")),
        None => Ok(if keeps_answer { formula } else { formula.without_status() }),
    }
}
