//! The basic predicates and the counts behind them.

use super::{Facts, Polarity, Role, Survey};
use crate::smtlib::{Family, NodeId, Op, add_counts};

pub(super) fn add(survey: &Survey, conjuncts: &[NodeId], facts: &mut Facts) {
    let formula = survey.formula;
    let (mut string_vars, mut max_occurrences, mut memberships, mut equations) = (0_i64, 0, 0, 0);
    let (mut linears, mut length, mut higher_order) = (false, false, false);
    let (mut ite, mut quantifiers, mut bit_vectors) = (false, false, false);
    let (mut simple, mut concatenation) = (true, false);
    let mut positive = Ok(());
    for &id in &survey.live {
        let ((op, children), occurrences) = (formula.term(id), survey.occurrences(id));
        if survey.role(id) == Role::WordEquation {
            equations = add_counts(equations, occurrences);
            // `distinct` is a negated equation.
            let wanted = if op == Op::Eq { Polarity::POSITIVE } else { Polarity::POSITIVE.flipped() };
            if survey.polarity(id) != wanted || (op == Op::Distinct && children.len() > 2) {
                positive = Err("an equation under negative or mixed polarity");
            }
        }
        linears |= survey.role(id) == Role::IntegerComparison;
        length |= op == Op::Len;
        higher_order |= op.family() == Family::HigherOrder;
        ite |= op == Op::Ite;
        quantifiers |= matches!(op, Op::Forall | Op::Exists);
        bit_vectors |= formula.sorts.is_bit_vector(formula.sort(id));
        if survey.is_string_variable(id) {
            string_vars += 1;
            max_occurrences = occurrences.max(max_occurrences);
        }
        if let (Op::InRe, &[subject, regex]) = (op, children) {
            memberships = add_counts(memberships, occurrences);
            simple &= survey.below(regex).variables == 0 && !survey.below(regex).extended_regex;
            if survey.below(subject).variables > 0 && formula.op(subject) != Op::Variable {
                concatenation = true;
                simple &= survey.below(subject).is_pattern;
            }
            if survey.polarity(id) != Polarity::POSITIVE {
                positive = positive.and(Err("a membership under negative or mixed polarity"));
            }
        } else {
            simple &= !survey.role(id).is_atom();
        }
    }
    simple &= memberships > 0;

    facts.set("string_vars", string_vars);
    facts.set("max_var_occurrences", max_occurrences);
    facts.set("memberships", memberships);
    facts.set("word_equations", equations);
    facts.set("has_weq", equations > 0);
    facts.set("has_linears", linears);
    facts.set("has_length", length);
    facts.set("has_regex", memberships > 0);
    facts.set("has_hol", higher_order);
    facts.set("is_quadratic", max_occurrences <= 2);
    facts.set("has_at_least_5_variables", string_vars >= 5);
    facts.set("is_simple_regex", simple && !concatenation);
    facts.set("is_simple_regex_concatenation", simple && concatenation);
    facts.set("is_pattern_matching", equations > 0 && is_pattern_matching(survey, conjuncts));
    facts.set("has_ite", ite);
    facts.set("has_quantifiers", quantifiers);
    facts.set("has_bit_vectors", bit_vectors);
    facts.set("is_incremental", formula.is_incremental());
    facts.fragment(["is_positive", "why_not_positive"], positive);
    facts.set("logic", formula.logic.as_deref());
    facts.set("status", formula.status.map(|status| status.name()));
    facts.set("queries", formula.queries() as i64);
    facts.set("legacy_escapes", formula.legacy_escapes);
}

fn is_pattern_matching(survey: &Survey, conjuncts: &[NodeId]) -> bool {
    let matches = |variable, pattern| {
        survey.is_string_variable(variable)
            && survey.occurrences(variable) == 1
            && survey.below(pattern).is_pattern
    };
    conjuncts.iter().all(|&conjunct| match survey.formula.term(conjunct) {
        (Op::Eq, &[left, right]) => matches(left, right) || matches(right, left),
        _ => false,
    })
}
