//! The builds of the releases up to format 4, which knew a build only by the one file that was started.
//!
//! An upgrade makes nobody repeat their runs: those of such a build go to the first installed build that fits.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use results::Build;
use runner::{Banner, Solver, digest_of};

use super::older_run::OlderRun;
use crate::store::{OlderBuild, Snapshot, Transaction};

/// The folder of a store that says which installed build each older one has gone to.
const HEIRS: &str = "heirs";

/// How the programs that start a solver have called themselves.
const STARTERS: [&str; 10] = [
    "python",
    "pypy",
    "java",
    "openjdk",
    "perl",
    "ruby",
    "gnu bash",
    "env (gnu",
    "timeout (gnu",
    "nice (gnu",
];

pub(super) struct OlderBuilds {
    /// `solvers.json`: a banner and the digest of a binary, for the stamp of that file or the version of a script.
    banners: BTreeMap<String, (String, String)>,
    /// By their solver, their version and their arguments as they were stored.
    found: BTreeMap<[String; 3], OlderBuild>,
}

impl OlderBuilds {
    pub(super) fn of_store(store: &Path) -> OlderBuilds {
        let banners =
            fs::read(store.join("solvers.json")).ok().and_then(|text| serde_json::from_slice(&text).ok());
        OlderBuilds { banners: banners.unwrap_or_default(), found: BTreeMap::new() }
    }

    fn banner(&self, run: &OlderRun) -> Option<Banner> {
        let digest = run.binary_digest()?;
        let of_binary = || self.banners.values().find(|(_, of_file)| *of_file == digest);
        self.banners.get(&run.version).or_else(of_binary).map(|(line, _)| Banner::of(line, "".as_ref()))
    }

    /// Before format 4, a run did not say what its solver calls itself.
    pub(super) fn name_program(&self, run: &mut OlderRun) {
        if run.program.is_none() {
            run.program = self.banner(run).and_then(|banner| banner.program().map(String::from));
        }
    }

    /// Notes the build of `run`. If that has the version and the name of an interpreter, it loses them.
    pub(super) fn add(&mut self, run: &mut OlderRun) {
        let Some(binary_digest) = run.binary_digest() else { return };
        let key = [&run.solver, &run.version, &run.arguments].map(String::clone);
        let banner = self.banner(run).map(|banner| banner.line);
        if run
            .program
            .take_if(|program| STARTERS.iter().any(|starter| program.starts_with(starter)))
            .is_some()
        {
            run.version = digest_of(format!("{} {}", run.solver, run.version).as_bytes());
        }
        self.found.entry(key).or_insert_with(|| OlderBuild {
            solver: run.solver.clone(),
            version: run.version.clone(),
            arguments: run.arguments.clone(),
            binary_digest,
            banner,
        });
    }

    pub(super) fn record(self, transaction: &mut Transaction) {
        let manifest = transaction.manifest();
        for label in &mut manifest.labels {
            let mut found = self.found.iter();
            if let Some((_, build)) =
                found.find(|([solver, version, _], _)| *solver == label.solver && *version == label.version)
            {
                label.version.clone_from(&build.version);
            }
        }
        manifest.older_builds = self.found.into_values().collect();
    }
}

fn fits(older: &OlderBuild, solver: &Solver) -> bool {
    let arguments = serde_json::from_str::<Vec<String>>(&older.arguments).unwrap_or_default();
    if runner::is_starter(&solver.binary) {
        // We may now know the solver behind it, and have added the argument that z3 needs.
        return solver
            .arguments
            .strip_prefix(&arguments[..])
            .is_some_and(|rest| rest.iter().all(|word| word == "-in"))
            && fs::read(&solver.binary).is_ok_and(|bytes| digest_of(&bytes) == older.binary_digest);
    }
    arguments == solver.arguments
        && solver.installed.program_digest() == Some(&older.binary_digest)
        && older.version.rsplit_once('+').map(|(number, _)| number) == solver.banner.number()
        && older.banner.as_ref().is_none_or(|banner| *banner == solver.banner.line)
}

/// When the last run of `older` started. A file that has changed since then is not the one that ran.
fn last_run(snapshot: &Snapshot, older: &OlderBuild) -> f64 {
    let settings = snapshot.solvers().unwrap_or_default().into_iter();
    let its_own =
        settings.filter(|stored| stored.solver == older.solver && stored.columns().version == older.version);
    // The first release did not record the time.
    its_own
        .map(|stored| stored.last_started)
        .filter(|&time| time > 0.0)
        .reduce(f64::max)
        .unwrap_or(f64::INFINITY)
}

/// Gives `solver` the older build that has gone to it, or else one that fits it and has gone to no other. That is noted
/// in the folder `notes`, if it `may_note`.
pub(crate) fn inherit(snapshot: &Snapshot, solver: &mut Solver, notes: &Path, may_note: bool) {
    let heir = format!("{} {}", solver.installed.0, solver.stored_arguments);
    let has_gone_to_it = |older: &&OlderBuild| {
        let key = format!("{} {} {}", older.solver, older.version, older.arguments);
        let note = notes.join(HEIRS).join(hex::encode(&files::sha256(key.as_bytes())[..8]));
        match fs::read_to_string(&note) {
            Ok(earlier) => earlier == heir,
            Err(_) if !fits(older, solver) || solver.last_changed > last_run(snapshot, older) => false,
            Err(_) => {
                // Whoever may not write there cannot store runs either.
                _ = may_note
                    && fs::create_dir_all(notes.join(HEIRS)).is_ok()
                    && files::replace_file(&note, heir.as_bytes()).is_ok();
                true
            }
        }
    };
    let mut older_builds = snapshot.manifest.older_builds.iter().filter(|older| older.solver == solver.name);
    if let Some(older) = older_builds.find(has_gone_to_it) {
        solver.build = Build(older.version.clone());
        solver.stored_arguments = older.arguments.clone();
    }
}
