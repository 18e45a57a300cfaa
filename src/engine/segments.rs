//! A table over the Parquet files that the manifest lists. Nothing is listed or opened until a query scans it.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::object_store::path::Path;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;

use crate::store::{Segment, Snapshot};

#[derive(Debug)]
pub(super) struct Segments {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) schema: SchemaRef,
    pub(super) segments: Vec<Segment>,
}

#[async_trait]
impl TableProvider for Segments {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(&self, _: &dyn Session, projection: Option<&Vec<usize>>, _: &[Expr], limit: Option<usize>) -> Result<Arc<dyn ExecutionPlan>> {
        let mut files = Vec::new();
        for segment in &self.segments {
            let path = self.snapshot.locate(segment).map_err(|error| DataFusionError::External(error.into()))?;
            let mut file = PartitionedFile::new("", segment.bytes);
            file.object_meta.location = Path::from_absolute_path(path)?;
            files.push(file);
        }
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(datafusion::common::project_schema(&self.schema, projection)?)));
        }
        let source = ParquetSource::new(self.schema.clone()).with_metadata_size_hint(64 << 10).with_enable_page_index(false);
        let scan = FileScanConfigBuilder::new(ObjectStoreUrl::local_filesystem(), Arc::new(source))
            .with_file_group(FileGroup::new(files))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
