//! Formulas and their terms, as callers of the library see them. Imports only `error` of this crate.

mod matches;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use matches::{Filling, Match};
use parking_lot::{RwLock, RwLockReadGuard};
use smtlib::{Declarations, Dialect, Model, ModelCheck, NodeId, Op, Printer, Replacements};

use crate::error::{Error, Result};

/// Only a rewrite adds terms, and to a copy of its own.
type Arena = Arc<RwLock<smtlib::Formula>>;

fn read(arena: &Arena) -> RwLockReadGuard<'_, smtlib::Formula> {
    arena.read()
}

/// A script that has been read. Its definitions and `let`s are expanded, and equal terms are one. A clone is cheap.
#[derive(Clone)]
pub struct Formula {
    arena: Arena,
    name: Option<Arc<str>>,
}

/// A term of a [`Formula`], as a row of the table `nodes` describes it.
#[derive(Clone)]
pub struct Term {
    arena: Arena,
    id: NodeId,
}

/// One `check-sat` of a [`Formula`].
#[derive(Clone)]
pub struct Query {
    arena: Arena,
    index: usize,
    status: Option<&'static str>,
    line: u32,
}

/// What a rewrite puts in the place of a term.
#[derive(Clone)]
#[non_exhaustive]
pub enum NewTerm {
    /// A term that the rewrite has been given, or a part of one.
    Term(Term),
    /// SMT-LIB text, which may use what the formula declares. At the head of a list it is an operator.
    Text(String),
    /// These in parentheses.
    List(Vec<NewTerm>),
}

impl Formula {
    pub(crate) fn new(formula: smtlib::Formula, name: Option<&str>) -> Formula {
        Formula { arena: Arc::new(formula.into()), name: name.map(Arc::from) }
    }

    pub(crate) fn into_inner(self) -> smtlib::Formula {
        match Arc::try_unwrap(self.arena) {
            Ok(only) => only.into_inner(),
            Err(shared) => read(&shared).clone(),
        }
    }

    /// The same formula as another instance has it.
    pub(crate) fn named(&self, name: &str) -> Formula {
        Formula { arena: self.arena.clone(), name: Some(name.into()) }
    }

    /// Reads a script. Without a `dialect` it is read by the names that it uses.
    pub fn parse(script: &[u8], dialect: Option<Dialect>) -> Result<Formula> {
        let formula = smtlib::read(script, dialect.unwrap_or_else(|| Dialect::detect(script)));
        Ok(Formula::new(formula.map_err(|cause| Error::Usage(cause.to_string()))?, None))
    }

    /// The instance that it is of, if it comes from a store.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The logic that it states.
    pub fn logic(&self) -> Option<String> {
        read(&self.arena).header.logic().map(String::from)
    }

    /// The term of each `assert`, whatever its scope.
    pub fn assertions(&self) -> Vec<Term> {
        terms(&self.arena, read(&self.arena).assertions())
    }

    /// The constants that it declares, whether or not they occur.
    pub fn variables(&self) -> Vec<Term> {
        let formula = read(&self.arena);
        terms(&self.arena, formula.ids().filter(|&id| formula.op(id) == Op::Variable))
    }

    /// Each distinct term that occurs, children first.
    pub fn terms(&self) -> Vec<Term> {
        let formula = read(&self.arena);
        terms(&self.arena, formula.reachable(formula.roots()))
    }

    /// Its queries, in their order.
    pub fn queries(&self) -> Vec<Query> {
        let query = |(index, stored): (usize, &smtlib::Query)| Query {
            arena: self.arena.clone(),
            index,
            status: stored.status.map(|status| status.name()),
            line: stored.line,
        };
        read(&self.arena).timeline().queries.iter().enumerate().map(query).collect()
    }

    /// The script in strict SMT-LIB.
    pub fn to_smtlib(&self) -> Result<String> {
        Printer::new(&read(&self.arena)).script().map_err(Error::failed)
    }

    /// Whether the first query holds under `model`, which is a reply to `get-model`. It is `None` where the
    /// evaluator cannot tell, as with quantifiers. A variable without a value gets the plainest of its sort, and the
    /// result is then true or `None`.
    pub fn evaluate(&self, model: &str) -> Result<Option<bool>> {
        let query = read(&self.arena).clone().into_first_query();
        let model = model.trim_start().strip_prefix("sat").unwrap_or(model);
        let read = Model::read(
            model.as_bytes(),
            &query,
            |symbol| query.symbol(symbol).name.clone(),
            Dialect::Standard,
        );
        let (model, _) = read.ok_or_else(|| Error::Usage("the model is no list of `define-fun`".into()))?;
        if let Some(name) = model.ill_sorted() {
            return Err(Error::Usage(format!("the model gives `{name}` a value of another sort")));
        }
        Ok(match model.check() {
            ModelCheck::Valid => Some(true),
            ModelCheck::Invalid => Some(false),
            ModelCheck::Open(_) | ModelCheck::Uncheckable(_) => None,
        })
    }

