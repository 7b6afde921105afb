//! Builds one body: instructions, labels, temporaries and tables.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::jumps::{Exit, Jump};
use super::limits::MOST_REGISTERS;
use super::{Compiler, Dest};
use crate::bytecode::{
    BlockArg, Body, BodyKind, CallInfo, Helper, LITERAL, Literal, Mark, MarkKind, Op, Opcode, Register, Role, Text,
};
use crate::{Core, Encoding, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(u32);

/// A copy of a local, made in case the local changes before the copy is used.
struct Snapshot {
    temporary: Register,
    local: Register,
    /// From the copying instruction to the end of the temporary's life.
    span: Range<usize>,
}

pub(super) struct Unit<'pr> {
    pub body: Body,
    pub line: i32,
    pub next_temporary: Register,
    /// Where a throw goes from the instructions being emitted.
    pub handler: Option<Label>,
    /// What a jump out of the current place passes through, outermost first.
    pub exits: Vec<Exit<'pr>>,
    /// Where `redo` goes in a block.
    pub start: Option<Label>,
    /// Whether code that it calls may be able to write its locals.
    pub shares_locals: bool,
    /// In a class's body, the jumps that the code around it has to finish.
    pub outward_jumps: Vec<Jump>,
    /// The line and offset of the statement that was marked last.
    pub last_statement: Option<(i32, usize)>,
    /// The line of the last statement that coverage has seen.
    pub counted_line: Option<i32>,
    labels: Vec<u32>,
    literal_indexes: FxHashMap<Literal, u32>,
    open_snapshots: Vec<Snapshot>,
    snapshots: Vec<Snapshot>,
}

/// What grows while a body is built. A finished body gets copies of the right size, and the next one gets these.
#[derive(Default)]
pub(super) struct Buffers {
    ops: Vec<Op>,
    lines: Vec<i32>,
    handlers: Vec<u32>,
    marks: Vec<Mark>,
    literals: Vec<Literal>,
    calls: Vec<CallInfo>,
    labels: Vec<u32>,
    literal_indexes: FxHashMap<Literal, u32>,
}

/// Leaves the items in an allocation of their own size, and gives the one that they were in.
fn take_buffer<T>(items: &mut Vec<T>) -> Vec<T> {
    let mut exact = Vec::with_capacity(items.len());
    exact.append(items);
    std::mem::replace(items, exact)
}

