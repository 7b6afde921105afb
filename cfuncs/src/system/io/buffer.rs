//! A queue of bytes, which holds little more memory than its contents need.

use std::mem::MaybeUninit;

/// What is read ahead at a time, and what is written at a time.
pub const BUFFER_SIZE: usize = 16 * 1024;

#[derive(Default)]
pub struct Buffer {
    bytes: Vec<u8>,
    /// What is before this has been consumed.
    start: usize,
    /// Changes whenever the front does, so that a search can tell that another thread has read meanwhile.
    generation: u32,
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[self.start..]
    }
}

impl Buffer {
    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub fn generation(&self) -> u32 {
        self.generation
    }

    /// Drops up to `count` bytes from the front.
    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.generation = self.generation.wrapping_add(1);
        if count < self.len() {
            self.start += count;
            return;
        }
        self.start = 0;
        self.bytes.clear();
        if self.bytes.capacity() > 4 * BUFFER_SIZE {
            self.bytes = Vec::new();
        }
    }

    pub fn clear(&mut self) {
        self.consume(usize::MAX);
    }

    pub fn put_back(&mut self, bytes: &[u8]) {
        let start = self.start.saturating_sub(bytes.len());
        self.bytes.splice(start..self.start, bytes.iter().copied());
        self.start = start;
        self.generation = self.generation.wrapping_add(1);
    }

    /// The storage, to append to. Consumed bytes are dropped once they outweigh the rest.
    #[inline]
    pub fn tail(&mut self) -> &mut Vec<u8> {
        if self.start > self.len() {
            self.bytes.drain(..std::mem::take(&mut self.start));
        }
        &mut self.bytes
    }

    /// Appends up to `most` bytes that `read` writes, and keeps no room that turns out far too large.
    ///
    /// # Safety
    /// `read` must have initialized as many bytes as it reports.
    pub unsafe fn fill<E>(
        &mut self,
        most: usize,
        read: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<usize, E>,
    ) -> Result<usize, E> {
        let bytes = self.tail();
        bytes.reserve(most);
        let outcome = read(&mut bytes.spare_capacity_mut()[..most]);
        if let Ok(count) = outcome {
            // SAFETY: the caller's promise.
            unsafe { bytes.set_len(bytes.len() + count) };
        }
        if bytes.len() < bytes.capacity() / 8 {
            bytes.shrink_to_fit();
        }
        outcome
    }
}
