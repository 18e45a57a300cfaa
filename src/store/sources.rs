//! The text of each formula, in the table `sources`.
//!
//! A value in Parquet must stay under 2 GiB. So a very large file is packed: its `content` is NULL, and `raw` has it
//! compressed by zstd. Nothing outside this file sees that.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, Int64Array, StringViewArray, StringViewBuilder,
};
use runner::Source;
use smtlib::Dialect;

use super::{Cells, Coded, Columns, Excerpt, FormulaId, Part};
use crate::error::{Error, Result};

/// From this size on a file is packed. That also spares an ingest a second copy of it.
const PACKED_BYTES: usize = 64 << 20;

/// Scripts compress about this well.
pub(crate) const USUAL_PACKING: usize = 20;

/// The most bytes in one value of Parquet or Arrow, with room for the head of a page.
const LONGEST_VALUE: usize = i32::MAX as usize - (16 << 20);

fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    // `from_utf8` is several times faster than the lossy conversion, and nearly always enough.
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn packed(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.set_pledged_src_size(Some(bytes.len() as u64))?;
    std::io::Write::write_all(&mut encoder, bytes)?;
    Some(encoder.finish()?).filter(|packed| packed.len() <= LONGEST_VALUE).ok_or_else(|| {
        Error::failed("a file has more than 2 GiB even when it is compressed, so it is no script")
    })
}

fn unpacked(packed: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or_default();
    zstd::bulk::decompress(packed, size as usize).map_err(Error::failed)
}

/// The columns for some formulas with their bytes, in the order of `schemas/sources.toml`.
pub(crate) fn source_columns(formulas: &[(FormulaId, Dialect, &[u8])]) -> Result<Vec<Cells>> {
    let mut texts = Vec::new();
    let mut has_text = Vec::new();
    let mut raw = Vec::new();
    for &(_, _, bytes) in formulas {
        let text = (bytes.len() < PACKED_BYTES).then(|| as_text(bytes));
        raw.push(match &text {
            Some(Cow::Borrowed(_)) => None,
            Some(Cow::Owned(_)) => Some(Cow::Borrowed(bytes)),
            None => Some(Cow::Owned(packed(bytes)?)),
        });
        has_text.push(text.is_some());
        texts.extend(text);
    }
    let dialects = formulas.iter().map(|(_, dialect, _)| dialect.name());
    Ok(vec![
        Cells::Array(Arc::new(Int64Array::from_iter_values(formulas.iter().map(|(id, ..)| id.0)))),
        Cells::Array(Arc::new(StringViewArray::from_iter_values(dialects))),
        // A dictionary of all the texts is copied once, where the Arrow writer copies them three times.
        Cells::Coded(Coded::texts(&texts, (0..texts.len() as u32).collect()).with_nulls(has_text)),
        Cells::Array(Arc::new(BinaryArray::from_iter(raw))),
    ])
}

/// The values of the column `content` for some files. The array takes over their memory.
pub(crate) fn content_column(files: impl IntoIterator<Item = Vec<u8>>) -> Result<StringViewArray> {
    let mut contents = StringViewBuilder::new();
    for bytes in files {
        let text = String::from_utf8(bytes).unwrap_or_else(|error| as_text(error.as_bytes()).into());
        let length = text.len();
        if length > LONGEST_VALUE {
            let cure = "`Extract Files` writes it out";
            return Err(Error::Failed(format!(
                "a file of 2 GiB or more is too long for a value of `content`; {cure}"
            )));
        }
        let block = contents.append_block(text.into_bytes().into());
        contents.try_append_view(block, 0, length as u32)?;
    }
    Ok(contents.finish())
}

impl Part {
    /// About how much text this part of `sources` holds.
    pub(crate) fn source_bytes(&self) -> usize {
        let raw = self.columns().iter().filter(|column| column.column_descr().name() == "raw");
        self.bytes() + USUAL_PACKING * raw.map(|column| column.uncompressed_size() as usize).sum::<usize>()
    }
    /// The rows of this part of `sources` for which `wanted` holds.
    pub(crate) fn sources(&self, wanted: impl Fn(&FormulaId) -> bool) -> Result<Vec<Source>> {
        let batch = self.read(&[])?;
        let ids = batch.ints("formula");
        let dialects = batch.texts("dialect");
        let contents = batch.texts("content");
        let raw = batch.array("raw").as_binary::<i32>();
        let mut sources = Vec::new();
        for row in 0..batch.num_rows() {
            let formula = ids(row).map(FormulaId).filter(&wanted);
            let Some((formula, dialect)) = formula.zip(dialects(row).and_then(Dialect::named)) else {
                continue;
            };
            let content = match contents(row) {
                None => unpacked(raw.value(row))?,
                Some(_) if raw.is_valid(row) => raw.value(row).into(),
                Some(text) => text.into(),
            };
            sources.push(Source { formula, dialect, content });
        }
        Ok(sources)
    }
}

impl Excerpt<'_> {
    /// A column of `sources` as users see it.
    pub(crate) fn source_column(&mut self, name: &str) -> Result<ArrayRef> {
        if !["content", "raw"].contains(&name) || self.column("content")?.null_count() == 0 {
            return self.column(name);
        }
        let sources = self.part.sources(|id| self.formulas().iter().any(|(formula, _)| formula == id))?;
        let files = sources.into_iter().map(|source| source.content);
        if name == "content" {
            return Ok(Arc::new(content_column(files)?));
        }
        let raw = Vec::from_iter(files.map(|bytes| std::str::from_utf8(&bytes).is_err().then_some(bytes)));
        if raw.iter().flatten().map(Vec::len).sum::<usize>() > LONGEST_VALUE {
            return Err(Error::failed("a file of 2 GiB or more is too long for a value of `raw`"));
        }
        Ok(Arc::new(BinaryArray::from_iter(raw)))
    }
}
