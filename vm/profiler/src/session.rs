//! Shares samples and waits out to the recordings that are under way.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use lazuli_cfuncs::observing::{self, current_thread};
use lazuli_interp::{Cx, Trace, Tracer, Value};
use rustc_hash::FxHashMap;

use crate::capture::{Capture, Entry, Registers};
use crate::profile::Mode;
use crate::profiler::RecordingId;
use crate::recording::{Recording, Request};
use crate::sampler::{Activity, Sampler};
use crate::stacks::{NodeId, Resolver, Tier};
use crate::ticker::{PERIOD, Stretch};

/// The mean bytes between samples of allocation. A profile of them starts with the least, and aims at so many samples
/// before it gets to the most. The other profiles need them only to tell whose fault a collection is.
const ALLOCATION_INTERVALS: (usize, usize) = (512, 256 << 10);
const ALLOCATION_SAMPLES: u64 = 4096;
/// A profile of time that has so many periods in it can do with samples that are further apart, up to a limit.
const PERIODS_FOR_EACH_STRIDE: u64 = 500;
const LONGEST_STRIDE: u64 = 10;
/// How many of the latest samples of allocation share a collection, at most.
const MOST_CULPRITS: usize = 64;

/// What there is while any recording is under way.
pub struct Session {
    pub sampler: Sampler,
    pub resolver: Resolver,
    pub recordings: BTreeMap<RecordingId, Recording>,
    scratch: Vec<Entry>,
    /// The samples of allocation since the last collection, with their bytes. They share the next one, if they make it
    /// due. The poll that starts it is often on another line.
    allocations: Vec<(NodeId, u64)>,
    /// Each fiber that is waiting, and since when.
    waits: FxHashMap<Value, Instant>,
    /// Waits are sampled too: the one that takes these over a period gets them all.
    unplaced_wait: Duration,
    unplaced_idle: Duration,
    stopped_since: Instant,
}

