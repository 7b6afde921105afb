//! What compiled code may assume of a builtin. `#[methods]` derives all of it from the builtin's declaration.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::position::Extent;
use crate::{Cx, Value};

/// The default assumes nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effects {
    /// Neither runs Ruby, raises, nor writes to an object. It may allocate.
    Pure,
    /// Neither runs Ruby nor raises.
    Leaf,
    Any,
}

/// The type of a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Anything,
    Boolean,
    /// One that is no bignum.
    Integer,
    Float,
    Receiver,
}

impl Returns {
    /// What stands for the result of a pure builtin that has panicked, until the next poll unwinds.
    pub fn placeholder(self, this: Value) -> Value {
        match self {
            Returns::Anything => Value::NIL,
            Returns::Boolean => Value::FALSE,
            Returns::Integer => Value::fixnum(0),
            Returns::Float => Value::FLOAT_ZERO,
            Returns::Receiver => this,
        }
    }
}

/// How compiled code checks an argument of a fast path, and passes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Value,
    /// Untagged.
    Integer,
    /// Of the class itself. It is only read, so a literal need not be copied.
    String,
    /// As its three fields, so it need not be made.
    Range,
}

/// A part of a builtin that compiled code calls directly, with no frame, no saved PC and no conversion.
///
/// It takes the context, the receiver and a word for each parameter. It runs no Ruby and raises nothing. Where it cannot
/// do its job it changes nothing and gives unset, and the builtin is called instead.
pub struct FastPath {
    pub name: &'static str,
    pub function: *const (),
    pub parameters: &'static [Parameter],
    /// Unless it is pure, it writes to its receiver, and to nothing else.
    pub effects: Effects,
    pub returns: Returns,
}

// SAFETY: the pointer is a function's.
unsafe impl Sync for FastPath {}

impl FastPath {
    /// After a panic the builtin itself is called, which reports it.
    #[inline(always)]
    pub fn run(cx: &mut Cx, body: impl FnOnce(&mut Cx) -> Option<Value>) -> Value {
        catch_unwind(AssertUnwindSafe(|| body(cx))).ok().flatten().unwrap_or(Value::UNSET)
    }
}

impl Extent {
    /// For a fast path: from a Range's fields, if its ends are small Integers or nil.
    #[inline]
    pub fn of_fields(begin: Value, end: Value, excludes_end: Value) -> Option<Extent> {
        let index = |bound: Value, if_nil| if bound.is_nil() { Some(if_nil) } else { bound.as_fixnum() };
        Some(Extent::Between {
            first: index(begin, 0)?,
            last: index(end, i64::MAX)?,
            excludes_last: excludes_end.is_truthy(),
        })
    }
}
