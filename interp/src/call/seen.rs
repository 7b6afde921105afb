//! The profile of one place: a few of the things that it has met.

use std::cell::Cell;

/// The first few different things seen at one place.
pub struct Seen<T> {
    pub(super) items: [Cell<T>; 4],
    /// One past the capacity once there have been more.
    pub(super) len: Cell<u8>,
}

impl<T: Copy + PartialEq> Seen<T> {
    pub(super) fn new(blank: T) -> Seen<T> {
        Seen { items: [blank; 4].map(Cell::new), len: Cell::new(0) }
    }

    pub(super) fn clear(&self, blank: T) {
        self.items.iter().for_each(|item| item.set(blank));
        self.len.set(0);
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.items.iter().take(self.len.get().into()).map(Cell::get)
    }

    pub fn has_overflowed(&self) -> bool {
        usize::from(self.len.get()) > self.items.len()
    }

    /// Whether it was new.
    #[inline]
    pub(super) fn note(&self, item: T) -> bool {
        let is_new = !self.has_overflowed() && self.iter().all(|known| known != item);
        if is_new {
            self.items.get(usize::from(self.len.replace(self.len.get() + 1))).inspect(|free| free.set(item));
        }
        is_new
    }
}
