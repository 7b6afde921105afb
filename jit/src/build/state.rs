//! What the builder knows at one point of the program, and the making of nodes and branches there.

use lazuli_interp::bytecode::Register;
use lazuli_interp::{Code, Sym};
use rustc_hash::FxHashMap;

use super::debts::Debt;
use super::frames::Frame;
use super::types::{self, Type};
use super::{Builder, DEAD};
use crate::Pass;
use crate::ir::{BlockId, End, Id, Node, Op, Relation, Rep, Width};
use crate::unit::Form;

/// Parts of memory that cannot overlap. A store forgets what was loaded from its own part only.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    /// Never written, or not memory at all.
    Fixed,
    Key,
    /// A plain object's shape and frozen bit.
    Layout,
    /// The flags in the header of any other cell.
    Flags,
    Ivar(Sym),
    Element,
    ArrayLength,
    ArrayStorage,
    String,
    Local(Register),
    Forward,
    Global,
}

/// An operation and its inputs.
pub type Expression = (Op, Rep, Id, Id);

#[derive(Clone)]
pub enum Object {
    Virtual(Form, Vec<Id>),
    Allocated(Id),
}

/// So that long straight code does not make every branch slow to build.
const MAX_FACTS: usize = 400;

#[derive(Clone, Default)]
pub struct State {
    /// None where the code cannot be reached.
    pub block: Option<BlockId>,
    pub is_cold: bool,
    pub frames: Vec<Frame>,
    /// Narrower types than the nodes' own.
    pub narrowed: FxHashMap<Id, Type>,
    pub computed: FxHashMap<Expression, (Id, Memory)>,
    pub objects: FxHashMap<Id, Object>,
    /// In the order of their places.
    pub debts: Vec<Debt>,
    /// An earlier point that an exit may go back to, since nothing has been changed since, and its depth.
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
        &self.built.graph[id]
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> BlockId {
        self.built.graph.blocks.push(crate::ir::Block { is_cold, ..Default::default() });
        BlockId(self.built.graph.blocks.len() as u32 - 1)
    }

    pub(super) fn end_block(&mut self, end: End) {
        if matches!(end, End::Return(_)) {
            self.settle(|_| true);
        }
        if let Some(block) = self.state.block.take() {
            self.built.graph.block(block).end = end;
        }
    }

    /// A node that is in no block.
    pub(super) fn add_node(&mut self, op: Op, rep: Rep, arguments: &[Id], known: Type) -> Id {
        self.built.graph.nodes.push(Node { op, rep, arguments: arguments.into(), exit: None });
        self.types.push(known);
        Id(self.types.len() as u32 - 1)
    }

    pub(super) fn emit(&mut self, op: Op, rep: Rep, arguments: &[Id]) -> Id {
        let known = match rep {
            Rep::Tagged => Type::VALUE,
            Rep::Float => Type::of_kinds(types::FLOAT),
            Rep::Bool => Type::BOOL,
            _ => Type::ANY,
        };
        let id = self.add_node(op, rep, arguments, known);
        self.state.block.inspect(|&block| self.built.graph.block(block).body.push(id));
        id
    }

    /// Sets what holds of a new node everywhere.
    pub(super) fn typed(&mut self, id: Id, known: Type) -> Id {
        if id != DEAD {
            self.types[id.0 as usize] = self.as_far_as_allowed(known);
        }
        id
    }

    fn as_far_as_allowed(&self, known: Type) -> Type {
        match known.least >= known.most || self.has(Pass::Ranges) {
            true => known,
            false => Type { least: Type::ANY.least, most: Type::ANY.most, ..known },
        }
    }

    pub(super) fn expression(op: Op, rep: Rep, arguments: &[Id]) -> Expression {
        (op, rep, arguments[0], arguments.get(1).copied().unwrap_or(DEAD))
    }

    pub(super) fn remember(&mut self, expression: Expression, value: Id, memory: Memory) {
        if self.state.computed.len() < MAX_FACTS && (self.has(Pass::Loads) || !matches!(expression.0, Op::Load(..))) {
            self.state.computed.insert(expression, (value, memory));
        }
    }

    fn reuse(&mut self, memory: Memory, op: Op, rep: Rep, arguments: &[Id]) -> Id {
        let expression = Self::expression(op, rep, arguments);
        if let Some(&(known, _)) = self.state.computed.get(&expression) {
            return known;
        }
        let id = self.emit(op, rep, arguments);
        self.remember(expression, id, memory);
        id
    }

    /// An operation whose result follows from its first two inputs.
    pub(super) fn pure(&mut self, op: Op, rep: Rep, arguments: &[Id]) -> Id {
        self.reuse(Memory::Fixed, op, rep, arguments)
    }

