//! Cheap numeric features, for plots and for learning. `schemas/features.toml` describes each.

use foldhash::HashSet;
use smtlib::{COUNT_CAP, Family, NodeId, Op, Sort, add_counts};

use crate::{Facts, Role, TermFacts, components};

/// Each of these columns counts the occurrences of its operators.
const OPERATOR_COUNTS: &[(&str, &[Op])] = &[
    ("and_ops", &[Op::And]),
    ("or_ops", &[Op::Or, Op::Implies, Op::Xor]),
    ("not_ops", &[Op::Not]),
    ("ite_ops", &[Op::Ite]),
    ("quantifier_ops", &[Op::Forall, Op::Exists]),
    ("sum_ops", &[Op::Add, Op::Sub]),
    ("product_ops", &[Op::Mul, Op::Div, Op::Mod]),
    ("concat_ops", &[Op::Concat]),
    ("length_ops", &[Op::Len]),
    ("at_ops", &[Op::At]),
    ("substr_ops", &[Op::Substr]),
    ("affix_ops", &[Op::PrefixOf, Op::SuffixOf]),
    ("contains_ops", &[Op::Contains]),
    ("indexof_ops", &[Op::IndexOf]),
    ("replace_ops", &[Op::Replace, Op::ReplaceAll, Op::ReplaceRe, Op::ReplaceReAll]),
    ("conversion_ops", &[Op::ToInt, Op::FromInt, Op::ToCode, Op::FromCode]),
    ("re_concat_ops", &[Op::ReConcat]),
    ("re_union_ops", &[Op::ReUnion, Op::ReOpt]),
    ("re_star_ops", &[Op::ReStar, Op::RePlus, Op::ReAll]),
    ("re_loop_ops", &[Op::ReLoop, Op::RePower]),
    ("re_range_ops", &[Op::ReRange, Op::ReAllChar]),
    ("re_extended_ops", &[Op::ReComp, Op::ReInter, Op::ReDiff]),
    ("literals", &[Op::Literal]),
    ("variable_occurrences", &[Op::Variable]),
    ("equality_ops", &[Op::Eq, Op::Distinct]),
    ("order_ops", &[Op::Le, Op::Lt, Op::Ge, Op::Gt]),
    ("select_ops", &[Op::Select]),
    ("store_ops", &[Op::Store]),
];

/// Each of these columns counts the occurrences of a family of operators.
const FAMILY_COUNTS: &[(&str, Family)] = &[
    ("constants", Family::Constant),
    ("real_ops", Family::Reals),
    ("bv_logic_ops", Family::BitwiseLogic),
    ("bv_sum_ops", Family::BitVectorSum),
    ("bv_product_ops", Family::BitVectorProduct),
    ("bv_shift_ops", Family::BitVectorShift),
    ("bv_layout_ops", Family::BitVectorLayout),
    ("bv_comparison_ops", Family::BitVectorComparison),
    ("bv_overflow_ops", Family::BitVectorOverflow),
    ("bv_conversion_ops", Family::BitVectorConversion),
    ("fp_arithmetic_ops", Family::FloatArithmetic),
    ("fp_comparison_ops", Family::FloatComparison),
    ("fp_class_ops", Family::FloatClass),
    ("fp_conversion_ops", Family::FloatConversion),
    ("tester_ops", Family::Tester),
    ("map_ops", Family::Map),
    ("extension_ops", Family::Extension),
];

/// A count of occurrences, with the total and the largest of some measure of them.
#[derive(Default)]
struct Tally {
    count: i64,
    total: i64,
    most: i64,
}

impl Tally {
    fn add(&mut self, occurrences: i64, measure: i64) {
        self.count = add_counts(self.count, occurrences);
        self.total = add_counts(self.total, occurrences.saturating_mul(measure).min(COUNT_CAP));
        self.most = self.most.max(measure);
    }
}

pub(crate) fn add(terms: &TermFacts, conjuncts: &[NodeId], facts: &mut Facts) {
    sizes(terms, facts);
    operators(terms, facts);
    leaves(terms, facts);
    atoms(terms, facts);
    boolean_structure(terms, conjuncts, facts);
}

fn sizes(terms: &TermFacts, facts: &mut Facts) {
    let mut sizes = Tally::default();
    let mut depth = 0;
    for &id in &terms.assertions {
        sizes.add(1, terms.subtree(id).size);
        depth = depth.max(terms.subtree(id).height);
    }
    facts.set("assertions", sizes.count);
    facts.set("tree_nodes", sizes.total);
    facts.set("dag_nodes", terms.live.len() as i64);
    facts.set("sharing", sizes.total.max(1) as f64 / terms.live.len().max(1) as f64);
    facts.set("depth", i64::from(depth));
}

fn operators(terms: &TermFacts, facts: &mut Facts) {
    let products = terms.with_operators(&Op::PRODUCTS);
    let nonlinear = products
        .filter(|&id| terms.formula.is_nonlinear(id, |term| terms.is_ground(term)))
        .map(|id| terms.occurrences(id))
        .fold(0, add_counts);
    for (column, ops) in OPERATOR_COUNTS {
        facts.set(column, terms.count_of(ops));
    }
    for &(column, family) in FAMILY_COUNTS {
        facts.set(column, terms.count_of_families(|other| other == family));
    }
    facts.set("generic_ops", terms.count_of_families(|family| !family.is_of_string_logic()));
    facts.set("nonlinear_ops", nonlinear);
    facts.set("is_nonlinear", nonlinear > 0);
}

