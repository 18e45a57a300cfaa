//! Rows as they are computed, for a caller that is not async.

use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::Instant;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{DataFrame, SessionConfig};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use progress::Progress;

use super::watch::{Meter, TICK, Watch};
use super::{external, memory, refusals};
use crate::error::{Error, Result};
use crate::store::Transaction;

/// DataFusion walks expressions by recursion, not all of it guarded.
const STACK: usize = 64 << 20;

/// Does `work` with enough stack for the deepest query, on whichever thread it is called.
pub(crate) fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK / 2, STACK, work)
}

/// The rows of a result, in batches that are computed when they are asked for.
pub struct Batches {
    schema: SchemaRef,
    /// `None` after an error.
    stream: Option<SendableRecordBatchStream>,
    watch: Watch,
    /// The query, for as long as it can start again with a plan that needs less memory.
    second_try: Option<Box<DataFrame>>,
    /// Temporary files that the stream reads.
    scratch: Option<Transaction>,
}

/// Plans `frame` with settings that `change` may alter, and starts it.
fn start(
    frame: DataFrame,
    progress: Progress,
    change: fn(&mut SessionConfig),
) -> Result<(SendableRecordBatchStream, Watch)> {
    let (mut state, plan) = frame.into_parts();
    let meter = Arc::new(Meter::default());
    state.config_mut().set_extension(meter.clone());
    change(state.config_mut());
    let stream = DataFrame::new(state, plan.clone())
        .execute_stream()
        .map_err(|error| refusals::explained(error, &plan));
    let stream = wait_for(stream, &mut Watch::new(progress.clone(), None))?;
    Ok((stream, Watch::new(progress, Some(meter))))
}

impl Batches {
    pub(super) fn of_frame(frame: DataFrame, progress: Progress) -> Result<Batches> {
        let (stream, watch) = start(frame.clone(), progress, |_| {})?;
        Ok(Batches {
            schema: stream.schema(),
            stream: Some(stream),
            watch,
            second_try: Some(frame.into()),
            scratch: None,
        })
    }

    fn new(stream: SendableRecordBatchStream, progress: Progress) -> Batches {
        let watch = Watch::new(progress, None);
        Batches { schema: stream.schema(), stream: Some(stream), watch, second_try: None, scratch: None }
    }

    pub(crate) fn of(batch: RecordBatch) -> Batches {
        let stream = RecordBatchStreamAdapter::new(batch.schema(), futures::stream::iter([Ok(batch)]));
        Batches::new(Box::pin(stream), Progress::default())
    }

    pub(crate) fn of_iterator(
        schema: SchemaRef,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
        progress: Progress,
    ) -> Batches {
        let stream = futures::stream::iter(batches).map_err(external);
        Batches::new(Box::pin(RecordBatchStreamAdapter::new(schema, stream)), progress)
    }

    /// What has been said so far while these rows were computed, such as which files are left out.
    pub fn diagnostics(&self) -> Vec<progress::Diagnostic> {
        self.watch.progress.diagnostics()
    }

    pub(crate) fn keeping(mut self, scratch: Option<Transaction>) -> Batches {
        self.scratch = scratch;
        self
    }

    /// The names and types of the columns.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// All remaining rows in one batch.
    pub fn into_batch(self) -> Result<RecordBatch> {
        Ok(concat_batches(&self.schema(), &self.collect::<Result<Vec<_>>>()?)?)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = with_large_stack(|| self.next_batch());
        if !matches!(next, Ok(Some(_))) {
            self.close();
        }
        next.transpose()
    }
}

impl Batches {
    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        let Some(stream) = self.stream.as_mut() else { return Ok(None) };
        let next = wait_for(async { stream.next().await.transpose() }, &mut self.watch);
        match (next, self.second_try.take()) {
            (Err(error), Some(frame)) if memory::is_exhausted(&error) => {
                let pool = frame.task_ctx().memory_pool().clone();
                self.close();
                // The threads of the first try end at their next pause. Other queries may share the pool.
                let deadline = Instant::now() + 20 * TICK;
                while pool.reserved() > 0 && Instant::now() < deadline {
                    std::thread::sleep(TICK / 10);
                }
                let (stream, watch) = start(*frame, self.watch.progress.clone(), memory::make_frugal)?;
                self.stream = Some(stream);
                self.watch = watch;
                self.next_batch()
            }
            (next, _) => next,
        }
    }

    /// Freeing a plan recurses as deeply as running it.
    fn close(&mut self) {
        self.watch.finish();
        with_large_stack(|| {
            self.stream = None;
            self.second_try = None;
        });
    }
}

impl Drop for Batches {
    fn drop(&mut self) {
        self.close();
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Waits for `work`, or until the caller stops it. Unlike tokio's `block_on`, it may be called within a runtime.
pub(super) fn wait_for<T, E: Into<Error>>(
    work: impl Future<Output = Result<T, E>>,
    watch: &mut Watch,
) -> Result<T> {
    static RUNTIME: OnceLock<std::io::Result<tokio::runtime::Runtime>> = OnceLock::new();
    let start = || tokio::runtime::Builder::new_multi_thread().enable_time().thread_stack_size(STACK).build();
    let _entered = RUNTIME.get_or_init(start).as_ref().map_err(Error::failed)?.enter();
    let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
    let mut work = pin!(tokio::task::unconstrained(work));
    loop {
        watch.look()?;
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result.map_err(Into::into),
            Poll::Pending => std::thread::park_timeout(TICK),
        }
    }
}

/// Lets `work` use all cores from within a plan. It gets threads of its own, since all those of the global pool may be
/// waiting for plans. Whoever calls it may hold a lock, but `work` must take none that is held for long.
pub(super) fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: OnceLock<rayon::ThreadPool> = OnceLock::new();
    POOL.get_or_init(|| rayon::ThreadPoolBuilder::new().build().expect("threads can be started"))
        .install(work)
}
