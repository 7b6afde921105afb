//! Loops. A head assumes that nothing changes, apart from what hints from earlier builds say does.
//!
//! The first round of a small loop is peeled where it differs from the others: where a variable enters with a wider
//! type than it comes back with, or where the loop assigns variables in memory, which later rounds then have at hand.

use std::hash::BuildHasher;

use lazuli_interp::abi::Register;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::state::{Fact, Known, Object};
use super::{Builder, DEAD};
use crate::Pass;
use crate::hir::frame_state::{BLAME_OF_HOISTING, Form, Reason};
use crate::hir::types::Type;
use crate::hir::{BlockId, End, Id, Op, Regions, Rep};

const MAX_PEELED_NODES: usize = 600;

pub type Hints = FxHashMap<u64, Hint>;

#[derive(Default)]
pub struct Hint {
    peels: Option<bool>,
    /// The slots that change, and what they have on the back edges.
    varying: FxHashMap<u64, Type>,
    /// The slots whose objects cannot stay virtual.
    allocated: FxHashSet<u64>,
    frames_in_memory: FxHashSet<usize>,
    /// A variable has come back with another type than it entered with.
    changes_type: bool,
    /// A round makes the stores that the one before it has put off, so nothing is gained by carrying them.
    flushes_stores: bool,
}

/// What a head has assumed of a register, or of a field of a virtual object.
#[derive(Clone)]
enum Expected {
    Unchanged(Id),
    Parameter(Id),
    /// The fields come with the first slot that refers to the object.
    Object(Id, Option<(Form, Vec<Slot>)>),
}

/// Its name is the same in every build.
#[derive(Clone)]
struct Slot {
    name: u64,
    expected: Expected,
}

pub struct OpenLoop {
    head: u32,
    end: u32,
    name: u64,
    /// None while the first round is being peeled.
    block: Option<BlockId>,
    registers: Vec<(usize, usize, Slot)>,
    deferred: Vec<((Id, Register), Slot)>,
    in_memory: Vec<bool>,
    /// Where the frames that those stores go to are assumed to stay.
    frames: Vec<((Fact, Id), Known)>,
    /// The builder's counts when the loop was entered.
    nodes: usize,
    loops: u32,
    inlined_instructions: usize,
}

