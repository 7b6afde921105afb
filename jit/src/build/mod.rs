//! The optimizer layer: builds the IR by interpreting bytecode abstractly, guided by the profile.
//!
//! Inlining, folding, the removal of guards and loads, unboxing, range analysis and escape analysis all happen in
//! this one walk, so each sees what the others have found. At a loop's head the walk assumes the best. If a back
//! edge disagrees, it notes a hint and the whole graph is built again; that costs far less than Cranelift does.
//!
//! Code that cannot be reached is walked in a dead state, whose nodes join no block.

mod arguments;
mod blocks;
mod calls;
mod closures;
mod debts;
mod exits;
mod floats;
mod frames;
mod inlining;
mod instructions;
mod intrinsics;
mod jumps;
mod liveness;
mod loans;
mod long_loops;
mod loops;
mod merge;
mod objects;
mod specials;
mod state;
mod tallies;
mod types;
mod values;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use lazuli_interp::bytecode::Opcode;
use lazuli_interp::tier::Change;
use lazuli_interp::{Code, Cx, Gc, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assumption::{Assumption, Lookup};
use crate::flow::Flow;
use crate::ir::{Graph, Id, Op, Rep};
use crate::unit::{AREA_START, Reason, Tables, Unit};
use crate::{Jit, Pass};
use loans::{Cloned, Loan};
use loops::{Hints, OpenLoop};
use state::State;
use types::Type;

/// The builder recurses as it inlines.
pub const STACK_NEEDED: usize = 256 * 1024;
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

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub jit: &'a Jit,
    pub unit: Gc<Unit>,
    /// Whether it is for the quick tier, which inlines little.
    pub is_quick: bool,
    pub caution: Caution,
    /// For an iterator's loop: its block, and the blocks that each yields to in turn.
    pub blocks: &'a [Code],
    /// What a clone borrows from its caller.
    pub loans: &'a [Loan],
}

#[derive(Default)]
pub struct Built {
    pub graph: Graph,
    pub tables: Tables,
    pub assumptions: FxHashSet<Assumption>,
    pub inlined: FxHashSet<Code>,
    pub clones: Vec<(Gc<Unit>, Built)>,
    /// The names of the functions that it calls, where it is to be dumped.
    pub functions: FxHashMap<u64, String>,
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
}

/// The progress of the walk through one frame's bytecode.
#[derive(Default)]
struct Walk {
    pc: u32,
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
    cx: &'a mut Cx,
    request: &'a Request<'a>,
    memory: &'a mut Memory,
    built: Built,
    /// What holds of each node everywhere.
    types: Vec<Type>,
    constants: FxHashMap<(Op, Rep), Id>,
    /// For a test of what kind a value is: the value, and the kinds for which it is true.
    kind_tests: FxHashMap<Id, (Id, u8)>,
    state: State,
    /// One for each of the state's frames.
    walks: Vec<Walk>,
    /// While there is a slow path: the states in which a check has failed.
    misses: Option<Vec<State>>,
    inlined_instructions: usize,
    loops_opened: u32,
    /// The count of nodes at the last call, outside cold code, that may run Ruby.
    last_call: usize,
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
    /// Indexes into the memory's clones.
    used_clones: Vec<usize>,
    /// The offset of room in the area for one call's operands.
    scratch: Option<u32>,
    /// For an iterator: the offset in the area of the rounds that this call may still make.
    rounds_left: Option<u32>,
}

/// Stands in a register that is not live.
const DEAD: Id = Id(0);

pub fn build(cx: &mut Cx, request: &Request) -> Built {
    let mut memory = Memory::default();
    for attempt in 0.. {
        memory.assumes_nothing = attempt >= OPTIMISTIC_BUILDS;
        let mut builder = Builder::new(cx, request, &mut memory);
        builder.start_outermost_frame();
        builder.walk();
        if !builder.must_rebuild {
            return builder.finish();
        }
    }
    unreachable!("a build that assumes nothing needs no other")
}

