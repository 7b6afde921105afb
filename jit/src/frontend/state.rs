//! What the frontend knows at one point of the program, and the making of nodes and branches there.

use rustc_hash::FxHashMap;

use super::deferred_stores::DeferredStore;
use super::frames::Frame;
use super::{Builder, DEAD};
use crate::hir::frame_state::Form;
use crate::hir::types::{self, Type};
use crate::hir::{Block, BlockId, End, Field, Id, Node, Op, Regions, Rep, Width};
use crate::profile::Code;

/// What the choice of a path or of an inlined body may depend on, besides a value's type. The passes find the rest.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The key of a cell whose class has instances with singleton classes.
    Class,
    Shape,
    /// The node for where a frame is now.
    Current,
    BlockCode,
    /// The node for the same Float with its serial number.
    Identified,
    /// A dead local's object is where the collector sees it.
    Held,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Known {
    Bits(u32),
    Node(Id),
    Code(Code),
}

impl Fact {
    pub fn region(self) -> Regions {
        match self {
            Fact::Class => Regions::CLASS,
            Fact::Shape => Regions::SHAPE,
            Fact::Current => Regions::FORWARD,
            Fact::BlockCode | Fact::Identified | Fact::Held => Regions::empty(),
        }
    }
}

#[derive(Clone)]
pub enum Object {
    Virtual(Form, Vec<Id>),
    Allocated(Id),
}

/// So that long straight code does not make every branch slow to build.
const MOST_NARROWED: usize = 800;

#[derive(Clone, Default)]
pub struct State {
    /// None where the code cannot be reached.
    pub block: Option<BlockId>,
    pub is_cold: bool,
    pub frames: Vec<Frame>,
    /// Narrower types than the nodes' own.
    pub narrowed: FxHashMap<Id, Type>,
    pub facts: FxHashMap<(Fact, Id), Known>,
    pub objects: FxHashMap<Id, Object>,
    /// In the order of their places.
    pub deferred: Vec<DeferredStore>,
    /// An earlier frame state that an exit may go back to, since nothing has been changed since, and its depth.
    pub snapshot: Option<(u32, usize)>,
}

