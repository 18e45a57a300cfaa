//! The first steps of a program as SMT-LIB.
//!
//! After each step there is one *state* for each frame of calls that the expression can have. A Boolean constant says
//! that the run is in a state, and implies that some rule leads on from there, in the end to `false`.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::Verdict;
use crate::budget::{Budget, Stop};
use crate::program::{Program, Rule};
use crate::word::{
    Item, NextCall, Word, characters, filled, first_free, frame, literal, pieces, shifted, texts, variables,
};

const MOST_STATES: usize = 20_000;

/// A text of more variables and literals than this gets a variable of its own. Otherwise a text that grows with each
/// step would make an instance quadratic in its steps.
const MOST_PIECES: usize = 16;

/// One rule, applied in one state.
struct Move {
    rule: usize,
    /// The numbers of the rule's variables are raised by this.
    free: u32,
    result: Word,
    /// The state after it, or `None` if it returns `false`.
    next: Option<usize>,
}

struct State {
    steps: usize,
    expression: Word,
    moves: Vec<Move>,
}

pub struct Unrolling<'a> {
    program: &'a Program,
    /// In the order of their steps.
    states: Vec<State>,
}

impl<'a> Unrolling<'a> {
    pub fn new(program: &'a Program, steps: usize, budget: &Budget) -> Result<Unrolling<'a>, Stop> {
        let mut states = vec![State {
            steps: 0,
            expression: Program::start(&[Item::StringVariable(0)]),
            moves: Vec::new(),
        }];
        let mut free = 1;
        let mut first = 0;
        let mut items = 0;
        for steps in 1..=steps {
            let end = states.len();
            let mut arrivals: IndexMap<Word, Vec<Word>> = IndexMap::new();
            for State { expression, moves, .. } in &mut states[first..] {
                let call = NextCall::of(expression).expect("a state has a call");
                for (index, rule) in program.rules_of(call.function).iter().enumerate() {
                    let result = call.replaced_by(&shifted(&rule.result, free));
                    items += 2 * result.len();
                    budget.spend(result.len()).and(budget.hold(items))?;
                    let next = result.contains(&Item::Close).then(|| {
                        let entry = arrivals.entry(frame(&result));
                        let next = end + entry.index();
                        entry.or_default().push(result.clone());
                        next
                    });
                    if next.is_some() || result == [Item::Truth(false)] {
                        moves.push(Move { rule: index, free, result, next });
                        free += first_free(&rule.patterns);
                    }
                }
            }
            let state = |(frame, results): (Word, Vec<Word>)| State {
                steps,
                expression: merged(&frame, &results, &mut free),
                moves: Vec::new(),
            };
            states.extend(arrivals.into_iter().map(state));
            first = end;
            if states.len() > MOST_STATES {
                return Err(Stop::TooLarge);
            }
        }
        Ok(Unrolling { program, states })
    }

    /// The instance that says that some `input` returns `false` within `steps` steps.
    pub fn instance(&self, steps: usize, verdict: &Verdict) -> String {
        // Only the states from which the calls can lead to `false` in time are written.
        let mut is_live = vec![false; self.states.len()];
        for (number, state) in self.states.iter().enumerate().rev().filter(|(_, state)| state.steps < steps) {
            is_live[number] =
                state.moves.iter().any(|transition| transition.next.is_none_or(|next| is_live[next]));
        }
        let mut writer = Writer::default();
        let mut assertions = String::new();
        writer.constants.insert(Item::StringVariable(0));
        for (number, state) in self.states.iter().enumerate().filter(|(number, _)| is_live[*number]) {
            let moves =
                state.moves.iter().filter(|transition| transition.next.is_none_or(|next| is_live[next]));
            let ways: Vec<_> = moves
                .map(|transition| format!("\n  {}", self.condition(state, transition, &mut writer)))
                .collect();
            assertions += &format!(
                "(assert (=> state{number}{}))\n",
                if ways.len() > 1 { format!(" (or{})", ways.concat()) } else { ways.concat() }
            );
        }
        let status = match verdict {
            Verdict::Unsafe { steps: needed, .. } if *needed <= steps => "sat",
            _ if *verdict == Verdict::Safe || !is_live[0] => "unsat",
            _ => "unknown",
        };
        let logic = if writer.has_quantifiers { "ALL" } else { "QF_S" };
        let mut script = format!(
            "(set-info :smt-lib-version 2.6)\n(set-logic {logic})\n(set-info :source |\nGenerator: smtquery prove\n\
             Application: Verification of programs that rewrite strings\n\
             Some input makes the program return false within {}.\n|)\n\
             (set-info :category \"crafted\")\n(set-info :status {status})\n",
            wording::counted(steps, "step")
        );
        script.extend(
            writer.constants.iter().map(|&constant| format!("(declare-fun {} () String)\n", name(constant))),
        );
        script.extend(
            (0..is_live.len())
                .filter(|&number| is_live[number])
                .map(|number| format!("(declare-fun state{number} () Bool)\n")),
        );
        script
            + &format!(
                "(assert {})\n{assertions}(check-sat)\n(exit)\n",
                if is_live[0] { "state0" } else { "false" }
            )
    }

    /// That the rule of `own` is the first that matches, with its shortest match, and that the run goes on.
    fn condition(&self, state: &State, transition: &Move, writer: &mut Writer) -> String {
        let call = NextCall::of(&state.expression).expect("a state has a call");
        let rules = self.program.rules_of(call.function);
        let rule = &rules[transition.rule];
        let patterns = shifted(&rules[transition.rule].patterns, transition.free);
        writer.constants.extend(variables(call.arguments).into_iter().chain(variables(&patterns)));
        let mut parts: Vec<_> = rules[..transition.rule]
            .iter()
            .map(|earlier| writer.mismatch(call.arguments, &earlier.patterns))
            .collect();
        parts.extend(equations(call.arguments, &patterns));
        parts.extend(writer.shortest(rule, call.arguments, transition.free));
        if let Some(next) = transition.next {
            let merged = &self.states[next].expression;
            writer.constants.extend(variables(merged).into_iter().chain(variables(&transition.result)));
            let differing =
                texts(merged).zip(texts(&transition.result)).filter(|(merged, result)| merged != result);
            parts.extend(differing.map(|(merged, result)| format!("(= {} {})", term(merged), term(result))));
            parts.push(format!("state{next}"));
        }
        joined("and", parts, "true")
    }
}

/// The expression that has a new variable for each text in which `results` differ, and for each long one.
fn merged(frame: &[Item], results: &[Word], free: &mut u32) -> Word {
    let mut all: Vec<_> = results.iter().map(|result| texts(result)).collect();
    let merged_text = |_| {
        let choices: BTreeSet<_> = all.iter_mut().filter_map(Iterator::next).collect();
        match choices.first() {
            Some(only) if choices.len() == 1 && pieces(only).count() <= MOST_PIECES => only.to_vec(),
            _ => vec![Item::StringVariable(std::mem::replace(free, *free + 1))],
        }
    };
    filled(frame, (0..=frame.len()).map(merged_text))
}

fn name(variable: Item) -> String {
    match variable {
        Item::StringVariable(0) => "input".into(),
        Item::CharVariable(number) => format!("c{number}"),
        other => format!("x{}", other.number().expect("it is a variable")),
    }
}

fn joined(operator: &str, parts: impl IntoIterator<Item = String>, neutral: &str) -> String {
    match &Vec::from_iter(parts)[..] {
        [] => neutral.into(),
        [only] => only.clone(),
        several => format!("({operator} {})", several.join(" ")),
    }
}

fn term(word: &[Item]) -> String {
    let piece = |piece: &[Item]| characters(piece).map_or_else(|| name(piece[0]), |text| literal(&text));
    joined("str.++", pieces(word).map(piece), "\"\"")
}

/// That `arguments` are `patterns`, whose variables are those of the script.
fn equations(arguments: &[Item], patterns: &[Item]) -> impl Iterator<Item = String> {
    let equal = texts(arguments)
        .zip(texts(patterns))
        .map(|(argument, pattern)| format!("(= {} {})", term(argument), term(pattern)));
    let single = variables(patterns).into_iter().filter(Item::is_one_character);
    equal.chain(single.map(|variable| format!("(str.in_re {} re.allchar)", name(variable))))
}

/// That `word` matches a pattern in which no variable stands twice.
fn membership(word: &[Item], pattern: &[Item]) -> String {
    let piece = |piece: &[Item]| match piece[0] {
        Item::StringVariable(_) => "re.all".into(),
        Item::CharVariable(_) => "re.allchar".into(),
        _ => format!("(str.to_re {})", term(piece)),
    };
    match pattern {
        [Item::StringVariable(_), middle @ .., Item::StringVariable(_)] if characters(middle).is_some() => {
            format!("(str.contains {} {})", term(word), term(middle))
        }
        _ => format!(
            "(str.in_re {} {})",
            term(word),
            joined("re.++", pieces(pattern).map(piece), "(str.to_re \"\")")
        ),
    }
}

#[derive(Default)]
struct Writer {
    constants: BTreeSet<Item>,
    has_quantifiers: bool,
}

impl Writer {
    /// That `arguments` do not match `patterns`.
    fn mismatch(&mut self, arguments: &[Item], patterns: &[Item]) -> String {
        if variables(patterns).len() < patterns.iter().filter_map(|item| item.number()).count() {
            return self.no_match_with(arguments, &shifted(patterns, first_free(arguments).max(1)), None);
        }
        let tested = texts(arguments)
            .zip(texts(patterns))
            .filter(|(_, pattern)| !matches!(pattern, [Item::StringVariable(_)]));
        format!("(not {})", joined("and", tested.map(|(word, pattern)| membership(word, pattern)), "true"))
    }

