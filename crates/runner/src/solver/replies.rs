//! What each build has said to the tiny scripts that ask what it takes. The store keeps that in `forms.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use results::{Answer, Build};
use serde::{Deserialize, Serialize};

/// What one build of a solver, with its arguments, has said.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Replies {
    pub(crate) echoes: Option<bool>,
    /// It has run with the options that its name sets.
    #[serde(default)]
    pub(crate) takes_arguments: bool,
    /// In seconds.
    pub(crate) start_time: Option<f64>,
    /// By the start of the SHA-256 of the question.
    pub(crate) answers: BTreeMap<String, Answer>,
    /// It has let a probe run out of time, and is asked no more.
    #[serde(skip)]
    pub(crate) is_mute: bool,
}

/// The replies of one solver, and their place in the store.
#[derive(Debug, Default)]
pub(crate) struct RememberedReplies {
    file: PathBuf,
    solver: String,
    pub(crate) known: Mutex<Replies>,
}

fn stored(file: &Path) -> BTreeMap<String, Replies> {
    std::fs::read(file).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

impl RememberedReplies {
    pub(crate) fn of(store: &Path, build: &Build, arguments: &str) -> RememberedReplies {
        let file = store.join("forms.json");
        let solver = format!("{} {arguments}", build.0);
        let known = Mutex::new(stored(&file).remove(&solver).unwrap_or_default());
        RememberedReplies { file, solver, known }
    }

    /// Makes `change` to the replies in the store. One that is read-only just asks again next time.
    pub(crate) fn store(&self, change: impl Fn(&mut Replies)) {
        let mut all = stored(&self.file);
        change(all.entry(self.solver.clone()).or_default());
        _ = serde_json::to_vec_pretty(&all).map(|text| files::replace_file(&self.file, &text));
    }
}
