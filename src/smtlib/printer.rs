//! Writes formulas as strict SMT-LIB 2.6, keeping shared terms shared where the tree would be large.

use std::borrow::Cow;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::dialect::escape;
use super::error::Cause;
use super::formula::{Command, Definition, Formula, NodeId, SymbolId, SymbolKind, add_counts};
use super::operator::Op;
use super::reader::MAX_BYTES;
use super::theory;

const RESERVED: &str = "! _ as BINARY DECIMAL exists forall HEXADECIMAL lambda let match NUMERAL par STRING assert \
                        check-sat check-sat-assuming declare-const declare-datatype declare-datatypes declare-fun \
                        declare-sort define-fun define-fun-rec define-funs-rec define-sort echo exit get-assertions \
                        get-assignment get-info get-model get-option get-proof get-unsat-assumptions get-unsat-core \
                        get-value pop push reset reset-assertions set-info set-logic set-option include simplify";

/// A term is written as a tree while that takes at most this many times the size of its DAG.
const TREE_ALLOWANCE: i64 = 50;

fn is_reserved(name: &str) -> bool {
    static WORDS: std::sync::LazyLock<HashSet<&str>> =
        std::sync::LazyLock::new(|| RESERVED.split(' ').collect());
    WORDS.contains(name)
}

/// `name` as a symbol, between bars if it needs them.
pub(crate) fn quoted(name: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(c);
    let numeric = name.strip_prefix('-').unwrap_or(name).starts_with(|c: char| c.is_ascii_digit());
    if name.is_empty() || numeric || !name.chars().all(plain) || is_reserved(name) {
        format!("|{name}|").into()
    } else {
        name.into()
    }
}

enum Step {
    Term(NodeId),
    /// A term that may bind its shared parts with `let`.
    Scope(NodeId),
    /// The term behind a `let` name.
    Bind(NodeId),
    Name(NodeId),
    Forget(Vec<NodeId>),
    /// The end of the binder of this variable.
    Leave(NodeId),
    Restore(HashSet<NodeId>),
    Text(&'static str),
}

pub(crate) struct Printer<'a> {
    formula: &'a Formula,
    /// Distinct for all symbols, and without bars.
    names: Vec<String>,
    /// What the names of shared terms start with. No symbol does.
    prefix: String,
    /// The size of each node as a tree.
    sizes: Vec<i64>,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(formula: &'a Formula) -> Self {
        let mut names = vec![String::new(); formula.symbols.len()];
        let mut taken = HashSet::default();
        let mut order: Vec<SymbolId> = formula.symbol_ids().collect();
        // Datatypes are already text, so their names must stay; bound variables give way to all others.
        order.sort_by_key(|&id| {
            (formula.symbol(id).kind != SymbolKind::Datatype, formula.symbol(id).kind == SymbolKind::Bound)
        });
        for id in order {
            let symbol = formula.symbol(id);
            let mut name = symbol.name.clone();
            if symbol.kind != SymbolKind::Datatype {
                name = name.replace(|c: char| c == '\\' || c.is_control(), "_");
                if name.starts_with(['@', '.']) {
                    name.insert(0, '_');
                }
                let built_in =
                    Op::named(&name).is_some() || theory::lookup(&name).is_some() || is_reserved(&name);
                if built_in || name.is_empty() || taken.contains(&name) {
                    name = format!("{name}!{}", id.index());
                }
                while taken.contains(&name) {
                    name.push('!');
                }
            }
            taken.insert(name.clone());
            names[id.index()] = name;
        }
        let marks =
            names.iter().map(|name| name.bytes().take_while(|&b| b == b'?').count()).max().unwrap_or(0);
        let mut sizes: Vec<i64> = Vec::with_capacity(formula.len());
        for id in formula.ids() {
            sizes.push(
                formula
                    .children(id)
                    .iter()
                    .fold(own_size(formula, id), |sum, c| add_counts(sum, sizes[c.index()])),
            );
        }
        Printer { formula, names, prefix: "?".repeat(marks + 1) + "t", sizes }
    }

    /// The name under which a solver knows `symbol`.
    pub(crate) fn name(&self, symbol: SymbolId) -> &str {
        &self.names[symbol.index()]
    }

