//! A profile that has been taken. It is all text and numbers, and needs its VM no more.

use std::time::{Duration, SystemTime};

use crate::recording::Recording;
use crate::stacks::{ByTier, NodeId, Stacks};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Mode {
    #[default]
    Cpu,
    /// The time of each thread and scheduled fiber, whether it runs or waits.
    Wall,
    Allocations,
    /// What makes the program as a whole take its time: CPU time, and the waits during which no thread can run.
    Delay,
}

impl std::str::FromStr for Mode {
    type Err = String;

    fn from_str(name: &str) -> Result<Mode, String> {
        match name {
            "cpu" => Ok(Mode::Cpu),
            "wall" => Ok(Mode::Wall),
            "allocations" => Ok(Mode::Allocations),
            _ => Err(format!("there is no mode '{name}'; choose from cpu, wall and allocations")),
        }
    }
}

impl Mode {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Mode::Cpu => "CPU time",
            Mode::Wall => "Wall time",
            Mode::Allocations => "Allocations",
            Mode::Delay => "Time",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub stack: NodeId,
    /// Since the start.
    pub at: Duration,
    /// Nanoseconds or bytes.
    pub weight: u64,
}

#[derive(Clone)]
pub struct Profile {
    pub mode: Mode,
    /// The weight of all samples.
    pub total: u64,
    pub(crate) started_at: SystemTime,
    pub(crate) samples: Vec<Sample>,
    pub(crate) stacks: Stacks,
    /// The path and text of a program that is in no file.
    pub(crate) program: Option<(String, String)>,
}

impl Profile {
    pub(crate) fn new(recording: &Recording, stacks: Stacks, program: Option<(String, String)>) -> Profile {
        let mut samples = recording.samples.clone();
        samples.sort_by_key(|sample| sample.at);
        let (mode, total, started_at) = (recording.request.mode, recording.total, recording.started_at);
        Profile { mode, total, started_at, samples, stacks, program }
    }

    /// For each node, the weight of the samples whose stack ends there.
    pub(crate) fn own_weights(&self) -> Vec<u64> {
        let mut weights = vec![0; self.stacks.nodes.len()];
        for sample in &self.samples {
            weights[sample.stack as usize] += sample.weight;
        }
        weights
    }

    /// The same, with all that the node calls.
    pub(crate) fn total_weights(&self) -> Vec<u64> {
        let mut weights = self.own_weights();
        for (index, node) in self.stacks.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent {
                weights[parent as usize] += weights[index];
            }
        }
        weights
    }

    /// By the tier of each sample's newest frame.
    pub(crate) fn by_tier(&self) -> ByTier {
        let mut weights = ByTier::default();
        for sample in &self.samples {
            weights[self.stacks.node(sample.stack).frame.tier as usize] += sample.weight;
        }
        weights
    }
}