    /// That no match has `condition`. No regex can say that two characters are equal, so this needs a quantifier.
    fn no_match_with(&mut self, arguments: &[Item], patterns: &[Item], condition: Option<String>) -> String {
        self.has_quantifiers = true;
        let bound: Vec<_> =
            variables(patterns).into_iter().map(|variable| format!("({} String)", name(variable))).collect();
        format!(
            "(not (exists ({}) {}))",
            bound.join(" "),
            joined("and", equations(arguments, patterns).chain(condition), "true")
        )
    }

    /// That the rule's variables, raised by `free`, are its shortest match.
    fn shortest(&mut self, rule: &Rule, arguments: &[Item], free: u32) -> Vec<String> {
        if !rule.has_linked_searches() {
            return rule
                .earlier_finds()
                .map(|(word, pattern)| self.mismatch(&shifted(&word, free), &pattern))
                .collect();
        }
        let first = shifted(&rule.patterns, free);
        let other = shifted(&rule.patterns, first_free(&first));
        let strings = other.iter().zip(&first).filter(|(_, first)| first.is_string_variable());
        let is_shorter = strings.rev().fold("false".to_string(), |later, (&other, &first)| {
            let other = name(other);
            let first = name(first);
            format!("(ite (= {other} {first}) {later} (< (str.len {other}) (str.len {first})))")
        });
        vec![self.no_match_with(arguments, &other, Some(is_shorter))]
    }
}