impl<'a> Builder<'a> {
    fn new(cx: &'a mut Cx, request: &'a Request<'a>, memory: &'a mut Memory) -> Builder<'a> {
        let mut builder = Builder {
            cx,
            request,
            memory,
            built: Built::default(),
            types: Vec::new(),
            constants: FxHashMap::default(),
            kind_tests: FxHashMap::default(),
            state: State::default(),
            walks: Vec::new(),
            misses: None,
            inlined_instructions: 0,
            loops_opened: 0,
            last_call: 0,
            must_rebuild: false,
            is_held_back: request.unit.target.code.parent.is_some().into(),
            has_closures: false,
            is_joining: false,
            has_identified_floats: false,
            loans: Vec::new(),
            used_clones: Vec::new(),
            scratch: None,
            rounds_left: None,
        };
        builder.add_node(Op::Constant(Value::NIL.bits()), Rep::Tagged, &[], Type::of_kinds(types::NIL));
        builder.built.graph.area_bytes = AREA_START;
        builder.state.block = Some(builder.new_block(false));
        builder
    }

    fn finish(self) -> Built {
        let (mut built, &Request { jit, unit, .. }) = (self.built, self.request);
        let (graph, tables) = (&mut built.graph, &mut built.tables);
        graph.addresses.alarm = self.cx.interrupter.alarm_address();
        graph.addresses.unit = unit.value().bits() as usize;
        graph.addresses.guards_until_exit = jit.config.exit_every.map(|_| jit.guards_until_exit.as_ptr() as usize);
        graph.addresses.fuel =
            (self.request.is_quick && self.is_held_back.get()).then(|| unit.gauge.fuel.as_ptr() as usize);
        graph.is_entry_point = unit.target.entry.is_none() && unit.borrows_from.is_none();
        tables.offsets = graph.reservations.iter().map(|reservation| reservation.offset).collect();
        tables.referenced.sort_unstable_by_key(|value| value.bits());
        tables.referenced.dedup();
        tables.referenced.shrink_to_fit();
        tables.exits.shrink_to_fit();
        tables.sites.shrink_to_fit();
        let mut all = std::mem::take(&mut tables.snapshots);
        tables.snapshots.resize_with(all.len(), Default::default);
        for index in graph.exits.iter().map(|&index| index as usize) {
            if !all[index].frames.is_empty() {
                tables.snapshots[index] = std::mem::take(&mut all[index]);
            }
        }
        let used = self.memory.clones.drain(..).enumerate().filter(|(index, _)| self.used_clones.contains(index));
        built.clones = used.map(|(_, clone)| (clone.unit, clone.built)).collect();
        built
    }

    fn has(&self, pass: Pass) -> bool {
        self.request.jit.config.has(pass) && !(self.request.is_quick && matches!(pass, Pass::Hoist | Pass::Lend))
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
                self.stop_if_too_long();
            }
            if self.is_alive() {
                if let Some(&end) = flow.loops.get(&pc) {
                    self.enter_loop(pc, end);
                }
                self.instruction(self.code().op(pc));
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
            self.types.len() > MAX_NODES && self.state.frames.len() == 1 && self.code().body.ops.len() > ALWAYS_WHOLE;
        if is_too_long && self.code().op(self.frame().pc).code != Opcode::Catch {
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
        self.built.tables.referenced.push(value.into());
    }

    fn assume(&mut self, change: Change) {
        self.add_assumption(Assumption { change, lookup: None });
    }

    fn assume_lookup(&mut self, change: Change, lookup: Lookup) {
        self.add_assumption(Assumption { change, lookup: Some(lookup) });
    }

    fn add_assumption(&mut self, assumption: Assumption) {
        if self.built.assumptions.insert(assumption) {
            assumption.refer(&mut self.built.tables.referenced);
        }
    }

    fn flow_of(&mut self, code: Code) -> Rc<Flow> {
        self.refer_to(code);
        code.link(self.cx);
        self.memory.flows.entry(code).or_insert_with(|| Rc::new(Flow::new(self.cx, code))).clone()
    }
}
