//! What runs on the VM's own thread: deciding what to compile, installing it, leaving it, and freeing it.

pub mod assumption;
pub mod deopt;
pub mod entries;
pub mod exit_table;
pub mod history;
mod jobs;
pub mod lifetime;
mod promotion;
mod tiering;
pub mod unit;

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