impl Unit<'_> {
    pub fn new(mut body: Body, buffers: Buffers) -> Self {
        let Buffers { ops, lines, handlers, marks, literals, calls, labels, literal_indexes } = buffers;
        (body.ops, body.lines, body.handlers, body.marks) = (ops, lines, handlers, marks);
        (body.literals, body.calls) = (literals, calls);
        Unit {
            line: body.line,
            next_temporary: body.register_count,
            body,
            handler: None,
            exits: Vec::new(),
            start: None,
            shares_locals: false,
            outward_jumps: Vec::new(),
            last_statement: None,
            counted_line: None,
            labels,
            literal_indexes,
            open_snapshots: Vec::new(),
            snapshots: Vec::new(),
        }
    }

    pub fn finish(mut self) -> (Body, Buffers) {
        let mut is_dropped = vec![false; self.body.ops.len()];
        for snapshot in std::mem::take(&mut self.snapshots) {
            is_dropped[snapshot.span.start] = self.drop_snapshot(&snapshot);
        }
        let mut new_pcs = Vec::with_capacity(is_dropped.len() + 1);
        new_pcs.push(0);
        new_pcs.extend(
            is_dropped.iter().scan(0, |kept, &dropped| Some(*kept + u32::from(!dropped)).inspect(|&it| *kept = it)),
        );
        let place = |label: u32| new_pcs.get(self.labels[label as usize] as usize).copied().unwrap_or(0);
        let body = &mut self.body;
        body.ops.iter_mut().filter(|op| op.code.jumps()).for_each(|op| op.y = place(op.y));
        body.handlers.iter_mut().filter(|handler| **handler != 0).for_each(|handler| *handler = place(*handler - 1));
        body.marks.iter_mut().for_each(|mark| mark.pc = new_pcs[mark.pc as usize]);
        // Each enclosing body takes these over.
        body.outer_writes.sort_unstable();
        body.outer_writes.dedup();
        if body.kind == BodyKind::Block {
            let mut seen = FxHashSet::default();
            body.assigned_ivars.retain(|name| seen.insert(name.clone()));
        }
        fn compact<T>(items: &mut Vec<T>, is_dropped: &[bool]) {
            let mut flags = is_dropped.iter();
            items.retain(|_| flags.next() == Some(&false));
        }
        compact(&mut body.ops, &is_dropped);
        compact(&mut body.lines, &is_dropped);
        compact(&mut body.handlers, &is_dropped);
        for pc in 1..body.ops.len() {
            let (branch, op) = (body.ops[pc], &mut body.ops[pc - 1]);
            if op.code.is_comparison() {
                op.y = u32::from(matches!(branch.code, Opcode::JumpIf | Opcode::JumpUnless) && branch.b == op.a);
            }
        }
        let buffers = self.take_buffers();
        self.body.shrink_to_fit();
        (self.body, buffers)
    }

    fn take_buffers(&mut self) -> Buffers {
        /// Emptying a table takes time by its capacity, so a large one would slow each body after it.
        const KEPT_LITERALS: usize = 100;
        let body = &mut self.body;
        if body.handlers.iter().all(|&handler| handler == 0) {
            body.handlers.clear();
        }
        self.labels.clear();
        self.literal_indexes.clear();
        self.literal_indexes.shrink_to(KEPT_LITERALS);
        Buffers {
            ops: take_buffer(&mut body.ops),
            lines: take_buffer(&mut body.lines),
            handlers: take_buffer(&mut body.handlers),
            marks: take_buffer(&mut body.marks),
            literals: take_buffer(&mut body.literals),
            calls: take_buffer(&mut body.calls),
            labels: std::mem::take(&mut self.labels),
            literal_indexes: std::mem::take(&mut self.literal_indexes),
        }
    }

    /// Makes the readers of a snapshot read the local itself, if that cannot have changed.
    fn drop_snapshot(&mut self, Snapshot { temporary, local, span }: &Snapshot) -> bool {
        const MAX_SPAN: usize = 48;
        let ops = &mut self.body.ops[span.start + 1..span.end];
        let reads = |op: &Op| {
            op.operands().iter().any(|&(role, it)| matches!(role, Role::Read | Role::Operand) && it == *temporary)
        };
        if ops.len() > MAX_SPAN {
            return false;
        }
        let last = ops.iter().rposition(reads).unwrap_or(0);
        let may_change = |op: &Op| op.written() == Some(*local) || self.shares_locals && op.code.may_run_ruby();
        if ops[..last].iter().any(may_change) || ops[last..].iter().any(|op| op.code == Opcode::Repeat) {
            return false;
        }
        for op in ops {
            for (role, field) in op.code.roles().into_iter().zip([&mut op.a, &mut op.b, &mut op.c]) {
                if matches!(role, Role::Read | Role::Operand) && *field == *temporary {
                    *field = *local;
                }
            }
        }
        true
    }
}