pub fn name_of(parts: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

impl Builder<'_> {
    fn hint(&mut self, name: u64) -> &mut Hint {
        self.memory.hints.entry(name).or_default()
    }

    pub(super) fn enter_loop(&mut self, head: u32, end: u32) {
        self.close_loops(head);
        self.keep_live_before(head);
        let peeled = self.walk_here().loops.pop_if(|open| open.head == head);
        let fresh_name = name_of((self.frame().info.name, head, self.walk_here().laps));
        let name = peeled.as_ref().map_or(fresh_name, |peeled| peeled.name);
        // Both copies inline the same calls.
        self.inlined_instructions =
            peeled.as_ref().map_or(self.inlined_instructions, |peeled| peeled.inlined_instructions);
        self.loops_opened += 1;
        let (nodes, loops, inlined_instructions) = (self.size(), self.loops_opened, self.inlined_instructions);
        let (registers, deferred, in_memory, frames) = Default::default();
        let mut open = OpenLoop {
            head,
            end,
            name,
            block: None,
            registers,
            deferred,
            in_memory,
            frames,
            nodes,
            loops,
            inlined_instructions,
        };
        if peeled.is_some() || self.hint(name).peels != Some(true) {
            self.open_loop(&mut open);
        }
        self.walk_here().loops.push(open);
    }

    fn open_loop(&mut self, open: &mut OpenLoop) {
        let assumes_nothing = self.memory.assumes_nothing;
        for index in 0..self.state.frames.len() {
            if assumes_nothing || self.hint(open.name).frames_in_memory.contains(&index) {
                self.move_to_memory(index);
            }
        }
        let live = |(index, frame): (usize, &super::frames::Frame)| {
            frame
                .registers
                .iter()
                .enumerate()
                .filter(|(_, id)| **id != DEAD)
                .map(|(at, &id)| (index, at, id))
                .collect::<Vec<_>>()
        };
        let registers = |this: &Self| this.state.frames.iter().enumerate().flat_map(live).collect::<Vec<_>>();
        self.is_joining = true;
        for (index, at, value) in registers(self) {
            self.allocate_hinted(open.name, name_of((index, at)), value, &mut FxHashSet::default());
        }
        self.is_joining = false;
        self.identify_shared_floats(DEAD, |_| true);
        if assumes_nothing || self.hint(open.name).flushes_stores || self.hint(open.name).peels != Some(true) {
            self.flush_stores(|_| true);
        }
        if self.has(Pass::Hoist) && !self.has_failed(BLAME_OF_HOISTING) {
            self.state.snapshot = None;
            let exit = self.exit_here(Reason::Hoisted);
            self.emit_with_exit(Op::LoopEntry, &[], exit);
        }
        let top = self.state.frames.len() - 1;
        let assigned: FxHashSet<_> = self.code().body().ops[open.head as usize..=open.end as usize]
            .iter()
            .filter_map(|op| op.written())
            .collect();
        let mut head = Head {
            name: open.name,
            block: self.new_block(self.state.is_cold),
            arguments: Vec::new(),
            objects: FxHashMap::default(),
        };
        for (index, at, value) in registers(self) {
            let slot = self.assume_slot(
                &mut head,
                name_of((index, at)),
                value,
                index == top && assigned.contains(&(at as u16)),
                at == 0,
            );
            open.registers.push((index, at, slot));
        }
        for at in 0..self.state.deferred.len() {
            let store = self.state.deferred[at];
            let slot = self.assume_slot(&mut head, name_of((usize::MAX, at)), store.value, false, false);
            self.state.deferred[at].value = slot.value();
            open.deferred.push((store.place, slot));
        }
        self.changed(if open.deferred.is_empty() { Regions::all() } else { Regions::FORWARD.complement() });
        let frames = self.state.facts.iter().filter(|((fact, _), _)| *fact == Fact::Current);
        open.frames = frames.map(|(&key, &known)| (key, known)).collect();
        self.end_block(End::Jump(head.block, head.arguments));
        open.registers.iter().for_each(|(index, at, slot)| self.state.frames[*index].registers[*at] = slot.value());
        (self.state.block, self.state.objects, open.block) = (Some(head.block), head.objects, Some(head.block));
        open.in_memory = self.state.frames.iter().map(|frame| frame.is_in_memory).collect();
    }

    fn new_parameter(&mut self, head: &mut Head, entering: Id, known: Type) -> Id {
        head.arguments.push(self.in_rep(entering, Self::rep_for(known)));
        self.new_phi(head.block, Self::rep_for(known), known)
    }

    fn allocate_hinted(&mut self, name: u64, slot: u64, value: Id, seen: &mut FxHashSet<Id>) {
        let Some(fields) = self.form_of(value).map(|(_, fields)| fields.to_vec()) else { return };
        if self.memory.assumes_nothing || self.hint(name).allocated.contains(&slot) {
            self.tagged(value);
        } else if seen.insert(value) {
            (0usize..)
                .zip(fields)
                .for_each(|(index, field)| self.allocate_hinted(name, name_of((slot, index)), field, seen));
        }
    }

    fn assume_slot(&mut self, head: &mut Head, name: u64, value: Id, is_assigned: bool, is_self: bool) -> Slot {
        let value = self.resolve(value);
        if let Some((form, fields)) = self.form_of(value).map(|(form, fields)| (form, fields.to_vec())) {
            let contents = head.objects.insert(value, Object::Virtual(form, Vec::new())).map_or_else(
                || {
                    let slots: Vec<_> = (0usize..)
                        .zip(fields)
                        .map(|(index, it)| self.assume_slot(head, name_of((name, index)), it, false, false))
                        .collect();
                    (Object::Virtual(form, slots.iter().map(Slot::value).collect()), Some((form, slots)))
                },
                |earlier| (earlier, None),
            );
            head.objects.insert(value, contents.0);
            return Slot { name, expected: Expected::Object(value, contents.1) };
        }
        let (entering, later) = (self.type_of(value), self.hint(head.name).varying.get(&name).copied());
        let known = match later {
            _ if self.memory.assumes_nothing && !is_self => Type::ANY,
            None if self.node(value).rep == Rep::Word => return Slot { name, expected: Expected::Unchanged(value) },
            _ if self.node(value).rep == Rep::Word => {
                head.arguments.push(value);
                return Slot { name, expected: Expected::Parameter(self.new_phi(head.block, Rep::Word, Type::ANY)) };
            }
            None if !is_assigned => return Slot { name, expected: Expected::Unchanged(value) },
            _ => entering.union(later.unwrap_or(entering)),
        };
        Slot { name, expected: Expected::Parameter(self.new_parameter(head, value, known)) }
    }

    /// `Repeat`.
    pub(super) fn go_back(&mut self, head: u32) {
        self.keep_live_before(head);
        self.state.snapshot = None;
        let walk = self.walk_here();
        let Some(position) = walk.loops.iter().rposition(|open| open.head == head && open.block.is_some()) else {
            let state = self.take_state();
            return self.walk_here().pending.entry(head).or_default().push(state);
        };
        let open = walk.loops.remove(position);
        self.close_back_edge(&open);
        self.walk_here().loops.insert(position, open);
    }

    fn close_back_edge(&mut self, open: &OpenLoop) {
        self.identify_shared_floats(DEAD, |_| true);
        self.is_joining = true;
        // Passing one object may allocate another that was matched earlier, so the match is repeated until none is.
        let allocated =
            |this: &Self| this.state.objects.values().filter(|it| matches!(it, Object::Allocated(_))).count();
        let arguments = loop {
            let (before, mut edge) =
                (allocated(self), Edge { name: open.name, arguments: Vec::new(), partners: FxHashMap::default() });
            for (index, at, slot) in &open.registers {
                self.match_slot(&mut edge, slot, self.state.frames[*index].registers[*at]);
            }
            self.match_stores(&mut edge, open);
            if allocated(self) == before {
                break edge.arguments;
            }
        };
        self.is_joining = false;
        for (index, &was_in_memory) in open.in_memory.iter().enumerate() {
            if self.state.frames[index].is_in_memory && !was_in_memory {
                self.must_rebuild |= self.hint(open.name).frames_in_memory.insert(index);
            }
        }
        self.count_round();
        self.poll(self.size() - open.nodes + 1);
        self.end_block(open.block.map_or(End::Unreachable, |block| End::Jump(block, arguments)));
    }

    fn match_stores(&mut self, edge: &mut Edge, open: &OpenLoop) {
        self.flush_stores(|place| open.deferred.iter().all(|(own, _)| *own != place));
        let has_moved = open.frames.iter().any(|&((fact, id), known)| self.fact(fact, id) != Some(known));
        if has_moved || self.state.deferred.len() < open.deferred.len() {
            (self.hint(open.name).flushes_stores, self.must_rebuild) = (true, true);
            return;
        }
        for ((_, slot), store) in open.deferred.iter().zip(self.state.deferred.clone()) {
            self.match_slot(edge, slot, store.value);
        }
    }

    fn match_slot(&mut self, edge: &mut Edge, slot: &Slot, value: Id) {
        let value = self.resolve(value);
        let holds = match &slot.expected {
            Expected::Unchanged(old) => value == *old || value == DEAD,
            Expected::Parameter(phi) => {
                if self.form_of(value).is_some() {
                    self.tagged(value);
                }
                let (assumed, found) = (self.node(*phi).known, self.type_of(value));
                self.hint(edge.name).changes_type |= value != *phi && found != assumed;
                let holds = assumed.includes(found);
                edge.arguments.extend(holds.then(|| self.in_rep(value, self.node(*phi).rep)));
                holds
            }
            Expected::Object(object, contents) => {
                return self.match_object(edge, slot.name, *object, contents.as_ref(), value);
            }
        };
        if !holds {
            let key = self.form_of(value).and_then(|_| self.key_of(value));
            let found = key.map_or(self.type_of(value), |key| self.type_for(key));
            self.hint(edge.name)
                .varying
                .entry(slot.name)
                .and_modify(|known| *known = known.union(found))
                .or_insert(found);
            self.must_rebuild = true;
        }
    }

    fn match_object(
        &mut self,
        edge: &mut Edge,
        slot: u64,
        object: Id,
        contents: Option<&(Form, Vec<Slot>)>,
        value: Id,
    ) {
        let keeps_identity = value == object || !self.is_borrowed(value) && !self.is_borrowed(object);
        let holds = keeps_identity
            && match (contents, self.form_of(value).map(|(form, fields)| (form, fields.to_vec()))) {
                (None, Some(_)) => edge.partners.get(&value) == Some(&object),
                (Some((form, slots)), Some((found, fields))) if *form == found && slots.len() == fields.len() => {
                    let is_unshared = edge.partners.insert(value, object).is_none();
                    slots.iter().zip(fields).for_each(|(slot, field)| self.match_slot(edge, slot, field));
                    is_unshared
                }
                _ => false,
            };
        if !holds {
            self.hint(edge.name).allocated.insert(slot);
            self.must_rebuild = true;
        }
    }

    /// Ends the loops that `pc` is past, and decides whether to peel them next time.
    pub(super) fn close_loops(&mut self, pc: u32) {
        while let Some(open) = self.walk_here().loops.pop_if(|open| pc > open.end || pc < open.head) {
            let is_small = self.loops_opened == open.loops && self.size() - open.nodes < MAX_PEELED_NODES;
            let makes_calls = self.last_call > open.nodes;
            let differs = self.hint(open.name).changes_type || self.last_assignment > open.nodes;
            let peels = is_small && differs && !makes_calls && !self.memory.assumes_nothing && self.has(Pass::Hoist);
            if open.block.is_some() && self.hint(open.name).peels.is_none() {
                let hint = self.hint(open.name);
                hint.peels = Some(peels);
                hint.varying.retain(|_, _| !peels);
                hint.frames_in_memory.retain(|_| !peels);
                self.must_rebuild |= peels;
            }
        }
    }
}

impl Slot {
    fn value(&self) -> Id {
        let (Expected::Unchanged(id) | Expected::Parameter(id) | Expected::Object(id, _)) = self.expected;
        id
    }
}

/// A loop's head while it is being made.
struct Head {
    name: u64,
    block: BlockId,
    arguments: Vec<Id>,
    objects: FxHashMap<Id, Object>,
}

/// A back edge while it is being matched with its head.
struct Edge {
    name: u64,
    arguments: Vec<Id>,
    /// For each virtual object here, the head's object that it becomes.
    partners: FxHashMap<Id, Id>,
}