impl Builder<'_> {
    pub(super) fn is_alive(&self) -> bool {
        self.state.block.is_some()
    }

    /// Takes the state away, and leaves a dead one that can still be walked.
    pub(super) fn take_state(&mut self) -> State {
        let dead = State { frames: self.state.frames.clone(), ..State::default() };
        std::mem::replace(&mut self.state, dead)
    }

    /// Builds a path that does not come back, and goes on as before.
    pub(super) fn aside(&mut self, state: State, work: impl FnOnce(&mut Self)) {
        if state.block.is_some() {
            let own = std::mem::replace(&mut self.state, state);
            work(self);
            self.state = own;
        }
    }

    pub(super) fn frame(&self) -> &Frame {
        self.state.frames.last().expect("there is a frame")
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        self.state.frames.last_mut().expect("there is a frame")
    }

    pub(super) fn code(&self) -> Code {
        self.frame().info.code
    }

    pub(super) fn node(&self, id: Id) -> &Node {
        &self.graph[id]
    }

    pub(super) fn size(&self) -> usize {
        self.graph.nodes.len()
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> BlockId {
        self.graph.blocks.push(Block { is_cold, ..Block::default() });
        BlockId(self.graph.blocks.len() as u32 - 1)
    }

    pub(super) fn end_block(&mut self, end: End) {
        if matches!(end, End::Return(_)) {
            self.flush_stores(|_| true);
        }
        if let Some(block) = self.state.block.take() {
            self.graph.block(block).end = end;
        }
    }

    pub(super) fn emit(&mut self, op: Op, rep: Rep, arguments: &[Id]) -> Id {
        // No type decides a test of a virtual Integer, so one may come here from anywhere.
        if arguments.iter().any(|&id| self.node(id).op == Op::Virtual && self.node(id).known.may_be(types::FIXNUM)) {
            let real: Vec<_> = arguments.iter().map(|&id| self.with_real_integer(id)).collect();
            return self.emit_node(op, rep, &real);
        }
        self.emit_node(op, rep, arguments)
    }

    fn emit_node(&mut self, op: Op, rep: Rep, arguments: &[Id]) -> Id {
        let id = self.graph.add(op, rep, arguments, Type::of_rep(rep));
        self.graph[id].position = self.source_position();
        if let Some(block) = self.state.block {
            self.graph.block(block).body.push(id);
        }
        id
    }

    /// Sets what holds of a new node everywhere.
    pub(super) fn typed(&mut self, id: Id, known: Type) -> Id {
        if id != DEAD {
            self.graph[id].known = known;
        }
        id
    }

    pub(super) fn get_word(&mut self, field: Field, holder: Id) -> Id {
        self.emit(Op::Get(field), Rep::Word, &[holder])
    }

    pub(super) fn get_value(&mut self, field: Field, holder: Id) -> Id {
        self.emit(Op::Get(field), Rep::Tagged, &[holder])
    }

    /// A store that nothing can observe yet, or that only the VM's own bookkeeping does.
    pub(super) fn initialize(&mut self, base: Id, offset: impl TryInto<i32>, value: Id) {
        self.emit(Op::Set(Field::Raw(Width::I64, offset.try_into().unwrap_or_default())), Rep::None, &[base, value]);
    }

    pub(super) fn set(&mut self, field: Field, place: &[Id], value: Id) {
        self.emit(Op::Set(field), Rep::None, &[place, &[value]].concat());
        self.changed(Regions::empty());
    }

    /// Stores a Ruby value, with the barrier for `owner`.
    pub(super) fn set_value(&mut self, field: Field, owner: Id, place: &[Id], value: Id) {
        let tagged = self.tagged(value);
        self.set(field, place, tagged);
        if self.type_of(value).may_be(types::CELL | types::FLOAT)
            && self.constant_of(tagged).is_none_or(|it| it.is_cell())
        {
            self.emit(Op::Barrier, Rep::None, &[owner, tagged]);
        }
        if matches!(field, Field::Ivar(..) | Field::Global) {
            self.last_assignment = self.size();
        }
    }

    /// Notes a side effect, after which an exit cannot go back.
    pub(super) fn changed(&mut self, written: Regions) {
        self.forget(written);
        self.state.snapshot = None;
    }

    pub(super) fn forget(&mut self, written: Regions) {
        if !written.is_empty() {
            self.state.facts.retain(|(fact, _), _| !fact.region().intersects(written));
        }
    }

    pub(super) fn fact(&self, fact: Fact, id: Id) -> Option<Known> {
        self.state.facts.get(&(fact, id)).copied()
    }

    pub(super) fn type_of(&self, id: Id) -> Type {
        let id = self.resolve(id);
        self.state.narrowed.get(&id).copied().unwrap_or(self.node(id).known)
    }

    pub(super) fn narrow(&mut self, id: Id, known: Type) {
        let (id, old) = (self.resolve(id), self.type_of(id));
        let new = old.intersection(known);
        // With no kind left it is unreachable, though the walk need not know.
        if new.kinds != 0 && new != old {
            self.state.narrowed.insert(id, new);
        }
    }

    /// Only between instructions, since each relies on what it has checked of its operands.
    pub(super) fn forget_old_types(&mut self) {
        let oldest_kept = self.size().saturating_sub(MOST_NARROWED / 2) as u32;
        if self.state.narrowed.len() > MOST_NARROWED {
            self.state.narrowed.retain(|id, _| id.0 >= oldest_kept);
        }
        if self.state.facts.len() > MOST_NARROWED {
            self.state.facts.retain(|&(fact, id), _| id.0 >= oldest_kept || fact == Fact::Current);
        }
    }

    pub(super) fn truth_of(&self, test: Id) -> Option<bool> {
        if self.node(test).op == Op::Not {
            return self.truth_of(self.node(test).arguments[0]).map(|truth| !truth);
        }
        self.type_of(test).only_value().map(|value| value.is_truthy())
    }

    /// Draws the conclusions from a test's outcome.
    pub(super) fn learn(&mut self, test: Id, truth: bool) {
        match (self.node(test).op, &self.node(test).arguments[..]) {
            (Op::Not, &[inner]) => self.learn(inner, !truth),
            (op, &[value]) if op.tests_type() => self.narrow(value, Type::shown_by(op, truth)),
            _ => {}
        }
        self.narrow(test, Type::of_truth(truth));
    }

    /// Goes on where `test` is true, and gives the state where it is false.
    pub(super) fn branch(&mut self, test: Id, other_is_cold: bool) -> State {
        match self.truth_of(test).or((!self.is_alive()).then_some(true)) {
            Some(true) => return State { frames: self.state.frames.clone(), ..State::default() },
            Some(false) => return self.take_state(),
            None => {}
        }
        let is_cold = self.state.is_cold;
        let (yes, no) = (self.new_block(is_cold), self.new_block(is_cold || other_is_cold));
        self.end_block(End::Branch(test, yes, no));
        let taken = State { block: Some(yes), ..self.state.clone() };
        (self.state.block, self.state.is_cold) = (Some(no), is_cold || other_is_cold);
        self.learn(test, false);
        let other = std::mem::replace(&mut self.state, taken);
        self.learn(test, true);
        other
    }

    /// `if test { yes } else { no }`.
    pub(super) fn choose(
        &mut self,
        test: Id,
        yes: impl FnOnce(&mut Self) -> Id,
        no: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let other = self.branch(test, false);
        self.join_arms(other, yes, no)
    }

    /// The same, where `no` is rare.
    pub(super) fn choose_usually(
        &mut self,
        test: Id,
        yes: impl FnOnce(&mut Self) -> Id,
        no: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let other = self.branch(test, true);
        self.join_arms(other, yes, no)
    }

    fn join_arms(&mut self, other: State, yes: impl FnOnce(&mut Self) -> Id, no: impl FnOnce(&mut Self) -> Id) -> Id {
        let value = if self.is_alive() { yes(self) } else { DEAD };
        let first = (std::mem::replace(&mut self.state, other), value);
        let value = if self.is_alive() { no(self) } else { DEAD };
        self.join_with(value, vec![first])
    }
}
