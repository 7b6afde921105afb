//! A profile in the Firefox profiler's format. Each tier is a category, in which inlined frames are a subcategory.

use std::io::{self, Write};
use std::time::Duration;

use fxprof_processed_profile::{
    self as firefox, CategoryColor, CategoryHandle, CategoryPairHandle, CpuDelta, FrameFlags, FrameInfo, StackHandle,
    ThreadHandle, Timestamp, WeightType,
};

use crate::profile::{Mode, Profile};
use crate::stacks::{Frame, Tier};

/// What a weight of one stands for, in a profile of time.
const INTERVAL: Duration = Duration::from_millis(1);

fn categories(out: &mut firefox::Profile) -> [[CategoryPairHandle; 2]; Tier::ALL.len()] {
    Tier::ALL.map(|tier| {
        let color = match tier {
            Tier::Interpreter => CategoryColor::Orange,
            Tier::Quick => CategoryColor::Yellow,
            Tier::Optimized => CategoryColor::Green,
            Tier::Builtin => CategoryColor::Blue,
            Tier::Collector => CategoryColor::Purple,
            Tier::Compiler => CategoryColor::Magenta,
            Tier::Waiting => CategoryColor::DarkGray,
            Tier::Other => return [CategoryHandle::OTHER.into(); 2],
        };
        let category = out.add_category(tier.name(), color);
        [category.into(), out.add_subcategory(category, "inlined")]
    })
}

/// One of Firefox's threads.
struct Track {
    thread: ThreadHandle,
    /// Weights are whole numbers there, so what rounding leaves goes to the next sample.
    remainder: u64,
}

impl Profile {
    fn label(&self, frame: Frame) -> String {
        match self.stacks.function(frame) {
            function if function.path.is_empty() => function.name.clone(),
            function => format!("{} ({}:{})", function.name, function.path, function.line),
        }
    }

    pub fn write_firefox(&self, writer: impl Write) -> io::Result<()> {
        let product = format!("Lazuli: {}", self.mode.title());
        let mut out = firefox::Profile::new(&product, self.started_at.into(), INTERVAL.into());
        out.set_symbolicated(true);
        let (start, categories) = (Timestamp::from_nanos_since_reference(0), categories(&mut out));
        let process = out.add_process("Ruby", std::process::id(), start);
        let unit = if self.mode == Mode::Allocations { 1 } else { INTERVAL.as_nanos() as u64 };
        let mut tracks = Vec::<Track>::new();
        let add_track = |out: &mut firefox::Profile, name: &str, number: usize| {
            let thread = out.add_thread(process, number as u32 + 1, start, false);
            out.set_thread_name(thread, name);
            out.add_initial_visible_thread(thread);
            if self.mode == Mode::Allocations {
                out.set_thread_samples_weight_type(thread, WeightType::Bytes);
            }
            Track { thread, remainder: unit / 2 }
        };

        // For each node that has samples: its track, and its stack there.
        let mut places: Vec<Option<(usize, Option<StackHandle>)>> = Vec::new();
        for (node, weight) in self.stacks.nodes.iter().zip(self.total_weights()) {
            let place = match node.parent.and_then(|parent| places[parent as usize]) {
                _ if weight == 0 => None,
                None => {
                    tracks.push(add_track(&mut out, &self.label(node.frame), tracks.len()));
                    Some((tracks.len() - 1, None))
                }
                Some((track, parent)) => {
                    let info = FrameInfo {
                        frame: firefox::Frame::Label(out.intern_string(&self.label(node.frame))),
                        category_pair: categories[node.frame.tier as usize][usize::from(node.frame.is_inlined)],
                        flags: FrameFlags::empty(),
                    };
                    let frame = out.intern_frame(tracks[track].thread, info);
                    Some((track, Some(out.intern_stack(tracks[track].thread, parent, frame))))
                }
            };
            places.push(place);
        }
        // The viewer refuses a profile with no thread.
        if tracks.is_empty() {
            add_track(&mut out, "main", 0);
        }

        for sample in &self.samples {
            let Some((track, stack)) = places[sample.stack as usize] else { continue };
            let Track { thread, remainder } = &mut tracks[track];
            *remainder += sample.weight;
            let at = Timestamp::from_nanos_since_reference(sample.at.as_nanos() as u64);
            let is_running =
                self.mode != Mode::Allocations && self.stacks.node(sample.stack).frame.tier != Tier::Waiting;
            while *remainder >= unit {
                let weight = (*remainder / unit).min(i32::MAX as u64);
                *remainder -= weight * unit;
                let cpu = CpuDelta::from_nanos(if is_running { weight * unit } else { 0 });
                out.add_sample(*thread, at, stack, cpu, weight as i32);
            }
        }
        Ok(serde_json::to_writer(writer, &out)?)
    }
}
