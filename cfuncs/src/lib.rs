//! The core library of Lazuli.
