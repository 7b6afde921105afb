//! The optimizing compiler of Lazuli.
