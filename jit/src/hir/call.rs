//! What a call node calls, and what it may do.

use super::Regions;
use crate::profile::Method;

/// One of the runtime's helpers, or a builtin's fast path.
#[derive(Clone, Copy)]
pub struct Function {
    pub address: usize,
    /// For dumps.
    pub name: &'static str,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// It gets the context, and then the node's inputs.
    Runtime(Function),
    /// It gets only the node's inputs, which are unboxed Floats.
    Math(Function),
    /// The general entry at this address. The inputs are the rest of the native convention.
    Builtin(Method, usize),
    /// Ruby code. The inputs are its entry, its callee, `self`, the block, and a value for each parameter.
    Ruby,
    /// A clone of Ruby code. The inputs are its entry, and then the rest of the native convention.
    Clone,
    /// A call through the cache at an address. The inputs are the caller's `self`, the receiver, the block and the arguments.
    Send { site: usize, cache: usize },
    /// Through the cache at this address, as are the next two. The input is the object.
    GetIvar(usize),
    /// The inputs are the object and the value.
    SetIvar(usize),
    /// For a question about the input's class.
    Lookup(usize),
    /// With the address of a guess at the entry's position. The inputs are those of `look_up_and_hint`.
    HashEntry(usize),
}

#[derive(Clone, Copy)]
pub struct Call {
    pub target: Target,
    pub writes: Regions,
    /// The saved PC, if anything can look at the stack meanwhile: an index into the unit's call sites.
    pub site: Option<u32>,
    /// The dispatcher notes a builtin in the record, which must name none until then.
    pub is_dynamic: bool,
}
