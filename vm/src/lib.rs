//! Ruby 4.0 in Rust, with a Cranelift JIT.
