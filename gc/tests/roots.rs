//! Conservative roots, the barrier, and the verifier that guards both.

mod support;

use std::hint::black_box;

use lazuli_gc::{Heap, OLD, POISON, Scope, WATCHED, cell_size, with_spilled_registers};
use support::{Kind, Node, Nodes, collect, count_cells};

fn old(heap: &Heap, kind: Kind, len: usize) -> Node {
    let node = Node::new(heap, kind, 0, len);
    collect(heap, Scope::Minor, &[node], &[]);
    assert_eq!(node.flags(), OLD | WATCHED);
    node
}

#[test]
fn only_addresses_within_a_cell_keep_it() {
    for len in [1, 1_000, 9_000, 600_000] {
        let heap = support::heap(true, 1);
        let node = Node::new(&heap, Kind::Record, 0, len);
        // SAFETY: the cell is allocated.
        let end = node.0 + unsafe { cell_size(node.cell()) } as u64;
        collect(&heap, Scope::Full, &[], &[end - 1]);
        assert_eq!(count_cells(&heap), 1);
        collect(&heap, Scope::Full, &[], &[0, node.0 - 1, end, end + 40_000, u64::MAX]);
        assert_eq!(count_cells(&heap), 0);
    }
}

#[test]
fn a_stale_word_does_not_revive_a_free_cell() {
    let heap = support::heap(true, 1);
    let nodes = [(); 4].map(|()| Node::new(&heap, Kind::Record, 0, 2));
    collect(&heap, Scope::Minor, &[nodes[3]], &[]);
    assert_eq!(nodes[1].flags(), POISON);
    assert_eq!(Node::new(&heap, Kind::Record, 0, 2), nodes[0]);
    // The second and third cells are in the cursor's run, but not allocated.
    collect(&heap, Scope::Full, &[], &nodes.map(|node| node.0));
    assert_eq!(count_cells(&heap), 2);
}

#[test]
fn the_native_stack_is_a_root() {
    #[inline(never)]
    fn below(heap: &Heap, base: *const u8) {
        let tree = black_box(support::tree(heap, 4));
        // SAFETY: `base` is in the caller's frame.
        with_spilled_registers(|top| unsafe {
            heap.collect(Scope::Full, &Nodes, |tracer| tracer.conservative(top, base), |_| {});
        });
        assert_eq!((count_cells(heap), tree.len()), (31, 2));
    }
    let base = 0;
    below(&support::heap(true, 1), &raw const base);
}

#[test]
fn a_minor_collection_does_not_trace_a_huge_owner() {
    let heap = support::heap(true, 1);
    let array = support::wide(&heap, 10_000);
    collect(&heap, Scope::Minor, &[array], &[]);
    let before = heap.stats().workers[0].marked;
    let value = support::tree(&heap, 1);
    (0..100).for_each(|index| array.set(index, value));
    collect(&heap, Scope::Minor, &[array], &[]);
    assert_eq!(heap.stats().workers[0].marked - before, 3);
}

#[test]
fn locals_on_the_stack_need_no_barrier() {
    let heap = support::heap(true, 1);
    let locals = old(&heap, Kind::Locals, 2);
    locals.set_unbarriered(0, support::tree(&heap, 0).0);
    collect(&heap, Scope::Minor, &[], &[locals.0, locals.0 + 8]);
    assert_eq!((count_cells(&heap), locals.flags()), (2, OLD));
    // The frame writes once more and returns.
    locals.set_unbarriered(1, support::tree(&heap, 0).0);
    collect(&heap, Scope::Minor, &[], &[]);
    assert_eq!((count_cells(&heap), locals.flags()), (3, OLD | WATCHED));
}

#[test]
fn locals_on_a_resting_stack_stay_remembered() {
    let heap = support::heap(true, 1);
    let (fiber, locals) = (Node::new(&heap, Kind::Stack, 0, 1), Node::new(&heap, Kind::Locals, 0, 1));
    fiber.set_unbarriered(0, locals.0);
    for scope in [Scope::Minor, Scope::Full, Scope::Minor, Scope::Minor] {
        collect(&heap, scope, &[fiber], &[]);
    }
    // The fiber resumes, writes, and returns from the frame.
    locals.set_unbarriered(0, support::tree(&heap, 0).0);
    fiber.set_unbarriered(0, 0);
    collect(&heap, Scope::Minor, &[fiber, locals], &[]);
    assert_eq!(count_cells(&heap), 3);
    collect(&heap, Scope::Full, &[fiber, locals], &[]);
    assert_eq!(locals.flags(), OLD | WATCHED);
}

#[test]
#[should_panic(expected = "missed write barrier")]
fn a_missed_barrier_is_caught() {
    let heap = support::heap(true, 1);
    let owner = old(&heap, Kind::Record, 1);
    owner.set_unbarriered(0, support::tree(&heap, 0).0);
    collect(&heap, Scope::Full, &[owner], &[]);
}

#[test]
#[should_panic(expected = "not an allocated cell")]
fn a_dangling_pointer_is_caught() {
    let heap = support::heap(true, 1);
    let freed = Node::new(&heap, Kind::Record, 0, 5);
    let owner = old(&heap, Kind::Record, 1);
    owner.set(0, freed);
    collect(&heap, Scope::Minor, &[owner], &[]);
}

#[test]
fn a_full_collection_finds_the_tokens_in_cells_and_on_stacks() {
    let token = |number: u64| number << lazuli_gc::TOKEN_SHIFT | lazuli_gc::TOKEN_TAG;
    for verify in [false, true] {
        let heap = support::heap(verify, 1);
        let [short, long, dead] = [1, 1000, 1].map(|len| Node::new(&heap, Kind::Record, 0, len));
        (1..).zip([short, long, dead]).for_each(|(number, node)| node.set_unbarriered(node.len() - 1, token(number)));
        for (scope, expected) in [(Scope::Minor, &[0, 1, 2, 3, 4][..]), (Scope::Full, &[1, 2, 4])] {
            let roots = |tracer: &mut lazuli_gc::Tracer| support::report(tracer, &[short, long], &[token(4)]);
            let check = |survivors: &lazuli_gc::Survivors| {
                assert_eq!((0..5).filter(|&it| survivors.contains_token(token(it))).collect::<Vec<_>>(), expected);
            };
            // SAFETY: the roots are allocated, and nothing was stored into an old cell.
            unsafe { heap.collect(scope, &support::Nodes, roots, check) };
        }
    }
}
