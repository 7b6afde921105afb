//! The builtins that the JIT specializes, and the facts that such a builtin and its specialization must agree on.

use crate::{Array, Class, Core, Cx, Method, sym};

/// The builtins that the JIT has its own code for. Each stands for the method that it is declared on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[rustfmt::skip]
pub enum Intrinsic {
    // Integer and Float
    Add, Subtract, Multiply, Divide, Modulo, Power, Negate, Abs, Less, LessOrEqual, Greater, GreaterOrEqual, Equal, Compare,
    BitAnd, BitOr, BitXor, BitNot, BitAt, ShiftLeft, ShiftRight, Succ, Pred, IsZero, IsPositive, IsNegative, IsEven, IsOdd,
    ToFloat, Truncate, Floor, Ceil, IsNan,
    // Math
    Sqrt, Sin, Cos, Exp,
    // BasicObject, Kernel, Module and Class
    Identical, CaseEqual, NotEqual, Not, AlwaysTrue, AlwaysFalse, IsA, InstanceOf, ClassOf, Itself, IsFrozen, Freeze, BlockGiven, Send, RespondTo,
    Dup, ModuleCaseEqual, New, ProcCall, Nothing, Lambda, NewProc, Allocate,
    // Enumerable
    HasPlainEach,
    // String
    GetByte, SetByte, ByteSlice, ByteSize, StringAppend, StringIsEmpty, StringEqual, StringAt, StringToS, StringSize,
    // Array
    ArrayAt, ArraySet, ArraySize, ArrayIsEmpty, ArrayPush, ArrayPop, ArrayFirst, ArrayLast, ArrayShift, ArrayUnshift,
    ArrayClear,
    // Hash
    HashAt, HashSet, HashHasKey, HashLookup, HashSize, HashIsEmpty,
    // Struct and Data
    MemberValues, MembersByKey, MemberAt,
}

impl Cx {
    /// The names of a Struct's or a Data's members, in the order of its class's fields.
    pub fn members_of(&self, class: Class) -> Option<Array> {
        let name = self.intern("members");
        let found = std::iter::successors(Some(class), |it| it.superclass).find_map(|it| self.ivar(it.value(), name));
        found?.as_array()
    }

    /// Whether this `each` is a builtin that yields one value at a time, so that nothing needs packing.
    pub fn is_plain_each(&self, each: Method) -> bool {
        let is_plain =
            [Core::Array, Core::Range, Core::Hash, Core::Struct].iter().any(|&it| self.core(it) == each.definer);
        (is_plain || each.definer.name.as_deref() == Some("Set"))
            && each.is_builtin()
            && each.original_name == sym::EACH
    }
}
