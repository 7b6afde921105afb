//! What runs on the VM's own thread: deciding what to compile, installing it, leaving it, and freeing it.

pub mod assumption;
pub mod deopt;
pub mod directory;
pub mod entries;
pub mod exit_table;
pub mod history;
mod jobs;
pub mod lifetime;
mod promotion;
pub mod source_map;
mod tiering;
pub mod unit;

use lazuli_interp::abi::{Cx, Value, helpers};

use crate::hir::IntegerOp;

/// One of the helpers that compiled code calls.
macro_rules! function {
    ($name:ident) => {
        $crate::hir::Function {
            address: lazuli_interp::abi::helpers::$name as *const () as usize,
            name: stringify!($name),
        }
    };
}
pub(crate) use function;

/// The helper that works out a virtual Integer.
pub fn exact_helper(operation: IntegerOp) -> extern "C" fn(&Cx, Value, Value) -> Value {
    match operation {
        IntegerOp::Add => helpers::exact_sum,
        IntegerOp::Subtract => helpers::exact_difference,
        IntegerOp::Multiply => helpers::exact_product,
        IntegerOp::And => helpers::exact_and,
        IntegerOp::Or => helpers::exact_or,
        IntegerOp::Xor => helpers::exact_xor,
        IntegerOp::ShiftLeft => helpers::exact_shift_left,
        IntegerOp::ShiftRight => unreachable!("a right shift gives a word"),
    }
}
