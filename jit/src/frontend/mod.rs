//! The frontend: builds the IR by interpreting bytecode abstractly, guided by the profile.
//!
//! It inlines calls and keeps new objects virtual as it goes, and follows the types that both depend on. An inlined
//! call shows what its arguments are used for, and a virtual argument which call comes next, so the two reach their
//! fixed point in one walk. At a loop's head the walk assumes the best. If a back edge disagrees, it notes a hint and
//! the graph is built again.
//!
//! Code that cannot be reached is walked in a dead state, whose nodes join no block.

mod arguments;
mod blocks;
mod calling;
mod calls;
mod closures;
mod counters;
mod deferred_stores;
mod escape;
mod exits;
mod floats;
mod flow;
mod frames;
mod inlining;
mod instructions;
mod intrinsics;
mod jumps;
mod liveness;
mod loans;
mod long_loops;
mod loops;
mod megamorphic;
mod merge;
mod positions;
mod profiling;
mod specials;
mod state;
mod values;
mod variables;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use counters::Finding;
use flow::Flow;
pub use inlining::take_snapshot;
use lazuli_interp::abi::{CallSite, InlinedFrame, Opcode, Value};
use loans::{Cloned, Loan};
use loops::{Hints, OpenLoop};
use rustc_hash::{FxHashMap, FxHashSet};
use state::State;

use crate::config::Passes;
use crate::hir::frame_state::Reason;
use crate::hir::types::{self, Type};
use crate::hir::{Addresses, BlockId, Graph, Id, Op, PositionId, Rep};
use crate::profile::{Broker, Code, CodeProfile, Counts, Handle, Method};
use crate::runtime::assumption::Assumption;
use crate::runtime::unit::{AREA_START, Unit};
use crate::{Config, Pass};

/// After this many builds, loops assume nothing.
const OPTIMISTIC_BUILDS: usize = 12;
/// Past this size of the graph, paths go on in the interpreter: Cranelift's time grows faster than its input.
const MAX_NODES: usize = 30_000;
/// A body of no more instructions is compiled whole, however much it inlines.
const ALWAYS_WHOLE: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caution {
    /// A path that has never run is an exit.
    Normal,
    EveryPath,
    GuessNothing,
}

/// What a compilation may cost.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Effort {
    /// The quick tier, which inlines little.
    #[default]
    Quick,
    /// The full optimizer, with a part of its budget for inlining.
    Moderate,
    Full,
}

/// What one piece of machine code is compiled from, and for.
#[derive(Clone, Copy)]
pub struct Start {
    pub unit: Handle<Unit>,
    pub code: Code,
    pub head: Option<LoopHead>,
    pub addresses: Addresses,
    /// Where the code's address will be.
    pub entry_cell: usize,
}

#[derive(Clone, Copy)]
pub struct LoopHead {
    pub pc: u32,
    /// The frame is on the heap.
    pub is_kept: bool,
    /// The code of the block that an iterator was given.
    pub block: Option<Code>,
}

#[derive(Clone)]
pub struct Request {
    pub config: Arc<Config>,
    pub passes: Passes,
    pub start: Start,
    /// The address of the first of the JIT's counters.
    pub counters: usize,
    /// That of the count of instructions that this tier has run, where the report needs it.
    pub work_counter: Option<usize>,
    pub effort: Effort,
    pub caution: Caution,
    /// For an iterator's loop: its block, and the blocks that each yields to in turn.
    pub blocks: Vec<Code>,
}

/// What goes with the machine code when it is installed.
#[derive(Default)]
pub struct Tables {
    /// Every cell, class and symbol that its code, tables and assumptions name.
    pub referenced: Vec<Value>,
    pub assumptions: FxHashSet<Assumption>,
    pub sites: Vec<CallSite<Method>>,
    pub frames: Vec<InlinedFrame<Code>>,
    pub findings: Vec<Finding>,
    pub counts: Counts,
    /// For each lookup of a Symbol in a Hash, the position where it last found that.
    pub hints: Vec<Arc<AtomicU32>>,
}

pub struct Built {
    pub unit: Handle<Unit>,
    pub graph: Graph,
    pub tables: Tables,
    pub inlined: Vec<Code>,
    pub is_dumped: bool,
    /// For a clone: a bit for each register whose borrowed object it allocates on a usual path.
    kept_loans: u64,
    writes_to_loans: bool,
}

