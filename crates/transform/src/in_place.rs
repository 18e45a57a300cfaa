//! The functions that work on the author's text. It keeps its options, its patterns and its dialect.

use smtlib::{Dialect, perturb};

use crate::{Action, Arguments, Function, Scripts};

pub(crate) const SHUFFLE: Function = Function {
    name: "Shuffle",
    about: "Changes the order within each run of consecutive assertions, and nothing else of the text",
    action: Action::Perturb(perturb::shuffled),
};

pub(crate) const RENAME: Function = Function {
    name: "Rename",
    about: "Changes each name that the script declares or binds, and nothing else of the text",
    action: Action::Perturb(perturb::renamed),
};

pub(crate) const CORE: Function = Function {
    name: "Core",
    about: "Keeps of each query that the solver proves its core and the declarations that it needs. Assertions come back until it proves alone",
    action: Action::Cut { is_minimal: false },
};

pub(crate) const MINIMAL_CORE: Function = Function {
    name: "MinimalCore",
    about: "Goes on from `Core` until no assertion can be left out",
    action: Action::Cut { is_minimal: true },
};

impl Function {
    pub fn works_on_text(&self) -> bool {
        matches!(self.action, Action::Perturb(_) | Action::Cut { .. })
    }

    /// The scripts that `text` becomes, each with its number if there may be several.
    pub fn apply_to_text(
        &self,
        text: &[u8],
        dialect: Dialect,
        arguments: &Arguments,
    ) -> Result<Scripts, String> {
        match self.action {
            Action::Perturb(change) => {
                Ok(vec![(None, change(text, arguments.sample.ok_or("it needs a seed")?.seed))])
            }
            Action::Cut { .. } => arguments.cut.ok_or("it needs a solver")?(text, dialect),
            _ => Err("it works on formulas".into()),
        }
    }
}