    pub(super) fn load(&mut self, memory: Memory, width: Width, rep: Rep, base: Id, offset: impl TryInto<i32>) -> Id {
        self.reuse(memory, Op::Load(width, offset.try_into().unwrap_or_default()), rep, &[base])
    }

    /// A store that nothing can observe yet, or that only the VM's own bookkeeping does.
    pub(super) fn initialize(&mut self, width: Width, base: Id, offset: impl TryInto<i32>, value: Id) {
        self.emit(Op::Store(width, offset.try_into().unwrap_or_default()), Rep::None, &[base, value]);
    }

    pub(super) fn store(&mut self, memory: Memory, width: Width, base: Id, offset: i32, value: Id) {
        self.initialize(width, base, offset, value);
        self.changed(|other| other == memory);
        self.remember(Self::expression(Op::Load(width, offset), Rep::Word, &[base]), value, memory);
    }

    /// Stores a Ruby value, with the barrier for `owner`.
    pub(super) fn store_value(&mut self, memory: Memory, owner: Id, base: Id, offset: i32, value: Id) {
        let tagged = self.tagged(value);
        self.initialize(Width::Word, base, offset, tagged);
        if self.type_of(value).may_be(types::CELL | types::FLOAT)
            && self.constant_of(tagged).is_none_or(|it| it.is_cell())
        {
            self.emit(Op::Barrier, Rep::None, &[owner, tagged]);
        }
        self.changed(|other| other == memory);
        self.remember(
            Self::expression(Op::Load(Width::Word, offset), Rep::Tagged, &[base]),
            self.resolve(value),
            memory,
        );
    }

    /// Notes a side effect on some parts of memory.
    pub(super) fn changed(&mut self, is_affected: impl Fn(Memory) -> bool) {
        self.state.computed.retain(|_, &mut (_, memory)| memory == Memory::Fixed || !is_affected(memory));
        self.state.snapshot = None;
    }

    pub(super) fn type_of(&self, id: Id) -> Type {
        let id = self.resolve(id);
        self.state.narrowed.get(&id).copied().unwrap_or(self.types[id.0 as usize])
    }

    pub(super) fn narrow(&mut self, id: Id, known: Type) {
        let (id, old) = (self.resolve(id), self.type_of(id));
        let new = self.as_far_as_allowed(old.intersection(known));
        if new.kinds == 0 {
            // Unreachable, though the walk need not know.
            return;
        }
        if new != old {
            self.state.narrowed.insert(id, new);
        }
    }

    /// Only between instructions, since each relies on what it has checked of its operands.
    pub(super) fn forget_old_types(&mut self) {
        if self.state.narrowed.len() > 4 * MAX_FACTS {
            let oldest_kept = self.types.len().saturating_sub(MAX_FACTS) as u32;
            self.state.narrowed.retain(|id, _| id.0 >= oldest_kept);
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
        self.narrow(test, Type::of_kinds(if truth { types::TRUE } else { types::FALSE }));
        if let Some(&(value, kinds)) = self.kind_tests.get(&test) {
            self.narrow(value, Type::of_kinds(if truth { kinds } else { !kinds }));
        }
        match (self.node(test).op, &self.node(test).arguments[..]) {
            (Op::Not, &[inner]) => self.learn(inner, !truth),
            (Op::IsCell, &[value]) => {
                self.narrow(value, Type::of_kinds(types::FLOAT | if truth { types::CELL } else { !types::CELL }))
            }
            (Op::Compare(relation), &[left, right])
                if [left, right].iter().all(|&it| self.type_of(it).is(types::FIXNUM)) =>
            {
                self.learn_order(relation, truth, left, right);
            }
            _ => {}
        }
    }

    fn learn_order(&mut self, relation: Relation, truth: bool, left: Id, right: Id) {
        let (low, high, gap) = match (relation, truth) {
            (Relation::Equal, true) => return self.narrow(left, self.type_of(right)),
            (Relation::Below, true) if self.type_of(right).least >= 0 => {
                self.narrow(left, Type::range(0, i64::MAX));
                let holds = self.boolean(true);
                self.remember(
                    Self::expression(Op::Compare(Relation::Less), Rep::Bool, &[left, right]),
                    holds,
                    Memory::Fixed,
                );
                (left, right, 1)
            }
            (Relation::Less, true) => (left, right, 1),
            (Relation::Less, false) => (right, left, 0),
            (Relation::LessOrEqual, true) => (left, right, 0),
            (Relation::LessOrEqual, false) => (right, left, 1),
            _ => return,
        };
        self.narrow(low, Type::range(i64::MIN, self.type_of(high).most - gap));
        self.narrow(high, Type::range(self.type_of(low).least + gap, i64::MAX));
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
        let value = if self.is_alive() { yes(self) } else { DEAD };
        let first = (std::mem::replace(&mut self.state, other), value);
        let value = if self.is_alive() { no(self) } else { DEAD };
        self.join_with(value, vec![first])
    }
}
