//! Reads a program, and checks it.

use indexmap::{IndexMap, IndexSet};
use wording::{counted, unknown};

use crate::program::{Function, Program, Rule};
use crate::word::{Item, Word};

const MOST_BYTES: usize = 4 << 20;
const MOST_VARIABLES: usize = 1000;
const DEEPEST_CALL: usize = 500;

/// What is wrong with a program, and where. Both numbers start at 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {cause}")]
pub struct Fault {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// The text that the SMT-LIB literal at the start of `source` stands for, and the rest of `source`.
pub fn read_literal(source: &str) -> Result<(Vec<u32>, &str), String> {
    let mut rest = source;
    while let Some(inside) = rest.strip_prefix('"') {
        rest = inside.split_once('"').ok_or("this literal is never closed")?.1;
    }
    let mut ascii = String::new();
    for character in source[..source.len() - rest.len()].chars() {
        match u32::from(character) {
            code if code > smtlib::MAX_CHAR => return Err(format!("SMT-LIB has no character U+{code:X}")),
            0x0a | 0x0d => {
                return Err("this literal is not closed in its line; a line break is \\u{a}".into());
            }
            0x20..0x7f => ascii.push(character),
            code => ascii += &format!("\\u{{{code:x}}}"),
        }
    }
    let (formula, node) = smtlib::read_term(&ascii).map_err(|error| error.to_string())?;
    Ok((formula.word(node).to_vec(), rest))
}

/// A call in a right side. It is checked when all rules are known.
struct Call<'a> {
    /// The source from its name on.
    place: &'a str,
    caller: usize,
    function: usize,
    arguments: usize,
    is_whole_result: bool,
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    /// With the number of its arguments, once it has a rule.
    functions: IndexMap<&'a str, (usize, Vec<Rule>)>,
    calls: Vec<Call<'a>>,
    /// Those of the current rule, a character variable with its `$`.
    variables: IndexSet<&'a str>,
}

/// Where a word stands.
#[derive(Clone, Copy)]
enum Side {
    Pattern,
    Result { caller: usize, depth: usize },
}

impl Program {
    pub fn parse(source: &str) -> Result<Program, Fault> {
        let mut parser = Parser {
            source,
            rest: source,
            functions: IndexMap::new(),
            calls: Vec::new(),
            variables: IndexSet::new(),
        };
        if source.len() > MOST_BYTES {
            return Err(parser.fault(source, format!("a program may have {} MiB at most", MOST_BYTES >> 20)));
        }
        while !parser.place().is_empty() || parser.functions.is_empty() {
            parser.rule()?;
        }
        parser.check_calls()?;
        let function = |(name, (_, rules)): (&str, _)| Function { name: name.into(), rules };
        Ok(Program { functions: parser.functions.into_iter().map(function).collect() })
    }
}

impl<'a> Parser<'a> {
    fn fault(&self, place: &str, cause: impl Into<String>) -> Fault {
        let before = &self.source[..self.source.len() - place.len()];
        let in_line = before.rsplit('\n').next().unwrap_or_default();
        Fault {
            line: before.matches('\n').count() + 1,
            column: in_line.chars().count() + 1,
            cause: cause.into(),
        }
    }

    fn expected(&mut self, what: &str) -> Fault {
        let place = self.place();
        let found = match place.chars().next() {
            None => "the end of the program".into(),
            Some(quote @ ('\'' | '“' | '”' | '‘' | '’')) => {
                format!("`{quote}`; a literal stands in straight double quotes")
            }
            Some(other) => format!("`{}`", other.escape_debug()),
        };
        self.fault(place, format!("expected {what}, but found {found}"))
    }

