//! For native types that are written where only `&Cx` is at hand, and so keep their fields in `Cell`s.

use lazuli_interp::Gc;

pub trait Touched<T> {
    /// The contents, after the write barrier. Store through it before anything can collect.
    fn touched(&self) -> &T;
}

impl<T> Touched<T> for Gc<T> {
    #[inline]
    fn touched(&self) -> &T {
        self.touch();
        self
    }
}
