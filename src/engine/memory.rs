//! Queries within a limit of memory.

use std::fmt;
use std::num::NonZeroUsize;

use datafusion::common::resources_err;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use datafusion::prelude::SessionConfig;
use foldhash::HashMap;
use parking_lot::{Mutex, MutexGuard};

/// What a thread needs to sort without spilling all the time.
const BYTES_PER_PARTITION: usize = 128 << 20;

/// The least share. A sort fails if a few batches do not fit, and each counts with the whole buffers of its texts.
const LEAST_SHARE: usize = 8 << 20;

/// Each operator can count on an equal share, and one that cannot spill may also take what is free.
///
/// In DataFusion's own pools the sorts that start first take everything, and a later operator then fails
/// for want of a few KiB.
#[derive(Debug)]
pub(super) struct Pool {
    limit: usize,
    /// Bytes, by the id of the operator.
    held: Mutex<HashMap<usize, usize>>,
}

impl Pool {
    pub(super) fn new(mebibytes: NonZeroUsize) -> Pool {
        Pool { limit: mebibytes.get().saturating_mul(1 << 20), held: Mutex::default() }
    }

    /// Makes plans that can work within this pool.
    pub(super) fn configure(&self, config: &mut SessionConfig) {
        let options = config.options_mut();
        // A hash join cannot spill. DataFusion plans a merge join instead only on two or more partitions.
        options.optimizer.prefer_hash_join = false;
        let execution = &mut options.execution;
        execution.target_partitions =
            (self.limit / BYTES_PER_PARTITION).min(execution.target_partitions).max(2);
        execution.sort_spill_reservation_bytes =
            execution.sort_spill_reservation_bytes.min(self.limit / execution.target_partitions / 32);
        *config = config.clone().with_batch_size(1024);
    }

    fn held(&self) -> MutexGuard<'_, HashMap<usize, usize>> {
        self.held.lock()
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} MiB", self.limit >> 20)
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "shares"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.held().insert(consumer.id(), 0);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.held().remove(&consumer.id());
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        *self.held().entry(reservation.consumer().id()).or_default() += additional;
    }

    fn shrink(&self, reservation: &MemoryReservation, less: usize) {
        self.held()
            .entry(reservation.consumer().id())
            .and_modify(|bytes| *bytes = bytes.saturating_sub(less));
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> datafusion::error::Result<()> {
        let consumer = reservation.consumer();
        let mut held = self.held();
        let share = (self.limit / held.len().max(1)).max(LEAST_SHARE);
        let total = held.values().sum::<usize>();
        let bytes = held.entry(consumer.id()).or_default();
        if *bytes + additional > share && (consumer.can_spill() || total + additional > self.limit) {
            return resources_err!(
                "{} needs more than its share of {self}; raise `--memory-limit`",
                consumer.name()
            );
        }
        *bytes += additional;
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.held().values().sum()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}
