//! Reads rules in RARE, the language of cvc5's rewrites. Each becomes a pattern and a template in our own words.

use foldhash::HashMap;
use smtlib::{Op, SortKind};
use wording::unknown;

use crate::expression::Helper;
use crate::parse::{ExpressionParser, is_literal, operator};
use crate::pattern::{MAX_SIZE, Pattern};
use crate::rule::{RareParts, Rule, template_of};
use crate::syntax::{Fault, Result, Tree};

const COMMANDS: [&str; 4] = ["define-rule", "define-cond-rule", "define-rule*", "define-cond-rule*"];

/// How the sorts and operators start of the theories whose signatures we lack.
const LACKING_THEORIES: [(&str, &[&str]); 4] = [
    ("sets", &["?Set", "Set", "set.", "@set."]),
    ("bags", &["?Bag", "Bag", "bag.", "@bag."]),
    ("sequences", &["seq."]),
    ("finite fields", &["?FiniteField", "FiniteField", "ff."]),
];

/// A rule that needs a theory which we lack.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub rule: String,
    pub why: String,
}

/// The rules of a file, in its order.
#[derive(Debug, Clone)]
pub struct RuleFile(pub Vec<std::result::Result<Rule, Refusal>>);

impl RuleFile {
    pub fn parse(text: &str) -> Result<RuleFile> {
        let trees = Tree::all_in(text)?;
        if trees.is_empty() {
            return Err(Fault { span: 0..0, message: "the file has no rule".into() });
        }
        Ok(RuleFile(trees.iter().map(rule_of).collect::<Result<_>>()?))
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().flatten()
    }
}

struct Parameter<'a> {
    sort: &'a Tree,
    is_list: bool,
}

#[derive(Default)]
struct Translator<'a> {
    parameters: HashMap<&'a str, Parameter<'a>>,
}

/// `tree` with each word of `meanings` replaced.
fn expanded(tree: &Tree, meanings: &HashMap<String, Tree>) -> Result<Tree> {
    let Some((head, arguments)) = tree.items.split_first() else {
        return Ok(meanings.get(&tree.word).unwrap_or(tree).clone());
    };
    let head = if head.is_list() { expanded(head, meanings) } else { Ok(head.clone()) };
    let items = [head].into_iter().chain(arguments.iter().map(|item| expanded(item, meanings)));
    let list = tree.with_items(items.collect::<Result<Vec<_>>>()?);
    if list.size() > MAX_SIZE {
        Err(tree.fault(format!("past the limit of {MAX_SIZE} parts in a term")))
    } else {
        Ok(list)
    }
}

fn conjuncts(condition: &Tree) -> Vec<Tree> {
    match condition.head() {
        Some(("and", items)) => items.iter().flat_map(conjuncts).collect(),
        _ => vec![condition.clone()],
    }
}

fn rule_of(tree: &Tree) -> Result<std::result::Result<Rule, Refusal>> {
    let Some((command, [name, parameters, rest @ ..])) =
        tree.head().filter(|(command, _)| COMMANDS.contains(command))
    else {
        let first = tree.items.first().unwrap_or(tree);
        return Err(match COMMANDS.contains(&first.word.as_str()) {
            true => tree.fault("a rule has a name, its parameters, and then its two sides"),
            false => first.fault(unknown("kind of rule", &first.text(), COMMANDS)),
        });
    };
    let is_of = |starts: &[&str], word: &str| starts.iter().any(|start| word.starts_with(start));
    let needs = |starts| tree.items[2..].iter().any(|item| item.any(&|inner| is_of(starts, &inner.word)));
    if let Some((theory, _)) = LACKING_THEORIES.iter().find(|(_, starts)| needs(starts)) {
        return Ok(Err(Refusal { rule: name.text(), why: format!("it needs the theory of {theory}") }));
    }
    let mut meanings = HashMap::default();
    let (definitions, sides) = match rest.split_first() {
        Some((first, sides)) if let Some(("def", definitions)) = first.head() => (definitions, sides),
        _ => (&[][..], rest),
    };
    for definition in definitions {
        let [name, term] = &definition.items[..] else {
            return Err(definition.fault("write it as (NAME TERM)"));
        };
        meanings.insert(name.word.clone(), expanded(term, &meanings)?);
    }
    let sides = sides.iter().map(|side| expanded(side, &meanings)).collect::<Result<Vec<Tree>>>()?;
    let (condition, sides) = sides.split_at(usize::from(command.contains("cond")).min(sides.len()));
    let (left, right) = match sides {
        [left, right] => (left, right.clone()),
        [left, right, context] if command.ends_with('*') => {
            (left, expanded(context, &HashMap::from_iter([("_".into(), right.clone())]))?)
        }
        _ if condition.is_empty() => {
            return Err(tree.fault("after its parameters this rule needs a left side and a right side"));
        }
        _ => {
            return Err(
                tree.fault("after its parameters this rule needs a condition, a left side and a right side")
            );
        }
    };
    Translator::of(parameters)?.rule(&name.text(), condition.first(), left, &right).map(Ok)
}

