//! Unfolds configurations until each new one folds into one that is there.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::budget::{Budget, Stop};
use crate::configuration::Configuration;
use crate::generalise::{Candidates, generalise, is_embedded};
use crate::program::Program;
use crate::word::{Item, NextCall, Substitution, Word, frame, variables};

/// With so many configurations of one frame, the next is generalised even if none is embedded in it.
const MOST_VARIANTS: usize = 6;

/// Where a step leads.
#[derive(Clone)]
pub(crate) enum Target {
    /// An expression without calls.
    Result(Word),
    /// A node, with a value for each of its parameters.
    Node(usize, Vec<Word>),
}

#[derive(Clone)]
pub(crate) enum Action {
    /// The cases of the next call, in order. Each has a pattern for each parameter.
    Unfold(Vec<(Vec<Word>, Target)>),
    /// Calls have piled up. So the next one is computed alone, and `rest` has its result in `parameter`.
    Split { call: Target, parameter: Item, rest: Target },
}

impl Action {
    pub(crate) fn targets(&self) -> Vec<&Target> {
        match self {
            Action::Unfold(branches) => branches.iter().map(|(_, target)| target).collect(),
            Action::Split { call, rest, .. } => vec![call, rest],
        }
    }
}

/// A finite graph in which each run of the program is a path.
pub struct Graph {
    pub(crate) start: Target,
    /// By their numbers, in the order in which they are reached.
    pub(crate) nodes: indexmap::IndexMap<usize, (Configuration, Action)>,
}

struct Node {
    configuration: Configuration,
    action: Option<Action>,
    /// A generalisation has taken its place.
    is_replaced: bool,
}

struct Builder<'a> {
    program: &'a Program,
    candidates: &'a Candidates,
    budget: &'a Budget,
    nodes: Vec<Node>,
    /// The nodes that are not replaced.
    by_frame: HashMap<Word, Vec<usize>>,
    /// How often the program's text calls each function.
    written_calls: Vec<usize>,
    items_held: usize,
}

impl Graph {
    pub(crate) fn of(program: &Program, candidates: &Candidates, budget: &Budget) -> Result<Graph, Stop> {
        let written_calls = count_calls(program, program.rules().flat_map(|rule| &rule.result));
        let mut builder = Builder {
            program,
            candidates,
            budget,
            nodes: Vec::new(),
            by_frame: HashMap::new(),
            written_calls,
            items_held: 0,
        };
        loop {
            if let Some(graph) = builder.walk()? {
                return Ok(graph);
            }
        }
    }

    pub(crate) fn reaches_false(&self) -> bool {
        let mut targets = self.nodes.values().flat_map(|(_, action)| action.targets());
        targets.any(|target| matches!(target, Target::Result(result) if result[..] == [Item::Truth(false)]))
    }
}

fn count_calls<'a>(program: &Program, items: impl Iterator<Item = &'a Item>) -> Vec<usize> {
    let mut counts = vec![0; program.functions.len()];
    for item in items {
        if let Item::Open(function) = item {
            counts[*function as usize] += 1;
        }
    }
    counts
}

fn node_of(target: &Target) -> Option<usize> {
    if let Target::Node(number, _) = target { Some(*number) } else { None }
}

