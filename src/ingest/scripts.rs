//! The scripts in files, folders and archives, for work that needs no store.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use super::archive::Archive;
use super::discover::{self, Body, Found};
use super::read_script;
use crate::error::{AtPath, Result};

/// A script that has been found, and may not have been read yet.
pub(crate) struct FoundScript(Found);

impl FoundScript {
    /// Its path, and its bytes or why there are none.
    pub(crate) fn read(self) -> (String, Result<Vec<u8>, String>) {
        let Found { shown, body, .. } = self.0;
        let bytes = match body {
            Body::Path(path) => read_script(&path).map_err(|cause| cause.to_string()),
            Body::Bytes(bytes) => Ok(bytes),
            Body::Link(_) => Err("it is a link within its archive".into()),
            Body::Failed(cause) => Err(cause),
        };
        (shown, bytes)
    }
}

/// The scripts of `roots`, a few megabytes at a time. A thread looks for the next ones meanwhile.
pub(crate) fn scripts_in(
    roots: Vec<PathBuf>,
) -> Result<impl Iterator<Item = Result<Vec<FoundScript>>> + Send> {
    let absolute = roots.iter().map(|root| root.canonicalize().at(root)).collect::<Result<Vec<_>>>()?;
    let (sender, batches) = mpsc::sync_channel(0);
    let finder = std::thread::spawn(move || discover::walk(&roots, &absolute, None, "".as_ref(), sender));
    let failure =
        std::iter::once_with(|| finder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).err());
    let found = batches.into_iter().map(|batch| Ok(batch.into_iter().map(FoundScript).collect()));
    Ok(found.chain(failure.flatten().map(Err)))
}

/// Whether `path` is a folder or an archive, and so no script itself.
pub(crate) fn holds_scripts(path: &Path) -> bool {
    path.is_dir() || Archive::is_at(path)
}
