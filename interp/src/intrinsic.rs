//! The builtins that the JIT specializes, and the facts that such a builtin and its specialization must agree on.

use crate::{Array, Class, Core, Cx, Method, Value, sym};

/// The builtins that the JIT has its own code for. Each stands for the method that it is declared on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[rustfmt::skip]
pub enum Intrinsic {
    // Integer and Float
    Add, Subtract, Multiply, Divide, Modulo, Power, Negate, Abs, Less, LessOrEqual, Greater, GreaterOrEqual, Equal, Compare,
    BitAnd, BitOr, BitXor, BitNot, BitAt, ShiftLeft, ShiftRight, Succ, Pred, IsZero, IsPositive, IsNegative, IsEven, IsOdd,
    ToFloat, Truncate, Floor, Ceil, IsNan,
    // Rational and Complex
    FromParts, NewComplex,
    // Math
    Sqrt, Sin, Cos, Exp,
    // BasicObject, Kernel, Module and Class
    Identical, CaseEqual, NotEqual, Not, AlwaysTrue, AlwaysFalse, IsA, InstanceOf, ClassOf, Itself, IsFrozen, Freeze, BlockGiven, Send,
    PublicSend, RespondTo, GetIvar, SetIvar,
    Dup, ModuleCaseEqual, New, ProcCall, Nothing, Lambda, NewProc, Allocate,
    // Enumerable
    HasPlainEach, YieldsSingly, IsGivenLambda, LambdaSpreads, CountsArguments, PlainParameterCount,
    // String
    GetByte, SetByte, ByteSize, StringIsEmpty, StringToS, StringSize, StringAppend,
    // Array
    ArrayAt, ArraySet, ArraySize, ArrayIsEmpty, ArrayPush, ArrayPop, ArrayFirst, ArrayLast,
    // Hash
    HashAt, HashSet, HashHasKey, HashLookup, HashSize, HashIsEmpty, HashNextPosition, HashKeyAt, HashValueAt,
    // Struct and Data
    MemberValues, MembersByKey, MemberAt,
}

impl Intrinsic {
    /// The answer, if it is a question about the block that a call is given: that block's code, and whether it is a lambda.
    pub fn ask_of_block(self, block: Option<(&crate::bytecode::Body, bool)>) -> Option<Value> {
        let block = block.filter(|(body, _)| !body.is_symbol_block);
        let params = block.as_ref().map(|(body, _)| &body.params);
        let is_lambda = block.is_some_and(|(_, is_lambda)| is_lambda);
        Some(match self {
            Intrinsic::IsGivenLambda => Value::bool(is_lambda),
            Intrinsic::LambdaSpreads => Value::bool(is_lambda && params.is_some_and(|it| it.positional() > 1)),
            Intrinsic::CountsArguments => {
                Value::bool(is_lambda || params.is_some_and(|it| it.has_rest || it.optional > 0))
            }
            Intrinsic::PlainParameterCount => params
                .filter(|it| !is_lambda && it.count() == it.required.into() && it.spreads == (it.required > 1))
                .map_or(Value::NIL, |it| Value::fixnum(it.required.into())),
            _ => return None,
        })
    }
}

impl Cx {
    /// The names of a Struct's or a Data's members, in the order of its class's fields.
    pub fn members_of(&self, class: Class) -> Option<Array> {
        let name = self.intern("members");
        let found = std::iter::successors(Some(class), |it| it.superclass()).find_map(|it| self.ivar(it.value(), name));
        found?.as_array()
    }

    /// Whether this `each` is a builtin that yields one value at a time, so that nothing needs packing.
    pub fn is_plain_each(&self, each: Method) -> bool {
        let is_plain =
            [Core::Array, Core::Range, Core::Hash, Core::Struct].iter().any(|&it| self.core(it) == each.definer);
        (is_plain || each.definer.name().as_deref() == Some("Set"))
            && each.is_builtin()
            && each.original_name == sym::EACH
    }

    pub fn is_enumerators_each(&self, each: Method) -> bool {
        each.is_builtin() && each.definer == self.core(Core::Enumerator) && each.original_name == sym::EACH
    }

    /// Whether a method is a builtin iterator that always yields one value, which is not a Hash's pair.
    pub fn yields_singly(&self, method: Method) -> bool {
        let is_of = |class| method.definer == self.core(class);
        method.is_builtin()
            && match self.symbol_bytes(method.original_name) {
                b"times" | b"upto" | b"downto" => is_of(Core::Integer),
                b"each_byte" | b"each_char" | b"each_line" | b"each_codepoint" => is_of(Core::String),
                b"each" | b"reverse_each" => is_of(Core::Array) || is_of(Core::Range),
                b"map" | b"select" | b"cycle" | b"each_index" | b"combination" | b"permutation" => is_of(Core::Array),
                b"each_key" | b"each_value" => is_of(Core::Hash),
                b"each_cons" | b"each_slice" => is_of(Core::Enumerable),
                _ => false,
            }
    }
}
