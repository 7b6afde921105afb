//! The instruction set. The table is its manual, and liveness and the disassembler follow from it.

use super::Register;

/// What an instruction does with its field `a`, `b` or `c`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Unused,
    Write,
    Read,
    /// Reads a register, or a literal.
    Operand,
    /// Reads consecutive registers: as many as the call has arguments, or else `b`.
    Window,
    Number,
}

/// An instruction that calls anything puts the result in `a`, if it writes that, and goes on to the next.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Op {
    pub code: Opcode,
    /// The profile, in a VM's own copy: bits from [`seen`].
    pub seen: u8,
    pub a: Register,
    pub b: Register,
    pub c: Register,
    /// An index into one of the body's tables.
    pub x: u32,
    /// Where a jump goes. For a comparison, whether the next instruction branches on its result.
    pub y: u32,
}

impl Op {
    pub fn operands(self) -> [(Role, Register); 3] {
        let [a, b, c] = self.code.roles();
        [(a, self.a), (b, self.b), (c, self.c)]
    }

    pub fn written(self) -> Option<Register> {
        (self.code.roles()[0] == Role::Write).then_some(self.a)
    }
}

/// What the interpreter notes in an instruction.
pub mod seen {
    /// A branch has jumped, or a `Catch` has caught.
    pub const TAKEN: u8 = 1;
    pub const NOT_TAKEN: u8 = 2;

    /// The operands that an operator's fast paths have had. All others are noted in its call site.
    pub const INTEGERS: u8 = 1;
    pub const FLOATS: u8 = 2;
    pub const INTEGER_FLOAT: u8 = 4;
    pub const FLOAT_INTEGER: u8 = 8;
    pub const ARRAY: u8 = 16;
    pub const IDENTITY: u8 = 32;
    /// An index outside the array, or a value that is not an Array.
    pub const UNUSUAL: u8 = 64;

    /// Any instruction: an exception or a jump has come out of it.
    pub const THROWN: u8 = 128;
}

const CALLS: u8 = 1;
const JUMPS: u8 = 2;
const ENDS: u8 = 4;
/// Runs no Ruby code.
const QUIET: u8 = 8;

