//! A non-moving, generational heap with parallel marking.
//!
//! The heap hands out zeroed, 8-aligned *cells*. Byte 0 of a cell belongs to the collector and the rest to the
//! client, which describes its cells through a [`Model`]. Allocation never collects: it raises an alarm, and the
//! client calls [`Heap::collect`] once it can name its roots.
//!
//! | Modules | Job |
//! |---|---|
//! | `class`, `block`, `chunk`, `space` | how memory is laid out, mapped and given back |
//! | `heap`, `allocator`, `policy`, `limit` | allocating, sweeping, and when to collect or give up |
//! | `barrier` | the flags in byte 0 and the remembered set |
//! | `collect`, `tracer`, `conservative`, `token` | one collection, and marking on one thread |
//! | `parallel`, `pool` | marking on several |
//! | `verify`, `stats` | checks and counters |

mod allocator;
mod barrier;
mod block;
mod chunk;
mod class;
mod collect;
mod conservative;
mod heap;
mod limit;
mod parallel;
mod policy;
mod pool;
mod sampling;
mod space;
mod stats;
mod token;
mod tracer;
mod verify;

pub use allocator::Cursor;
pub use barrier::{OLD, WATCHED, remember_owner, remember_value};
pub use block::cell_size;
pub use class::{SIZE_CLASSES, class_size, rounded_size, size_class};
pub use collect::{Scope, Survivors};
pub use conservative::with_spilled_registers;
pub use heap::{Config, Heap};
pub use sampling::AllocationObserver;
pub use stats::{Collection, Pauses, Stats, WorkerStats};
pub use token::{TOKEN_SHIFT, TOKEN_TAG};
pub use tracer::{Model, Slice, Tracer};
pub use verify::POISON;