    /// The whole script, with its credits, scopes and checks.
    pub(crate) fn script(&self) -> Result<String, Cause> {
        let formula = self.formula;
        let mut out = String::from("(set-info :smt-lib-version 2.6)\n");
        let global =
            if formula.global_declarations { "(set-option :global-declarations true)\n" } else { "" };
        let header = format!("{global}(set-logic {})\n", formula.needed_logic());
        out += &header;
        for (key, text) in &formula.credits {
            _ = match key.as_str() {
                ":source" => writeln!(out, "(set-info {key} |{}|)", text.replace(['|', '\\'], "/")),
                _ => {
                    writeln!(out, "(set-info {key} \"{}\")", text.replace("\"\"", "\"").replace('"', "\"\""))
                }
            };
        }
        for command in &formula.commands {
            self.command(command, &mut out)?;
            if matches!(command, Command::Reset { everything: true }) {
                out += &header;
            }
        }
        if formula.queries() == 0 {
            self.command(&Command::Check { assumptions: Vec::new(), status: formula.status }, &mut out)?;
        }
        Ok(out)
    }

    /// Appends one command on a line of its own.
    pub(crate) fn command(&self, command: &Command, out: &mut String) -> Result<(), Cause> {
        let (formula, sorts) = (self.formula, &self.formula.sorts);
        match command {
            Command::Declare(id) => {
                let symbol = formula.symbol(*id);
                let parameters: Vec<&str> = symbol.parameters.iter().map(|&sort| sorts.text(sort)).collect();
                let (name, sort) = (quoted(self.name(*id)), sorts.text(symbol.sort));
                _ = write!(out, "(declare-fun {name} ({}) {sort})", parameters.join(" "));
            }
            Command::DeclareSorts(text) => *out += text,
            Command::DefineRecursive(definitions) => {
                *out += "(define-funs-rec (";
                for Definition { function, parameters, body: _ } in definitions {
                    _ = write!(out, "({} ", quoted(self.name(*function)));
                    self.sorted_variables(parameters, out);
                    _ = write!(out, " {})", sorts.text(formula.symbol(*function).sort));
                }
                *out += ") (";
                self.terms(definitions.iter().map(|definition| definition.body), out)?;
                *out += "))";
            }
            Command::Assert(term) => {
                *out += "(assert ";
                self.term(*term, out)?;
                out.push(')');
            }
            Command::Push(scopes) => _ = write!(out, "(push {scopes})"),
            Command::Pop(scopes) => _ = write!(out, "(pop {scopes})"),
            Command::Reset { everything } => {
                *out += if *everything { "(reset)" } else { "(reset-assertions)" }
            }
            Command::Check { assumptions, status } => {
                if let Some(status) = status {
                    _ = writeln!(out, "(set-info :status {})", status.name());
                }
                if assumptions.is_empty() {
                    *out += "(check-sat)";
                } else {
                    *out += "(check-sat-assuming (";
                    self.terms(assumptions.iter().copied(), out)?;
                    *out += "))";
                }
            }
        }
        out.push('\n');
        Ok(())
    }

    fn terms(&self, terms: impl Iterator<Item = NodeId>, out: &mut String) -> Result<(), Cause> {
        terms.enumerate().try_for_each(|(position, term)| {
            *out += if position == 0 { "" } else { " " };
            self.term(term, out)
        })
    }

    pub(super) fn sorted_variables(&self, variables: &[NodeId], out: &mut String) {
        let formula = self.formula;
        let pair = |&v: &NodeId| {
            format!("({} {})", quoted(self.name(formula.symbol_id(v))), formula.sorts.text(formula.sort(v)))
        };
        _ = write!(out, "({})", variables.iter().map(pair).collect::<Vec<_>>().join(" "));
    }

    /// Appends a term. Fails only if the text outgrows what the reader would take.
    pub(crate) fn term(&self, root: NodeId, out: &mut String) -> Result<(), Cause> {
        let (mut named, mut bound) = (HashSet::default(), HashSet::default());
        let mut steps = vec![Step::Scope(root)];
        while let Some(step) = steps.pop() {
            match step {
                Step::Text(text) => *out += text,
                Step::Term(id) | Step::Scope(id) if named.contains(&id) => {
                    _ = write!(out, "{}{}", self.prefix, id.index())
                }
                Step::Term(id) => {
                    if self.formula.op(id).is_binder() {
                        // `define-fun` can nest a binder in itself. Outer names then speak of the wrong variables.
                        let variable = self.formula.children(id)[0];
                        steps.push(if bound.insert(variable) {
                            Step::Leave(variable)
                        } else {
                            Step::Restore(std::mem::take(&mut named))
                        });
                    }
                    self.node(id, &mut steps, out);
                }
                Step::Leave(variable) => _ = bound.remove(&variable),
                Step::Restore(outer) => named = outer,
                Step::Scope(id) => self.scope(id, &named, &mut steps),
                Step::Bind(id) => {
                    _ = write!(out, "({}{} ", self.prefix, id.index());
                    steps.extend([Step::Text(")"), Step::Term(id)]);
                }
                Step::Name(id) => _ = named.insert(id),
                Step::Forget(ids) => ids.iter().for_each(|id| _ = named.remove(id)),
            }
            if out.len() > MAX_BYTES {
                return Err(Cause::Limit { limit: MAX_BYTES >> 20, what: "MiB of printed text" });
            }
        }
        Ok(())
    }