macro_rules! opcodes {
    ($($(#[$doc:meta])+ $name:ident [$a:ident $b:ident $c:ident] $($flag:ident)*;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Opcode { $($(#[$doc])+ $name,)* }

        const TABLE: &[([Role; 3], u8)] = &[$(([Role::$a, Role::$b, Role::$c], 0 $(| $flag)*)),*];
    };
}

opcodes! {
    /// `a = c`
    Move [Write Unused Operand] QUIET;
    /// `a = literals[x]`, for an index too large for an operand.
    Load [Write Unused Unused] QUIET;
    /// `a` is a copy of the String `literals[x]`, chilled if `b`.
    NewString [Write Number Unused] QUIET;
    /// `a` is an Array of the `b` registers from `c`.
    NewArray [Write Number Window] QUIET;
    /// `a` is register `x` of the frame `b` scopes out.
    GetOuter [Write Number Unused] QUIET;
    /// Register `x` of the frame `b` scopes out becomes `c`.
    SetOuter [Unused Number Operand] QUIET;
    /// As `GetOuter`, for a block parameter, which becomes a Proc now. With `c`, it stays unset if `yield` can
    /// stand in for calling it.
    GetBlockParameter [Write Number Number];
    /// `a = @ivars[x]`
    GetIvar [Write Unused Unused] QUIET;
    /// `@ivars[x] = c`
    SetIvar [Unused Unused Operand];
    /// `a` is the constant `constants[x]`, looked up lexically.
    GetConstant [Write Unused Unused];
    /// `a = b::constants[x]`
    GetScoped [Write Read Unused];
    /// `a` is the value kept in `constants[x]`, or unset.
    GetOnce [Write Unused Unused] QUIET;
    /// Keeps `c` in `constants[x]`.
    SetOnce [Unused Unused Operand] QUIET;
    /// `a` is `b` as an Array to take apart, through `to_ary`.
    ToAry [Write Read Unused];
    /// `a` is element `x` of the Array `b`, or nil.
    Element [Write Read Unused] QUIET;
    /// `a` is what `Helper::ALL[x]` makes of the `b` registers from `c`.
    Helper [Write Number Window];

    /// Goes forward to `y`.
    Jump [Unused Unused Unused] JUMPS ENDS QUIET;
    /// Polls, and goes back to `y`. No other instruction goes back.
    Repeat [Unused Unused Unused] JUMPS ENDS;
    /// Jumps if `b` is truthy.
    JumpIf [Unused Read Unused] JUMPS QUIET;
    /// Jumps if `b` is nil or false.
    JumpUnless [Unused Read Unused] JUMPS QUIET;
    /// Jumps if `b` is nil.
    JumpIfNil [Unused Read Unused] JUMPS QUIET;
    /// Jumps unless `b` is unset.
    JumpIfSet [Unused Read Unused] JUMPS QUIET;
    /// Leaves this body with `c`.
    Return [Unused Unused Operand] ENDS;
    /// Leaves the enclosing method or lambda with `c`.
    FarReturn [Unused Unused Operand] ENDS;
    /// Ends the call that was given this block, with `c`.
    Break [Unused Unused Operand] ENDS;
    /// Starts a handler: `a` is the exception or jump that was on its way. If `x`, it passes every jump on.
    Catch [Write Unused Unused] QUIET;
    /// Goes on unwinding with `b`.
    Rethrow [Unused Read Unused] ENDS;
    /// Stands in for every opcode of a VM's own copy while that is traced. No body has it.
    Traced [Unused Unused Unused];

    /// `a = b.calls[x](c…)`, with positional arguments only.
    Send [Write Read Window] CALLS;
    /// As `Send`, with a block, keywords or a splat.
    Call [Write Read Window] CALLS;
    /// `a = super(c…)`
    Super [Write Unused Window] CALLS;
    /// `a = yield(c…)`
    Yield [Write Unused Window] CALLS;
    /// `a` is a fresh instance of `b` if its `new` is `Class#new`, and otherwise unset.
    Allocate [Write Read Unused] CALLS;
    /// `a = b.to_s`, unless `b` is a String. If `c` is 1, `a` is a part to join, so a fixnum or a Symbol may stay.
    Stringify [Write Read Unused] CALLS;
    /// `a = !b`
    Not [Write Read Unused] CALLS;
    /// `b[c] = a`
    SetIndex [Read Read Operand] CALLS;
    /// `a = b[c]`
    Index [Write Read Operand] CALLS;
    /// `a = b + c`
    Add [Write Read Operand] CALLS;
    /// `a = b - c`
    Subtract [Write Read Operand] CALLS;
    /// `a = b * c`
    Multiply [Write Read Operand] CALLS;
    /// `a = b / c`
    Divide [Write Read Operand] CALLS;
    /// `a = b % c`
    Modulo [Write Read Operand] CALLS;
    /// `a = b & c`
    BitAnd [Write Read Operand] CALLS;
    /// `a = b | c`
    BitOr [Write Read Operand] CALLS;
    /// `a = b ^ c`
    BitXor [Write Read Operand] CALLS;
    /// `a = b << c`
    ShiftLeft [Write Read Operand] CALLS;
    /// `a = b >> c`
    ShiftRight [Write Read Operand] CALLS;
    /// `a = b < c`
    Less [Write Read Operand] CALLS;
    /// `a = b <= c`
    LessOrEqual [Write Read Operand] CALLS;
    /// `a = b > c`
    Greater [Write Read Operand] CALLS;
    /// `a = b >= c`
    GreaterOrEqual [Write Read Operand] CALLS;
    /// `a = b == c`
    Equal [Write Read Operand] CALLS;
    /// `a = b != c`
    NotEqual [Write Read Operand] CALLS;
    /// `a = b === c`
    CaseEqual [Write Read Operand] CALLS;
}

impl Opcode {
    pub fn roles(self) -> [Role; 3] {
        TABLE[self as usize].0
    }

    fn has(self, flag: u8) -> bool {
        TABLE[self as usize].1 & flag != 0
    }

    /// Whether `x` is a call site.
    pub fn has_call(self) -> bool {
        self.has(CALLS)
    }

    pub fn jumps(self) -> bool {
        self.has(JUMPS)
    }

    pub fn falls_through(self) -> bool {
        !self.has(ENDS)
    }

    pub fn may_run_ruby(self) -> bool {
        !self.has(QUIET)
    }

    /// Whether it is a call of `b` with the one argument `c`.
    pub fn is_binary(self) -> bool {
        self as u8 >= Opcode::Index as u8
    }

    pub fn is_comparison(self) -> bool {
        self as u8 >= Opcode::Less as u8
    }

    pub fn for_operator(name: &[u8]) -> Option<Opcode> {
        Some(match name {
            b"[]" => Opcode::Index,
            b"+" => Opcode::Add,
            b"-" => Opcode::Subtract,
            b"*" => Opcode::Multiply,
            b"/" => Opcode::Divide,
            b"%" => Opcode::Modulo,
            b"&" => Opcode::BitAnd,
            b"|" => Opcode::BitOr,
            b"^" => Opcode::BitXor,
            b"<<" => Opcode::ShiftLeft,
            b">>" => Opcode::ShiftRight,
            b"<" => Opcode::Less,
            b"<=" => Opcode::LessOrEqual,
            b">" => Opcode::Greater,
            b">=" => Opcode::GreaterOrEqual,
            b"==" => Opcode::Equal,
            b"!=" => Opcode::NotEqual,
            b"===" => Opcode::CaseEqual,
            _ => return None,
        })
    }
}
