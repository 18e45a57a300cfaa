//! A set of states of a program, and how it unfolds by one step.

use crate::budget::{Budget, Stop};
use crate::constraints::{Constraints, find};
use crate::matching::shortest_match;
use crate::narrowing::narrowings;
use crate::program::Program;
use crate::word::{Item, NextCall, Substitution, Word, canonical, first_free, shifted, variables};

/// No configuration has a longer expression.
const MOST_ITEMS: usize = 2000;

/// An expression with parameters, and what is known about them.
#[derive(Debug, Clone)]
pub(crate) struct Configuration {
    pub(crate) expression: Word,
    pub(crate) constraints: Constraints,
}

impl Configuration {
    pub(crate) const INPUT: Item = Item::StringVariable(0);

    pub(crate) fn start() -> Configuration {
        Configuration {
            expression: Program::start(&[Configuration::INPUT]),
            constraints: Constraints::default(),
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.expression.len() + self.constraints.size() + 16
    }

    pub(crate) fn first_free(&self) -> u32 {
        first_free(&self.expression).max(self.constraints.first_free())
    }

    /// Numbers the parameters from 0, and forgets those that the expression no longer has.
    pub(crate) fn tidied(&self) -> Configuration {
        let expression = canonical(&self.expression);
        let new_names = variables(&expression).into_iter().map(|name| vec![name]);
        let names = Substitution(variables(&self.expression).into_iter().zip(new_names).collect());
        Configuration { expression, constraints: self.constraints.renamed(&names) }
    }

    /// Each way in which the next call can go on, in the order in which the program tries them: the narrowing, and
    /// the configuration after the step. New parameters get numbers from `free` on.
    pub(crate) fn unfold(
        &self,
        program: &Program,
        free: u32,
        budget: &Budget,
    ) -> Result<Vec<(Substitution, Configuration)>, Stop> {
        let Some(call) = NextCall::of(&self.expression) else { return Ok(Vec::new()) };
        // These also say that no earlier rule has matched.
        let mut known = self.constraints.clone();
        let mut branches = Vec::new();
        for rule in program.rules_of(call.function) {
            for values in narrowings(call.arguments, &rule.patterns, free, budget)? {
                let mut constraints = known.narrowed(&values, budget)?;
                for (word, pattern) in rule.earlier_finds() {
                    constraints.add_mismatch(&values.apply(&shifted(&word, free)), &pattern, budget)?;
                }
                if constraints.model(budget)?.is_some() {
                    let expression = values.apply(&call.replaced_by(&shifted(&rule.result, free)));
                    if expression.len() > MOST_ITEMS {
                        return Err(Stop::TooLarge);
                    }
                    branches.push((values, Configuration { expression, constraints }));
                }
            }
            known.add_mismatch(call.arguments, &rule.patterns, budget)?;
        }
        Ok(branches)
    }

    /// If all its states are states of `general`, the values that the parameters of `general` then have.
    pub(crate) fn fold_into(
        &self,
        general: &Configuration,
        budget: &Budget,
    ) -> Result<Option<Substitution>, Stop> {
        let values = if canonical(&self.expression) == general.expression {
            let own_names = variables(&self.expression).into_iter().map(|name| vec![name]);
            Substitution(variables(&general.expression).into_iter().zip(own_names).collect())
        } else if let Some(found) = shortest_match(&self.expression, &general.expression, budget)? {
            found.substitution(&self.expression, &general.expression)
        } else {
            return Ok(None);
        };
        let unproven =
            find(&general.constraints.0, |wanted| Ok(!self.constraints.imply(wanted, &values, budget)?))?;
        Ok(unproven.is_none().then_some(values))
    }
}
