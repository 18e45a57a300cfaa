//! Has the shapes of the formulas computed when a query first reads them.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::batches::on_all_cores;
use crate::error::Result;
use crate::store::Snapshot;

/// Gives a snapshot with the same formulas and instances, which has all shapes.
pub(crate) type WithShapes = dyn Fn(&Snapshot) -> Result<Snapshot> + Send + Sync;

pub(super) struct Shapes {
    compute: Arc<WithShapes>,
    computed: Mutex<Option<Arc<Snapshot>>>,
}

impl Shapes {
    pub(super) const COLUMNS: [&str; 2] = ["shape_hash", "is_duplicate"];

    pub(super) fn new(compute: Arc<WithShapes>) -> Shapes {
        Shapes { compute, computed: Mutex::default() }
    }

    /// `snapshot` is always that of the same engine.
    pub(super) fn added_to(&self, snapshot: &Snapshot) -> Result<Arc<Snapshot>> {
        let mut computed = self.computed.lock();
        match &*computed {
            Some(computed) => Ok(computed.clone()),
            None => Ok(computed.insert(on_all_cores(|| (self.compute)(snapshot))?.into()).clone()),
        }
    }
}

impl fmt::Debug for Shapes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Shapes")
    }
}
