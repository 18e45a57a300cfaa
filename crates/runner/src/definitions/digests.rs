//! The digests of the files of builds. Those of large files are remembered, since a library may have many megabytes.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use files::{AtPath, replace_file, sha256};
use serde::{Deserialize, Serialize};

use crate::Result;

const FILE: &str = "digests.json";

/// A smaller file is read each time.
const LARGE_BYTES: u64 = 256 << 10;

/// A file that has changed so recently could change again without a new time stamp.
const SECONDS_TO_SETTLE: f64 = 2.0;

/// The start of the SHA-256 of `bytes`, as a version has it.
pub fn digest_of(bytes: &[u8]) -> String {
    hex::encode(&sha256(bytes)[..4])
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Remembered {
    /// It changes whenever the file is written or replaced.
    stamp: String,
    sha256: String,
}

pub(super) struct Digests {
    file: PathBuf,
    known: BTreeMap<String, Remembered>,
    has_changed: bool,
}

impl Digests {
    pub(super) fn of_store(store: &Path) -> Digests {
        let file = store.join(FILE);
        let known = std::fs::read(&file).ok().and_then(|text| serde_json::from_slice(&text).ok());
        Digests { file, known: known.unwrap_or_default(), has_changed: false }
    }

    /// The SHA-256 of the file `path`, in hexadecimal.
    pub(super) fn of(&mut self, path: &Path) -> Result<String> {
        let file = path.metadata().at(path)?;
        let stamp = format!("{} {} {}.{}", file.len(), file.ino(), file.ctime(), file.ctime_nsec());
        let name = path.to_string_lossy();
        if let Some(known) = self.known.get(&*name).filter(|known| known.stamp == stamp) {
            return Ok(known.sha256.clone());
        }
        let digest = hex::encode(sha256(&std::fs::read(path).at(path)?));
        if file.len() >= LARGE_BYTES && crate::now() - file.ctime() as f64 > SECONDS_TO_SETTLE {
            self.known.insert(name.into(), Remembered { stamp, sha256: digest.clone() });
            self.has_changed = true;
        }
        Ok(digest)
    }
}

impl Drop for Digests {
    /// A store that is read-only has the files read again next time.
    fn drop(&mut self) {
        if self.has_changed {
            _ = serde_json::to_vec_pretty(&self.known).map(|text| replace_file(&self.file, &text));
        }
    }
}
