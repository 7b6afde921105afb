//! Allocation, pacing and the return of memory.

mod support;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lazuli_gc::{Config, Cursor, Heap, SIZE_CLASSES, Scope, cell_size, class_size, rounded_size, size_class};
use support::{Kind, Node, collect, count_cells};

const MIB: usize = 1 << 20;

#[test]
fn a_size_gets_the_smallest_class_that_holds_it() {
    for bytes in 0..40_000 {
        assert_eq!(size_class(bytes), (0..SIZE_CLASSES).find(|&class| class_size(class) >= bytes));
        assert!(rounded_size(bytes) >= bytes && rounded_size(bytes).is_multiple_of(8));
        assert_eq!(rounded_size(rounded_size(bytes)), rounded_size(bytes));
    }
}

#[test]
fn cells_are_zeroed_to_their_full_size_when_reused() {
    let heap = support::heap(false, 1);
    let large = [16_385, 32_768, 32_769, 60 << 15, (60 << 15) + 1, 5 * MIB];
    for _ in 0..3 {
        for bytes in (0..SIZE_CLASSES).map(class_size).chain(large).flat_map(|bytes| [bytes; 3]) {
            let cell = heap.allocate(bytes);
            // SAFETY: the cell is allocated, and nothing else refers to it.
            let contents = unsafe { std::slice::from_raw_parts_mut(cell, cell_size(cell)) };
            assert_eq!(contents.len(), rounded_size(bytes));
            assert!(contents.iter().all(|&byte| byte == 0));
            contents[1..].fill(0xFF);
        }
        collect(&heap, Scope::Minor, &[], &[]);
    }
}

#[test]
fn absurd_requests_fail() {
    let heap = support::heap(false, 1);
    for bytes in [1 << 40, usize::MAX / 2, usize::MAX] {
        assert_eq!(heap.try_allocate(bytes), None);
    }
    assert!(!heap.wants_collection() && heap.try_allocate(100).is_some());
}

/// Allocates as compiled code does.
fn allocate_inline(heap: &Heap, class: usize) {
    // SAFETY: a heap starts with its cursors.
    let cursor = unsafe { &*std::ptr::from_ref(heap).cast::<Cursor>().add(class) };
    let end = cursor.next.get() + class_size(class);
    if end > cursor.limit.get() {
        heap.refill(class);
    } else {
        cursor.next.set(end);
    }
}

#[test]
fn stress_counts_inline_allocations() {
    let alarm = Arc::<AtomicUsize>::default();
    let heap = Heap::new(Config::default(), alarm.clone());
    allocate_inline(&heap, 1);
    heap.set_stress(Some(5));
    for _ in 0..20 {
        for _ in 0..5 {
            assert!(!heap.wants_collection() && alarm.load(Relaxed) == 0);
            allocate_inline(&heap, 1);
        }
        assert!(heap.wants_collection() && alarm.swap(0, Relaxed) == usize::MAX);
        collect(&heap, Scope::AsNeeded, &[], &[]);
    }
    let stats = heap.stats();
    assert!(stats.full_count > 0 && stats.minor_count > stats.full_count);
    assert_eq!((stats.allocated_bytes, stats.allocated_cells, stats.live_cells), (101 * 24, 101, 0));
}

#[test]
fn external_memory_leads_to_minor_and_then_full_collections() {
    let heap = support::heap(false, 1);
    for _ in 0..20 {
        heap.note_external(8 * MIB);
        assert!(heap.wants_collection());
        collect(&heap, Scope::AsNeeded, &[], &[]);
        assert!(!heap.wants_collection());
    }
    assert_eq!(heap.stats().full_count, 10);
    for _ in 0..20 {
        heap.note_external(8 * MIB);
        collect(&heap, Scope::AsNeeded, &[], &[]);
        heap.release_external(8 * MIB);
    }
    assert_eq!(heap.stats().full_count, 10);
}

#[test]
fn a_steady_program_has_a_steady_heap() {
    let heap = support::heap(false, 1);
    let mut recent = [support::tree(&heap, 0); 16];
    for round in 0..3_000 {
        recent[round % 16] = support::tree(&heap, 10);
        if heap.wants_collection() {
            collect(&heap, Scope::AsNeeded, &recent, &[]);
            assert!(heap.stats().heap_bytes < 32 * MIB);
        }
    }
    assert!(heap.stats().full_count > 0);
}

