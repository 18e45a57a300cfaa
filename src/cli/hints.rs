//! The commands that a newcomer might type next.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::terminal;
use crate::Instances;
use crate::qlang::{Wanted, quoted};

/// A first look at solvers is on at most so many instances, under this time limit.
const FIRST_INSTANCES: usize = 40;
const FIRST_SECONDS: &str = "5";

/// The flags that each suggested command needs to find the same store and solvers.
pub(super) struct Hints(Vec<String>);

impl Hints {
    pub(super) fn with(flags: &[(&str, PathBuf)]) -> Hints {
        Hints(flags.iter().flat_map(|(flag, path)| [flag.to_string(), path.display().to_string()]).collect())
    }

    pub(super) fn command(&self, arguments: &[&str]) -> String {
        let words = ["smtquery"].into_iter().chain(self.0.iter().map(String::as_str));
        shlex::try_join(words.chain(arguments.iter().copied())).unwrap_or_default()
    }

    /// A first look at the solvers on `places`, where `condition` holds.
    pub(super) fn solve(&self, places: &[&str], condition: &str) -> String {
        let condition = format!("{condition} Sample {FIRST_INSTANCES}");
        self.command(&[&["solve"], places, &["--where", &condition, "--timeout", FIRST_SECONDS]].concat())
    }

    pub(super) fn after_ingest(&self) {
        terminal::tell(&format!("To see what the store holds: {}", self.command(&["summary"])));
    }

    pub(super) fn after_grep(&self, pattern: &str) {
        let command = self.solve(&[], &format!("matches({})", quoted(pattern)));
        tell_a_person(&format!("To compare solvers on such files:\n  {command}"));
    }

    pub(super) fn after_solve(&self, instances: &Instances, timeout: Option<f64>) {
        let Ok(query) = instances.query(Wanted::Extract("CactusPlot", &[], &[])) else { return };
        let seconds = timeout.map(|seconds| seconds.to_string());
        let mut arguments = vec!["qlang", &query.text];
        arguments.extend(seconds.iter().flat_map(|seconds| ["--timeout", seconds]));
        tell_a_person(&format!("To draw these results:\n  {}", self.command(&arguments)));
    }
}

/// A script needs no hint.
fn tell_a_person(hint: &str) {
    if io::stdout().is_terminal() && io::stderr().is_terminal() {
        terminal::tell(&format!("\n{hint}"));
    }
}
