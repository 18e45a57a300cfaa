//! Where a run comes from.

use serde::{Deserialize, Serialize};

use crate::{Feeding, Input, InputChoice, Perturbation, Setting, SettingColumns};

rows::words! {
    /// A track of SMT-COMP in which an answer needs evidence.
    Track {
        /// All its files are unsat, and a smaller core scores more.
        UnsatCore = "unsat core",
        /// All its files are sat, and only a valid model scores.
        ModelValidation = "model validation",
    }
}

impl Track {
    /// The one that a result file calls `name`, such as `UnsatCore` or `Competition - Model Validation Track`.
    pub fn called(name: &str) -> Option<Track> {
        let letters = name.replace([' ', '-', '_'], "");
        let spellings = [("UnsatCore", Track::UnsatCore), ("ModelValidation", Track::ModelValidation)];
        spellings.into_iter().find(|(word, _)| letters.contains(word)).map(|(_, track)| track)
    }
}

/// What we know of a run because we started it. [`RunRow`](super::RunRow) describes most of these fields.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Local {
    pub setting: Setting,
    pub program: Option<String>,
    pub command: Option<String>,
    pub host: Option<String>,
    /// The text that the solver got.
    pub input: Input,
    pub input_sha256: Option<String>,
    pub edits: Option<String>,
    pub perturbation: Option<Perturbation>,
    /// How many queries the script has.
    pub query_count: usize,
    /// The solver got only the first of those.
    pub is_partial: bool,
    pub refusals: Option<String>,
    pub output: Option<String>,
    pub signal: Option<i64>,
    pub has_starved: bool,
    pub heat: Option<i64>,
    pub taken_up: Option<f64>,
}

impl Local {
    /// Of a run on one query, of which nothing more is known yet.
    pub fn of(setting: Setting, input: Input) -> Local {
        Local {
            setting,
            program: None,
            command: None,
            host: None,
            input,
            input_sha256: None,
            edits: None,
            perturbation: None,
            query_count: 1,
            is_partial: false,
            refusals: None,
            output: None,
            signal: None,
            has_starved: false,
            heat: None,
            taken_up: None,
        }
    }

    /// Whether its solver was fed as `wanted`. A text that `auto` has chosen also serves whoever asks for that text.
    pub fn was_fed(&self, wanted: Feeding) -> bool {
        let Feeding { input, reuses_process } = self.setting.feeding;
        reuses_process == wanted.reuses_process
            && (input == wanted.input || InputChoice::Forced(self.input) == wanted.input)
    }
}

/// What a result file says of how a run was done.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// Its track and its configuration as a JSON list, or empty.
    pub variant: String,
    pub cpu_limit: Option<f64>,
    pub track: Option<Track>,
    /// The result file.
    pub file: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// Millions of runs may be imported, and the box keeps those small.
    Local(Box<Local>),
    Imported(Imported),
}

impl Default for Origin {
    fn default() -> Origin {
        Origin::Imported(Imported::default())
    }
}

impl Origin {
    /// Runs of one solver and purpose that agree in these, and in their [`input`](Self::input), are repetitions.
    #[inline]
    pub fn columns(&self) -> SettingColumns<'_> {
        match self {
            Origin::Local(local) => local.setting.columns(),
            Origin::Imported(imported) => SettingColumns {
                cpu_limit: imported.cpu_limit,
                ..SettingColumns::of_variant(&imported.variant)
            },
        }
    }

    pub fn input(&self) -> Option<Input> {
        match self {
            Origin::Local(local) => Some(local.input),
            Origin::Imported(_) => None,
        }
    }

    /// Whether `--input auto` takes the run.
    pub fn is_auto(&self) -> bool {
        match self {
            Origin::Local(local) => local.setting.feeding.input == InputChoice::Auto,
            Origin::Imported(_) => true,
        }
    }
}
