//! Register bytecode. A [`Body`] is immutable and belongs to no VM; a [`crate::Code`] is one VM's use of it.
//!
//! Registers are `self`, the specials, the parameters in the order that they are bound, the other locals,
//! and then temporaries.

mod helper;
mod locals;
mod op;

use std::sync::Arc;

pub use helper::Helper;
use lazuli_text::big::BigInt;
pub use locals::Locals;
pub use op::{Op, Opcode, Role, seen};

use crate::{Core, Cx, Encoding, Sym, Value};

pub type Register = u16;

pub const SELF: Register = 0;
/// Holds the scope's [`crate::frame::Specials`], or nil.
pub const SPECIALS: Register = 1;
pub const FIRST_LOCAL: Register = 2;
/// Marks an operand as an index into the literals.
pub const LITERAL: Register = 0x8000;

#[derive(PartialEq, Eq, Hash, Debug)]
pub struct Text {
    /// Most names fit in place.
    pub bytes: smallvec::SmallVec<[u8; 16]>,
    pub encoding: Encoding,
}

/// A derived one would copy a byte at a time.
impl Clone for Text {
    fn clone(&self) -> Text {
        Text::new(&self.bytes, self.encoding)
    }
}

impl Text {
    pub fn new(bytes: impl AsRef<[u8]>, encoding: Encoding) -> Text {
        Text { bytes: smallvec::SmallVec::from_slice(bytes.as_ref()), encoding }
    }

    pub fn intern(&self, cx: &Cx) -> Sym {
        cx.intern_in(&self.bytes, self.encoding)
    }

