//! Reads the tree of a pattern.

mod expression;
mod sorts;

use std::ops::Range;

pub(crate) use expression::ExpressionParser;
use smtlib::{Op, script};
pub(crate) use sorts::check_sorts;
use wording::{counted, unknown};

use crate::binding::{Binding, HoleKind};
use crate::operators::canonical;
use crate::part::{Application, Argument, Form, Head, Hole, MAX_HOLES, Number, Part, SortPattern};
use crate::syntax::{Result, Tree};

const KEYWORDS: [&str; 6] = [":or", ":and", ":not", ":has", ":if", ":ordered"];

/// The sorts that have another name in `nodes`.
const SORT_ALIASES: [(&str, &str); 5] = [
    ("Float16", "(_ FloatingPoint 5 11)"),
    ("Float32", "(_ FloatingPoint 8 24)"),
    ("Float64", "(_ FloatingPoint 11 53)"),
    ("Float128", "(_ FloatingPoint 15 113)"),
    ("(RegEx String)", "RegLan"),
];

#[derive(Default)]
pub(crate) struct Parser {
    pub(crate) holes: Vec<Hole>,
    /// The names that a file has to declare, each with its place.
    pub(crate) names: Vec<(String, Range<usize>)>,
    is_ordered: bool,
}

/// Whether `word` is spelt as a number, a bit-vector or a string.
pub(crate) fn is_literal(word: &str) -> bool {
    word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
        || word.starts_with(['"', '#'])
}

/// The operator that a pattern or a template calls `word`.
pub(crate) fn operator(word: &str) -> Option<Op> {
    let others = [Op::Forall, Op::Exists, Op::Lambda];
    Op::named(word).or_else(|| others.into_iter().find(|op| op.name() == word))
}

/// The name of a list's hole, which is empty for `...`.
fn name_of_list(word: &str) -> Option<&str> {
    word.strip_suffix("...")
        .and_then(|start| if start.is_empty() { Some("") } else { start.strip_prefix('?') })
}

/// An error unless `op` can take `singles` arguments, or more if there is a list.
fn check_arity(tree: &Tree, op: Op, singles: usize, has_list: bool) -> Result<()> {
    let (least, most) = op.arity().into_inner();
    if singles <= most && (has_list || singles >= least) {
        return Ok(());
    }
    let wanted = match least {
        _ if least == most => counted(least, "argument"),
        _ if singles < least => format!("at least {}", counted(least, "argument")),
        _ => format!("at most {}", counted(most, "argument")),
    };
    let hint = match op.index_count() {
        0 if singles < least => "; `...` stands for any others".into(),
        0 => String::new(),
        count => {
            format!("; its indices stand before them, as in ((_ {}{}) ?)", op.name(), " ?".repeat(count))
        }
    };
    Err(tree.fault(format!("`{}` takes {wanted}, not {singles}{hint}", op.name())))
}

impl Parser {
    /// The number of the hole `name`. One without a name has none.
    fn hole(&mut self, tree: &Tree, name: &str, kind: HoleKind) -> Result<Option<usize>> {
        if name.is_empty() {
            return Ok(None);
        } else if name.contains(',') {
            return Err(tree.fault("arguments are parted by spaces, and no hole has a comma in its name"));
        } else if name == "_" {
            return Err(tree.fault("write `?` for any term, or give the hole a name"));
        } else if name.contains(':') {
            return Err(tree.fault(format!("{} cannot be narrowed with a colon", kind.in_words())));
        }
        let known = self.holes.iter().position(|hole| hole.name == name);
        match known {
            Some(hole) if self.holes[hole].kind != kind => {
                let earlier = self.holes[hole].kind.in_words();
                Err(tree
                    .fault(format!("`?{name}` stands for {earlier}, and cannot also be {}", kind.in_words())))
            }
            None if self.holes.len() == MAX_HOLES => {
                Err(tree.fault(format!("past the limit of {MAX_HOLES} named holes")))
            }
            None => {
                self.holes.push(Hole { name: name.into(), kind });
                Ok(Some(self.holes.len() - 1))
            }
            known => Ok(known),
        }
    }

    pub(crate) fn part(&mut self, tree: &Tree) -> Result<Part> {
        let form = match tree.head() {
            None if tree.is_list() => return Err(tree.fault("these parentheses hold nothing")),
            None => self.word(tree)?,
            Some((keyword, rest)) if keyword.starts_with(':') => self.keyword(tree, rest)?,
            Some(("as", [inner, sort])) => {
                let inner = self.part(inner)?;
                Form::All(vec![inner, Part::new(Form::Sort(self.sort(sort)?), sort.span.clone())])
            }
            Some(("as", _)) => return Err(tree.fault("write it as (as PATTERN SORT)")),
            Some(("@bv", [value, width])) => {
                Form::Bits { value: self.number(value)?, width: self.number(width)? }
            }
            Some(("_", [name, width]))
                if let Some(value) = name.word.strip_prefix("bv").filter(|_| tree.any(&has_hole)) =>
            {
                Form::Bits { value: self.number(&name.with_word(value))?, width: self.number(width)? }
            }
            Some(("_", [name, _])) if name.word.starts_with("bv") || name.word == "char" => {
                self.literal(tree)?
            }
            Some(("_", _)) => self.application(tree, tree, &[])?,
            Some((form @ ("let" | "!" | "match"), _)) => {
                return Err(tree.items[0]
                    .fault(format!("no term has `{form}`: it is expanded or dropped as a file is read")));
            }
            Some((_, arguments)) => self.application(tree, &tree.items[0], arguments)?,
        };
        Ok(Part::new(form, tree.span.clone()))
    }

