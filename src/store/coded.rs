//! Parquet pages for a column whose values are already positions in a dictionary.
//!
//! The Arrow writer takes no such column: it hashes every value to find its position again, which for
//! `nodes` is a sixth of an ingest. The layout is that of "Data Pages" and "Encodings" in the Parquet format.

use bytes::Bytes;
use datafusion::parquet::basic::{Compression, Encoding, ZstdLevel};
use datafusion::parquet::column::page::{CompressedPage, Page, PageWriter};
use datafusion::parquet::column::writer::ColumnCloseResult;
use datafusion::parquet::errors::Result;
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::statistics::Statistics;
use datafusion::parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use datafusion::parquet::schema::types::ColumnDescPtr;

/// Which rows the codes of a column belong to.
enum Layout {
    OneEach,
    /// The other rows are NULL.
    Where(Vec<bool>),
    /// How many each row has.
    Lists(Vec<u32>),
}

pub(crate) struct Coded {
    /// Its entries, in the plain encoding.
    dictionary: Vec<u8>,
    entries: u32,
    codes: Vec<u32>,
    layout: Layout,
    statistics: Option<Statistics>,
}

impl Coded {
    pub(crate) fn texts(texts: &[impl AsRef<str>], positions: Vec<u32>) -> Coded {
        let mut dictionary = Vec::with_capacity(texts.iter().map(|text| 4 + text.as_ref().len()).sum());
        texts.iter().for_each(|text| with_length(text.as_ref().as_bytes(), &mut dictionary));
        Coded {
            dictionary,
            entries: texts.len() as u32,
            codes: positions,
            layout: Layout::OneEach,
            statistics: None,
        }
    }

    pub(crate) fn integers(integers: impl IntoIterator<Item = i64>, positions: Vec<u32>) -> Coded {
        let dictionary: Vec<u8> = integers.into_iter().flat_map(i64::to_le_bytes).collect();
        let entries = (dictionary.len() / 8) as u32;
        Coded { dictionary, entries, codes: positions, layout: Layout::OneEach, statistics: None }
    }

    /// Integers that queries look rows up by. Each must be in some row.
    pub(crate) fn keys(keys: &[i64], positions: Vec<u32>) -> Coded {
        let keys = keys.iter().copied();
        let statistics = Statistics::int64(keys.clone().min(), keys.clone().max(), None, Some(0), false);
        Coded { statistics: Some(statistics), ..Coded::integers(keys, positions) }
    }

    /// Each number is its own position, so the largest decides the size of the dictionary.
    pub(crate) fn numbers(numbers: Vec<u32>) -> Coded {
        Coded::integers(0..i64::from(numbers.iter().copied().fold(0, u32::max)) + 1, numbers)
    }

    pub(crate) fn in_lists(self, lengths: Vec<u32>) -> Coded {
        Coded { layout: Layout::Lists(lengths), ..self }
    }

    /// Spreads the values over the rows that are `present`.
    pub(crate) fn with_nulls(self, present: Vec<bool>) -> Coded {
        Coded { layout: Layout::Where(present), ..self }
    }

    pub(super) fn rows(&self) -> usize {
        match &self.layout {
            Layout::OneEach => self.codes.len(),
            Layout::Where(present) => present.len(),
            Layout::Lists(lengths) => lengths.len(),
        }
    }

    /// Starts a page with its repetition and definition levels, and says how many there are of each.
    fn levels(&self) -> (Vec<u8>, usize) {
        let rows = self.rows();
        let (runs, places) = match &self.layout {
            Layout::OneEach => (vec![[run_header(rows << 1), vec![1]].concat()], rows),
            Layout::Where(present) => {
                let byte = |eight: &[bool]| eight.iter().rfold(0, |bits, &bit| bits << 1 | u8::from(bit));
                (vec![bit_packed(rows, present.chunks(8).map(byte).collect())], rows)
            }
            Layout::Lists(lengths) => list_levels(lengths),
        };
        let mut page = Vec::new();
        runs.iter().for_each(|run| with_length(run, &mut page));
        (page, places)
    }

    /// One bit-packed run. Codes of whole bytes are quick to write, and zstd finds their repeats.
    fn append_codes(&self, page: &mut Vec<u8>) {
        let width = [1, 2].into_iter().find(|width| self.entries <= 1 << (8 * width)).unwrap_or(4);
        let (groups, codes) = (self.codes.len().div_ceil(8), self.codes.iter());
        page.push(8 * width as u8);
        if groups > 0 {
            page.extend(run_header(groups << 1 | 1));
        }
        let end = page.len() + 8 * groups * width;
        page.reserve(end - page.len());
        match width {
            1 => page.extend(codes.map(|&code| code as u8)),
            2 => page.extend(codes.flat_map(|&code| (code as u16).to_le_bytes())),
            _ => page.extend(codes.flat_map(|code| code.to_le_bytes())),
        }
        page.resize(end, 0);
    }

