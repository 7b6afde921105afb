//! The object model, bytecode compiler and interpreter of Lazuli.