    fn word(&mut self, tree: &Tree) -> Result<Form> {
        if name_of_list(&tree.word).is_some() {
            return Err(tree.fault("a list can stand only among the arguments of a function"));
        } else if tree.word == "_" {
            return Err(tree.fault("write `?` for any term"));
        } else if is_literal(&tree.word) {
            return self.literal(tree);
        }
        let Some(hole) = tree.word.strip_prefix('?') else { return self.application(tree, tree, &[]) };
        let (name, kind) = hole.split_once(':').map_or((hole, None), |(name, kind)| (name, Some(kind)));
        let hole = self.hole(tree, name, HoleKind::Term)?.map_or(Form::Any, Form::Hole);
        let test = match kind {
            None => return Ok(hole),
            Some("variable") => Form::Variable,
            Some("literal") => Form::Literal,
            Some("ground") => Form::Ground,
            Some(other) => {
                let cause = unknown("kind of term", other, ["variable", "literal", "ground"]);
                return Err(tree.fault(format!("{cause}; the kinds are variable, literal and ground, and a sort is written (as ?{name} SORT)")));
            }
        };
        Ok(Form::All([test, hole].map(|form| Part::new(form, tree.span.clone())).into()))
    }

    /// The reader gives a value its one spelling.
    fn literal(&mut self, tree: &Tree) -> Result<Form> {
        if let Some(unsigned) = tree.word.strip_prefix('-') {
            return self.application(tree, &tree.with_word("-"), &[tree.with_word(unsigned)]);
        }
        let (formula, node) =
            smtlib::read_term(&tree.text()).map_err(|error| tree.fault(error.cause.to_string()))?;
        Ok(Form::Value(formula.op(node), formula.value(node, &mut String::new()).unwrap_or_default().into()))
    }

    fn keyword(&mut self, tree: &Tree, rest: &[Tree]) -> Result<Form> {
        let keyword = &tree.items[0];
        let mut parts = || rest.iter().map(|item| self.part(item)).collect::<Result<Vec<Part>>>();
        Ok(match (keyword.word.as_str(), rest) {
            (":or", [_, ..]) => Form::Either(parts()?),
            (":and", [_, ..]) => Form::All(parts()?),
            (":not", [_]) => Form::Not(parts()?.remove(0).into()),
            (":has", [_]) => Form::Has(parts()?.remove(0).into()),
            (":ordered", [inner]) => {
                let was_ordered = std::mem::replace(&mut self.is_ordered, true);
                let form = self.part(inner)?.form;
                self.is_ordered = was_ordered;
                form
            }
            (":if", [inner, condition]) => {
                let inner = self.part(inner)?;
                let expression = ExpressionParser::of_condition(&self.holes).parse(condition)?;
                Form::All(vec![inner, Part::new(Form::If(expression), condition.span.clone())])
            }
            (":if", _) => return Err(tree.fault("write it as (:if PATTERN CONDITION)")),
            (":or" | ":and", _) => {
                return Err(tree.fault(format!("`{}` takes one pattern or more", keyword.word)));
            }
            (known, _) if KEYWORDS.contains(&known) => {
                return Err(tree.fault(format!("`{known}` takes one pattern")));
            }
            (other, _) => return Err(keyword.fault(unknown("keyword", other, KEYWORDS))),
        })
    }

    fn application(&mut self, tree: &Tree, head: &Tree, trees: &[Tree]) -> Result<Form> {
        if let Some(("as", [function, sort])) = head.head() {
            let applied = tree.with_items([function.clone()].into_iter().chain(trees.iter().cloned()));
            return Ok(self.part(&tree.with_items([head.items[0].clone(), applied, sort.clone()]))?.form);
        }
        let head = self.head(head, !trees.is_empty())?;
        let mut arguments = Vec::new();
        for item in trees {
            arguments.push(match name_of_list(&item.word) {
                Some(name) => Argument::Many { hole: self.hole(item, name, HoleKind::List)?, is_free: false },
                None if matches!(head, Head::Operator { op, .. } if op.is_binder()) && item.items.first().is_some_and(is_declaration) => {
                    return Err(item.fault("in a pattern the variables are arguments, as in (forall ... BODY) or (forall ?x BODY)"));
                }
                None => Argument::One(self.part(item)?),
            });
        }
        let application = Application::new(head, arguments, self.is_ordered);
        if let Head::Operator { op, .. } | Head::WithValue(op, _) = application.head {
            check_arity(tree, op, application.singles.len(), application.has_list())?;
        }
        Ok(Form::Apply(application))
    }