impl Builder<'_> {
    /// Visits all nodes that the start leads to. It gives the graph unless one of them was replaced on the way.
    fn walk(&mut self) -> Result<Option<Graph>, Stop> {
        let start = self.place(&Configuration::start())?;
        let mut reached: IndexSet<usize> = node_of(&start).into_iter().collect();
        let mut next = 0;
        while let Some(&number) = reached.get_index(next) {
            next += 1;
            self.budget.spend(0)?;
            if self.nodes[number].is_replaced {
                continue;
            }
            let action = match self.nodes[number].action.take() {
                Some(action)
                    if action
                        .targets()
                        .into_iter()
                        .filter_map(node_of)
                        .all(|ancestor| !self.nodes[ancestor].is_replaced) =>
                {
                    action
                }
                _ => self.action_of(&self.nodes[number].configuration.clone())?,
            };
            reached.extend(action.targets().into_iter().filter_map(node_of));
            self.nodes[number].action = Some(action);
        }
        let finished = |&number: &usize| {
            let node = Some(&self.nodes[number]).filter(|node| !node.is_replaced)?;
            Some((number, (node.configuration.clone(), node.action.clone()?)))
        };
        Ok(reached.iter().map(finished).collect::<Option<_>>().map(|nodes| Graph { start, nodes }))
    }

    fn action_of(&mut self, configuration: &Configuration) -> Result<Action, Stop> {
        let expression = &configuration.expression;
        let free = configuration.first_free();
        let calls = count_calls(self.program, expression.iter());
        if calls.iter().zip(&self.written_calls).any(|(&open, &written)| open > written.max(1))
            && let Some(call) = NextCall::of(expression)
        {
            let parameter = Item::StringVariable(free);
            let part =
                |expression| Configuration { expression, constraints: configuration.constraints.clone() };
            let alone = expression[call.before.len()..expression.len() - call.after.len()].into();
            return Ok(Action::Split {
                call: self.place(&part(alone))?,
                parameter,
                rest: self.place(&part(call.replaced_by(&[parameter])))?,
            });
        }
        let mut branches = Vec::new();
        for (values, next) in configuration.unfold(self.program, free, self.budget)? {
            let patterns =
                variables(expression).iter().map(|&parameter| values.apply(&[parameter])).collect();
            branches.push((patterns, self.place(&next)?));
        }
        Ok(Action::Unfold(branches))
    }

    /// Folds `new` into a node, which may have to be added or generalised first.
    fn place(&mut self, new: &Configuration) -> Result<Target, Stop> {
        let Some(call) = NextCall::of(&new.expression) else {
            return Ok(Target::Result(new.expression.clone()));
        };
        let variants = self.by_frame.get(&frame(&new.expression)).cloned().unwrap_or_default();
        for &number in &variants {
            if let Some(values) = new.fold_into(&self.nodes[number].configuration, self.budget)? {
                return Ok(self.target(number, &values));
            }
        }
        // The cases of a call become the rules of the residual program. Their order gives the shortest match only
        // if no string parameter stands twice in the arguments, and linked searches have just one case.
        let is_bare = self.program.rules_of(call.function).iter().any(|rule| rule.has_linked_searches());
        let strings: Word = call.arguments.iter().copied().filter(Item::is_string_variable).collect();
        let cannot_stay = is_bare || variables(&strings).len() < strings.len();

        let expression = |number: &usize| &self.nodes[*number].configuration.expression;
        let embedded = variants.iter().find(|number| is_embedded(expression(number), &new.expression));
        let partner = embedded.or(variants.first().filter(|_| variants.len() >= MOST_VARIANTS));
        if partner.is_none() && !cannot_stay {
            let own_names = variables(&new.expression).into_iter().map(|parameter| vec![parameter]).collect();
            return Ok(Target::Node(self.add(new.tidied())?, own_names));
        }
        let old = partner.map_or(new, |&number| &self.nodes[number].configuration);
        let (general, values) = generalise(old, new, is_bare, self.candidates, self.budget)?;
        for &number in &variants {
            let node = &mut self.nodes[number];
            node.is_replaced =
                partner == Some(&number) || node.configuration.fold_into(&general, self.budget)?.is_some();
        }
        let number = self.add(general)?;
        Ok(self.target(number, &values))
    }

    fn target(&self, number: usize, values: &Substitution) -> Target {
        let parameters = variables(&self.nodes[number].configuration.expression);
        Target::Node(number, parameters.iter().map(|&parameter| values.apply(&[parameter])).collect())
    }

    fn add(&mut self, configuration: Configuration) -> Result<usize, Stop> {
        self.items_held += 2 * configuration.size();
        self.budget.hold(self.items_held)?;
        let variants = self.by_frame.entry(frame(&configuration.expression)).or_default();
        variants.retain(|&number| !self.nodes[number].is_replaced);
        variants.push(self.nodes.len());
        self.nodes.push(Node { configuration, action: None, is_replaced: false });
        Ok(self.nodes.len() - 1)
    }
}
