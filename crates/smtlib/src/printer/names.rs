//! Gives each symbol a name that no other has, and that no logic or common solver reserves.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashSet;

use crate::extension;
use crate::formula::{Formula, SymbolId, SymbolKind};
use crate::operator::Op;
use crate::sort::{Shape, Sort};

const RESERVED_WORDS: &str = "! _ as BINARY DECIMAL exists forall HEXADECIMAL lambda let match NUMERAL par STRING \
    assert check-sat check-sat-assuming declare-const declare-datatype declare-datatypes declare-fun declare-sort \
    declare-sort-parameter define-const define-fun define-fun-rec define-funs-rec define-sort echo exit \
    get-assertions get-assignment get-info get-model get-option get-proof get-unsat-assumptions get-unsat-core \
    get-value pop push reset reset-assertions set-info set-logic set-option include simplify";

/// Functions of z3, cvc5 and CVC4 beyond those that the reader knows.
const SOLVERS_FUNCTIONS: &str = "arccot arccsc arcsec cot csc sec asin acos atan sinh cosh tanh pi euler char \
    eqrange update pto sep wand emp bvite bvultbv bvsltbv div0 mod0 /0 as-array root-obj mkTuple tupSel \
    card choose complement emptyset intersection is_singleton join member product setminus singleton subset \
    tclosure transpose union univset";

const SOLVERS_SORTS: &str = "Array BitVec FloatingPoint Float16 Float32 Float64 Float128 RegEx StringSequence Char \
    Table UnitTuple Nullable FiniteField Unknown bv ->";

fn is_reserved_word(name: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED_WORDS.split_whitespace().collect());
    WORDS.contains(name)
}

pub(crate) fn is_built_in_function(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> = LazyLock::new(|| SOLVERS_FUNCTIONS.split_whitespace().collect());
    Op::named(name).is_some() || extension::lookup(name).is_some() || NAMES.contains(name)
}

pub(crate) fn is_built_in_sort(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<&str>> =
        LazyLock::new(|| SOLVERS_SORTS.split_whitespace().chain(extension::SORTS).collect());
    // The parameters of datatypes are printed as `T0!`, `T1!` and so on.
    let is_parameter = name.starts_with('T') && name.ends_with('!');
    Sort::basic(name).is_some() || NAMES.contains(name) || is_parameter
}

/// Whether the standard lets `name` stand without bars, if it is no reserved word.
pub(crate) fn is_simple_symbol(name: &str) -> bool {
    static IS_PLAIN: LazyLock<[bool; 256]> = LazyLock::new(|| {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"~!@$%^&*_-+=<>.?/".contains(&byte);
        std::array::from_fn(|byte| is_plain(byte as u8))
    });
    let table = &*IS_PLAIN;
    let is_plain = |byte: u8| table[usize::from(byte)];
    name.bytes().next().is_some_and(|first| !first.is_ascii_digit()) && name.bytes().all(is_plain)
}

/// `name` as a symbol, between bars if it needs them.
pub fn quoted(name: &str) -> Cow<'_, str> {
    // z3 reads `-1` as a number.
    let is_negative =
        name.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_simple_symbol(name) && !is_negative && !is_reserved_word(name) {
        name.into()
    } else {
        format!("|{name}|").into()
    }
}

/// `name` without what no symbol of a script may hold or start with.
pub(crate) fn legal(name: &str) -> String {
    let mut name = name.replace(|character: char| character == '\\' || character.is_control(), "_");
    if name.is_empty() || name.starts_with(['@', '.']) {
        name.insert(0, '_');
    }
    name
}

pub(super) struct Names {
    /// Without bars. Bound variables get theirs when they are printed.
    symbols: Vec<String>,
    /// The same as they are printed, for those that need bars.
    with_bars: foldhash::HashMap<SymbolId, String>,
    functions: HashSet<String>,
    sorts: Vec<String>,
    /// What the names of shared terms start with. No symbol does.
    pub(super) prefix: String,
}

impl Names {
    pub(super) fn of(formula: &Formula) -> Names {
        let question_marks = |name: &str| name.bytes().take_while(|&byte| byte == b'?').count();
        let most_marks = formula.symbols.iter().map(|symbol| question_marks(&symbol.name)).max();
        let mut names = Names {
            symbols: Vec::with_capacity(formula.symbols.len()),
            with_bars: Default::default(),
            functions: HashSet::default(),
            sorts: Vec::new(),
            prefix: "?".repeat(most_marks.unwrap_or(0) + 1) + "t",
        };
        // z3 and cvc5 declare `is-C` for each constructor `C`.
        let constructors = formula.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Constructor);
        names.functions.extend(constructors.map(|constructor| format!("is-{}", constructor.name)));
        let mut sort_names = HashSet::default();
        for id in formula.symbol_ids() {
            let symbol = formula.symbol(id);
            let name = match symbol.kind {
                SymbolKind::Bound | SymbolKind::Macro(_) => String::new(),
                kind if kind.is_sort() => take_name(&symbol.name, id, is_built_in_sort, &mut sort_names),
                _ => take_name(&symbol.name, id, is_built_in_function, &mut names.functions),
            };
            if let (Cow::Owned(with_bars), false) = (quoted(&name), name.is_empty()) {
                names.with_bars.insert(id, with_bars);
            }
            names.symbols.push(name);
        }
        for sort in formula.sorts.all() {
            let text = match formula.sorts.shape(sort) {
                shape @ Shape::Applied(..) => shape
                    .applied_text(|symbol, _| names.symbol(symbol).into(), |argument| names.sort(argument)),
                _ => formula.sorts.text(sort).into(),
            };
            names.sorts.push(text);
        }
        names
    }

    pub(super) fn symbol(&self, symbol: SymbolId) -> &str {
        &self.symbols[symbol.index()]
    }

    /// With its bars, if it needs them.
    pub(super) fn printed(&self, symbol: SymbolId) -> &str {
        self.with_bars.get(&symbol).unwrap_or(&self.symbols[symbol.index()])
    }

    pub(super) fn sort(&self, sort: Sort) -> &str {
        &self.sorts[sort.index()]
    }

    /// A name for a bound variable that hides nothing: no declared symbol, and none of those `in_scope`.
    pub(super) fn for_bound(&self, wanted: &str, in_scope: &HashSet<String>) -> String {
        let mut name = legal(wanted);
        while self.functions.contains(&name)
            || in_scope.contains(&name)
            || is_built_in_function(&name)
            || is_reserved_word(&name)
        {
            name = format!("{name}!{}", in_scope.len());
        }
        name
    }
}

fn take_name(
    wanted: &str,
    id: SymbolId,
    is_built_in: fn(&str) -> bool,
    taken: &mut HashSet<String>,
) -> String {
    let mut name = legal(wanted);
    if is_built_in(&name) || is_reserved_word(&name) || taken.contains(&name) {
        name = format!("{name}!{}", id.index());
    }
    while !taken.insert(name.clone()) {
        name.push('!');
    }
    name
}
