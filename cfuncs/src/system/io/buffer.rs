//! A queue of bytes, which holds little more memory than its contents need.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::mem::MaybeUninit;

/// What is read ahead at a time, and what is written at a time.
pub const BUFFER_SIZE: usize = 16 * 1024;

/// The guards that it hands out must be dropped before Ruby code can run.
#[derive(Default)]
pub struct Buffer {
    bytes: RefCell<Vec<u8>>,
    /// What is before this has been consumed.
    start: Cell<usize>,
    /// Changes whenever the front does, so that a search can tell that another thread has read meanwhile.
    generation: Cell<u32>,
}

impl Buffer {
    #[inline]
    pub fn contents(&self) -> Ref<'_, [u8]> {
        Ref::map(self.bytes.borrow(), |bytes| &bytes[self.start.get()..])
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.borrow().len() - self.start.get()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// It writes nothing, since several marking threads may ask at once.
    pub fn capacity(&self) -> usize {
        // SAFETY: the reference ends before anything can borrow the bytes mutably.
        unsafe { self.bytes.try_borrow_unguarded() }.map_or(0, Vec::capacity)
    }

    pub fn generation(&self) -> u32 {
        self.generation.get()
    }

    /// Drops up to `count` bytes from the front.
    #[inline]
    pub fn consume(&self, count: usize) {
        self.generation.update(|it| it.wrapping_add(1));
        if count < self.len() {
            self.start.update(|start| start + count);
            return;
        }
        self.start.set(0);
        let mut bytes = self.bytes.borrow_mut();
        bytes.clear();
        if bytes.capacity() > 4 * BUFFER_SIZE {
            *bytes = Vec::new();
        }
    }

    pub fn clear(&self) {
        self.consume(usize::MAX);
    }

    /// Like `clear`, and gives up the memory too.
    pub fn release(&self) {
        self.clear();
        self.bytes.take();
    }

    pub fn put_back(&self, bytes: &[u8]) {
        let start = self.start.get().saturating_sub(bytes.len());
        self.bytes.borrow_mut().splice(start..self.start.replace(start), bytes.iter().copied());
        self.generation.update(|it| it.wrapping_add(1));
    }

    /// The storage, to append to. Consumed bytes are dropped once they outweigh the rest.
    #[inline]
    pub fn tail(&self) -> RefMut<'_, Vec<u8>> {
        if self.start.get() > self.len() {
            self.bytes.borrow_mut().drain(..self.start.take());
        }
        self.bytes.borrow_mut()
    }

    /// Appends up to `most` bytes that `read` writes, and keeps no room that turns out far too large.
    ///
    /// # Safety
    /// `read` must have initialized as many bytes as it reports.
    pub unsafe fn fill<E>(
        &self,
        most: usize,
        read: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<usize, E>,
    ) -> Result<usize, E> {
        let mut bytes = self.tail();
        bytes.reserve(most);
        let outcome = read(&mut bytes.spare_capacity_mut()[..most]);
        if let Ok(count) = outcome {
            let len = bytes.len() + count;
            // SAFETY: the caller's promise.
            unsafe { bytes.set_len(len) };
        }
        if bytes.len() < bytes.capacity() / 8 {
            bytes.shrink_to_fit();
        }
        outcome
    }
}
