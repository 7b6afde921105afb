//! One collection, from the roots to the sweep.
//!
//! Marks are sticky: a survivor stays marked, which makes it old, and a minor collection stops wherever it meets a
//! mark. A full collection is the same walk after a change of epoch has unmarked everything.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use crate::block::{Epoch, mark_of};
use crate::heap::Heap;
use crate::parallel::{self, Marked};
use crate::policy::Outcome;
use crate::stats::Collection;
use crate::token::TokenMarks;
use crate::tracer::{Mode, Model, Tracer};
use crate::verify;

/// How much of the heap to collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The cells allocated since the last collection.
    Minor,
    /// All cells.
    Full,
    /// Whichever the heap's growth calls for.
    AsNeeded,
}

/// The result of marking, while the dead cells are still intact.
pub struct Survivors {
    epoch: Epoch,
    is_full: bool,
    tokens: Vec<AtomicBool>,
    _stays_on_thread: PhantomData<*const ()>,
}

impl Survivors {
    /// Whether `cell`, which must have been allocated when the collection began, survives it.
    #[inline]
    pub fn contains(&self, cell: *const u8) -> bool {
        // SAFETY: the caller of `collect` vouches for the cells that it asks about.
        unsafe { mark_of(cell as usize) }.load(Relaxed) == self.epoch.0
    }

    /// Whether `word` is anything but a token that has died.
    #[inline]
    pub fn contains_token(&self, word: u64) -> bool {
        !TokenMarks(&self.tokens).is_unmarked(word)
    }

    /// Keeps a token that only other tokens refer to.
    #[inline]
    pub fn keep_token(&self, word: u64) {
        TokenMarks(&self.tokens).mark(word);
    }

    /// Whether old cells and tokens may have died too.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.is_full
    }
}

impl Heap {
    /// Frees the cells that cannot be reached from what `roots` reports. `after_marking` runs while they are still
    /// intact, to release what they own and to clear weak references.
    ///
    /// # Safety
    /// - Every pointer given to the tracer as precise, or to [`Survivors::contains`], is an allocated cell of this
    ///   heap.
    /// - Every store of a young cell into a `WATCHED` one has gone through the barrier.
    /// - The callbacks do not allocate, and no cell that dies is used afterwards.
    /// - If the call unwinds, the heap is only dropped.
    pub unsafe fn collect<M: Model>(
        &self,
        scope: Scope,
        model: &M,
        roots: impl FnMut(&mut Tracer),
        after_marking: impl FnOnce(&Survivors),
    ) {
        let started = Instant::now();
        self.return_runs();
        let old_bytes_before = self.allocator.borrow().old_bytes;
        let is_full = match scope {
            Scope::Minor => false,
            Scope::Full => true,
            Scope::AsNeeded => self.policy.borrow().wants_full(old_bytes_before),
        };

        let suspects = self.verify.then(|| verify::audit(&self.allocator.borrow(), model));
        let tokens: Vec<_> = (0..if is_full { model.token_count() } else { 0 }).map(|_| false.into()).collect();
        let marked = self.mark(is_full, TokenMarks(&tokens), model, roots);
        let held_cells = self.remembered.keep(&marked.unbarriered);
        if let Some(suspects) = suspects {
            verify::check_barrier(&suspects, &marked.unbarriered);
        }

        let survivors =
            Survivors { epoch: self.allocator.borrow().epoch, is_full, tokens, _stays_on_thread: PhantomData };
        after_marking(&survivors);

        let (mut allocator, mut policy) = (self.allocator.borrow_mut(), self.policy.borrow_mut());
        let condemned = allocator.condemned(is_full);
        if self.verify {
            verify::poison(&condemned, &survivors);
        }
        let block_bytes_before = allocator.space.used_bytes();
        allocator.sweep(&condemned, is_full);
        let (old_bytes, freed_block_bytes) = (allocator.old_bytes, block_bytes_before - allocator.space.used_bytes());
        policy.record(&Outcome { is_full, old_bytes_before, old_bytes, held_cells, freed_block_bytes });
        policy.limit.set_block_bytes(allocator.space.used_bytes());
        allocator.space.trim(policy.reserve(old_bytes));
        policy.limit.record(is_full);
        let (live_cells, heap_bytes) = (allocator.old_cells, allocator.space.resident_bytes());
        let collection =
            Collection { is_full, started, pause: started.elapsed(), live_cells, live_bytes: old_bytes, heap_bytes };
        self.stats.borrow_mut().add_collection(collection, &marked.shares);
        if let Some(log) = self.log.borrow_mut().as_mut() {
            log.push(collection);
        }
    }

    fn mark<M: Model>(
        &self,
        is_full: bool,
        tokens: TokenMarks,
        model: &M,
        mut roots: impl FnMut(&mut Tracer),
    ) -> Marked {
        if is_full {
            let mut allocator = self.allocator.borrow_mut();
            allocator.epoch = allocator.epoch.next();
        }
        let allocator = self.allocator.borrow();
        let mode = if self.verify { Mode::CheckedMark } else { Mode::Mark };
        let mut tracer = Tracer::new(&allocator.space, model, allocator.epoch, mode);
        if is_full {
            tracer = tracer.for_full_collection(tokens);
        }
        self.remembered.drain(is_full, |cell, is_old| match (is_full, is_old) {
            (true, _) => {}
            (false, true) => tracer.cells.push(cell),
            (false, false) => tracer.word(cell as u64),
        });
        roots(&mut tracer);
        let from_roots = std::mem::take(&mut tracer.unbarriered);
        let mut marked = parallel::finish_marking(tracer, model, self.threads);
        marked.unbarriered.from_roots = from_roots;
        marked
    }
}
