//! The optimizer layer: builds the IR by interpreting bytecode abstractly, guided by the profile.
//!
//! Inlining, folding, the removal of guards and loads, unboxing, range analysis and escape analysis all happen in
//! this one walk, so each sees what the others have found. At a loop's head the walk assumes the best. If a back
//! edge disagrees, it notes a hint and the whole graph is built again; that costs far less than Cranelift does.
//!
//! Code that cannot be reached is walked in a dead state, whose nodes join no block.

mod blocks;
mod calls;
mod exits;
mod frames;
mod instructions;
mod intrinsics;
mod loops;
mod merge;
mod objects;
mod state;
mod types;
mod values;

use std::collections::BTreeMap;
use std::rc::Rc;

use lazuli_interp::tier::Change;
use lazuli_interp::{Code, Cx, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Flow;
use crate::ir::{Graph, Id, Op, Rep};
use crate::stats::{Counter, Counters};
use crate::unit::{AREA_START, Assumption, Tables, Unit};
use loops::{Hints, OpenLoop};
use state::State;
use types::Type;

/// The blame at which an instruction gets a slow path in place of its exits.
pub const BLAME_FOR_SLOW_PATH: u8 = 3;
/// After this many builds, loops assume nothing.
const OPTIMISTIC_BUILDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caution {
    /// A path that has never run is an exit.
    Normal,
    EveryPath,
    GuessNothing,
}

pub struct Request<'a> {
    pub unit: &'a Unit,
    pub caution: Caution,
    pub counters: Option<&'a Counters>,
    pub blame: &'a FxHashMap<(Code, u32), u8>,
}

#[derive(Default)]
pub struct Built {
    pub graph: Graph,
    pub tables: Tables,
    pub assumptions: FxHashSet<Assumption>,
    pub referenced: Vec<Value>,
}

/// What is kept from one build to the next.
#[derive(Default)]
struct Memory {
    hints: Hints,
    flows: FxHashMap<Code, Rc<Flow>>,
    assumes_nothing: bool,
}

/// The progress of the walk through one frame's bytecode.
#[derive(Default)]
struct Walk {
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
        };
        builder.add_node(Op::Constant(Value::NIL.bits()), Rep::Tagged, &[], Type::of_kinds(types::NIL));
        builder.built.graph.area_bytes = AREA_START;
        builder.state.block = Some(builder.new_block(false));
        builder
    }

    fn finish(mut self) -> Built {
        let (graph, unit) = (&mut self.built.graph, self.request.unit);
        graph.addresses.alarm = self.cx.interrupter.alarm_address();
        graph.addresses.unit = std::ptr::from_ref(unit) as usize;
        graph.addresses.interpreter =
            unit.target.entry.is_none().then(|| lazuli_interp::run::interpreter_entry(unit.target.code) as usize);
        self.built.tables.offsets = graph.reservations.iter().map(|reservation| reservation.offset).collect();
        self.built.referenced.extend(unit.target.entry.and_then(|head| head.block).map(Code::value));
        self.built
    }

    /// Walks the newest frame from its PC until every path has left it.
    fn walk(&mut self) {
        self.walks.push(Walk::default());
        let mut pc = self.frame().pc;
        let flow = self.frame().info.flow.clone();
        loop {
            let waiting = self.walk_here().pending.remove(&pc).unwrap_or_default();
            if !waiting.is_empty() {
                let falling = self.take_state();
                self.merge_at(pc, waiting.into_iter().chain([falling]).collect());
            }
            if self.is_alive() {
                self.frame_mut().pc = pc;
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

    /// Where to go on once a path has ended at `pc`. A loop's head that a back edge is waiting at, because the loop
    /// was entered in the middle or its first round is being peeled, comes after the rest of that loop.
    fn next_waiting(&mut self, pc: u32, flow: &Flow) -> Option<u32> {
        let walk = self.walk_here();
        let forward = walk.pending.range(pc + 1..).next().map(|(&next, _)| next);
        let back = walk.pending.range(..=pc).next_back().map(|(&head, _)| head);
        let back = back.filter(|head| forward.is_none_or(|next| next > flow.loops[head]));
        walk.laps += u32::from(back.is_some());
        self.close_loops(back.or(forward)?);
        back.or(forward)
    }

    fn walk_here(&mut self) -> &mut Walk {
        self.walks.last_mut().expect("a frame is being walked")
    }

    fn assume(&mut self, change: Change) {
        self.built.assumptions.insert(Assumption { change, lookup: None });
    }

    fn count(&mut self, counter: Counter) {
        if let Some(counters) = self.request.counters {
            self.emit(Op::Count(counters.address(counter)), Rep::None, &[]);
        }
    }

    fn flow_of(&mut self, code: Code) -> Rc<Flow> {
        self.built.referenced.push(code.value());
        code.link(self.cx);
        self.memory.flows.entry(code).or_insert_with(|| Rc::new(Flow::new(self.cx, code))).clone()
    }
}