/// What is kept from one build to the next.
#[derive(Default)]
struct Memory {
    hints: Hints,
    flows: FxHashMap<Code, Rc<Flow>>,
    assumes_nothing: bool,
    clones: Vec<Cloned>,
    /// What this job has found out beyond each body's summary.
    keeps: FxHashMap<Code, u64>,
}

/// The progress of the walk through one frame's bytecode.
#[derive(Default)]
struct Walk {
    pc: u32,
    /// That of the instruction, with its line.
    position: Option<(PositionId, i32)>,
    /// The states that wait at each later instruction.
    pending: BTreeMap<u32, Vec<State>>,
    loops: Vec<OpenLoop>,
    /// How often the walk has gone back to a loop's head, which tells the copies of some code apart.
    laps: u32,
    /// The states that leave the frame, without it, and their values.
    returns: Vec<(State, Id)>,
    /// The states in which a `break` ends the present instruction, and their values.
    breaks: Vec<(State, Id)>,
}

struct Builder<'a> {
    vm: &'a Broker<'a>,
    request: &'a Request,
    memory: &'a mut Memory,
    graph: Graph,
    tables: Tables,
    inlined: Vec<Code>,
    state: State,
    /// One for each of the state's frames.
    walks: Vec<Walk>,
    /// While there is a slow path: the states in which a check has failed.
    misses: Option<Vec<State>>,
    inlined_instructions: usize,
    loops_opened: u32,
    /// The count of nodes at the last call, outside cold code, that may run Ruby.
    last_call: usize,
    /// The same for the last assignment to a variable in memory.
    last_assignment: usize,
    must_rebuild: bool,
    /// Whether the full optimizer would do more than this quick build. For a block, it may inline that.
    is_held_back: Cell<bool>,
    has_closures: bool,
    /// While paths are being made to agree.
    is_joining: bool,
    /// Since the last instruction ended.
    has_identified_floats: bool,
    /// The objects that a clone has borrowed.
    loans: Vec<(Loan, Id)>,
    kept_loans: u64,
    writes_to_loans: bool,
    /// Indexes into the memory's clones.
    used_clones: Vec<usize>,
    /// The offset of room in the area for one call's operands.
    scratch: Option<u32>,
    /// For an iterator: the offset in the area of the rounds that this call may still make.
    rounds_left: Option<u32>,
    /// The builtin whose specialization is being built.
    specializing: Option<Method>,
    last_work_count: Option<(BlockId, Id)>,
}

/// Stands in a register that is not live.
const DEAD: Id = Id(0);

/// The unit's graph, and then those of its clones.
pub fn build(vm: &Broker, request: &Request) -> Vec<Built> {
    build_borrowing(vm, request, &[])
}

fn build_borrowing(vm: &Broker, request: &Request, loans: &[Loan]) -> Vec<Built> {
    let mut memory = Memory::default();
    for attempt in 0.. {
        memory.assumes_nothing = attempt >= OPTIMISTIC_BUILDS;
        let mut builder = Builder::new(vm, request, &mut memory);
        builder.start_outermost_frame(loans);
        builder.walk();
        if !builder.must_rebuild {
            return builder.finish();
        }
    }
    unreachable!("a build that assumes nothing needs no other")
}

