//! The sampling profiler of Lazuli, and the report of `--jit-stats`. `docs/tuning.md` describes their use.
//!
//! A timer's signal interrupts the VM's thread (`ticker`), and the handler copies the stack as it is at that very
//! instruction (`capture`), so no sample leans towards a poll. The copies hold bare cells, and wait in a buffer
//! (`sampler`) until a poll, a switch or a collection turns them into text (`stacks`). `session` then gives them to each
//! recording that is under way, along with the waits that the scheduler tells of. The running code does nothing for any of this.
//!
//! This crate is internal to Lazuli and promises no stable API.

mod capture;
mod firefox;
mod html;
mod lines;
mod output;
mod profile;
mod profiler;
mod recording;
pub mod report;
mod ruby;
mod sampler;
mod session;
mod stacks;
mod ticker;

pub use lines::HotLine;
pub use output::Destination;
pub use profile::{Mode, Profile};
pub use profiler::{Profiler, RecordingId};
pub use recording::Request;
pub use ruby::define;
