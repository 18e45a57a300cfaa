//! A graph as a program, and as a tree to draw.

use std::collections::{HashMap, VecDeque};

use crate::graph::{Action, Graph, Target};
use crate::program::Program;
use crate::word::{Item, Substitution, Word, variables, written};

/// A box of the drawing. Its parent comes before it.
pub struct Shown {
    pub parent: Option<usize>,
    /// The narrowing that leads here, if there is one.
    pub case: String,
    pub expression: String,
    pub constraints: Vec<String>,
    pub kind: ShownKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShownKind {
    Configuration,
    /// It is an instance of the box with this number.
    Folded(usize),
    False,
    /// Any other result.
    Result,
}

fn call(function: usize, arguments: &[Word]) -> Word {
    [&[Item::Open(function as u32)], &arguments.join(&Item::Comma)[..], &[Item::Close]].concat()
}

impl Graph {
    fn parameters(&self, node: usize) -> Vec<Word> {
        variables(&self.nodes[&node].0.expression).into_iter().map(|parameter| vec![parameter]).collect()
    }

    /// The function of a node has its place in the graph as its number. Function 0 is the entry.
    fn function(&self, node: usize) -> usize {
        1 + self.nodes.get_index_of(&node).expect("a target is in the graph")
    }

    fn expression_of(&self, target: &Target) -> Word {
        match target {
            Target::Result(result) => result.clone(),
            Target::Node(node, arguments) => call(self.function(*node), arguments),
        }
    }

    /// A program with one function for each node, which gives what `source` gives on every input.
    pub fn residual(&self, source: &Program) -> String {
        let stuck = self.nodes.len() + 1;
        let name = |function: u32| match function as usize {
            0 => "Go".into(),
            number if number == stuck => "Stuck".into(),
            number => format!("F{number}"),
        };
        let rule = |function, patterns: &[Word], result: &[Item]| {
            format!("{} = {};\n", written(&call(function, patterns), 'u', &name), written(result, 'u', &name))
        };
        let mut text = rule(0, &[vec![Item::StringVariable(0)]], &self.expression_of(&self.start));
        let mut is_ever_stuck = false;
        for (&node, (configuration, action)) in &self.nodes {
            let function = self.function(node);
            let parameters = self.parameters(node);
            text += &format!("\n# {}\n", source.written(&configuration.expression));
            text.extend(
                configuration
                    .constraints
                    .0
                    .iter()
                    .map(|inequality| format!("#   {}\n", inequality.written())),
            );
            match action {
                Action::Unfold(branches) if branches.is_empty() => {
                    is_ever_stuck = true;
                    text += &rule(function, &parameters, &call(stuck, &[]));
                }
                Action::Unfold(branches) => {
                    text.extend(
                        branches
                            .iter()
                            .map(|(patterns, target)| rule(function, patterns, &self.expression_of(target))),
                    );
                }
                Action::Split { call, parameter, rest } => {
                    let result = Substitution([(*parameter, self.expression_of(call))].into());
                    text += &rule(function, &parameters, &result.apply(&self.expression_of(rest)));
                }
            }
        }
        if is_ever_stuck {
            let character = vec![Item::CharVariable(0)];
            text += &format!(
                "\n# No rule matches here.\n{}",
                rule(stuck, std::slice::from_ref(&character), &character)
            );
        }
        text
    }

    /// The graph as a tree, row by row. A node is unfolded where it stands first, and folded everywhere else.
    pub fn shown(&self, source: &Program) -> Vec<Shown> {
        let mut boxes = Vec::new();
        let mut first_places = HashMap::new();
        let mut open = VecDeque::from([(None, String::new(), &self.start)]);
        while let Some((parent, case, target)) = open.pop_front() {
            let mut constraints = Vec::new();
            let place = boxes.len();
            let (expression, kind) = match target {
                Target::Result(result) if result[..] == [Item::Truth(false)] => {
                    (result.clone(), ShownKind::False)
                }
                Target::Result(result) => (result.clone(), ShownKind::Result),
                Target::Node(node, arguments) if first_places.contains_key(node) => {
                    let expression = &self.nodes[node].0.expression;
                    let values = Substitution(
                        variables(expression).into_iter().zip(arguments.iter().cloned()).collect(),
                    );
                    (values.apply(expression), ShownKind::Folded(first_places[node]))
                }
                Target::Node(node, _) => {
                    first_places.insert(*node, place);
                    let (configuration, action) = &self.nodes[node];
                    constraints
                        .extend(configuration.constraints.0.iter().map(|inequality| inequality.written()));
                    let cases = self.cases(*node, source).into_iter().zip(action.targets());
                    open.extend(cases.map(|(case, target)| (Some(place), case, target)));
                    (configuration.expression.clone(), ShownKind::Configuration)
                }
            };
            boxes.push(Shown { parent, case, expression: source.written(&expression), constraints, kind });
        }
        boxes
    }

    /// A label for each target of a node.
    fn cases(&self, node: usize, source: &Program) -> Vec<String> {
        let label = |patterns: &Vec<Word>| {
            let narrowed = self
                .parameters(node)
                .into_iter()
                .zip(patterns)
                .filter(|(parameter, pattern)| parameter != *pattern);
            let arrows = narrowed.map(|(parameter, pattern)| {
                format!("{} → {}", source.written(&parameter), source.written(pattern))
            });
            arrows.collect::<Vec<_>>().join(", ")
        };
        match &self.nodes[&node].1 {
            Action::Unfold(branches) => branches.iter().map(|(patterns, _)| label(patterns)).collect(),
            Action::Split { parameter, .. } => {
                vec![format!("let {} be", source.written(&[*parameter])), "in".into()]
            }
        }
    }
}