impl<'a> Builder<'a> {
    fn new(vm: &'a Broker<'a>, request: &'a Request, memory: &'a mut Memory) -> Builder<'a> {
        let mut builder = Builder {
            vm,
            request,
            memory,
            graph: Graph::default(),
            tables: Tables::default(),
            inlined: Vec::new(),
            state: State::default(),
            walks: Vec::new(),
            misses: None,
            inlined_instructions: 0,
            loops_opened: 0,
            last_call: 0,
            last_assignment: 0,
            kept_loans: 0,
            writes_to_loans: false,
            must_rebuild: false,
            is_held_back: request.start.code.parent().is_some().into(),
            has_closures: false,
            is_joining: false,
            has_identified_floats: false,
            loans: Vec::new(),
            used_clones: Vec::new(),
            scratch: None,
            rounds_left: None,
            specializing: None,
            last_work_count: None,
        };
        builder.graph.add(Op::Constant(Value::NIL.bits()), Rep::Tagged, &[], Type::of_kinds(types::NIL));
        builder.graph.area_bytes = AREA_START;
        builder.state.block = Some(builder.new_block(false));
        builder
    }

    fn finish(self) -> Vec<Built> {
        let Builder { mut graph, mut tables, inlined, kept_loans, writes_to_loans, request, .. } = self;
        let start = request.start;
        let may_be_promoted = request.is_quick() && self.is_held_back.get();
        graph.addresses = Addresses { fuel: start.addresses.fuel.filter(|_| may_be_promoted), ..start.addresses };
        if !may_be_promoted {
            tables.counts = Counts::default();
            for block in &mut graph.blocks {
                block.body.retain(|id| !matches!(graph.nodes[id.index()].op, Op::Profile(_)));
            }
        }
        graph.is_entry_point = start.head.is_none() && self.loans.is_empty();
        let used = self.memory.clones.drain(..).enumerate().filter(|(index, _)| self.used_clones.contains(index));
        let clones: Vec<_> = used.map(|(_, clone)| clone.built).collect();
        tables.referenced.extend(clones.iter().map(|clone| clone.unit.value()));
        tables.referenced.extend(graph.positions.iter().map(|position| position.subject));
        tables.referenced.sort_unstable_by_key(|value| value.bits());
        tables.referenced.dedup();
        let own = Built { unit: start.unit, graph, tables, inlined, is_dumped: false, kept_loans, writes_to_loans };
        std::iter::once(own).chain(clones).collect()
    }

    fn has(&self, pass: Pass) -> bool {
        self.request.passes.has(pass)
    }

    fn profile(&self) -> &CodeProfile {
        &self.frame().info.profile
    }

    /// Walks the newest frame from its PC until every path has left it.
    fn walk(&mut self) {
        self.walks.push(Walk::default());
        self.walk_until(u32::MAX);
    }

    /// Goes on with the paths that reach `end`. Those that jump past it are left pending.
    fn walk_until(&mut self, end: u32) {
        let mut pc = self.frame().pc;
        let flow = self.frame().info.flow.clone();
        while pc <= end {
            let waiting = self.walk_here().pending.remove(&pc).unwrap_or_default();
            if !waiting.is_empty() {
                let falling = self.take_state();
                self.merge_at(pc, waiting.into_iter().chain([falling]).collect());
            }
            if pc == end {
                break;
            }
            if self.is_alive() {
                (self.frame_mut().pc, self.walk_here().pc) = (pc, pc);
                self.note_position();
                self.stop_if_too_long();
            }
            if self.is_alive() {
                if let Some(&end) = flow.loops.get(&pc) {
                    self.enter_loop(pc, end);
                }
                self.count_work(self.profile().op(pc));
                self.instruction(self.profile().op(pc));
            }
            match if self.is_alive() { Some(pc + 1) } else { self.next_waiting(pc, &flow) } {
                Some(next) => pc = next,
                None => break,
            }
        }
        self.close_loops(u32::MAX);
    }

    /// What is inlined has a budget of its own, and a handler cannot be left before it has caught.
    fn stop_if_too_long(&mut self) {
        let is_too_long =
            self.size() > MAX_NODES && self.state.frames.len() == 1 && self.code().body().ops.len() > ALWAYS_WHOLE;
        if is_too_long && self.profile().op(self.frame().pc).code != Opcode::Catch {
            self.state.snapshot = None;
            self.exit(Reason::TooLong);
        }
    }

    /// Where to go on once a path has ended at `pc`. A loop's head that a back edge is waiting at, because the loop
    /// was entered in the middle or its first round is being peeled, comes after the rest of that loop.
    fn next_waiting(&mut self, pc: u32, flow: &Flow) -> Option<u32> {
        let walk = self.walk_here();
        let forward = walk.pending.range(pc + 1..).next().map(|(&next, _)| next);
        let back = walk.pending.range(..=pc).next_back().map(|(&head, _)| head);
        let back = back.filter(|head| forward.is_none_or(|next| next > flow.loops[head]));
        walk.laps = walk.laps.wrapping_add(back.is_some().into());
        self.close_loops(back.or(forward)?);
        back.or(forward)
    }

    fn walk_here(&mut self) -> &mut Walk {
        self.walks.last_mut().expect("a frame is being walked")
    }

    /// Keeps a cell or a Symbol alive for as long as the code.
    fn refer_to(&mut self, value: impl Into<Value>) {
        self.tables.referenced.push(value.into());
    }

    fn assume(&mut self, assumption: Assumption) {
        if self.tables.assumptions.insert(assumption) {
            assumption.refer(&mut self.tables.referenced);
        }
    }

    fn flow_of(&mut self, code: Code) -> Rc<Flow> {
        self.memory.flows.entry(code).or_insert_with(|| Rc::new(Flow::new(self.vm.profile(code)))).clone()
    }
}
