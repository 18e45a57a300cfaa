//! Queries within a limit of memory: that of `--memory-limit`, or else half of what the machine has.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::common::resources_err;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation};
use datafusion::prelude::SessionConfig;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::error::Error;
use crate::machine;

/// What a thread needs to sort without spilling all the time.
const BYTES_PER_PARTITION: usize = 128 << 20;

/// The least share. A sort fails if a few batches do not fit, and each counts with the whole buffers of its texts.
const LEAST_SHARE: usize = 8 << 20;

const CURE: &str = "raise `--memory-limit`";

/// Each operator can count on an equal share, and may also take what is free. One that can spill leaves half of all
/// for those that cannot.
///
/// In DataFusion's own pools the sorts that start first take everything, and a later operator then fails
/// for want of a few KiB.
#[derive(Debug)]
pub(super) struct Pool {
    limit: usize,
    has_disk: bool,
    held: Mutex<Held>,
}

/// In bytes.
#[derive(Debug, Default)]
struct Held {
    total: usize,
    by_operator: HashMap<usize, usize>,
}

impl Held {
    fn add(&mut self, operator: &MemoryConsumer, bytes: usize) {
        self.total += bytes;
        *self.by_operator.entry(operator.id()).or_default() += bytes;
    }
}

/// Marks the settings of a query that has not fitted into its memory.
#[derive(Debug)]
struct Frugal;

impl Pool {
    pub(super) fn new(mebibytes: Option<NonZeroUsize>, has_disk: bool) -> Pool {
        let limit = mebibytes
            .map_or_else(|| machine::memory() / 2, |mebibytes| mebibytes.get().saturating_mul(1 << 20));
        Pool { limit, has_disk, held: Mutex::default() }
    }

    /// Lets plans have no more threads than this pool can serve.
    pub(super) fn configure(&self, config: &mut SessionConfig) {
        let execution = &mut config.options_mut().execution;
        // DataFusion plans a merge join only on two or more partitions. And with one, the caller's thread would do all
        // the work, and could not stop it.
        execution.target_partitions =
            (self.limit / BYTES_PER_PARTITION).min(execution.target_partitions).max(2);
        execution.sort_spill_reservation_bytes =
            execution.sort_spill_reservation_bytes.min(self.limit / execution.target_partitions / 32);
    }
}

/// Makes plans that are slower, and need less memory.
pub(super) fn make_frugal(config: &mut SessionConfig) {
    // A hash join cannot spill.
    config.options_mut().optimizer.prefer_hash_join = false;
    *config = config.clone().with_batch_size(1024).with_extension(Arc::new(Frugal));
}

/// How many ranges of formulas a query with these settings works on at a time.
pub(super) fn ranges_at_once(config: &SessionConfig) -> usize {
    if config.get_extension::<Frugal>().is_some() { 1 } else { config.target_partitions() }
}

/// In bytes.
pub(super) fn limit_of(context: &TaskContext) -> usize {
    match context.memory_pool().memory_limit() {
        MemoryLimit::Finite(limit) => limit,
        _ => usize::MAX,
    }
}

/// Whether `error` says that a query has not fitted into its memory.
pub(super) fn is_exhausted(error: &Error) -> bool {
    error.to_string().contains(CURE)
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
        self.held.lock().add(consumer, 0);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.held.lock().by_operator.remove(&consumer.id());
    }

    fn grow(&self, reservation: &MemoryReservation, additional: usize) {
        self.held.lock().add(reservation.consumer(), additional);
    }

    fn shrink(&self, reservation: &MemoryReservation, less: usize) {
        let mut held = self.held.lock();
        held.total -= less;
        held.by_operator.entry(reservation.consumer().id()).and_modify(|bytes| *bytes -= less);
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> datafusion::error::Result<()> {
        let consumer = reservation.consumer();
        let mut held = self.held.lock();
        let share = (self.limit / held.by_operator.len().max(1)).max(LEAST_SHARE);
        let own = held.by_operator.get(&consumer.id()).copied().unwrap_or_default();
        let gains_by_spilling = self.has_disk && consumer.can_spill() && own > 0;
        let most_in_all = if gains_by_spilling { self.limit / 2 } else { self.limit };
        if own + additional > share && held.total + additional > most_in_all {
            return resources_err!("{} needs more than its share of {self}; {CURE}", consumer.name());
        }
        held.add(consumer, additional);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.held.lock().total
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}