    /// Whether Ruby code can name this local. The compiler's own, and anonymous parameters, it cannot.
    pub fn is_identifier(&self) -> bool {
        self.bytes.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_' || first >= 0x80)
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&String::from_utf8_lossy(&self.bytes))
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Literal {
    /// nil, true, false, unset or a fixnum.
    Immediate(Value),
    FloatBits(u64),
    Bignum(BigInt),
    Symbol(Text),
    /// Frozen, and shared with equal literals.
    String(Text),
    Core(u32),
}

impl Literal {
    pub fn core(class: Core) -> Literal {
        Literal::Core(class as u32)
    }
}

pub struct Source {
    pub path: String,
    /// The resolved path, for code from a file.
    pub real_path: Option<String>,
    /// Part of the core library.
    pub is_builtin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BodyKind {
    File,
    Class,
    Method,
    Block,
    Eval,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BlockArg {
    None,
    /// A child body.
    Literal(u32),
    /// `&value`.
    Register(Register),
    /// `&block` of a block parameter, which need not become a Proc on the way.
    Parameter {
        depth: u16,
        register: Register,
    },
    /// The method's own block, for `super`.
    Inherited,
}

/// The fixed facts of a call. Its registers hold the positional arguments, and then the keywords' values.
#[derive(Clone, Debug)]
pub struct CallInfo {
    pub name: Text,
    /// How many registers the arguments take.
    pub count: u16,
    pub flags: u16,
    pub keywords: Vec<Text>,
    pub block: BlockArg,
}

impl CallInfo {
    /// May reach a private method.
    pub const FUNCTIONAL: u16 = 1;
    /// A bare name.
    pub const VARIABLE: u16 = 1 << 1;
    /// The last positional register holds an Array of further arguments.
    pub const SPLAT: u16 = 1 << 2;
    /// The last register holds a fresh Hash of all the keywords, or nil for none.
    pub const KEYWORD_SPLAT: u16 = 1 << 3;
    /// Reaches the builtin of this name, whatever scripts have defined.
    pub const PRIMITIVE: u16 = 1 << 4;
    /// `super` with no argument list.
    pub const IMPLICIT: u16 = 1 << 5;
    /// A builtin's call for its own ends: see [`crate::sealing`].
    pub const SEALED: u16 = 1 << 6;

    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum KeywordRest {
    #[default]
    None,
    Collected,
    /// `**nil`.
    Refused,
}

/// A caller binds these into consecutive values: required, optional, rest, post, keywords, keyword rest.
/// One that was not given is unset, and the body's first instructions give it its default.
#[derive(Clone, Default, Debug)]
pub struct Params {
    pub required: u16,
    pub optional: u16,
    pub has_rest: bool,
    pub post: u16,
    /// Each with whether it is required.
    pub keywords: Vec<(Text, bool)>,
    pub keyword_rest: KeywordRest,
    /// It can only be passed on, so it is nil where it would be empty.
    pub has_anonymous_keyword_rest: bool,
    /// The block parameter is unset until something needs its Proc.
    pub block: Option<Register>,
    /// Whether, as a block, it takes a lone Array apart.
    pub spreads: bool,
    /// `Method#parameters`.
    pub description: Vec<(&'static str, Option<Text>)>,
}

impl Params {
    pub fn positional(&self) -> usize {
        usize::from(self.required + self.optional + self.post) + usize::from(self.has_rest)
    }

    pub fn count(&self) -> usize {
        self.positional() + self.keywords.len() + usize::from(self.keyword_rest == KeywordRest::Collected)
    }

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest == KeywordRest::Collected
    }

    /// Whether it takes a lone Array apart even if `**{}` follows that. Only a block with plain parameters does.
    pub fn spreads_before_empty_keywords(&self) -> bool {
        self.count() == self.required.into() && self.keyword_rest == KeywordRest::None && self.block.is_none()
    }

    pub fn least(&self) -> usize {
        usize::from(self.required + self.post)
    }

    pub fn most(&self) -> Option<usize> {
        (!self.has_rest).then_some(self.positional())
    }

    /// `Method#arity`, or `Proc#arity` where the parameters are not strict.
    pub fn arity(&self, is_strict: bool) -> i64 {
        let needs_keywords = self.keywords.iter().any(|&(_, is_required)| is_required);
        let least = self.least() as i64 + i64::from(needs_keywords);
        let may_take_more = self.optional > 0 || self.takes_keywords() && !needs_keywords;
        if self.has_rest || is_strict && may_take_more { -least - 1 } else { least }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// The parameters have their values.
    Start,
    Statement,
    /// A statement that comes back to its own first instruction.
    Loop,
    /// A `rescue` clause has matched.
    Rescue,
}

/// A place where tracing reports an event.
#[derive(Clone, Copy)]
pub struct Mark {
    pub kind: MarkKind,
    pub pc: u32,
    pub line: i32,
}

pub struct Body {
    pub kind: BodyKind,
    /// A method's name, or a label such as `<class:Foo>`.
    pub name: Text,
    pub source: Arc<Source>,
    pub line: i32,
    pub params: Params,
    pub locals: Locals,
    pub register_count: u16,
    pub ops: Vec<Op>,
    pub lines: Vec<i32>,
    /// In the order of their instructions. The core library has none.
    pub marks: Vec<Mark>,
    /// For each instruction, the `Catch` that a throw from it goes to, or zero. It is empty where all are zero.
    pub(crate) handlers: Vec<u32>,
    pub literals: Vec<Literal>,
    pub calls: Vec<CallInfo>,
    pub ivars: Vec<Text>,
    /// The names of constants that are read, and a blank for each value that is computed once.
    pub constants: Vec<Text>,
    pub children: Vec<Arc<Body>>,
    pub assigned_ivars: Vec<Text>,
    /// The locals of enclosing scopes that it or its blocks assign, by depth and register.
    pub outer_writes: Vec<(u16, Register)>,
    pub has_break: bool,
    pub has_loop: bool,
    pub has_yield: bool,
    /// Whether it or a block in it can do anything with the method's block.
    pub uses_block: bool,
    /// Whether it or a block in it has a `return` that leaves a block.
    pub has_far_return: bool,
    /// Stands for `&:name`.
    pub is_symbol_block: bool,
}

/// Bodies can nest deeper than the stack that the collector happens to drop them on.
impl Drop for Body {
    fn drop(&mut self) {
        while let Some(child) = self.children.pop() {
            self.children
                .extend(Arc::into_inner(child).into_iter().flat_map(|mut it| std::mem::take(&mut it.children)));
        }
    }
}

impl Body {
    /// Once it is complete, for the tables that the compiler has no buffer for. Most bodies never run.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.calls.iter_mut().for_each(|call| call.keywords.shrink_to_fit());
        self.ivars.shrink_to_fit();
        self.constants.shrink_to_fit();
        self.children.shrink_to_fit();
        self.assigned_ivars.shrink_to_fit();
        self.outer_writes.shrink_to_fit();
        self.locals.shrink_to_fit();
        self.params.keywords.shrink_to_fit();
        self.params.description.shrink_to_fit();
    }

    /// A method that yields, and has a loop.
    pub fn is_iterator(&self) -> bool {
        self.kind == BodyKind::Method && self.has_yield && self.has_loop
    }

    /// The `Catch` that a throw from an instruction goes to.
    pub fn handler_at(&self, pc: u32) -> Option<u32> {
        self.handlers.get(pc as usize).copied().filter(|&handler| handler != 0)
    }

    pub fn call_at(&self, pc: u32) -> Option<&CallInfo> {
        self.ops.get(pc as usize).filter(|op| op.code.has_call()).map(|op| &self.calls[op.x as usize])
    }

    pub fn new(kind: BodyKind, name: Text, source: Arc<Source>, line: i32) -> Body {
        Body {
            kind,
            name,
            source,
            line,
            params: Params::default(),
            locals: Locals::default(),
            register_count: FIRST_LOCAL,
            ops: Vec::new(),
            lines: Vec::new(),
            marks: Vec::new(),
            handlers: Vec::new(),
            literals: Vec::new(),
            calls: Vec::new(),
            ivars: Vec::new(),
            constants: Vec::new(),
            children: Vec::new(),
            assigned_ivars: Vec::new(),
            outer_writes: Vec::new(),
            has_break: false,
            has_loop: false,
            has_yield: false,
            uses_block: false,
            has_far_return: false,
            is_symbol_block: false,
        }
    }

    #[inline]
    pub fn first_temporary(&self) -> Register {
        FIRST_LOCAL + self.locals.len() as Register
    }

    pub fn local_named(&self, name: &[u8]) -> Option<Register> {
        self.locals.position(name).map(|at| FIRST_LOCAL + at as Register)
    }

    pub fn line_at(&self, pc: u32) -> i32 {
        self.lines.get(pc as usize).copied().unwrap_or(self.line)
    }

    /// The first handler that has work to do when a jump leaves the instruction at `pc`.
    pub fn ensure_handler(&self, pc: u32) -> Option<u32> {
        let next = |pc: &u32| self.handler_at(*pc);
        std::iter::successors(next(&pc), next).find(|&handler| self.ops[handler as usize].x == 0)
    }

    /// Whether backtraces and `caller_frame` look through it.
    pub fn is_hidden(&self) -> bool {
        self.source.is_builtin || self.is_symbol_block
    }

    /// Every register that `op` reads, apart from what a callee may read through the frame.
    pub fn registers_read(&self, op: Op) -> impl Iterator<Item = Register> {
        let call = op.code.has_call().then(|| &self.calls[op.x as usize]);
        let block = call.and_then(|call| match call.block {
            BlockArg::Register(register) | BlockArg::Parameter { depth: 0, register } => Some(register),
            _ => None,
        });
        let ranges = op.operands().map(move |(role, operand)| match role {
            Role::Read | Role::Operand if operand & LITERAL == 0 => operand..operand + 1,
            Role::Window => operand..operand + call.map_or(op.b, |call| call.count),
            _ => 0..0,
        });
        let parameter = (op.code == Opcode::GetBlockParameter && op.b == 0).then_some(op.x as Register);
        ranges.into_iter().flatten().chain(block).chain(parameter)
    }

    pub fn disassemble(&self) -> String {
        let describe = |(pc, op): (usize, &Op)| {
            let operands = op.operands().into_iter().filter_map(|(role, operand)| match role {
                Role::Unused => None,
                Role::Number => Some(operand.to_string()),
                _ if operand & LITERAL != 0 => Some(format!("{:?}", self.literals[usize::from(operand ^ LITERAL)])),
                _ => Some(format!("r{operand}")),
            });
            let detail = match op.code {
                Opcode::Helper => format!(" {:?}", Helper::ALL[op.x as usize]),
                code if code.has_call() => format!(" '{}'", self.calls[op.x as usize].name),
                _ => String::new(),
            };
            let target = if op.code.jumps() { format!(" -> {}", op.y) } else { String::new() };
            format!("{pc:4}  {:?} {}{detail}{target}\n", op.code, operands.collect::<Vec<_>>().join(", "))
        };
        self.ops.iter().enumerate().map(describe).collect()
    }
}
