//! Resolves the name at the head of a term, and applies it to checked arguments.

use foldhash::{HashMap, HashSet};

use super::Reader;
use super::scope::Meaning;
use crate::smtlib::dialect::MAX_CHAR;
use crate::smtlib::error::{Cause, Fault};
use crate::smtlib::formula::{NodeId, SymbolId, SymbolKind};
use crate::smtlib::lexer::excerpt;
use crate::smtlib::operator::{Misfit, Op};
use crate::smtlib::printer::quoted;
use crate::smtlib::sexpr::Sexpr;
use crate::smtlib::sort::Sort;
use crate::smtlib::theory::{self, Rule};

/// Definitions with parameters can multiply distinct terms, which no sharing undoes.
const MAX_EXPANSION: usize = 20_000_000;

pub(super) enum Head {
    Operator(Op),
    /// An operator with its indices as an interned text.
    Indexed(Op, u32),
    /// `((_ re.loop n) r)`: at least n times.
    AtLeast(u32),
    Function(SymbolId),
    Macro(u32),
    Theory(Box<Theory>),
}

pub(super) struct Theory {
    text: String,
    pub(super) rule: Rule,
    indices: Vec<u32>,
}

/// A `define-fun` with parameters.
pub(super) struct Macro {
    name: String,
    parameters: Vec<NodeId>,
    body: NodeId,
    /// The nodes of the body that may hold a parameter, children first.
    template: Vec<NodeId>,
    expansions: HashMap<Vec<NodeId>, NodeId>,
}

fn generic(text: String, rule: Rule, indices: Vec<u32>) -> Head {
    Head::Theory(Box::new(Theory { text, rule, indices }))
}

impl<'a> Reader<'a> {
    pub(super) fn head(&mut self, name: &'a [u8]) -> Result<Head, Fault> {
        let meaning = self.scopes.meaning(name);
        let (at, text) = (self.lexer.start, std::str::from_utf8(name).unwrap_or_default());
        match meaning {
            Meaning::Operator(op) => return Ok(Head::Operator(op)),
            Meaning::Function(symbol) => return Ok(Head::Function(symbol)),
            Meaning::Macro(index) => return Ok(Head::Macro(index)),
            _ => {}
        }
        if let Some(op) = Op::named(text) {
            if op.name() != text {
                self.lenient(at, || format!("`{text}` is now `{}`", op.name()));
            }
            if meaning == Meaning::Free {
                self.scopes.remember(name, Meaning::Operator(op));
            }
            return Ok(Head::Operator(op));
        }
        if let Some(rule) = theory::lookup(text) {
            return Ok(generic(text.into(), rule, Vec::new()));
        }
        if let Some(constructor) = text.strip_prefix("is-")
            && matches!(self.scopes.meaning(constructor.as_bytes()), Meaning::Function(_))
        {
            return Ok(self.tester(constructor));
        }
        Err(match meaning {
            Meaning::Term(_) => {
                Cause::Expected { expected: "a function", found: format!("the constant `{text}`") }
            }
            _ => Cause::Undeclared { kind: "function", name: excerpt(name) },
        }
        .at(at))
    }

    pub(super) fn tester(&self, constructor: &str) -> Head {
        generic(format!("(_ is {})", quoted(constructor)), Rule::Always(Sort::BOOL), Vec::new())
    }