impl<'a> Translator<'a> {
    fn of(parameters: &'a Tree) -> Result<Self> {
        if !parameters.is_list() {
            return Err(parameters.fault("the list of parameters is expected here"));
        }
        let parameter = |tree: &'a Tree| match &tree.items[..] {
            [name, sort] => Ok((name.word.as_str(), Parameter { sort, is_list: false })),
            [name, sort, list] if list.word == ":list" => {
                Ok((name.word.as_str(), Parameter { sort, is_list: true }))
            }
            _ => Err(tree.fault("write it as (NAME SORT) or (NAME SORT :list)")),
        };
        Ok(Translator { parameters: parameters.items.iter().map(parameter).collect::<Result<_>>()? })
    }

    fn rule(&self, name: &str, condition: Option<&Tree>, left: &Tree, right: &Tree) -> Result<Rule> {
        let (conditions, meanings) = self.solved(left, condition.map(conjuncts).unwrap_or_default())?;
        let call = |word: &str, arguments: Vec<Tree>| {
            left.with_items([left.with_word(word)].into_iter().chain(arguments))
        };
        let ordered = call(":ordered", vec![self.translated(left, Some(false))?]);
        let left_side = Pattern::of_tree(&ordered)?;
        let conditions = conditions
            .iter()
            .map(|condition| self.translated(condition, None))
            .collect::<Result<Vec<_>>>()?;
        let mut rule = Rule {
            name: name.into(),
            template: template_of(&self.translated(&expanded(right, &meanings)?, None)?, &left_side)?,
            pattern: left_side.clone(),
            rare: None,
        };
        let mut rare =
            RareParts { left: template_of(&self.translated(left, None)?, &left_side)?, conditional: None };
        if !conditions.is_empty() {
            let condition = call("and", conditions);
            let expression = ExpressionParser::of_condition(&left_side.holes).parse(&condition)?;
            rule.pattern = Pattern::of_tree(&call(":if", vec![ordered, condition]))?;
            rare.conditional = Some((expression, left_side));
        }
        Ok(Rule { rare: Some(rare), ..rule })
    }

    /// A condition `(= x t)` defines a parameter that `left` lacks. Gives the other conditions, and those definitions.
    fn solved(&self, left: &Tree, mut conditions: Vec<Tree>) -> Result<(Vec<Tree>, HashMap<String, Tree>)> {
        let is_open = |tree: &Tree| {
            self.parameters.contains_key(tree.word.as_str()) && !left.any(&|other| other.word == tree.word)
        };
        let definition = |condition: &Tree| match condition.head()? {
            ("=", [name, term]) | ("=", [term, name]) if is_open(name) && !term.any(&is_open) => {
                Some((name.word.clone(), term.with_items([term.with_word("@fold"), term.clone()])))
            }
            _ => None,
        };
        let mut meanings = HashMap::default();
        while let Some((position, (name, term))) =
            conditions.iter().enumerate().find_map(|(position, one)| Some((position, definition(one)?)))
        {
            conditions.remove(position);
            meanings.insert(name, term);
            conditions =
                conditions.iter().map(|condition| expanded(condition, &meanings)).collect::<Result<_>>()?;
        }
        Ok((conditions, meanings))
    }

    /// `tree` in the words of a pattern or a template. In a pattern `is_sort_implied` says whether the operator around
    /// it leaves a parameter only its own kind of sort.
    fn translated(&self, tree: &Tree, is_sort_implied: Option<bool>) -> Result<Tree> {
        let Some((head, arguments)) = tree.head() else { return self.word(tree, is_sort_implied) };
        let op = operator(head);
        if head == "@seq.empty_of_type" {
            return Ok(tree.with_word("\"\""));
        }
        let is_known = op.is_some() || smtlib::is_extension(head) || ["", "_", "@bv"].contains(&head);
        if !is_known && Helper::ALL.iter().all(|(name, _)| *name != head) {
            return Err(tree.items[0].fault(unknown("operator", head, smtlib::operator_names())));
        }
        let index_count = match head {
            "_" | "@bv" => arguments.len(),
            _ => op.map_or(0, Op::index_count).min(arguments.len()),
        };
        let (indices, arguments) = arguments.split_at(index_count);
        let mut items = vec![if head.is_empty() {
            self.translated(&tree.items[0], None)?
        } else {
            tree.items[0].clone()
        }];
        for (position, index) in indices.iter().enumerate() {
            items.push(if head == "_" && position == 0 {
                index.clone()
            } else {
                self.translated(index, None)?
            });
        }
        if op.is_some_and(Op::is_indexed) {
            items = vec![tree.with_items([tree.with_word("_")].into_iter().chain(items))];
        }
        for (position, argument) in arguments.iter().enumerate() {
            let is_implied =
                op.and_then(|op| op.place(position).kind).is_some_and(|kind| kind != SortKind::Number);
            items.push(self.translated(argument, is_sort_implied.map(|_| is_implied))?);
        }
        Ok(tree.with_items(items))
    }

    fn word(&self, tree: &Tree, is_sort_implied: Option<bool>) -> Result<Tree> {
        let list = |words: &[&str]| tree.with_items(words.iter().map(|&word| tree.with_word(word)));
        let Some(Parameter { sort, is_list }) = self.parameters.get(tree.word.as_str()) else {
            return match tree
                .word
                .split_once('/')
                .filter(|_| is_literal(&tree.word) && !tree.word.starts_with('"'))
            {
                Some((whole, "1")) => Ok(tree.with_word(format!("{whole}.0"))),
                Some((above, below)) => Ok(list(&["/", &format!("{above}.0"), &format!("{below}.0")])),
                None if is_literal(&tree.word)
                    || operator(&tree.word).is_some()
                    || smtlib::is_extension(&tree.word) =>
                {
                    Ok(tree.clone())
                }
                None => Err(tree.fault(unknown("parameter", &tree.word, self.parameters.keys()))),
            };
        };
        let hole = tree.with_word(format!("?{}{}", tree.word, if *is_list { "..." } else { "" }));
        let sort = match sort.word.as_str() {
            _ if *is_list || is_sort_implied.is_none() => return Ok(hole),
            "?" => return Ok(hole),
            _ if is_sort_implied == Some(true) && !sort.is_list() => return Ok(hole),
            "?BitVec" => list(&["_", "BitVec", "?"]),
            "?Array" => list(&["Array", "?", "?"]),
            "?Seq" => tree.with_word("String"),
            _ if sort.is_hole() => {
                return Err(sort.fault(unknown("sort", &sort.word, ["?BitVec", "?Array", "?Seq"])));
            }
            _ => (*sort).clone(),
        };
        Ok(tree.with_items([tree.with_word("as"), hole, sort]))
    }
}
