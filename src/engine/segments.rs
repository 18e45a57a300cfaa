//! A table over the Parquet files that the manifest lists. Nothing is listed or opened until a query scans it.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{Statistics, internal_datafusion_err};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::datasource::physical_plan::{
    FileGroup, FileScanConfigBuilder, ParquetFileReaderFactory, ParquetSource,
};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator, TableProviderFilterPushDown, TableType};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;

use super::shapes::Shapes;
use super::watch::Meter;
use crate::store::{CheckedFile, Segment, Snapshot, Table};

/// A scan cuts a segment into pieces of this size, and each thread takes the next piece when it is free.
/// One share for each thread would leave some idle, because equal numbers of bytes hold very unequal numbers of rows.
const PIECE_BYTES: u64 = 16 << 20;

/// From this many rows of `outcomes` on, it pays to tell the scan which columns have only one value.
const MANY_OUTCOMES: u64 = 100_000;

const MANY_COLUMNS: usize = 16;

#[derive(Debug)]
pub(super) struct Segments {
    pub(super) snapshot: Arc<Snapshot>,
    /// `None` for the values of an analysis.
    pub(super) table: Option<Table>,
    pub(super) schema: SchemaRef,
    pub(super) segments: Vec<Segment>,
    pub(super) shapes: Option<Arc<Shapes>>,
}

/// The files of one scan, which knows each by its position.
#[derive(Debug)]
struct Files(Vec<CheckedFile>, Arc<Meter>);

impl ParquetFileReaderFactory for Files {
    fn create_reader(
        &self,
        _: usize,
        file: PartitionedFile,
        _: Option<usize>,
        _: &ExecutionPlanMetricsSet,
    ) -> Result<Box<dyn AsyncFileReader + Send>> {
        self.1.advance();
        let known =
            file.object_meta.location.as_ref().parse().ok().and_then(|position: usize| self.0.get(position));
        Ok(Box::new(known.ok_or_else(|| internal_datafusion_err!("the scan has no such segment"))?.clone()))
    }
}

impl Segments {
    /// Only the size of `instances` is told. A join then builds one hash table of it, on whichever side it stands,
    /// and passes its ids on to the scan of the other table. Sizes of the others would reverse that.
    fn statistics_for_joins(&self, scanned: &SchemaRef) -> Statistics {
        let unknown = Statistics::new_unknown(scanned);
        if self.table != Some(Table::Instances) {
            return unknown;
        }
        unknown.with_num_rows(Precision::Inexact(
            self.segments.iter().map(|segment| segment.rows as usize).sum(),
        ))
    }

    /// Whether `filter` leaves so few rows that it may pay to find them before the other columns are decoded.
    fn is_selective(&self, filter: &Expr) -> bool {
        let is_equal_to_value = |name: &str| {
            matches!(filter, Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right })
                if left.try_as_col().is_some_and(|column| column.name == name) && right.as_literal().is_some())
        };
        let is_on_solver = || filter.column_refs().iter().all(|column| column.name == "solver");
        match self.table {
            Some(Table::Nodes) => is_equal_to_value("op"),
            Some(Table::Instances) => is_equal_to_value("name"),
            Some(Table::Runs) => is_equal_to_value("formula"),
            Some(Table::Outcomes) => {
                is_equal_to_value("formula")
                    || (self.segments.iter().any(|segment| self.has_many_outcomes(segment)) && is_on_solver())
            }
            _ => false,
        }
    }

    fn has_many_outcomes(&self, segment: &Segment) -> bool {
        self.table == Some(Table::Outcomes) && segment.rows >= MANY_OUTCOMES
    }
}

/// A row group belongs to the piece in which it starts.
fn pieces_of(position: usize, segment: &Segment) -> impl Iterator<Item = PartitionedFile> {
    (0..segment.bytes).step_by(PIECE_BYTES as usize).map(move |start| {
        let end = segment.bytes.min(start + PIECE_BYTES);
        PartitionedFile::new(position.to_string(), segment.bytes).with_range(start as i64, end as i64)
    })
}

#[async_trait]
impl TableProvider for Segments {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// The scan only looks at such a filter, and DataFusion still applies it.
    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.is_selective(filter) {
            true => TableProviderFilterPushDown::Inexact,
            false => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        selective_filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let scanned = datafusion::common::project_schema(&self.schema, projection.as_ref())?;
        if let Some(table) = self.table {
            let columns = scanned.fields().iter().map(|field| field.name().as_str());
            self.snapshot.check_published(table, columns).map_err(super::external)?;
        }
        if let Some((table, shapes)) = self.table.zip(self.shapes.as_ref())
            && Table::WITH_SHAPES.contains(&table)
            && Shapes::COLUMNS.iter().any(|name| scanned.column_with_name(name).is_some())
        {
            let snapshot = shapes.added_to(&self.snapshot).map_err(super::external)?;
            let segments = snapshot.manifest.segments(table).into();
            let complete =
                Segments { snapshot, segments, shapes: None, table: self.table, schema: self.schema.clone() };
            return complete.scan(session, projection, selective_filters, limit).await;
        }
        if self.segments.is_empty() {
            return Ok(Arc::new(EmptyExec::new(scanned)));
        }
        let mut files = Vec::new();
        let mut pieces = Vec::new();
        for (position, segment) in self.segments.iter().enumerate() {
            let mut file = self.snapshot.file(segment).map_err(super::external)?;
            let mut statistics = None;
            if self.has_many_outcomes(segment) {
                let footer = file.get_metadata(None).await?;
                statistics =
                    Some(Arc::new(DFParquetMetadata::statistics_from_parquet_metadata(&footer, &scanned)?));
            }
            pieces.extend(
                pieces_of(position, segment)
                    .map(|piece| PartitionedFile { statistics: statistics.clone(), ..piece }),
            );
            files.push(file);
        }
        let meter = Meter::of(session.config());
        meter.expect(pieces.len());
        // For a few plain columns, picking the rows first costs more than it saves.
        let is_slow_to_decode = scanned.column_with_name("children").is_some()
            || scanned.fields().len() >= MANY_COLUMNS
            || self.table == Some(Table::Outcomes);
        let picks_rows_first = !selective_filters.is_empty() && is_slow_to_decode;
        // The scan knows only of the columns that it reads, since each rule of the optimiser copies their statistics.
        let source = ParquetSource::new(scanned.clone())
            .with_pushdown_filters(picks_rows_first)
            .with_parquet_file_reader_factory(Arc::new(Files(files, meter)));
        let scan = FileScanConfigBuilder::new(
            ObjectStoreUrl::local_filesystem(),
            Arc::new(source.with_enable_page_index(false)),
        )
        .with_file_group(FileGroup::new(pieces))
        .with_statistics(self.statistics_for_joins(&scanned))
        .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
