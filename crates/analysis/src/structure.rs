//! The basic predicates and the counts behind them.

use smtlib::{Family, NodeId, Op, add_counts};

use crate::{Facts, Polarity, Role, TermFacts};

pub(crate) fn add(terms: &TermFacts, conjuncts: &[NodeId], facts: &mut Facts) {
    let formula = terms.formula;
    let mut string_vars = 0_i64;
    let mut max_occurrences = 0;
    let mut memberships = 0;
    let mut equations = 0;
    // Whether all atoms so far are simple memberships, and whether a subject of one is a concatenation.
    let mut simple = true;
    let mut concatenation = false;
    let mut positive = Ok(());
    let is_about_strings = terms.has_strings || terms.count_of(&[Op::InRe]) > 0;
    for &id in terms.live.iter().take_while(|_| is_about_strings) {
        let (op, children) = formula.term(id);
        let occurrences = terms.occurrences(id);
        if terms.role(id) == Role::WordEquation {
            equations = add_counts(equations, occurrences);
            // `distinct` is a negated equation.
            let wanted = if op == Op::Eq { Polarity::POSITIVE } else { Polarity::POSITIVE.flipped() };
            if terms.polarity(id) != wanted || (op == Op::Distinct && children.len() > 2) {
                positive = Err("an equation under negative or mixed polarity");
            }
        }
        if terms.is_string_variable(id) {
            string_vars += 1;
            max_occurrences = occurrences.max(max_occurrences);
        }
        if let (Op::InRe, &[subject, regex]) = (op, children) {
            memberships = add_counts(memberships, occurrences);
            simple &= terms.subtree(regex).variables == 0 && !terms.subtree(regex).has_extended_regex;
            if terms.subtree(subject).variables > 0 && formula.op(subject) != Op::Variable {
                concatenation = true;
                simple &= terms.subtree(subject).is_pattern;
            }
            if terms.polarity(id) != Polarity::POSITIVE {
                positive = positive.and(Err("a membership under negative or mixed polarity"));
            }
        } else {
            simple &= !terms.role(id).is_atom();
        }
    }
    simple &= memberships > 0;

    facts.set("string_vars", string_vars);
    facts.set("max_var_occurrences", max_occurrences);
    facts.set("memberships", memberships);
    facts.set("word_equations", equations);
    facts.set("has_weq", equations > 0);
    facts.set("has_linears", terms.live.iter().any(|&id| terms.role(id) == Role::IntegerComparison));
    facts.set("has_length", terms.count_of(&[Op::Len]) > 0);
    facts.set("has_regex", memberships > 0);
    facts.set("has_hol", terms.count_of_families(|family| family == Family::ExtendedStrings) > 0);
    facts.set("is_quadratic", max_occurrences <= 2);
    facts.set("has_at_least_5_variables", string_vars >= 5);
    facts.set("is_simple_regex", simple && !concatenation);
    facts.set("is_simple_regex_concatenation", simple && concatenation);
    facts.set("is_pattern_matching", equations > 0 && is_pattern_matching(terms, conjuncts));
    facts.set("has_ite", terms.count_of(&[Op::Ite]) > 0);
    facts.set("is_incremental", formula.is_incremental());
    facts.fragment(["is_positive", "why_not_positive"], positive);
    facts.set("queries", formula.query_count() as i64);
}

fn is_pattern_matching(terms: &TermFacts, conjuncts: &[NodeId]) -> bool {
    let matches = |variable, pattern| {
        terms.is_string_variable(variable)
            && terms.occurrences(variable) == 1
            && terms.subtree(pattern).is_pattern
    };
    conjuncts.iter().all(|&conjunct| match terms.formula.term(conjunct) {
        (Op::Eq, &[left, right]) => matches(left, right) || matches(right, left),
        _ => false,
    })
}