    /// A column chunk of one dictionary page and one data page.
    pub(super) fn encode(
        self,
        column: ColumnDescPtr,
        level: ZstdLevel,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        let rows_written = self.rows() as u64;
        let (mut data, places) = self.levels();
        self.append_codes(&mut data);
        let compressed = |page: &[u8]| zstd::bulk::compress(page, level.compression_level()).map(Bytes::from);
        let dictionary_page = Page::DictionaryPage {
            buf: compressed(&self.dictionary)?,
            num_values: self.entries,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let data_page = Page::DataPage {
            buf: compressed(&data)?,
            num_values: places as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let mut chunk = TrackedWrite::new(Vec::new());
        let mut writer = SerializedPageWriter::new(&mut chunk);
        let first = writer.write_page(CompressedPage::new(dictionary_page, self.dictionary.len()))?;
        let second = writer.write_page(CompressedPage::new(data_page, data.len()))?;
        let chunk = Bytes::from(chunk.into_inner()?);
        let mut metadata = ColumnChunkMetaData::builder(column)
            .set_compression(Compression::ZSTD(level))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(places as i64)
            .set_dictionary_page_offset(Some(0))
            .set_data_page_offset(second.offset as i64)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size((first.uncompressed_size + second.uncompressed_size) as i64);
        if let Some(statistics) = self.statistics {
            metadata = metadata.set_statistics(statistics);
        }
        let closed = ColumnCloseResult {
            bytes_written: chunk.len() as u64,
            rows_written,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok((chunk, closed))
    }
}

/// A row starts with repetition 0. An item has definition 3, and an empty list has one place with 1.
fn list_levels(lengths: &[u32]) -> (Vec<Vec<u8>>, usize) {
    let places: usize = lengths.iter().map(|&length| length.max(1) as usize).sum();
    let (groups, mut at) = (places.div_ceil(8), 0);
    let (mut repetitions, mut definitions) = (vec![u8::MAX; groups], vec![u8::MAX; 2 * groups]);
    for &length in lengths {
        repetitions[at / 8] &= !(1 << (at % 8));
        definitions[at / 4] &= !(u8::from(length == 0) << (at % 4 * 2 + 1));
        at += length.max(1) as usize;
    }
    (vec![bit_packed(places, repetitions), bit_packed(places, definitions)], places)
}

/// A run of `count` values, which `packed` holds in whole groups of eight.
fn bit_packed(count: usize, packed: Vec<u8>) -> Vec<u8> {
    [run_header(count.div_ceil(8) << 1 | 1), packed].concat()
}

fn with_length(bytes: &[u8], out: &mut Vec<u8>) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend(bytes);
}

/// `header` in ULEB-128.
fn run_header(mut header: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.push(header as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use datafusion::arrow::array::{ArrayRef, Int64Array, ListArray, StringViewArray};
    use datafusion::arrow::datatypes::{Int64Type, Schema};
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::store::{Cells, Kind, Snapshot, Transaction};

    #[test]
    fn the_parquet_reader_finds_the_same_values() {
        let scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        let fields = [
            Kind::Text.field("text"),
            Kind::Int.field("number"),
            Kind::Ints.field("list"),
            Kind::Text.field("some"),
        ];
        let schema = Arc::new(Schema::new(fields.to_vec()));
        let (mut random, mut expected) = (ChaCha8Rng::seed_from_u64(1), Vec::new());
        let mut writer = scratch.writer("coded", schema.clone()).unwrap();
        for (rows, largest, longest) in
            [(1, 0, 0), (7, 1, 1), (8, 255, 3), (9, 256, 20), (64, 65_535, 2), (20_000, 65_536, 4)]
        {
            let mut draw = |count: usize, most: u32| -> Vec<u32> {
                (0..count).map(|at| if at == 0 { most } else { random.random_range(0..=most) }).collect()
            };
            let (numbers, lengths) = (draw(rows, largest), draw(rows, longest));
            let items = draw(lengths.iter().sum::<u32>() as usize, largest);
            let texts: Vec<String> = (0..=largest).map(|number| format!("é{number}")).collect();
            let mut rest = items.iter().map(|&item| Some(i64::from(item)));
            let lists =
                lengths.iter().map(|&length| Some(Vec::from_iter(rest.by_ref().take(length as usize))));
            let present: Vec<bool> = lengths.iter().map(|length| length % 2 == 1).collect();
            let some = || numbers.iter().zip(&present).map(|(&at, present)| present.then_some(at));
            let columns: [ArrayRef; 4] = [
                Arc::new(StringViewArray::from_iter_values(numbers.iter().map(|&at| &texts[at as usize]))),
                Arc::new(Int64Array::from_iter_values(numbers.iter().map(|&number| number.into()))),
                Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists)),
                Arc::new(StringViewArray::from_iter(some().map(|at| Some(&texts[at? as usize])))),
            ];
            expected.push(columns);
            let coded = [
                Coded::texts(&texts, numbers.clone()),
                Coded::numbers(numbers.clone()),
                Coded::numbers(items).in_lists(lengths),
                Coded::texts(&texts, some().flatten().collect()).with_nulls(present),
            ];
            writer.append(writer.encode_columns(coded.map(Cells::Coded)).unwrap()).unwrap();
        }
        let parts = scratch.snapshot.parts_of(&[writer.finish().unwrap().unwrap()], &schema).unwrap();
        assert_eq!(parts.len(), expected.len());
        for (part, columns) in parts.iter().zip(expected) {
            assert_eq!(part.read(&[]).unwrap().columns(), columns);
        }
    }
}