    /// Skips spaces and comments, and gives the source from there.
    fn place(&mut self) -> &'a str {
        loop {
            self.rest = self.rest.trim_start();
            if !self.rest.starts_with('#') {
                return self.rest;
            }
            self.rest = self.rest.trim_start_matches(|character| !matches!(character, '\n' | '\r'));
        }
    }

    fn take(&mut self, sign: char) -> bool {
        self.place().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<(), Fault> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    /// A name, with its `$` if it has one.
    fn name(&mut self) -> Option<&'a str> {
        let place = self.place();
        let letters = place.strip_prefix('$').unwrap_or(place);
        letters.starts_with(|first: char| first.is_alphabetic() || first == '_').then(|| {
            self.rest = letters.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_');
            &place[..place.len() - self.rest.len()]
        })
    }

    fn function(&mut self, name: &'a str) -> usize {
        let entry = self.functions.entry(name);
        let number = entry.index();
        entry.or_default();
        number
    }

    fn rule(&mut self) -> Result<(), Fault> {
        let place = self.place();
        let name = self.name().ok_or_else(|| self.expected("a rule such as `Go(x) = true;`"))?;
        if name.starts_with('$') || ["true", "false"].contains(&name) {
            return Err(self.fault(place, format!("`{name}` cannot be the name of a function")));
        }
        let function = self.function(name);
        self.variables.clear();
        self.expect('(')?;
        let (patterns, count) = self.arguments(Side::Pattern)?;
        let (known_count, rules) = &self.functions[function];
        if function == 0 && count != 1 {
            return Err(
                self.fault(place, format!("`{name}` is the entry, so it must take one argument, the input"))
            );
        } else if !rules.is_empty() && *known_count != count {
            return Err(self.fault(
                place,
                format!("the first rule of `{name}` has {}", counted(*known_count, "pattern")),
            ));
        }
        self.expect('=')?;
        let result = self.word(Side::Result { caller: function, depth: 0 })?;
        self.expect(';')?;
        self.functions[function].0 = count;
        self.functions[function].1.push(Rule { patterns, result });
        Ok(())
    }

    /// Reads up to the closing parenthesis, and counts the arguments.
    fn arguments(&mut self, side: Side) -> Result<(Word, usize), Fault> {
        let mut arguments = Vec::new();
        while !self.take(')') {
            if !arguments.is_empty() && !self.take(',') {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.word(side)?);
        }
        Ok((arguments.join(&Item::Comma), arguments.len()))
    }

    fn word(&mut self, side: Side) -> Result<Word, Fault> {
        let mut word = Vec::new();
        let start = self.place();
        loop {
            let place = self.place();
            if place.starts_with('"') {
                let (text, rest) = read_literal(place).map_err(|cause| self.fault(place, cause))?;
                self.rest = rest;
                word.extend(text.into_iter().map(Item::Char));
            } else if let Some(name) = self.name() {
                let is_first = place.len() == start.len() && matches!(side, Side::Result { depth: 0, .. });
                if let Ok(truth) = name.parse() {
                    if !is_first
                        || self.place().starts_with(|next: char| next.is_alphabetic() || "\"$".contains(next))
                            && !self.is_at_rule()
                    {
                        return Err(self.fault(place, format!("`{name}` can only be a whole right side")));
                    }
                    return Ok(vec![Item::Truth(truth)]);
                } else if !name.starts_with('$') && self.take('(') {
                    word.extend(self.call(name, place, side, is_first)?);
                } else {
                    word.push(self.variable(name, place, side)?);
                }
            } else if place.len() == start.len() {
                return Err(self.expected("a variable or a literal, which may be \"\""));
            } else {
                return Ok(word);
            }
            if matches!(side, Side::Result { depth: 0, .. }) && self.is_at_rule() {
                return Ok(word);
            }
        }
    }

    /// Whether the next rule begins here, in a new line, so that a `;` is missing.
    fn is_at_rule(&mut self) -> bool {
        let place = self.place();
        let is_line_start =
            self.source[..self.source.len() - place.len()].trim_end_matches([' ', '\t']).ends_with('\n');
        let line = || place.lines().next().unwrap_or_default();
        is_line_start
            && line()
                .split('"')
                .step_by(2)
                .flat_map(str::chars)
                .take_while(|sign| !"#;".contains(*sign))
                .any(|sign| sign == '=')
    }

    fn call(&mut self, name: &'a str, place: &'a str, side: Side, is_first: bool) -> Result<Word, Fault> {
        let Side::Result { caller, depth } = side else {
            return Err(self.fault(place, "a pattern cannot have a call"));
        };
        if depth == DEEPEST_CALL {
            return Err(self.fault(place, format!("calls may be nested {DEEPEST_CALL} deep at most")));
        }
        let function = self.function(name);
        let (inside, arguments) = self.arguments(Side::Result { caller, depth: depth + 1 })?;
        let is_whole_result = is_first && self.place().starts_with(';');
        self.calls.push(Call { place, caller, function, arguments, is_whole_result });
        Ok([&[Item::Open(function as u32)], &inside[..], &[Item::Close]].concat())
    }

    fn variable(&mut self, name: &'a str, place: &str, side: Side) -> Result<Item, Fault> {
        let is_character = name.starts_with('$');
        let number = match (side, self.variables.get_index_of(name)) {
            (Side::Pattern, Some(_)) if !is_character => {
                Err(format!("the string variable `{name}` stands twice in the patterns"))
            }
            (_, Some(number)) => Ok(number),
            (Side::Pattern, None) if self.variables.len() == MOST_VARIABLES => {
                Err(format!("a rule may have {MOST_VARIABLES} variables at most"))
            }
            (Side::Pattern, None) => Ok(self.variables.insert_full(name).0),
            (Side::Result { .. }, None) => Err(format!("`{name}` is in no pattern of this rule")),
        };
        let number = number.map_err(|cause| self.fault(place, cause))? as u32;
        Ok(if is_character { Item::CharVariable(number) } else { Item::StringVariable(number) })
    }

    /// For each function, whether it can return `true` or `false`.
    fn tests(&self) -> Vec<bool> {
        let has_truth = |(_, rules): &(usize, Vec<Rule>)| {
            rules.iter().any(|rule| matches!(rule.result[..], [Item::Truth(_)]))
        };
        let mut is_test: Vec<bool> = self.functions.values().map(has_truth).collect();
        let mut callers = vec![Vec::new(); is_test.len()];
        self.calls
            .iter()
            .filter(|call| call.is_whole_result)
            .for_each(|call| callers[call.function].push(call.caller));
        let mut found: Vec<usize> = (0..is_test.len()).filter(|&function| is_test[function]).collect();
        while let Some(function) = found.pop() {
            found.extend(
                callers[function].iter().filter(|&&caller| !std::mem::replace(&mut is_test[caller], true)),
            );
        }
        is_test
    }

    fn check_calls(&self) -> Result<(), Fault> {
        let is_test = self.tests();
        for call in &self.calls {
            let (name, (count, rules)) =
                self.functions.get_index(call.function).expect("a call has its function");
            let cause = if rules.is_empty() {
                unknown(
                    "function",
                    name,
                    self.functions
                        .iter()
                        .filter(|(_, function)| !function.1.is_empty())
                        .map(|(name, _)| name),
                )
            } else if *count != call.arguments {
                format!("`{name}` takes {}, not {}", counted(*count, "argument"), call.arguments)
            } else if is_test[call.function] && !call.is_whole_result {
                format!("`{name}` can return `true` or `false`, so its call can only be a whole right side")
            } else {
                continue;
            };
            return Err(self.fault(call.place, cause));
        }
        Ok(())
    }
}
