//! Opens a file of results or known answers, which may be compressed or an archive of several.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use files::{FileError, text_of};
use results::import::Results;

use super::archive::{Archive, Member};
use super::compression::Compression;
use crate::error::{AtPath, Error, Result};

/// Of one file, unpacked. A year of SMT-COMP has less than a tenth of this.
const MAX_GIBIBYTES: u64 = 4;

/// The label for the results in `path`: its name without the extensions that say how it is stored.
pub(crate) fn origin_of(path: &Path) -> String {
    let mut plain = Compression::of(path).1;
    let is_inner = |extension: &std::ffi::OsStr| {
        ["csv", "json", "xml"].iter().any(|own| extension.eq_ignore_ascii_case(own))
    };
    if Archive::is_at(path) && plain.with_extension("").extension().is_some_and(is_inner) {
        plain.set_extension("");
    }
    plain.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn unpacked_text(source: impl Read, path: &Path) -> Result<String, FileError> {
    let reader = files::AtPath::at(Compression::of(path).0.reader(BufReader::new(source)), path)?;
    let mut limited = reader.take(MAX_GIBIBYTES << 30);
    let text = text_of(&mut limited, path);
    if limited.limit() == 0 {
        return Err(FileError::content(
            path,
            format!("past the limit of {MAX_GIBIBYTES} GiB in a file of results"),
        ));
    }
    text
}

/// In an archive, the members of no known format are passed over.
pub(crate) fn read_results(path: &Path, are_answers: bool) -> Result<Results> {
    let (mut results, mut has_format) = (Results::default(), false);
    let mut read = |text: String, shown: &Path| {
        let is_known = if are_answers { results.read_answers(&text) } else { results.read(&text) };
        has_format |= is_known.map_err(|cause| Error::input(shown, cause))?;
        Ok(())
    };
    if Archive::is_at(path) {
        Archive::at(path)?.each(|Member { path: inner, content, .. }| {
            let shown = path.join(&inner);
            let is_table =
                Compression::of(&inner).1.extension().is_some_and(|own| own.eq_ignore_ascii_case("csv"));
            let is_metadata =
                inner.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
            match unpacked_text(content, &shown) {
                Err(FileError::Content { .. }) if !is_table || is_metadata => Ok(()),
                text => read(text?, &shown),
            }
        })?;
    } else {
        read(unpacked_text(File::open(path).at(path)?, path)?, path)?;
    }
    match has_format {
        true => Ok(results),
        false => Err(Error::input(path, if are_answers { Results::NO_ANSWERS } else { Results::NO_FORMAT })),
    }
}
