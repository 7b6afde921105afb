//! Loops. A head assumes that nothing changes, apart from what hints from earlier builds say does.
//!
//! The first round of a small innermost loop is peeled. Its guards and loads then hold in the loop proper, which
//! hoists them without ever running one that the program would not have.

use std::hash::BuildHasher;

use lazuli_interp::bytecode::Register;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::state::{Expression, Memory, Object};
use super::types::Type;
use super::{Builder, DEAD};
use crate::Pass;
use crate::ir::{BlockId, End, Id, Rep};
use crate::unit::Form;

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
    /// Memory that changes, but whose loaded values are still known on the back edges, and what they are there.
    carried: FxHashMap<Memory, Type>,
    written: FxHashSet<Memory>,
    /// A round pays what the one before it has owed, so nothing is gained by owing it at the head.
    pays_debts: bool,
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
    debts: Vec<((Id, Register), Slot)>,
    in_memory: Vec<bool>,
    /// What is assumed of memory: each load, with its value and whether that is a parameter.
    loaded: Vec<(Expression, Memory, Id, bool)>,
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
        let (nodes, loops, inlined_instructions) = (self.types.len(), self.loops_opened, self.inlined_instructions);
        let (registers, debts, in_memory, loaded) = Default::default();
        let mut open = OpenLoop {
            head,
            end,
            name,
            block: None,
            registers,
            debts,
            in_memory,
            loaded,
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
        if assumes_nothing || self.hint(open.name).pays_debts || self.hint(open.name).peels != Some(true) {
            self.settle(|_| true);
        }
        let top = self.state.frames.len() - 1;
        let assigned: FxHashSet<_> =
            self.code().body.ops[open.head as usize..=open.end as usize].iter().filter_map(|op| op.written()).collect();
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
        for at in 0..self.state.debts.len() {
            let debt = self.state.debts[at];
            let slot = self.assume_slot(&mut head, name_of((usize::MAX, at)), debt.value, false, false);
            self.state.debts[at].value = slot.value();
            open.debts.push((debt.place, slot));
        }
        let written = self.hint(open.name).written.clone();
        self.changed(|memory| assumes_nothing || written.contains(&memory));
        self.assume_loads(open, &mut head);
        self.end_block(End::Jump(head.block, head.arguments));
        open.registers.iter().for_each(|(index, at, slot)| self.state.frames[*index].registers[*at] = slot.value());
        (self.state.block, self.state.objects, open.block) = (Some(head.block), head.objects, Some(head.block));
        open.in_memory = self.state.frames.iter().map(|frame| frame.is_in_memory).collect();
    }

    /// A variable in memory that the loop assigns is still stored each time, but is not loaded again.
    fn assume_loads(&mut self, open: &mut OpenLoop, head: &mut Head) {
        let loads: Vec<_> =
            self.state.computed.iter().filter(|(_, it)| it.1 != Memory::Fixed).map(|(&key, &it)| (key, it)).collect();
        for (expression, (mut value, memory)) in loads {
            let later = self.hint(open.name).carried.get(&memory).copied().filter(|_| expression.1 == Rep::Tagged);
            if let Some(later) = later {
                value = self.new_parameter(head, value, self.type_of(value).union(later).widened());
                self.state.computed.insert(expression, (value, memory));
            }
            open.loaded.push((expression, memory, value, later.is_some()));
        }
    }

    fn new_parameter(&mut self, head: &mut Head, entering: Id, known: Type) -> Id {
        head.arguments.push(self.in_rep(entering, Self::rep_for(known)));
        self.new_phi(head.block, Self::rep_for(known), known)
    }

    /// The values that a back edge passes for loads.
    fn match_loads(&mut self, open: &OpenLoop) -> Vec<Id> {
        let mut arguments = Vec::new();
        for &(expression, memory, assumed, is_parameter) in &open.loaded {
            match self.state.computed.get(&expression).map(|&(value, _)| value) {
                Some(value) if !is_parameter && value == assumed => continue,
                Some(value) if is_parameter && self.types[assumed.0 as usize].includes(self.type_of(value)) => {
                    arguments.push(self.in_rep(value, self.node(assumed).rep));
                    continue;
                }
                Some(value) if expression.1 == Rep::Tagged => {
                    let found = self.type_of(value);
                    self.hint(open.name).carried.entry(memory).and_modify(|it| *it = it.union(found)).or_insert(found);
                }
                _ => _ = self.hint(open.name).written.insert(memory),
            }
            self.must_rebuild = true;
        }
        arguments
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
            _ if self.node(value).rep == Rep::Word => return Slot { name, expected: Expected::Unchanged(value) },
            None if !is_assigned => return Slot { name, expected: Expected::Unchanged(value) },
            _ => entering.union(later.unwrap_or(entering)).widened(),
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
            self.match_debts(&mut edge, open);
            if allocated(self) == before {
                break [edge.arguments, self.match_loads(open)].concat();
            }
        };
        self.is_joining = false;
        for (index, &was_in_memory) in open.in_memory.iter().enumerate() {
            if self.state.frames[index].is_in_memory && !was_in_memory {
                self.must_rebuild |= self.hint(open.name).frames_in_memory.insert(index);
            }
        }
        self.count_round();
        self.poll(self.types.len() - open.nodes + 1);
        self.end_block(open.block.map_or(End::Unreachable, |block| End::Jump(block, arguments)));
    }

    fn match_debts(&mut self, edge: &mut Edge, open: &OpenLoop) {
        self.settle(|place| open.debts.iter().all(|(own, _)| *own != place));
        if self.state.debts.len() < open.debts.len() {
            (self.hint(open.name).pays_debts, self.must_rebuild) = (true, true);
            return;
        }
        for ((_, slot), debt) in open.debts.iter().zip(self.state.debts.clone()) {
            self.match_slot(edge, slot, debt.value);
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
                let holds = self.types[phi.0 as usize].includes(self.type_of(value));
                edge.arguments.extend(holds.then(|| self.in_rep(value, self.node(*phi).rep)));
                holds
            }
            Expected::Object(object, contents) => {
                return self.match_object(edge, slot.name, *object, contents.as_ref(), value);
            }
        };
        if !holds {
            let found = self
                .form_of(value)
                .map(|(form, _)| Self::key_for(form))
                .map_or(self.type_of(value), |key| self.type_for(key));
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
            let is_small = self.loops_opened == open.loops && self.types.len() - open.nodes < MAX_PEELED_NODES;
            let makes_calls = self.last_call > open.nodes;
            let peels = is_small && !makes_calls && !self.memory.assumes_nothing && self.has(Pass::Hoist);
            if open.block.is_some() && self.hint(open.name).peels.is_none() {
                let hint = self.hint(open.name);
                hint.peels = Some(peels);
                hint.varying.retain(|_, _| !peels);
                hint.carried.retain(|_, _| !peels);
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