    /// Plans the `let`s around `root`. Nothing is lifted out of a binder, whose body is a scope of its own.
    fn scope(&self, root: NodeId, named: &HashSet<NodeId>, steps: &mut Vec<Step>) {
        let formula = self.formula;
        let inside =
            |id| if formula.op(id).is_binder() || named.contains(&id) { &[] } else { formula.children(id) };
        let mut uses: HashMap<NodeId, u32> = HashMap::default();
        let (mut pending, mut dag_size) = (vec![root], 0);
        let tree_size = self.sizes[root.index()];
        while let Some(id) = pending.pop().filter(|_| tree_size > TREE_ALLOWANCE * (dag_size + 20)) {
            let count = uses.entry(id).or_default();
            *count += 1;
            if *count == 1 {
                dag_size += own_size(formula, id);
                pending.extend(inside(id));
            }
        }
        if tree_size <= TREE_ALLOWANCE * (dag_size + 20) {
            return steps.push(Step::Term(root));
        }
        let mut nodes: Vec<NodeId> = uses.keys().copied().collect();
        nodes.sort_unstable();
        // One parallel `let` for each level of terms that need only lower levels.
        let mut levels: Vec<Vec<NodeId>> = Vec::new();
        let mut needs: HashMap<NodeId, usize> = HashMap::default();
        for id in nodes {
            let level = inside(id).iter().map(|child| needs[child]).max().unwrap_or(0);
            let shared = uses[&id] > 1 && self.sizes[id.index()] > 2 && !named.contains(&id);
            if shared {
                levels.resize(levels.len().max(level + 1), Vec::new());
                levels[level].push(id);
            }
            needs.insert(id, level + usize::from(shared));
        }
        steps.push(Step::Forget(levels.concat()));
        steps.extend(levels.iter().map(|_| Step::Text(")")));
        steps.push(Step::Term(root));
        for level in levels.iter().rev() {
            steps.push(Step::Text(") "));
            steps.extend(level.iter().map(|&id| Step::Name(id)));
            steps.extend(level.iter().rev().map(|&id| Step::Bind(id)));
            steps.push(Step::Text("(let ("));
        }
    }

    fn node(&self, id: NodeId, steps: &mut Vec<Step>, out: &mut String) {
        let formula = self.formula;
        let (op, children) = formula.term(id);
        match (op, children) {
            (Op::Literal, _) => {
                out.push('"');
                for (position, part) in formula.word(id).split(|&code| code == u32::from('"')).enumerate() {
                    *out += if position == 0 { "" } else { "\"\"" };
                    escape(part, out);
                }
                return out.push('"');
            }
            (Op::Forall | Op::Exists | Op::Lambda, [variables @ .., body]) => {
                _ = write!(out, "({} ", op.name());
                self.sorted_variables(variables, out);
                return steps.extend([Step::Text(")"), Step::Scope(*body), Step::Text(" ")]);
            }
            // With a neutral second argument these two keep every fact; the others lose none by going.
            (Op::Concat, [_]) => steps.push(Step::Text(" \"\")")),
            (Op::Or, [_]) => steps.push(Step::Text(" false)")),
            (_, &[only]) if op.is_associative() => return steps.push(Step::Term(only)),
            (_, []) => {}
            _ => steps.push(Step::Text(")")),
        }
        *out += if children.is_empty() { "" } else { "(" };
        match op {
            Op::Variable | Op::Bound | Op::Apply => *out += &quoted(self.name(formula.symbol_id(id))),
            Op::Numeral | Op::Constant | Op::Theory => *out += formula.text(id),
            _ if op.is_indexed() => _ = write!(out, "(_ {} {})", op.name(), formula.text(id)),
            _ => *out += op.name(),
        }
        steps.extend(children.iter().rev().flat_map(|&child| [Step::Term(child), Step::Text(" ")]));
    }
}

/// About how many short tokens the node itself takes to write.
fn own_size(formula: &Formula, id: NodeId) -> i64 {
    let characters = match formula.op(id) {
        Op::Literal => formula.word(id).len(),
        Op::Numeral | Op::Constant => formula.text(id).len(),
        _ => 0,
    };
    1 + characters as i64 / 16
}