impl Compiler<'_> {
    pub(super) fn emit(&mut self, code: Opcode, a: Register, b: Register, c: Register, x: u32) {
        self.allowance.take_step();
        let unit = &mut self.unit;
        unit.body.has_loop |= code == Opcode::Repeat;
        unit.body.has_yield |= code == Opcode::Yield;
        unit.body.uses_block |= matches!(code, Opcode::Yield | Opcode::Super);
        unit.body.ops.push(Op { code, seen: 0, a, b, c, x, y: 0 });
        unit.body.lines.push(unit.line);
        unit.body.handlers.push(unit.handler.map_or(0, |label| label.0 + 1));
    }

    /// Has tracing report an event before the next instruction.
    pub(super) fn mark(&mut self, kind: MarkKind, line: i32) {
        let body = &mut self.unit.body;
        if !self.source.is_builtin {
            body.marks.push(Mark { kind, pc: body.ops.len() as u32, line });
        }
    }

    pub(super) fn label(&mut self) -> Label {
        self.unit.labels.push(u32::MAX);
        Label(self.unit.labels.len() as u32 - 1)
    }

    pub(super) fn place(&mut self, label: Label) {
        self.unit.labels[label.0 as usize] = self.unit.body.ops.len() as u32;
    }

    pub(super) fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    /// A conditional jump goes forward only.
    pub(super) fn branch(&mut self, code: Opcode, tested: Register, target: Label) {
        self.emit(code, 0, tested, 0, 0);
        self.unit.body.ops.last_mut().expect("it was just emitted").y = target.0;
    }

    pub(super) fn jump(&mut self, target: Label) {
        let is_placed = self.unit.labels[target.0 as usize] != u32::MAX;
        self.branch(if is_placed { Opcode::Repeat } else { Opcode::Jump }, 0, target);
    }

    pub(super) fn emit_return(&mut self, value: Register) {
        self.emit(Opcode::Return, 0, 0, value, 0);
    }

    pub(super) fn temporary(&mut self) -> Register {
        self.temporaries(1)
    }

    /// The first of `count` consecutive temporaries.
    pub(super) fn temporaries(&mut self, count: usize) -> Register {
        let first = self.unit.next_temporary;
        if usize::from(first) + count > MOST_REGISTERS.into() {
            self.fail("too many variables and intermediate values in one scope");
            return 0;
        }
        self.unit.next_temporary += count as Register;
        self.unit.body.register_count = self.unit.body.register_count.max(self.unit.next_temporary);
        first
    }

    /// Runs `work`, and then frees the temporaries that it took.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.unit.next_temporary;
        let result = work(self);
        let unit = &mut self.unit;
        unit.next_temporary = mark;
        while let Some(mut snapshot) = unit.open_snapshots.pop_if(|snapshot| snapshot.temporary >= mark) {
            snapshot.span.end = unit.body.ops.len();
            unit.snapshots.push(snapshot);
        }
        result
    }

    /// A register that keeps a local's present value. It may serve as an operand, but not in a window.
    pub(super) fn snapshot(&mut self, local: Register) -> Register {
        let (temporary, start) = (self.temporary(), self.unit.body.ops.len());
        self.emit(Opcode::Move, temporary, 0, local, 0);
        self.unit.open_snapshots.push(Snapshot { temporary, local, span: start..start });
        temporary
    }

    /// The register to write: the wanted one, or a scratch one.
    pub(super) fn target(&mut self, dest: Dest) -> Register {
        dest.unwrap_or_else(|| self.temporary())
    }

    pub(super) fn copy(&mut self, dest: Dest, source: Register) {
        dest.filter(|&dest| dest != source).inspect(|&dest| self.emit(Opcode::Move, dest, 0, source, 0));
    }

    pub(super) fn literal_index(&mut self, literal: Literal) -> u32 {
        let literals = &mut self.unit.body.literals;
        *self.unit.literal_indexes.entry(literal).or_insert_with_key(|literal| {
            literals.push(literal.clone());
            literals.len() as u32 - 1
        })
    }

    /// An operand for a literal.
    pub(super) fn literal(&mut self, literal: Literal) -> Register {
        let index = self.literal_index(literal);
        if index < LITERAL.into() {
            return index as Register | LITERAL;
        }
        let loaded = self.temporary();
        self.emit(Opcode::Load, loaded, 0, 0, index);
        loaded
    }

    pub(super) fn immediate(&mut self, value: Value) -> Register {
        self.literal(Literal::Immediate(value))
    }

    pub(super) fn number(&mut self, number: usize) -> Register {
        self.immediate(Value::fixnum(number as i64))
    }

    pub(super) fn symbol(&mut self, name: Text) -> Register {
        self.literal(Literal::Symbol(name))
    }

    /// Takes no temporary, so it may fill a window.
    pub(super) fn load(&mut self, dest: Dest, literal: Literal) {
        let Some(dest) = dest else { return };
        match self.literal_index(literal) {
            index if index < LITERAL.into() => self.emit(Opcode::Move, dest, 0, index as Register | LITERAL, 0),
            index => self.emit(Opcode::Load, dest, 0, 0, index),
        }
    }

    pub(super) fn load_nil(&mut self, dest: Dest) {
        self.load(dest, Literal::Immediate(Value::NIL));
    }

    /// An operand as a real register.
    pub(super) fn in_register(&mut self, operand: Register) -> Register {
        if operand & LITERAL == 0 { operand } else { self.window(&[operand]) }
    }

    /// Copies operands to consecutive registers, and gives the first.
    pub(super) fn window(&mut self, operands: &[Register]) -> Register {
        let first = self.temporaries(operands.len());
        (first..).zip(operands).for_each(|(register, &operand)| self.copy(Some(register), operand));
        first
    }

    pub(super) fn helper(&mut self, dest: Dest, helper: Helper, operands: &[Register]) {
        self.scoped(|it| {
            let first = it.window(operands);
            it.helper_on(dest, helper, first, operands.len());
        });
    }

    pub(super) fn helper_on(&mut self, dest: Dest, helper: Helper, first: Register, count: usize) {
        let dest = self.target(dest);
        self.emit(Opcode::Helper, dest, count as Register, first, helper as u32);
    }

    /// A helper's result in a new temporary.
    pub(super) fn ask(&mut self, helper: Helper, operands: &[Register]) -> Register {
        let result = self.temporary();
        self.helper(Some(result), helper, operands);
        result
    }

    pub(super) fn site(&mut self, mut call: CallInfo) -> u32 {
        // `yield` and `super` have no name.
        if !call.name.bytes.is_empty() {
            call.flags |= self.seal(&call.name, call.flags, false);
        }
        self.unit.body.calls.push(call);
        self.unit.body.calls.len() as u32 - 1
    }

    pub(super) fn plain_site(&mut self, name: Text, count: usize, flags: u16) -> u32 {
        self.site(CallInfo { name, count: count as u16, flags, keywords: Vec::new(), block: BlockArg::None })
    }

    /// A call that the compiler itself makes, with its result in a new temporary.
    pub(super) fn send(&mut self, receiver: Register, name: &str, flags: u16, operands: &[Register]) -> Register {
        let result = self.temporary();
        self.scoped(|it| it.emit_send(result, receiver, ascii(name), flags, operands));
        result
    }

    pub(super) fn emit_send(
        &mut self,
        dest: Register,
        receiver: Register,
        name: Text,
        flags: u16,
        operands: &[Register],
    ) {
        let receiver = self.in_register(receiver);
        let operator =
            Opcode::for_operator(&name.bytes).filter(|_| operands.len() == 1 && flags & CallInfo::PRIMITIVE == 0);
        let (code, argument) =
            operator.map_or_else(|| (Opcode::Send, self.window(operands)), |code| (code, operands[0]));
        let site = self.plain_site(name, operands.len(), flags);
        self.emit(code, dest, receiver, argument, site);
    }

    /// Calls one of the primitives that the core library has on Kernel's singleton class for the compiler.
    pub(super) fn support(&mut self, name: &str, operands: &[Register]) -> Register {
        let kernel = self.literal(Literal::core(Core::Kernel));
        self.send(kernel, name, CallInfo::PRIMITIVE, operands)
    }

    /// Computes a value on the first run, and reuses it.
    pub(super) fn once(&mut self, dest: Dest, compute: impl FnOnce(&mut Self, Register)) {
        let (dest, done, cache) = (self.target(dest), self.label(), self.constant_cache(ascii("")));
        self.emit(Opcode::GetOnce, dest, 0, 0, cache);
        self.branch(Opcode::JumpIfSet, dest, done);
        compute(self, dest);
        self.emit(Opcode::SetOnce, 0, 0, dest, cache);
        self.place(done);
    }

    pub(super) fn constant_cache(&mut self, name: Text) -> u32 {
        self.unit.body.constants.push(name);
        self.unit.body.constants.len() as u32 - 1
    }
}

pub(super) fn ascii(text: &str) -> Text {
    Text::new(text, Encoding::US_ASCII)
}
