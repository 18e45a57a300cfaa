//! Parquet pages for a column whose values are small numbers, or already positions in a dictionary.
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

/// Without a dictionary a number takes eight bytes, and a page must stay under 2 GiB.
const MOST_PLAIN_NUMBERS: usize = 1 << 27;

/// A run of equal codes takes a few bytes, so it pays from about this length.
const LONG_RUN: usize = 64;

/// Which rows the codes of a column belong to.
enum Layout {
    OneEach,
    /// The other rows are NULL.
    Where(Vec<bool>),
    /// How many each row has.
    Lists(Vec<u32>),
}

struct Dictionary {
    /// In the plain encoding.
    bytes: Vec<u8>,
    entries: u32,
}

pub(crate) struct Coded {
    /// Without one, each code is the value itself.
    dictionary: Option<Dictionary>,
    codes: Vec<u32>,
    layout: Layout,
    statistics: Option<Statistics>,
}

/// The content of a page, as zstd frames one after the other.
struct Frames {
    level: ZstdLevel,
    compressed: Vec<u8>,
    plain_length: usize,
}

/// The queries of a verifier share megabytes of text, so zstd looks back over a whole row group: 16 MiB.
const WINDOW_LOG: u32 = 24;

impl Frames {
    fn of(plain: &[u8], level: ZstdLevel) -> Result<Frames> {
        let mut frames = Frames { level, compressed: Vec::new(), plain_length: 0 };
        frames.add(plain, 1).map(|()| frames)
    }

    fn add(&mut self, plain: &[u8], times: usize) -> Result<()> {
        let mut compressor = zstd::bulk::Compressor::new(self.level.compression_level())?;
        compressor.window_log(WINDOW_LOG)?;
        self.compressed.extend(compressor.compress(plain)?.repeat(times));
        self.plain_length += times * plain.len();
        Ok(())
    }
}

impl Coded {
    fn new(dictionary: Option<Dictionary>, codes: Vec<u32>) -> Coded {
        Coded { dictionary, codes, layout: Layout::OneEach, statistics: None }
    }

    pub(crate) fn texts(texts: &[impl AsRef<str>], positions: Vec<u32>) -> Coded {
        let mut bytes = Vec::with_capacity(texts.iter().map(|text| 4 + text.as_ref().len()).sum());
        texts.iter().for_each(|text| with_length(text.as_ref().as_bytes(), &mut bytes));
        Coded::new(Some(Dictionary { bytes, entries: texts.len() as u32 }), positions)
    }

    pub(crate) fn integers(integers: impl IntoIterator<Item = i64>, positions: Vec<u32>) -> Coded {
        let bytes: Vec<u8> = integers.into_iter().flat_map(i64::to_le_bytes).collect();
        Coded::new(Some(Dictionary { entries: (bytes.len() / 8) as u32, bytes }), positions)
    }

    /// Integers that queries look rows up by. Each must be in some row.
    pub(crate) fn keys(keys: &[i64], positions: Vec<u32>) -> Coded {
        let keys = keys.iter().copied();
        let statistics = Statistics::int64(keys.clone().min(), keys.clone().max(), None, Some(0), false);
        Coded { statistics: Some(statistics), ..Coded::integers(keys, positions) }
    }

