//! One profile while it is being taken. Several may be, as for `--profile` and a block inside that.

use std::time::{Duration, Instant, SystemTime};

use lazuli_interp::Value;

use crate::output::Destination;
use crate::profile::{Mode, Sample};
use crate::stacks::NodeId;

/// Beyond this, samples lose precision in time, so that a profile of any length fits in memory.
const MOST_SAMPLES: usize = 500_000;

/// What is to be recorded.
#[derive(Default)]
pub struct Request {
    pub mode: Mode,
    /// It is written there if the process ends first.
    pub destination: Option<Destination>,
    /// Leaves out the other threads that are alive at the start, such as those of a server's other requests.
    pub ignores_other_threads: bool,
}

pub struct Recording {
    pub request: Request,
    pub ignored_threads: Vec<Value>,
    pub started: Instant,
    pub started_at: SystemTime,
    pub samples: Vec<Sample>,
    pub total: u64,
    /// Samples of one stack have been joined within each stretch of this length.
    precision: Duration,
    /// The count of samples at which they are joined next.
    limit: usize,
}

impl Recording {
    pub fn new(request: Request, ignored_threads: Vec<Value>) -> Recording {
        Recording {
            request,
            ignored_threads,
            started: Instant::now(),
            started_at: SystemTime::now(),
            samples: Vec::new(),
            total: 0,
            precision: Duration::from_secs(1),
            limit: MOST_SAMPLES,
        }
    }

    pub fn add(&mut self, stack: NodeId, at: Instant, weight: u64) {
        if weight == 0 {
            return;
        }
        self.total = self.total.saturating_add(weight);
        self.samples.push(Sample { stack, at: at.saturating_duration_since(self.started), weight });
        if self.samples.len() >= self.limit {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        let precision = self.precision.as_micros();
        let key = |sample: &Sample| (sample.at.as_micros() / precision, sample.stack);
        self.samples.sort_unstable_by_key(key);
        self.samples.dedup_by(|later, kept| {
            let is_alike = key(later) == key(kept);
            if is_alike {
                kept.weight += later.weight;
            }
            is_alike
        });
        if self.samples.len() > MOST_SAMPLES / 2 {
            self.precision = self.precision.saturating_mul(4);
        }
        self.limit = MOST_SAMPLES.max(self.samples.len() * 5 / 4);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_recording_keeps_its_weights_in_bounded_memory() {
        let mut recording = Recording::new(Request::default(), Vec::new());
        for index in 0..1_200_000 {
            recording.add(index % 3, recording.started + Duration::from_millis(index.into()), (1 + index % 3).into());
        }
        assert!(recording.samples.len() < MOST_SAMPLES);
        let weight_of =
            |stack| recording.samples.iter().filter(|it| it.stack == stack).map(|it| it.weight).sum::<u64>();
        assert_eq!([0, 1, 2].map(weight_of), [400_000, 800_000, 1_200_000]);
    }
}
