//! A String's contents for a parser that calls Ruby as it goes.

use super::Str;
use crate::Cx;

/// The contents that a String had, which stay as they are whatever runs meanwhile. A long String is not copied: it shares
/// its buffer until it is written. Like any handle, this must be kept on the stack.
#[derive(Clone, Copy)]
pub struct Snapshot(Str);

impl Str {
    #[inline]
    pub fn snapshot(self, cx: &Cx) -> Snapshot {
        let copy = self.copy(cx);
        copy.value().freeze();
        Snapshot(copy)
    }
}

impl std::ops::Deref for Snapshot {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // No other code has the copy, so its bytes are never written.
        self.0.contents()
    }
}
