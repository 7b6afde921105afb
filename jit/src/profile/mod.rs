//! What a compiler thread knows of the program, which goes on changing meanwhile.
//!
//! The VM's thread takes a snapshot of what a job is likely to need: the code's profile, what its calls and constants
//! resolve to, and the same for what it may inline. The job reads only that, and the parts of cells that never change.
//! Where the snapshot lacks something, the `Broker` asks the VM's thread, which answers at its next poll.
//!
//! Answers may be of different moments. Each one that the code relies on is an assumption, checked again at install.
//! The VM keeps alive all that it has named until the job has ended.

mod broker;
mod code;
mod counts;
mod gather;
mod handle;
mod questions;

pub use broker::{Abandoned, Broker, Kept, Question, Vm};
pub use code::{CodeProfile, ConstantProfile, IvarProfile, SiteProfile};
pub use counts::Counts;
pub use handle::{Class, Code, Handle, Method, MethodBody, as_bits};
pub use questions::{ObjectProfile, Snapshot};