// SAFETY: it reports every cell that it keeps, but for those that the resolver forgets. The sampler has none by then.
unsafe impl Trace for Session {
    fn trace(&self, tracer: &mut Tracer) {
        self.resolver.trace(tracer);
        self.waits.keys().for_each(|fiber| fiber.trace(tracer));
        self.recordings.values().for_each(|recording| recording.ignored_threads.trace(tracer));
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

impl Session {
    pub fn new(cx: &Cx) -> Session {
        Session {
            sampler: Sampler::new(cx, ALLOCATION_INTERVALS.1),
            resolver: Resolver::default(),
            recordings: BTreeMap::new(),
            scratch: Vec::with_capacity(2 * Capture::MOST_ENTRIES),
            allocations: Vec::new(),
            waits: FxHashMap::default(),
            unplaced_wait: Duration::ZERO,
            unplaced_idle: Duration::ZERO,
            stopped_since: Instant::now(),
        }
    }

    pub fn start(&mut self, cx: &Cx, id: RecordingId, request: Request) -> io::Result<()> {
        if request.mode != Mode::Allocations {
            self.sampler.prepare()?;
        }
        self.drain(cx);
        let others = observing::fibers_of_other_threads(cx);
        for &fiber in &others {
            self.waits.entry(fiber).or_insert_with(Instant::now);
        }
        let ignored = others.into_iter().filter(|_| request.ignores_other_threads).filter_map(observing::thread_of);
        let ignored = ignored.collect();
        self.recordings.insert(id, Recording::new(request, ignored));
        self.set_pace();
        Ok(())
    }

    pub fn stand_still(&mut self) {
        self.sampler.pause();
        self.stopped_since = Instant::now();
    }

    /// Nothing waits for the time that the host has had control.
    pub fn return_from_host(&mut self) {
        let away = self.stopped_since.elapsed();
        self.waits.values_mut().for_each(|since| *since += away);
    }

    pub fn wake(&mut self) {
        self.unplaced_idle += self.stopped_since.elapsed();
    }

    pub fn start_over_after_fork(&mut self) {
        self.sampler.start_over_after_fork();
        self.waits.clear();
        for recording in self.recordings.values_mut() {
            let mut request = std::mem::take(&mut recording.request);
            request.destination = request.destination.map(|it| it.for_process(std::process::id()));
            *recording = Recording::new(request, Vec::new());
        }
        self.set_pace();
    }

    pub fn allocation_interval(&self) -> usize {
        let (least, most) = ALLOCATION_INTERVALS;
        let counted = self.recordings.values().filter(|it| it.request.mode == Mode::Allocations);
        counted
            .map(|it| ((it.total / ALLOCATION_SAMPLES) as usize).clamp(least, most))
            .min()
            .unwrap_or(most * self.stride())
    }

    /// How many times further apart than at the start the samples may be, for every profile of time.
    fn stride(&self) -> usize {
        let timed = self.recordings.values().filter(|it| it.request.mode != Mode::Allocations);
        let shortest = timed.map(|it| it.total).min().unwrap_or(0);
        (1 + shortest / nanoseconds(PERIOD) / PERIODS_FOR_EACH_STRIDE).min(LONGEST_STRIDE) as usize
    }

    fn set_pace(&mut self) {
        self.sampler.buffer().allocation_interval = self.allocation_interval();
        self.sampler.set_period(PERIOD * self.stride() as u32);
    }

    pub fn running_stack(&mut self, cx: &Cx) -> NodeId {
        self.scratch.clear();
        if let Some(capture) = Capture::new(&mut self.scratch) {
            // SAFETY: the VM itself has called, and before a collection if there is one.
            Registers::here(|registers| unsafe { capture.running(cx, registers) });
        }
        let root = root_of(cx, &mut self.resolver, current_thread(cx));
        self.resolver.resolve(cx, root, &self.scratch)
    }

    /// The samples are all of the current thread, since this comes before each switch.
    pub fn drain(&mut self, cx: &Cx) {
        let mut buffer = self.sampler.buffer();
        if buffer.samples.is_empty() {
            return;
        }
        let thread = current_thread(cx);
        let root = root_of(cx, &mut self.resolver, thread);
        for sample in &buffer.samples {
            let stack = self.resolver.resolve(cx, root, &buffer.entries[sample.entries.clone()]);
            let stacks = &mut self.resolver.stacks;
            let mut add = |stack, weigh: &dyn Fn(Mode) -> u64| {
                for recording in watching(&mut self.recordings, thread) {
                    recording.add(stack, sample.at, weigh(recording.request.mode));
                }
            };
            let Stretch { cpu, blocked, preempted } = sample.time;
            // The collector and the compiler wait only for their own threads.
            let busy = |mode| match mode {
                Mode::Cpu => nanoseconds(cpu),
                Mode::Delay => nanoseconds(cpu + blocked),
                Mode::Wall => nanoseconds(cpu + blocked + preempted),
                Mode::Allocations => 0,
            };
            match sample.activity {
                Activity::Running => {
                    let waited = |mode| if matches!(mode, Mode::Wall | Mode::Delay) { nanoseconds(blocked) } else { 0 };
                    add(stack, &|mode| busy(mode) - waited(mode));
                    if !blocked.is_zero() {
                        add(stacks.with_note(stack, Tier::Waiting), &waited);
                    }
                }
                Activity::Compiling => add(stacks.with_note(stack, Tier::Compiler), &busy),
                Activity::Collecting => {
                    let all: f64 = self.allocations.iter().map(|&(_, bytes)| bytes as f64).sum();
                    for &(culprit, bytes) in &self.allocations {
                        add(stacks.with_note(culprit, Tier::Collector), &|mode| {
                            (busy(mode) as f64 * bytes as f64 / all) as u64
                        });
                    }
                }
                Activity::Allocating => {
                    if self.allocations.len() == MOST_CULPRITS {
                        self.allocations.remove(0);
                    }
                    self.allocations.push((stack, sample.bytes as u64));
                    add(stack, &|mode| if mode == Mode::Allocations { sample.bytes as u64 } else { 0 });
                }
            }
        }
        buffer.samples.clear();
        buffer.entries.clear();
        drop(buffer);
        self.set_pace();
    }

    pub fn start_collection(&mut self, cx: &Cx) {
        self.sampler.buffer().is_collecting = true;
        self.drain(cx);
        if self.allocations.is_empty() || !cx.heap.wants_collection() {
            self.allocations = vec![(self.running_stack(cx), 1)];
        }
    }

    pub fn end_collection(&mut self, cx: &Cx) {
        self.sampler.buffer().is_collecting = false;
        self.drain(cx);
        self.allocations.clear();
    }

    pub fn start_wait(&mut self, cx: &Cx) {
        if let Some(fiber) = observing::live_fiber(cx) {
            self.waits.entry(fiber).or_insert_with(Instant::now);
        }
    }

    /// A fiber's stack is as it was while it waited, so it needs a look only now. If the whole VM was idle, that is
    /// charged to the fiber that goes on first, whose wait has held the program up.
    pub fn end_wait(&mut self, cx: &Cx) {
        let since = observing::live_fiber(cx).and_then(|fiber| self.waits.remove(&fiber));
        self.unplaced_wait += since.map_or(Duration::ZERO, |since| since.elapsed());
        let [waited, idled] = [&mut self.unplaced_wait, &mut self.unplaced_idle]
            .map(|time| if *time < PERIOD { Duration::ZERO } else { std::mem::take(time) });
        for (mode, time) in [(Mode::Wall, waited), (Mode::Delay, idled)] {
            if !time.is_zero() && self.has(mode) {
                let stack = self.running_stack(cx);
                self.add_wait(mode, current_thread(cx), stack, time);
            }
        }
    }

    fn has(&self, mode: Mode) -> bool {
        self.recordings.values().any(|recording| recording.request.mode == mode)
    }

    /// For a wait that ends now.
    fn add_wait(&mut self, mode: Mode, thread: Value, stack: NodeId, time: Duration) {
        let (stack, now) = (self.resolver.stacks.with_note(stack, Tier::Waiting), Instant::now());
        for recording in watching(&mut self.recordings, thread).filter(|it| it.request.mode == mode) {
            let time = time.min(now - recording.started);
            recording.add(stack, now - time, nanoseconds(time));
        }
    }

    /// Brings the recordings up to date, with the waits that are still going on.
    pub fn catch_up(&mut self, cx: &Cx, is_with_host: bool) {
        self.drain(cx);
        if !self.has(Mode::Wall) {
            return;
        }
        let now = if is_with_host { self.stopped_since } else { Instant::now() };
        let waits: Vec<_> =
            self.waits.iter_mut().map(|(&fiber, since)| (fiber, std::mem::replace(since, now))).collect();
        for (fiber, since) in waits {
            self.scratch.clear();
            let Some((thread, top)) = observing::thread_of(fiber).zip(observing::resting_record(fiber)) else {
                continue;
            };
            if let Some(capture) = Capture::new(&mut self.scratch) {
                // SAFETY: the fiber is suspended, and this session keeps it alive.
                unsafe { capture.in_calls(top) };
            }
            let root = root_of(cx, &mut self.resolver, thread);
            let stack = self.resolver.resolve(cx, root, &self.scratch);
            self.add_wait(Mode::Wall, thread, stack, now.saturating_duration_since(since));
        }
    }
}

fn root_of(cx: &Cx, resolver: &mut Resolver, thread: Value) -> NodeId {
    resolver.stacks.root(observing::thread_name(cx, thread).as_deref().unwrap_or("unnamed threads"))
}

fn watching(recordings: &mut BTreeMap<RecordingId, Recording>, thread: Value) -> impl Iterator<Item = &mut Recording> {
    recordings.values_mut().filter(move |recording| !recording.ignored_threads.contains(&thread))
}