    fn head(&mut self, tree: &Tree, has_arguments: bool) -> Result<Head> {
        if let Some(name) = tree.word.strip_prefix('?') {
            return Ok(Head::Any(self.hole(tree, name, HoleKind::Head)?));
        } else if let Some(op) =
            operator(&tree.word).or((tree.word == "const" && has_arguments).then_some(Op::ConstArray))
        {
            return Ok(Head::Operator { op: canonical(op), indices: Vec::new() });
        } else if is_literal(&tree.word) || tree.word.starts_with(':') || name_of_list(&tree.word).is_some() {
            return Err(tree.fault(format!("`{}` is no function", tree.word)));
        } else if !tree.is_list() {
            let may_be_extension = smtlib::is_extension(&tree.word);
            return Ok(Head::Named { name: self.name(tree, may_be_extension), may_be_extension });
        }
        match tree.head() {
            Some(("_", [is, constructor])) if is.word == "is" => Ok(match constructor.word.as_str() {
                "?" => Head::Operator { op: Op::Is, indices: Vec::new() },
                _ if constructor.is_hole() => {
                    return Err(constructor.fault("a constructor can only be the hole `?`"));
                }
                _ => Head::WithValue(
                    Op::Is,
                    format!("(_ is {})", smtlib::quoted(&self.name(constructor, false))),
                ),
            }),
            Some(("_", [name, indices @ ..])) => match Op::named(&name.word).filter(|op| op.is_indexed()) {
                Some(op) if op.index_count() == indices.len() => {
                    let indices = indices.iter().map(|index| self.number(index)).collect::<Result<_>>()?;
                    Ok(Head::Operator { op: canonical(op), indices })
                }
                Some(op) => Err(tree.fault(format!(
                    "`{}` has {} after its name",
                    op.name(),
                    counted(op.index_count(), "number")
                ))),
                None if smtlib::standard_name(&name.word).is_some() && !tree.any(&has_hole) => {
                    Ok(Head::WithValue(Op::Extension, tree.text()))
                }
                None => {
                    let known = Op::ALL.iter().filter(|op| op.is_indexed()).map(|op| op.name());
                    Err(name.fault(unknown("indexed operator", &name.word, known)))
                }
            },
            _ => Err(tree.fault("a function is expected here; are there too many parentheses?")),
        }
    }

    /// The name without its bars. A file must declare it, unless it `is_built_in`.
    fn name(&mut self, tree: &Tree, is_built_in: bool) -> String {
        let name = String::from_utf8_lossy(script::without_bars(tree.word.as_bytes())).into_owned();
        self.names.extend((!is_built_in).then(|| (name.clone(), tree.span.clone())));
        name
    }

    fn number(&mut self, tree: &Tree) -> Result<Number> {
        match tree.word.strip_prefix('?') {
            Some(name) => Ok(self.hole(tree, name, HoleKind::Number)?.map_or(Number::Any, Number::Hole)),
            None => Binding::number(&tree.word, 10)
                .map(Number::Exactly)
                .ok_or_else(|| tree.fault("an index is a numeral or a hole")),
        }
    }

    fn sort(&mut self, tree: &Tree) -> Result<SortPattern> {
        let word = |text: &str| SortPattern::Exactly(text.into());
        if let Some((_, name)) = SORT_ALIASES.iter().find(|(alias, _)| *alias == tree.text()) {
            return Ok(word(name));
        } else if let Some(name) = tree.word.strip_prefix('?') {
            return Ok(self.hole(tree, name, HoleKind::Sort)?.map_or(SortPattern::Any, SortPattern::Hole));
        }
        Ok(match tree.head() {
            Some(("_", [name, width])) if name.word == "BitVec" => SortPattern::Bits(self.number(width)?),
            Some(("_", [name, indices @ ..]))
                if ["FloatingPoint", "FiniteField"].contains(&name.word.as_str()) =>
            {
                let indices = indices.iter().map(|index| self.number(index).map(SortPattern::Index));
                SortPattern::List(
                    [Ok(word("_")), Ok(word(&name.word))]
                        .into_iter()
                        .chain(indices)
                        .collect::<Result<_>>()?,
                )
            }
            Some(("_" | "BitVec", _)) => {
                return Err(
                    tree.fault("write it as (_ BitVec WIDTH) or (_ FloatingPoint EXPONENT SIGNIFICAND)")
                );
            }
            Some(_) => {
                SortPattern::List(tree.items.iter().map(|item| self.sort(item)).collect::<Result<_>>()?)
            }
            None if ["BitVec", "FloatingPoint", ""].contains(&tree.word.as_str()) => {
                return Err(tree.fault("write it as (_ BitVec ?) or (_ FloatingPoint ? ?)"));
            }
            None if smtlib::is_built_in_sort(&tree.word) => word(&tree.word),
            None => word(&smtlib::quoted(&self.name(tree, false))),
        })
    }
}

fn has_hole(tree: &Tree) -> bool {
    tree.word.contains('?')
}

/// Whether it is like the `(x Int)` of a quantifier in a file.
fn is_declaration(tree: &Tree) -> bool {
    tree.head().is_some_and(|(name, rest)| rest.len() == 1 && !["_", "as", ""].contains(&name))
}
