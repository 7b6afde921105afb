//! The contract between the VM and its compiler. `lazuli-jit` imports nothing of this crate but this module.
//!
//! | Part | Says |
//! |---|---|
//! | `layout` | where compiled code finds things in memory |
//! | `convention` | how code is entered, and what a saved PC stands for |
//! | `tier` | when the compiler is asked, and which changes it is told of |
//! | `effects` | what may be assumed of a builtin, and its fast paths |
//! | `helpers` | the functions that compiled code calls |
//! | `caches` | the tables that it probes where it has met many classes |
//!
//! The names below are what the compiler may read of the program when it takes a snapshot or leaves compiled code.

pub mod caches;
mod convention;
mod effects;
pub mod helpers;
mod layout;
mod tier;

pub use convention::{
    CallSite, CallSites, CodeEntry, EMPTY_KEYWORDS_FLAG, Entry, InlinedFrame, InlinedHome, KEYWORDS_FLAG, LazyFrames,
    LoopEntry, MOST_REGISTER_ARGUMENTS,
};
pub use effects::{Effects, FastPath, Parameter, Returns};
pub use layout::{
    GLOBAL_VALUE, array, bignum, callee, code, context, float, frame, hash, immediate_headers, object, record, string,
};
pub use tier::{Change, Thresholds, Tier};

pub use crate::backtrace::Location;
pub use crate::builtin::{Builtin, FrameUse, Intrinsic};
pub use crate::bytecode::{
    BlockArg, Body, BodyKind, CallInfo, FIRST_LOCAL, Helper, KeywordRest, LITERAL, Op as Instruction, Opcode, Params,
    Register, Role, SELF, SPECIALS, seen,
};
pub use crate::call::block::{ProcData, StackBlock};
pub use crate::call::ivar_cache::IvarCache;
pub use crate::call::site::{Site, argument};
pub use crate::code::CodeData;
pub use crate::error::{Jump, Missing};
pub use crate::frame::{Callee, Frame, Record};
pub use crate::heap::hash::BY_IDENTITY;
pub use crate::heap::{ClassKey, Header};
pub use crate::model::class::{ClassData, Template};
pub use crate::model::constant::Settled;
pub use crate::model::method::MethodEntry;
pub use crate::model::shape::{Layout, Slot};
pub use crate::run::{BlockImage, FrameImage, Link, MOST_SMALL_REGISTERS, interpreter_entry, resume, resume_loop};
pub use crate::{
    Block, Class, Code, Core, Cx, Encoding, Gc, Hash, Interrupter, IntoValue, Kind, Method, MethodBody, Native, Proc,
    Stack, Survivors, Sym, Trace, Tracer, Validity, Value, Visibility, methods, sym,
};
