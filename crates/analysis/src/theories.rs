//! Which theories a formula uses, and how much.

use smtlib::{Op, Sort, SymbolKind, add_counts};

use crate::{Facts, TermFacts};

pub(crate) fn add(terms: &TermFacts, facts: &mut Facts) {
    sorts(terms, facts);
    symbols(terms, facts);
    quantifiers(terms, facts);
}

fn sorts(terms: &TermFacts, facts: &mut Facts) {
    let formula = terms.formula;
    let sorts = &terms.formula.sorts;
    // For each sort, whether a term has it, and how many variables do.
    let mut is_used = vec![false; sorts.all().count()];
    let mut variables = vec![0_i64; is_used.len()];
    for &id in &terms.live {
        let sort = formula.sort(id).index();
        is_used[sort] = true;
        variables[sort] += i64::from(formula.op(id) == Op::Variable);
    }
    let used = || sorts.all().filter(|sort| is_used[sort.index()]);
    let mut report = |predicate, count, is_of_theory: &dyn Fn(Sort) -> bool| {
        facts.set(predicate, used().any(is_of_theory));
        facts.set(
            count,
            used().filter(|&sort| is_of_theory(sort)).map(|sort| variables[sort.index()]).sum::<i64>(),
        );
    };
    report("has_reals", "real_vars", &|sort| sort == Sort::REAL);
    report("has_bit_vectors", "bv_vars", &|sort| sorts.width(sort).is_some());
    report("has_arrays", "array_vars", &|sort| sorts.array_parts(sort).is_some());
    report("has_floats", "float_vars", &|sort| {
        sort == Sort::ROUNDING_MODE || sorts.float_format(sort).is_some()
    });
    report("has_datatypes", "datatype_vars", &|sort| formula.datatype(sort).is_some());
    facts.set("has_strings", terms.has_strings);
    facts.set("max_bv_width", i64::from(used().filter_map(|sort| sorts.width(sort)).max().unwrap_or(0)));
}

fn symbols(terms: &TermFacts, facts: &mut Facts) {
    let formula = terms.formula;
    let [mut declared_functions, mut declared_sorts, mut datatypes] = [0_i64; 3];
    for symbol in &formula.symbols {
        match symbol.kind {
            SymbolKind::Function => declared_functions += 1,
            SymbolKind::Sort { .. } => declared_sorts += 1,
            SymbolKind::Datatype { .. } => datatypes += 1,
            _ => {}
        }
    }
    facts.set("functions", declared_functions);
    facts.set("declared_sorts", declared_sorts);
    facts.set("datatypes", datatypes);

    let mut functions = 0;
    let mut recursive = 0;
    let mut constructors = 0;
    let mut selectors = 0;
    for id in terms.with_operators(&[Op::Apply]) {
        let count = match formula.symbol(formula.symbol_id(id)).kind {
            SymbolKind::Constructor => &mut constructors,
            SymbolKind::Selector { .. } => &mut selectors,
            SymbolKind::Recursive { .. } => &mut recursive,
            _ => &mut functions,
        };
        *count = add_counts(*count, terms.occurrences(id));
    }
    facts.set("has_functions", functions > 0);
    facts.set("function_ops", functions);
    facts.set("recursive_ops", recursive);
    facts.set("constructor_ops", constructors);
    facts.set("selector_ops", selectors);
}

/// The quantifiers on the paths that start at a term.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: u32,
    /// The most blocks of like quantifiers on a path whose first block is universal, once negations are
    /// pushed inward.
    universal_blocks: u32,
    existential_blocks: u32,
}

fn quantifiers(terms: &TermFacts, facts: &mut Facts) {
    let formula = terms.formula;
    let mut patterns = 0;
    let mut bound_variables = 0;
    for id in terms.with_operators(&[Op::Forall, Op::Exists]) {
        let times = |count: usize| terms.occurrences(id).saturating_mul(count as i64).min(smtlib::COUNT_CAP);
        patterns = add_counts(patterns, times(formula.pattern_count(id)));
        bound_variables = add_counts(bound_variables, times(formula.children(id).len() - 1));
    }
    let nestings = if bound_variables > 0 { nestings(terms) } else { Vec::new() };
    let most = |measure: fn(&Nesting) -> u32| i64::from(nestings.iter().map(measure).max().unwrap_or(0));
    let blocks = most(|nesting| nesting.universal_blocks.max(nesting.existential_blocks));
    facts.set("has_quantifiers", bound_variables > 0);
    facts.set("bound_vars", bound_variables);
    facts.set("patterns", patterns);
    facts.set("max_quantifier_depth", most(|nesting| nesting.depth));
    facts.set("quantifier_alternations", (blocks - 1).max(0));
}

fn nestings(terms: &TermFacts) -> Vec<Nesting> {
    let mut nestings = vec![Nesting::default(); terms.formula.node_count()];
    for &id in &terms.live {
        let (op, children) = terms.formula.term(id);
        let mut depth = 0;
        let mut universal = 0;
        let mut existential = 0;
        for (position, child) in children.iter().enumerate() {
            let inner = nestings[child.index()];
            let sign = crate::Polarity::POSITIVE.of_argument(op, position, children.len());
            depth = depth.max(inner.depth);
            if sign.positive {
                universal = universal.max(inner.universal_blocks);
                existential = existential.max(inner.existential_blocks);
            }
            if sign.negative {
                universal = universal.max(inner.existential_blocks);
                existential = existential.max(inner.universal_blocks);
            }
        }
        let (depth, universal_blocks, existential_blocks) = match op {
            Op::Forall => (depth + 1, universal.max(existential + 1), 0),
            Op::Exists => (depth + 1, 0, existential.max(universal + 1)),
            _ => (depth, universal, existential),
        };
        nestings[id.index()] = Nesting { depth, universal_blocks, existential_blocks };
    }
    nestings
}