#[test]
fn free_memory_goes_back_and_comes_again_zeroed() {
    let heap = support::heap(false, 1);
    for _ in 0..2 {
        // Scattered survivors keep some chunks mapped.
        let nodes: Vec<_> = (0..100_000).map(|id| Node::new(&heap, Kind::Leaf, id, 120)).collect();
        assert!(nodes.iter().all(|node| node.get(119) == 0));
        nodes.iter().for_each(|node| node.set_unbarriered(119, 1));
        heap.allocate(64 * MIB);
        assert!(heap.stats().heap_bytes > 150 * MIB);
        let kept: Vec<_> = nodes.into_iter().step_by(5_000).collect();
        collect(&heap, Scope::Full, &kept, &[]);
        assert!(heap.stats().heap_bytes < 20 * MIB);
        assert!(kept.iter().all(|node| node.get(119) == 1));
    }
}

#[test]
fn a_steady_stream_of_large_cells_keeps_its_memory() {
    let heap = support::heap(false, 1);
    let round = |_| {
        // Just over one block.
        let mut latest = Node::new(&heap, Kind::Leaf, 0, 4_200);
        while !heap.wants_collection() {
            latest = Node::new(&heap, Kind::Leaf, 0, 4_200);
        }
        collect(&heap, Scope::AsNeeded, &[latest], &[]);
        heap.stats().heap_bytes
    };
    let sizes: Vec<_> = (0..200).map(round).collect();
    assert!(heap.stats().full_count > 1);
    assert!(sizes.is_sorted() && sizes[199] < 10 * MIB, "{sizes:?}");
}

#[test]
fn nothing_of_a_dropped_heap_shows_in_the_next() {
    for round in 0..200 {
        let heap = support::heap(true, 1);
        let len = [3, 40, 700, 5_000][round % 4];
        let nodes: Vec<_> = (0..12).map(|id| Node::new(&heap, Kind::Leaf, id, len)).collect();
        assert_eq!(count_cells(&heap), nodes.len());
        for (node, index) in nodes.iter().flat_map(|node| (0..len).map(move |index| (node, index))) {
            assert_eq!(node.get(index), 0);
            node.set_unbarriered(index, 1);
        }
        collect(&heap, Scope::Minor, &nodes[round % 12..], &[]);
        assert_eq!(count_cells(&heap), 12 - round % 12);
    }
}

#[test]
fn cells_can_be_allocated_while_they_are_listed() {
    let heap = support::heap(true, 1);
    support::tree(&heap, 3);
    heap.for_each_cell(|_| _ = heap.allocate(32));
    assert_eq!(count_cells(&heap), 30);
}

#[test]
fn a_thousand_heaps_live_at_once_and_move_between_threads() {
    let with_old_cell = |_| {
        let heap = support::heap(true, 2);
        let root = Node::new(&heap, Kind::Record, 0, 1);
        collect(&heap, Scope::Minor, &[root], &[]);
        (heap, root)
    };
    let heaps: Vec<_> = (0..1_000).map(with_old_cell).collect();
    let use_elsewhere = move || {
        for (heap, root) in heaps {
            root.set(0, support::tree(&heap, 1));
            collect(&heap, Scope::Minor, &[], &[]);
            assert_eq!(count_cells(&heap), 4);
        }
    };
    std::thread::spawn(use_elsewhere).join().unwrap();
}

/// Adds to a chain until the heap is exhausted, and returns the chain.
fn exhaust(heap: &Heap, mut chain: Node) -> Node {
    while !heap.take_exhausted() {
        let node = Node::new(heap, Kind::Record, 0, 100);
        node.set(0, chain);
        chain = node;
        if heap.wants_collection() {
            collect(heap, Scope::AsNeeded, &[chain], &[]);
        }
    }
    chain
}

#[test]
fn a_heap_is_exhausted_near_its_limit_and_recovers() {
    let heap = support::heap(false, 1);
    heap.set_max_bytes(Some(16 * MIB));
    assert!(heap.has_room_for(15 * MIB) && !heap.could_hold(17 * MIB));
    for _ in 0..3 {
        exhaust(&heap, support::tree(&heap, 0));
        assert!((15 * MIB..18 * MIB).contains(&heap.stats().live_bytes));
        assert!(!heap.has_room_for(MIB) && !heap.wants_collection());
    }
    assert!(heap.stats().peak_bytes < 19 * MIB);
}

#[test]
fn a_client_that_ignores_exhaustion_gets_no_room_beyond_twice_the_limit() {
    let heap = support::heap(false, 1);
    heap.set_max_bytes(Some(4 * MIB));
    (0..60).fold(support::tree(&heap, 0), |chain, _| exhaust(&heap, chain));
    assert!(heap.stats().peak_bytes < 9 * MIB && heap.wants_collection());
    collect(&heap, Scope::AsNeeded, &[], &[]);
    assert!(!heap.take_exhausted() && !heap.wants_collection());
}