    /// A new formula in which each term of the assertions is what `rule` makes of it, or stays if that is `None`.
    /// `rule` gets children first, and a term with its new children. It does not get bound variables.
    ///
    /// A new term must have the sort of the old one. The result has no `:status`.
    pub fn rewrite<E: From<Error>>(
        &self,
        mut rule: impl FnMut(Term) -> Result<Option<NewTerm>, E>,
    ) -> Result<Formula, E> {
        let old = read(&self.arena).clone();
        let order = old.reachable(old.assertions());
        let declarations = Declarations::of(&old);
        let mut replacements = Replacements::none(&old);
        let arena = Arc::new(RwLock::new(old));
        let write = || arena.write();
        for id in order {
            let mut new = replacements.rebuilt(&mut write(), id);
            let is_bound = read(&arena).op(id) == Op::Bound;
            if !is_bound && let Some(replacement) = rule(Term { arena: arena.clone(), id: new })? {
                let mut text = String::new();
                let mut parts = Vec::new();
                replacement.write(&arena, &mut text, &mut parts)?;
                new = replace(&mut write(), new, &declarations, &text, &parts)?;
            }
            replacements.set_with_attributes(&mut write(), id, new);
        }
        let new = read(&arena).clone().with_assertions(|_, id| [replacements.of(id)]).without_status();

        // Reading it again finds a name that is now used outside its scope.
        let again =
            smtlib::read(Printer::new(&new).script().map_err(Error::failed)?.as_bytes(), Dialect::Standard);
        let again = again
            .map_err(|error| Error::Usage(format!("the rewritten formula is faulty: {}", error.cause)))?;
        Ok(Formula::new(again, self.name()))
    }
}

/// The term `text`, which is to stand for `old`.
fn replace(
    formula: &mut smtlib::Formula,
    old: NodeId,
    declarations: &Declarations,
    text: &str,
    parts: &[(String, NodeId)],
) -> Result<NodeId> {
    let read = declarations.read_term(formula, text, parts);
    let refusal = |cause: String| {
        Error::Usage(format!("cannot replace a term `{}` by `{text}`: {cause}", formula.op_name(old)))
    };
    let new = read.map_err(|error| refusal(error.cause.to_string()))?;
    let [wanted, found] = [old, new].map(|id| formula.sorts.text(formula.sort(id)));
    if wanted == found { Ok(new) } else { Err(refusal(format!("it has the sort {found}, not {wanted}"))) }
}

fn terms(arena: &Arena, ids: impl IntoIterator<Item = NodeId>) -> Vec<Term> {
    ids.into_iter().map(|id| Term { arena: arena.clone(), id }).collect()
}

impl NewTerm {
    /// The text of the string literal with this value.
    pub fn literal(value: &str) -> String {
        smtlib::eval::Value::Word(value.chars().map(u32::from).collect()).to_string()
    }

    /// Appends its text, in which each old term has a name that is added to `parts`.
    fn write(&self, arena: &Arena, text: &mut String, parts: &mut Vec<(String, NodeId)>) -> Result<()> {
        match self {
            NewTerm::Text(more) => *text += more,
            NewTerm::Term(term) if Arc::ptr_eq(&term.arena, arena) => {
                let name = format!(".term{}", parts.len() + 1);
                *text += &name;
                parts.push((name, term.id));
            }
            NewTerm::Term(foreign) => *text += &foreign.to_smtlib()?,
            NewTerm::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    text.push(if position == 0 { '(' } else { ' ' });
                    stacker::maybe_grow(1 << 16, 1 << 20, || item.write(arena, text, parts))?;
                }
                text.push(')');
            }
        }
        Ok(())
    }
}

impl Term {
    /// Its number in its formula.
    pub fn node(&self) -> usize {
        self.id.index()
    }

    /// The standard name of the operator, or `variable`, `bound`, `string`, `numeral`, `constant` or `apply`.
    pub fn op(&self) -> String {
        read(&self.arena).op_name(self.id).into()
    }

    /// The sort, as SMT-LIB writes it.
    pub fn sort(&self) -> String {
        let formula = read(&self.arena);
        formula.sorts.text(formula.sort(self.id)).into()
    }

    /// A name, the digits of a numeral, the text of a literal, or the indices of an operator.
    pub fn value(&self) -> Option<String> {
        read(&self.arena).value(self.id, &mut String::new()).map(String::from)
    }

    /// The arguments. Those of a quantifier are its variables and then its body.
    pub fn children(&self) -> Vec<Term> {
        terms(&self.arena, read(&self.arena).children(self.id).iter().copied())
    }

    /// The term in SMT-LIB, with `let` if its tree would be very large.
    pub fn to_smtlib(&self) -> Result<String> {
        let mut text = String::new();
        Printer::new(&read(&self.arena)).term(self.id, &mut text).map_err(Error::failed)?;
        Ok(text)
    }
}

/// Terms are equal if they are the same term of the same formula.
impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        Arc::ptr_eq(&self.arena, &other.arena) && self.id == other.id
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl Query {
    /// The `:status` that the script gives it.
    pub fn status(&self) -> Option<&'static str> {
        self.status
    }

    /// Its line in the script.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// What must hold for it: the assertions that are live, and then its assumptions.
    pub fn assertions(&self) -> Vec<Term> {
        terms(&self.arena, read(&self.arena).timeline().terms_at(self.index))
    }
}
