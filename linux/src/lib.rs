//! The system calls that only Linux has. The other crates keep to POSIX, so a port to another system starts here.

pub mod descriptors;
pub mod memory;
pub mod process;
pub mod thread;