    /// Numbers of one byte get a dictionary in which each is its own position, because that is quickest to read.
    pub(crate) fn numbers(numbers: Vec<u32>) -> Coded {
        let largest = numbers.iter().copied().fold(0, u32::max);
        if largest < 256 || numbers.len() > MOST_PLAIN_NUMBERS {
            Coded::integers(0..=i64::from(largest), numbers)
        } else {
            Coded::new(None, numbers)
        }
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

    /// Runs of equal codes if those are long, or else one bit-packed run. Codes of whole bytes are quick to write,
    /// and zstd finds their repeats.
    fn append_codes(&self, entries: u32, page: &mut Vec<u8>) {
        let width = [1, 2].into_iter().find(|width| entries <= 1 << (8 * width)).unwrap_or(4);
        let groups = self.codes.len().div_ceil(8);
        let codes = self.codes.iter();
        page.push(8 * width as u8);
        let runs = || self.codes.chunk_by(|one, next| one == next);
        if runs().nth(self.codes.len() / LONG_RUN).is_none() {
            for run in runs() {
                page.extend(run_header(run.len() << 1));
                page.extend(&run[0].to_le_bytes()[..width]);
            }
            return;
        }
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

    /// The lowest byte of every number, then the second, and so on up to the eighth. The high bytes change seldom,
    /// so a frame of its own for each, with its own entropy code, nearly halves the size.
    fn append_byte_streams(&self, page: &mut Frames) -> Result<()> {
        let width = 4 - self.codes.iter().fold(0, |bits, code| bits | code).leading_zeros() as usize / 8;
        let mut stream = Vec::with_capacity(self.codes.len());
        for byte in 0..width {
            stream.clear();
            stream.extend(self.codes.iter().map(|code| (code >> (8 * byte)) as u8));
            page.add(&stream, 1)?;
        }
        stream.fill(0);
        page.add(&stream, 8 - width)
    }

    /// A column chunk of one data page, after the page of the dictionary if there is one.
    pub(super) fn encode(
        self,
        column: ColumnDescPtr,
        level: ZstdLevel,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        let rows_written = self.rows() as u64;
        let (mut start, places) = self.levels();
        let mut chunk = TrackedWrite::new(Vec::new());
        let mut writer = SerializedPageWriter::new(&mut chunk);
        let mut metadata = ColumnChunkMetaData::builder(column);
        let mut plain_length = 0;
        let (data, encoding) = match &self.dictionary {
            Some(Dictionary { bytes, entries }) => {
                let page = Page::DictionaryPage {
                    buf: Frames::of(bytes, level)?.compressed.into(),
                    num_values: *entries,
                    encoding: Encoding::PLAIN,
                    is_sorted: false,
                };
                plain_length += writer.write_page(CompressedPage::new(page, bytes.len()))?.uncompressed_size;
                metadata = metadata.set_dictionary_page_offset(Some(0));
                self.append_codes(*entries, &mut start);
                (Frames::of(&start, level)?, Encoding::RLE_DICTIONARY)
            }
            None => {
                let mut data = Frames::of(&start, level)?;
                self.append_byte_streams(&mut data)?;
                (data, Encoding::BYTE_STREAM_SPLIT)
            }
        };
        let page = Page::DataPage {
            buf: data.compressed.into(),
            num_values: places as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let written = writer.write_page(CompressedPage::new(page, data.plain_length))?;
        let chunk = Bytes::from(chunk.into_inner()?);
        metadata = metadata
            .set_compression(Compression::ZSTD(level))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, encoding])
            .set_num_values(places as i64)
            .set_data_page_offset(written.offset as i64)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size((plain_length + written.uncompressed_size) as i64);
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
    let groups = places.div_ceil(8);
    let mut at = 0;
    let mut repetitions = vec![u8::MAX; groups];
    let mut definitions = vec![u8::MAX; 2 * groups];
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
    use crate::store::{Cells, Kind, Snapshot, Transaction, field};

    #[test]
    fn the_parquet_reader_finds_the_same_values() {
        let scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        let fields = [
            field(Kind::Text, "text"),
            field(Kind::Int, "number"),
            field(Kind::Ints, "list"),
            field(Kind::Text, "some"),
        ];
        let schema = Arc::new(Schema::new(fields.to_vec()));
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut expected = Vec::new();
        let mut writer = scratch.writer("coded", schema.clone()).unwrap();
        for (rows, largest, longest) in [
            (1, 0, 0),
            (500, 0, 2),
            (7, 1, 1),
            (8, 255, 3),
            (9, 256, 20),
            (64, 65_535, 2),
            (20_000, 65_536, 4),
        ] {
            let mut draw = |count: usize, most: u32| -> Vec<u32> {
                (0..count).map(|at| if at == 0 { most } else { random.random_range(0..=most) }).collect()
            };
            let numbers = draw(rows, largest);
            let lengths = draw(rows, longest);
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

    #[test]
    fn numbers_of_all_four_bytes_come_back_also_where_rows_are_skipped() {
        let scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        let schema = Arc::new(Schema::new(vec![field(Kind::Int, "number")]));
        let mut writer = scratch.writer("coded", schema.clone()).unwrap();
        let numbers = Cells::Coded(Coded::numbers(vec![7, u32::MAX, 0, 1 << 24, 300]));
        writer.append(writer.encode_columns([numbers]).unwrap()).unwrap();
        let parts = scratch.snapshot.parts_of(&[writer.finish().unwrap().unwrap()], &schema).unwrap();
        let read = parts[0].read_where(&[], &vec![false, true, false, true, true].into()).unwrap().unwrap();
        assert_eq!(read.column(0).as_ref(), &Int64Array::from(vec![u32::MAX.into(), 1 << 24, 300]));
    }

    #[test]
    fn long_runs_of_codes_come_back() {
        let scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        let schema = Arc::new(Schema::new(vec![field(Kind::Int, "formula")]));
        let codes: Vec<u32> = (0..300).flat_map(|code| vec![code; 1 + code as usize]).collect();
        let keys = Vec::from_iter(1000..1300);
        let mut writer = scratch.writer("coded", schema.clone()).unwrap();
        writer
            .append(writer.encode_columns([Cells::Coded(Coded::keys(&keys, codes.clone()))]).unwrap())
            .unwrap();
        let parts = scratch.snapshot.parts_of(&[writer.finish().unwrap().unwrap()], &schema).unwrap();
        let expected = Int64Array::from_iter_values(codes.iter().map(|&code| keys[code as usize]));
        assert_eq!(parts[0].read(&[]).unwrap().column(0).as_ref(), &expected);
    }

    #[test]
    fn lists_of_near_numbers_stay_small_when_the_arrow_writer_writes_them_again() {
        let scratch = Transaction::scratch(Snapshot::empty(&std::env::temp_dir())).unwrap();
        let schema = Arc::new(Schema::new(vec![field(Kind::Ints, "children")]));
        let mut random = ChaCha8Rng::seed_from_u64(2);
        let children: Vec<u32> = (0..200_000).map(|at| at / 2 + random.random_range(0..16)).collect();
        let mut writer = scratch.writer("coded", schema.clone()).unwrap();
        let lists = Cells::Coded(Coded::numbers(children).in_lists(vec![2; 100_000]));
        writer.append(writer.encode_columns([lists]).unwrap()).unwrap();
        let first = [writer.finish().unwrap().unwrap()];
        let mut writer = scratch.writer("again", schema.clone()).unwrap();
        writer.write(&scratch.snapshot.parts_of(&first, &schema).unwrap()[0].read(&[]).unwrap()).unwrap();
        let sizes = [first[0].bytes, writer.finish().unwrap().unwrap().bytes];
        // Each of the 200,000 numbers needs three bytes as it is.
        assert!(sizes.iter().all(|&bytes| bytes < 260_000), "{sizes:?}");
    }
}