    /// `(_ name index...)` or `(as name sort)`, where `kind` is the first word.
    pub(super) fn compound_head(
        &mut self,
        kind: &str,
        items: &[Sexpr<'a>],
        at: usize,
    ) -> Result<Head, Fault> {
        let (name, indices) = match (kind, items) {
            ("as", [name, sort]) => {
                let (name, sort) = (name.name()?, self.sort_of(sort, &[])?);
                let text = format!("(as {} {})", quoted(name), self.formula.sorts.text(sort));
                return Ok(match self.head(name.as_bytes())? {
                    Head::Theory(_) => generic(text, Rule::Always(sort), Vec::new()),
                    Head::Function(symbol) if self.formula.symbol(symbol).kind == SymbolKind::Datatype => {
                        generic(text, Rule::Always(sort), Vec::new())
                    }
                    head => head,
                });
            }
            ("_", [name, constructor]) if name.is("is") => return Ok(self.tester(constructor.named()?.0)),
            ("_", [name, indices @ ..]) if !indices.is_empty() => (name.name()?, indices),
            _ => return Err(Cause::Expected { expected: "a function", found: "a term".into() }.at(at)),
        };
        let digits = indices.iter().map(Sexpr::digits).collect::<Result<Vec<_>, _>>()?.join(" ");
        match (Op::named(name), indices.len(), theory::lookup(name)) {
            (Some(op @ Op::ReLoop), 2, _) | (Some(op @ (Op::RePower | Op::Divisible)), 1, _) => {
                Ok(Head::Indexed(op, self.formula.intern_text(&digits)))
            }
            (Some(Op::ReLoop), 1, _) => {
                self.lenient(at, || "`re.loop` has one index, not two".into());
                Ok(Head::AtLeast(indices[0].number()?))
            }
            (_, _, Some(rule)) => {
                let indices = indices.iter().map(Sexpr::number).collect::<Result<_, _>>()?;
                Ok(generic(format!("(_ {name} {digits})"), rule, indices))
            }
            _ => {
                Err(Cause::Undeclared { kind: "indexed function", name: format!("(_ {name} {digits})") }
                    .at(at))
            }
        }
    }

    /// The same forms as [`Self::compound_head`], standing alone.
    pub(super) fn compound_constant(
        &mut self,
        kind: &str,
        items: &[Sexpr<'a>],
        at: usize,
    ) -> Result<NodeId, Fault> {
        if let [first, second] = items {
            let name = first.name()?;
            if let ("as", Meaning::Term(term)) = (kind, self.scopes.meaning(name.as_bytes())) {
                return Ok(term);
            }
            if kind == "_" && name == "char" {
                let code =
                    second.name()?.strip_prefix("#x").and_then(|hex| u32::from_str_radix(hex, 16).ok());
                return match code.ok_or_else(|| second.unexpected("a hexadecimal code point"))? {
                    code @ ..=MAX_CHAR => Ok(self.formula.literal(vec![code])),
                    code => Err(Cause::BeyondAlphabet(code).at(at)),
                };
            }
            if kind == "_"
                && name.strip_prefix("bv").is_some_and(|value| value.parse::<num_bigint::BigUint>().is_ok())
            {
                let width = second.number()?;
                let sort = self.formula.sorts.indexed("BitVec", &[width]);
                return Ok(self.constant(&format!("(_ {name} {width})"), sort));
            }
        }
        let head = self.compound_head(kind, items, at)?;
        self.apply(head, &[], at)
    }

    #[inline]
    pub(super) fn apply(&mut self, head: Head, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        match head {
            Head::Operator(op) if !op.is_indexed() => self.operator(op, 0, arguments, at),
            Head::Operator(op) => self.lenient_form(op, arguments, at),
            Head::Indexed(op, indices) => self.operator(op, indices, arguments, at),
            Head::AtLeast(times) => self.at_least(&times.to_string(), arguments, at),
            Head::Function(symbol) => self.function(symbol, arguments).map_err(|cause| cause.at(at)),
            Head::Macro(index) => self.expand(index as usize, arguments).map_err(|cause| cause.at(at)),
            Head::Theory(theory) => {
                let sorts = self.sorts_of(arguments);
                let sort = theory.rule.result(&mut self.formula.sorts, &theory.indices, &sorts);
                let payload = self.formula.intern_text(&theory.text);
                Ok(self.formula.intern(Op::Theory, sort.map_err(|cause| cause.at(at))?, payload, arguments))
            }
        }
    }

    #[inline]
    fn operator(&mut self, op: Op, payload: u32, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        // Most terms of a large file are repeats, and those were checked when they were new.
        let slot = match self.formula.find(op, payload, arguments) {
            Ok(known) => return Ok(known),
            Err(slot) => slot,
        };
        match op.result(arguments.len(), |position| self.formula.sort(arguments[position])) {
            Ok(sort) => {
                if arguments.len() == 1 && op.is_associative() {
                    self.lenient(at, || format!("`{}` has one argument", op.name()));
                }
                Ok(self.formula.insert(slot, op, sort, payload, arguments))
            }
            Err(Misfit::Arity) if !op.is_indexed() => self.lenient_form(op, arguments, at),
            Err(Misfit::Arity) => Err(Cause::Arity { name: op.name().into(), found: arguments.len() }.at(at)),
            Err(Misfit::Argument { position, wanted }) => {
                Err(self.ill_sorted_argument(op.name(), position, arguments[position], wanted).at(at))
            }
        }
    }

    /// Forms with other arguments than the standard gives an operator.
    #[cold]
    fn lenient_form(&mut self, op: Op, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        self.lenient(at, || format!("`{}` has {} arguments", op.name(), arguments.len()));
        match (op, arguments) {
            (Op::And | Op::Or, []) => Ok(self.formula.boolean(op == Op::And)),
            (Op::IndexOf, &[text, needle]) => {
                let start = self.formula.integer("0");
                self.operator(op, 0, &[text, needle, start], at)
            }
            (Op::ReLoop, [regex, bounds @ ..]) if matches!(bounds.len(), 1 | 2) => {
                if bounds.iter().any(|&bound| self.formula.op(bound) != Op::Numeral) {
                    return Err(Cause::IllSorted("the bounds of `re.loop` must be numerals".into()).at(at));
                }
                let digits =
                    bounds.iter().map(|&bound| self.formula.text(bound)).collect::<Vec<_>>().join(" ");
                if bounds.len() == 1 {
                    return self.at_least(&digits, &[*regex], at);
                }
                let indices = self.formula.intern_text(&digits);
                self.operator(op, indices, &[*regex], at)
            }
            _ => Err(Cause::Arity { name: op.name().into(), found: arguments.len() }.at(at)),
        }
    }

    /// 2.6 has no open loop. `(r+){n}` is the same language, and names `r` only once.
    fn at_least(&mut self, times: &str, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        if times == "0" {
            return self.operator(Op::ReStar, 0, arguments, at);
        }
        let once_or_more = self.operator(Op::RePlus, 0, arguments, at)?;
        let indices = self.formula.intern_text(&format!("{times} {times}"));
        self.operator(Op::ReLoop, indices, &[once_or_more], at)
    }

    fn sorts_of(&self, terms: &[NodeId]) -> Vec<Sort> {
        terms.iter().map(|&term| self.formula.sort(term)).collect()
    }

    pub(super) fn ill_sorted(&self, role: &str, found: Sort, wanted: Sort) -> Cause {
        let sorts = &self.formula.sorts;
        Cause::IllSorted(format!("{role} is {}, not {}", sorts.text(found), sorts.text(wanted)))
    }

    fn ill_sorted_argument(&self, name: &str, position: usize, argument: NodeId, wanted: Sort) -> Cause {
        self.ill_sorted(
            &format!("argument {} of `{name}`", position + 1),
            self.formula.sort(argument),
            wanted,
        )
    }

    fn check_arguments(&self, name: &str, wanted: &[Sort], arguments: &[NodeId]) -> Result<(), Cause> {
        if wanted.len() != arguments.len() {
            return Err(Cause::Arity { name: name.into(), found: arguments.len() });
        }
        match (0..wanted.len()).find(|&i| !self.formula.sort(arguments[i]).fits(wanted[i])) {
            Some(i) => Err(self.ill_sorted_argument(name, i, arguments[i], wanted[i])),
            None => Ok(()),
        }
    }

    fn function(&mut self, id: SymbolId, arguments: &[NodeId]) -> Result<NodeId, Cause> {
        let symbol = self.formula.symbol(id);
        let sort = if symbol.kind == SymbolKind::Datatype {
            self.check_arguments(&symbol.name, &vec![Sort::UNKNOWN; symbol.parameters.len()], arguments)?;
            self.datatype_result(id, &self.sorts_of(arguments))
        } else {
            self.check_arguments(&symbol.name, &symbol.parameters, arguments)?;
            symbol.sort
        };
        Ok(self.formula.intern(Op::Apply, sort, id.0, arguments))
    }

    pub(super) fn add_macro(&mut self, name: &str, parameters: Vec<NodeId>, body: NodeId) -> Meaning {
        // A term that is older than the parameters cannot hold one.
        let newest = parameters[parameters.len() - 1];
        let (mut seen, mut pending) = (HashSet::default(), vec![body]);
        while let Some(id) = pending.pop() {
            if id > newest && seen.insert(id) {
                pending.extend(self.formula.children(id));
            }
        }
        let mut template: Vec<NodeId> = seen.into_iter().collect();
        template.sort_unstable();
        self.macros.push(Macro {
            name: name.into(),
            parameters,
            body,
            template,
            expansions: HashMap::default(),
        });
        Meaning::Macro(self.macros.len() as u32 - 1)
    }

    fn expand(&mut self, index: usize, arguments: &[NodeId]) -> Result<NodeId, Cause> {
        let definition = &self.macros[index];
        if let Some(&known) = definition.expansions.get(arguments) {
            return Ok(known);
        }
        self.check_arguments(&definition.name, &self.sorts_of(&definition.parameters), arguments)?;
        let mut replaced: HashMap<NodeId, NodeId> =
            definition.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let mut children = Vec::new();
        for &id in &definition.template {
            children.clear();
            children
                .extend(self.formula.children(id).iter().map(|child| *replaced.get(child).unwrap_or(child)));
            self.expansion_work += 1 + children.len();
            replaced.insert(id, self.formula.with_children(id, &children));
        }
        if self.expansion_work > MAX_EXPANSION {
            return Err(Cause::Limit {
                limit: MAX_EXPANSION,
                what: "nodes and edges from expanding `define-fun`",
            });
        }
        let expansion = *replaced.get(&definition.body).unwrap_or(&definition.body);
        self.macros[index].expansions.insert(arguments.into(), expansion);
        Ok(expansion)
    }
}
