//! The C API of Lazuli, on its Rust API alone. `include/lazuli.h` is the reference.
//!
//! The header states what a caller promises of its pointers. `boundary` relies on that, and nothing else does.

mod boundary;
mod calls;
mod classes;
mod errors;
mod functions;
mod lifetime;
mod reach;
mod session;
mod spans;
mod templates;
mod values;

#[global_allocator]
static ALLOCATOR: lazuli::Metered<std::alloc::System> = lazuli::Metered(std::alloc::System);
