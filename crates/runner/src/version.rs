//! Which program a binary is, and which version of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use files::{AtPath, replace_file, sha256};
use progress::Progress;

use crate::process::{End, Launcher, Limits, UntilExit};
use crate::{Error, Result};

const FILE: &str = "solvers.json";

const LIMITS: Limits = Limits { seconds: 10.0, cpu_seconds: None, memory_mib: 4096 };

/// The solvers whose flags we know.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Make {
    Z3,
    Cvc4,
    Cvc5,
    Yices,
    Bitwuzla,
    #[default]
    Other,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Version {
    pub(crate) make: Make,
    /// What it calls itself, such as `z3`.
    pub(crate) program: Option<String>,
    /// The parts of the number that it reports, such as 4, 8 and 12.
    pub(crate) release: Vec<u32>,
    /// As the column `runs.version` has it.
    pub(crate) text: String,
}

/// `solvers.json` in a store. For the stamp of a file it has the first line of `--version` and the start of the
/// file's SHA-256. For the version of a wrapper script it has the line that the script first reported with it.
type Remembered = BTreeMap<String, (String, String)>;

fn number_in(banner: &str) -> Option<&str> {
    let mut words =
        banner.split_whitespace().map(|word| word.trim_start_matches('v').trim_end_matches([',', '.', ')']));
    words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.'))
}

/// The name before the number, as in "Z3 version 4.8.12" or "This is cvc5 version 1.0.3".
fn program_in(banner: &str) -> Option<String> {
    let before_number = banner[..banner.find(number_in(banner)?)?].to_lowercase();
    // Some programs start their banner with the path by which they were called.
    let words =
        before_number.rsplit('/').next()?.split_whitespace().map(|word| word.trim_matches([',', ':', '(']));
    let name: Vec<&str> = words.filter(|word| !["this", "is", "version", "v", ""].contains(word)).collect();
    (!name.is_empty()).then(|| name.join(" "))
}

fn remembered(store: &Path) -> Remembered {
    let stored = std::fs::read(store.join(FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok());
    stored.unwrap_or_default()
}

/// What the binaries that ran on `store` have called themselves, by the digest in their version.
pub fn programs_by_digest(store: &Path) -> BTreeMap<String, String> {
    remembered(store)
        .into_values()
        .filter_map(|(banner, digest)| Some((digest, program_in(&banner)?)))
        .collect()
}

impl Version {
    /// A compiled program is asked once. A script is asked each time, since the solver behind it may have changed.
    pub(crate) fn of(binary: &Path, store: &Path, progress: &Progress) -> Result<Version> {
        let file = binary.metadata().at(binary)?;
        let stamp = format!(
            "{} {} {} {}.{}",
            binary.display(),
            file.len(),
            file.ino(),
            file.ctime(),
            file.ctime_nsec()
        );
        let before = remembered(store);
        let mut start = [0; 2];
        let is_script =
            File::open(binary).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";

        let (known_banner, digest) = match before.get(&stamp) {
            Some(known) => known.clone(),
            None => (String::new(), hex::encode(&sha256(&std::fs::read(binary).at(binary)?)[..4])),
        };
        let asked = if is_script || known_banner.is_empty() { ask(binary, progress)? } else { None };
        let banner = asked.unwrap_or_else(|| known_banner.clone());
        let number = number_in(&banner);
        let mut text = number.map_or_else(|| digest.clone(), |number| format!("{number}+{digest}"));

        let mut after = before.clone();
        after.insert(stamp, (banner.clone(), digest.clone()));
        if is_script && !banner.is_empty() {
            // Two builds may report the same number and another commit.
            let first = if number_in(&known_banner) == number && !known_banner.is_empty() {
                &known_banner
            } else {
                &banner
            };
            if after.entry(text.clone()).or_insert((first.clone(), digest)).0 != banner {
                text += &format!("-{}", hex::encode(&sha256(banner.as_bytes())[..2]));
            }
        }
        if after != before {
            // A store that is read-only just asks again next time.
            _ = replace_file(&store.join(FILE), &serde_json::to_vec_pretty(&after).map_err(Error::other)?);
        }
        let make = match banner.to_lowercase() {
            name if name.starts_with("z3") => Make::Z3,
            name if name.contains("cvc4") => Make::Cvc4,
            name if name.contains("cvc") => Make::Cvc5,
            name if name.starts_with("yices") => Make::Yices,
            // Bitwuzla reports only its number.
            _ if binary.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"bitwuzla")) => {
                Make::Bitwuzla
            }
            _ => Make::Other,
        };
        let release = number.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        Ok(Version { make, program: program_in(&banner), release, text })
    }
}

/// The first line of `binary --version`, unless that fails or is no version.
fn ask(binary: &Path, progress: &Progress) -> Result<Option<String>> {
    let reply = Launcher::new()?.run(binary, &["--version".into()], b"", &mut UntilExit, LIMITS, progress)?;
    let start = String::from_utf8_lossy(&reply.stdout[..reply.stdout.len().min(200)]);
    let line = start.lines().next().unwrap_or_default();
    // Some solvers report their version and then fail for want of a file.
    let succeeded = matches!(reply.end, End::Exited(status) if status.success() || number_in(line).is_some());
    Ok((succeeded && line.contains(|c: char| c.is_ascii_digit())).then(|| line.into()))
}
