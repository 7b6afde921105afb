//! Marking on several threads. There is one test, since a mark that finds the pool busy goes on alone.

mod support;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use lazuli_gc::{Heap, Model, Scope, Tracer};
use support::{Node, Nodes, collect, count_cells};

/// Yields the collecting thread until a helper has traced a cell, so that one does however busy the machine is.
struct Patient {
    collector: ThreadId,
    traced: AtomicUsize,
    was_helped: AtomicBool,
    helpers_panic: bool,
}

// SAFETY: as for `Nodes`.
unsafe impl Model for Patient {
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer) -> lazuli_gc::Slice {
        if thread::current().id() != self.collector {
            self.was_helped.store(true, Relaxed);
            assert!(!self.helpers_panic, "a helper's panic");
        } else if !self.was_helped.load(Relaxed) && self.traced.fetch_add(1, Relaxed).is_multiple_of(1024) {
            thread::yield_now();
        }
        // SAFETY: the caller's promise is the same.
        unsafe { Nodes.trace(cell, tracer) }
    }

    unsafe fn stays_remembered(&self, _: *mut u8) -> bool {
        false
    }
}

fn collect_until_helped(heap: &Heap, root: Node, helpers_panic: bool) {
    let collector = thread::current().id();
    let model = Patient { collector, traced: 0.into(), was_helped: false.into(), helpers_panic };
    let was_helped = (0..1_000).any(|_| {
        // SAFETY: the root is allocated.
        unsafe { heap.collect(Scope::Full, &model, |tracer| tracer.word(root.0), |_| {}) };
        model.was_helped.load(Relaxed)
    });
    assert!(was_helped);
}

fn helpers_share(build: fn(&Heap) -> Node) {
    let heap = support::heap(false, 8);
    let root = build(&heap);
    let cells = count_cells(&heap);
    support::tree(&heap, 8);
    collect_until_helped(&heap, root, false);
    assert_eq!(count_cells(&heap), cells);
    assert!(heap.stats().workers[1..].iter().any(|worker| worker.steals > 0 && worker.marked > 0));
}

fn is_marked_alone(build: fn(&Heap) -> Node) {
    let heap = support::heap(false, 8);
    let root = build(&heap);
    collect(&heap, Scope::Full, &[root], &[]);
    let stats = heap.stats();
    assert_eq!((stats.live_bytes as u64, stats.workers.len()), (stats.allocated_bytes, 1));
}

fn heaps_compete_for_the_pool() {
    let mark_repeatedly = || {
        let heap = support::heap(false, 4);
        let root = support::tree(&heap, 16);
        for _ in 0..20 {
            collect(&heap, Scope::Full, &[root], &[]);
            assert_eq!(heap.stats().live_bytes, 32 * ((2 << 16) - 1));
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(mark_repeatedly))));
}

fn a_panic_reaches_the_collector() {
    let heap = support::heap(false, 4);
    let root = support::tree(&heap, 17);
    let panic = catch_unwind(AssertUnwindSafe(|| collect_until_helped(&heap, root, true))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"a helper's panic"));
}

fn a_forked_child_gets_helpers() {
    // SAFETY: no other thread is at work, and the child exits without returning to the harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::_exit(catch_unwind(|| helpers_share(|heap| support::tree(heap, 17))).is_err().into());
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
    }
}

#[test]
fn parallel_marking() {
    is_marked_alone(|heap| support::tree(heap, 12));
    is_marked_alone(|heap| support::chain(heap, 10_000_000));
    helpers_share(|heap| support::tree(heap, 17));
    heaps_compete_for_the_pool();
    a_panic_reaches_the_collector();
    a_forked_child_gets_helpers();
    helpers_share(|heap| support::wide(heap, 300_000));
}
