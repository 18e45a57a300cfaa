//! Opens a file of results or known answers, which may be compressed or an archive of several.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use files::text_of;
use progress::Progress;
use results::import::Results;

use super::archive::{Archive, Member};
use super::compression::Compression;
use crate::error::{AtPath, Error, Result};

/// Of one file, unpacked. A year of SMT-COMP has less than a tenth of this.
const MAX_BYTES: u64 = 4 << 30;

/// A compressed file with more than this is measured before it is unpacked.
const UNCOUNTED_BYTES: u64 = 256 << 20;

/// The label for the results in `path`: its name without the extensions that say how it is stored.
pub(crate) fn origin_of(path: &Path) -> String {
    let mut plain = Compression::of(path).1;
    let is_inner = |extension: &std::ffi::OsStr| {
        ["csv", "json", "xml"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    if Archive::is_at(path) && plain.with_extension("").extension().is_some_and(is_inner) {
        plain.set_extension("");
    }
    plain.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn too_large(path: &Path) -> Error {
    Error::Failed(format!(
        "{}: past the limit of {} GiB in a file of results",
        path.display(),
        MAX_BYTES >> 30
    ))
}

/// The text of `source`, which has `size` bytes if that is known. A file past the limit is never held in memory.
fn unpacked_text(source: impl Read, size: u64, path: &Path) -> Result<String> {
    if Compression::of(path).1.extension().is_some_and(|extension| extension == "sqlite") {
        let cure = "a catalog must be a whole SQLite file, neither compressed nor in an archive";
        return Err(Error::Failed(format!("{}: {cure}", path.display())));
    }
    if size > MAX_BYTES {
        return Err(too_large(path));
    }
    let mut stored = Vec::with_capacity(size as usize);
    if source.take(MAX_BYTES + 1).read_to_end(&mut stored).at(path)? as u64 > MAX_BYTES {
        return Err(too_large(path));
    }
    let compression = Compression::of(path).0;
    if compression == Compression::None {
        return Ok(text_of(stored, path)?);
    }
    let mut start = compression.reader(&stored[..]).at(path)?.take(UNCOUNTED_BYTES);
    let mut unpacked = Vec::new();
    start.read_to_end(&mut unpacked).at(path)?;
    if start.limit() == 0 {
        let rest = io::copy(&mut start.into_inner().take(MAX_BYTES), &mut io::sink()).at(path)?;
        if UNCOUNTED_BYTES + rest > MAX_BYTES {
            return Err(too_large(path));
        }
        unpacked.clear();
        compression.reader(&stored[..]).and_then(|mut all| all.read_to_end(&mut unpacked)).at(path)?;
    }
    Ok(text_of(unpacked, path)?)
}

/// In an archive, the members of no known format are passed over.
pub(crate) fn read_results(path: &Path, are_answers: bool, progress: &Progress) -> Result<Results> {
    let mut results = Results::default();
    let mut has_format = false;
    let mut read = |text: String, shown: &Path| {
        progress.go_on()?;
        let is_known = if are_answers { results.read_answers(&text) } else { results.read(&text) };
        has_format |= is_known.map_err(|cause| Error::input(shown, cause))?;
        Ok(())
    };
    if Archive::is_at(path) {
        Archive::at(path)?.each(|Member { path: inner, size, content, .. }| {
            let shown = path.join(&inner);
            let is_table =
                Compression::of(&inner).1.extension().is_some_and(|known| known.eq_ignore_ascii_case("csv"));
            let is_metadata =
                inner.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
            match unpacked_text(content, size, &shown) {
                Err(Error::Input { .. }) if !is_table || is_metadata => Ok(()),
                text => read(text?, &shown),
            }
        })?;
    } else {
        let file = File::open(path).at(path)?;
        read(unpacked_text(&file, file.metadata().at(path)?.len(), path)?, path)?;
    }
    match has_format {
        true => Ok(results),
        false => Err(Error::input(path, if are_answers { Results::NO_ANSWERS } else { Results::NO_FORMAT })),
    }
}