fn leaves(terms: &TermFacts, facts: &mut Facts) {
    let formula = terms.formula;
    let mut literals = Tally::default();
    let mut alphabet = HashSet::default();
    let mut int_vars = 0_i64;
    let mut bool_vars = 0_i64;
    let mut other_vars = 0_i64;
    let mut max_numeral = 0;
    for &id in &terms.live {
        match (formula.op(id), formula.sort(id)) {
            (Op::Literal, _) => {
                literals.add(terms.occurrences(id), formula.word(id).len() as i64);
                alphabet.extend(formula.word(id).iter().copied());
            }
            (Op::Numeral, _) => max_numeral = formula.small_integer(id).unwrap_or(i64::MAX).max(max_numeral),
            (Op::Variable, Sort::INT) => int_vars += 1,
            (Op::Variable, Sort::BOOL) => bool_vars += 1,
            (Op::Variable, sort) if sort != Sort::STRING => other_vars += 1,
            _ => {}
        }
    }
    facts.set("int_vars", int_vars);
    facts.set("bool_vars", bool_vars);
    facts.set("other_vars", other_vars);
    facts.set("literal_chars", literals.total);
    facts.set("max_literal_length", literals.most);
    facts.set("alphabet_size", alphabet.len() as i64);
    facts.set("max_numeral", max_numeral.min(COUNT_CAP));
}

fn atoms(terms: &TermFacts, facts: &mut Facts) {
    let formula = terms.formula;
    let [mut equations, mut regexes, mut loops, mut stars] = std::array::from_fn(|_| Tally::default());
    let [mut atoms, mut comparisons, mut negated_equations, mut ground, mut definitions, mut two_sided] =
        [0; 6];
    let [mut negated_memberships, mut compound_subjects, mut side_variables] = [0; 3];
    let mut star_height = vec![0_u32; if terms.has_strings { formula.node_count() } else { 0 }];
    for &id in &terms.live {
        let (op, children) = formula.term(id);
        let occurrences = terms.occurrences(id);
        let count = |counter: &mut i64, holds: bool| {
            *counter = add_counts(*counter, if holds { occurrences } else { 0 })
        };
        if op.family() == Family::Regex {
            let inner = children.iter().map(|child| star_height[child.index()]).max().unwrap_or(0);
            star_height[id.index()] = inner + u32::from(matches!(op, Op::ReStar | Op::RePlus | Op::ReAll));
            stars.add(1, star_height[id.index()].into());
            if op.is_indexed() {
                loops.add(1, formula.repetitions(id).1.min(COUNT_CAP as u64) as i64);
            }
        }
        if !terms.role(id).is_atom() {
            continue;
        }
        count(&mut atoms, true);
        count(&mut comparisons, terms.role(id) == Role::IntegerComparison);
        let polarity = terms.polarity(id);
        if let (Op::InRe, &[subject, regex]) = (op, children) {
            regexes.add(occurrences, terms.subtree(regex).size);
            count(&mut negated_memberships, polarity.negative);
            count(&mut compound_subjects, matches!(terms.shape(subject), "pattern" | "term"));
        } else if terms.role(id) == Role::WordEquation {
            let any = |test: &dyn Fn(NodeId) -> bool| children.iter().any(|&side| test(side));
            let has_ground = any(&|side| terms.is_ground(side));
            let has_variable = any(&|side| terms.is_string_variable(side));
            equations.add(occurrences, terms.subtree(id).size);
            side_variables = terms.subtree(id).variables.max(side_variables);
            count(&mut negated_equations, if op == Op::Eq { polarity.negative } else { polarity.positive });
            count(&mut ground, has_ground);
            count(&mut definitions, !has_ground && has_variable);
            count(&mut two_sided, !has_ground && !has_variable);
        }
    }
    facts.set("atoms", atoms);
    facts.set("int_comparisons", comparisons);
    facts.set("negated_equations", negated_equations);
    facts.set("ground_side_equations", ground);
    facts.set("defining_equations", definitions);
    facts.set("two_sided_equations", two_sided);
    facts.set("equation_nodes", equations.total);
    facts.set("max_equation_size", equations.most);
    facts.set("max_equation_variables", side_variables);
    facts.set("negated_memberships", negated_memberships);
    facts.set("compound_memberships", compound_subjects);
    facts.set("regex_nodes", regexes.total);
    facts.set("max_regex_size", regexes.most);
    facts.set("max_star_height", stars.most);
    facts.set("max_loop_bound", loops.most);
}

fn boolean_structure(terms: &TermFacts, conjuncts: &[NodeId], facts: &mut Facts) {
    facts.set("boolean_depth", i64::from(terms.boolean_depth));

    let mut sizes = Vec::new();
    for component in components(terms, conjuncts, |_| false).into_iter().flatten() {
        sizes.resize(sizes.len().max(component + 1), 0_i64);
        sizes[component] += 1;
    }
    facts.set("conjuncts", conjuncts.len() as i64);
    facts.set("components", sizes.len() as i64);
    facts.set("largest_component", sizes.into_iter().max().unwrap_or(0));
}
