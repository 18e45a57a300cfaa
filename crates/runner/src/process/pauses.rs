//! Notices when this process did not run, as after Ctrl-Z or on a laptop that slept. Times that were measured
//! across such a pause are wrong.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

const HEARTBEAT: Duration = Duration::from_millis(50);

/// A longer gap between two heartbeats is a pause. A busy machine makes shorter ones.
const LONGEST_GAP: Duration = Duration::from_millis(300);

struct State {
    last_beat: Instant,
    paused: Duration,
}

pub(crate) struct Pauses(Arc<Mutex<State>>);

impl Pauses {
    /// Starts a thread that beats for as long as the result lives.
    pub(crate) fn watch() -> Pauses {
        let state = Arc::new(Mutex::new(State { last_beat: Instant::now(), paused: Duration::ZERO }));
        let watched = Arc::downgrade(&state);
        std::thread::spawn(move || {
            while let Some(state) = watched.upgrade() {
                Pauses(state).total();
                std::thread::sleep(HEARTBEAT);
            }
        });
        Pauses(state)
    }

    /// The length of all pauses so far. Asking is itself a heartbeat, so a pause that just ended is included.
    pub(crate) fn total(&self) -> Duration {
        let mut state = self.0.lock();
        let gap = std::mem::replace(&mut state.last_beat, Instant::now()).elapsed();
        if gap > LONGEST_GAP {
            state.paused += gap;
        }
        state.paused
    }
}
