//! Timing a search that PCRE2 runs.
//!
//! PCRE2 counts a scan such as `.*` as one step however far it goes, and counts afresh at each starting position, so
//! its step limit bounds no time. The clock does. A wrong verdict changes the engine, and never the answer.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// What any search may take, on top of what it is allowed for each byte that it reaches.
const GRACE: Duration = Duration::from_micros(100);

/// Nothing polls while PCRE2 runs, so it is stopped after this long.
const LONGEST_RUN: Duration = Duration::from_millis(20);

/// The clock is read after as many scans as could cover this many bytes, and at least at every sixteenth.
const BYTES_PER_READING: usize = 1 << 24;
const MAX_PERIOD: usize = 16;

#[derive(Clone, Copy)]
struct Readings {
    first: Instant,
    last: Instant,
    last_poll: Instant,
    /// The longest time between two readings. It is not held against the search, which may have been descheduled.
    longest_gap: Duration,
}

pub(crate) struct Watch {
    origin: usize,
    subject_len: usize,
    /// `None` where no other engine would be faster.
    nanos_per_byte: Option<u64>,
    /// The greatest distance from the origin that the search has been seen at.
    reach: Cell<usize>,
    scans: Cell<usize>,
    /// Most searches end before the first reading.
    readings: Cell<Option<Readings>>,
}

impl Watch {
    #[inline]
    pub fn new(origin: usize, subject_len: usize, nanos_per_byte: Option<u64>) -> Self {
        Self {
            origin,
            subject_len,
            nanos_per_byte,
            reach: Cell::new(0),
            scans: Cell::new(0),
            readings: Cell::new(None),
        }
    }

    /// Notes that a scan starts at `at`, and tells whether the search may go on.
    #[inline]
    pub fn allows_scan(&self, at: usize) -> bool {
        self.note_position(at);
        let scans = self.scans.get() + 1;
        if scans < MAX_PERIOD && scans * self.subject_len < BYTES_PER_READING {
            self.scans.set(scans);
            return true;
        }
        self.scans.set(0);
        let readings = self.read_clock();
        readings.last - readings.last_poll < LONGEST_RUN && !self.is_superlinear()
    }

    /// Notes that the search has got to `at`, and has polled there.
    pub fn note_poll(&self, at: usize) {
        self.note_position(at);
        let readings = self.read_clock();
        self.readings.set(Some(Readings { last_poll: readings.last, ..readings }));
    }

    /// Whether, at the last reading, the search had taken longer than the backtracker's linear time would be.
    pub fn is_superlinear(&self) -> bool {
        let Some((readings, nanos_per_byte)) = self.readings.get().zip(self.nanos_per_byte) else { return false };
        let allowed = GRACE + Duration::from_nanos(nanos_per_byte.saturating_mul(self.reach.get() as u64));
        readings.last - readings.first > allowed + readings.longest_gap
    }

    #[inline]
    fn note_position(&self, at: usize) {
        self.reach.set(self.reach.get().max(at.abs_diff(self.origin)));
    }

    fn read_clock(&self) -> Readings {
        let now = Instant::now();
        let readings = match self.readings.get() {
            None => Readings { first: now, last: now, last_poll: now, longest_gap: Duration::ZERO },
            Some(earlier) => {
                Readings { last: now, longest_gap: earlier.longest_gap.max(now - earlier.last), ..earlier }
            }
        };
        self.readings.set(Some(readings));
        readings
    }
}
