//! Declares the builtins of Lazuli from their Rust signatures.
