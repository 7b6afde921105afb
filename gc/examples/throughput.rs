//! Times the collector alone: `throughput trees [DEPTH]`, `throughput full` or `throughput minor`.

#[path = "../tests/support/mod.rs"]
mod support;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lazuli_gc::{Config, Heap, Scope, Tracer, with_spilled_registers};
use support::{Kind, Node, Nodes, Random};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["trees"] => binary_trees(16),
        ["trees", depth] => binary_trees(depth.parse().expect("a depth")),
        ["full"] => full_pauses(),
        ["minor"] => minor_pauses(),
        _ => eprintln!("usage: throughput trees [DEPTH] | full | minor"),
    }
}

/// A client that polls as a VM does, and whose only roots are on its stack.
struct Mutator {
    heap: Heap,
    alarm: Arc<AtomicUsize>,
    base: *const u8,
}

impl Mutator {
    #[cold]
    fn collect(&self) {
        self.alarm.store(0, Relaxed);
        // SAFETY: every live tree is referred to from a frame below `base`, and no cell is written once old.
        with_spilled_registers(|top| unsafe {
            self.heap.collect(
                Scope::AsNeeded,
                &Nodes,
                |tracer: &mut Tracer| tracer.conservative(top, self.base),
                |_| {},
            );
        });
    }

    fn tree(&self, depth: u32) -> Node {
        if self.alarm.load(Relaxed) != 0 {
            self.collect();
        }
        let children = if depth == 0 { [0, 0] } else { [self.tree(depth - 1).0, self.tree(depth - 1).0] };
        pair(&self.heap, children)
    }

    #[inline(never)]
    fn run(&self, max_depth: u32) {
        let long_lived = self.tree(max_depth);
        for depth in (4..=max_depth).step_by(2) {
            for _ in 0..1 << (max_depth - depth + 4) {
                assert_eq!(size(self.tree(depth)), (2 << depth) - 1);
            }
        }
        assert_eq!(size(long_lived), (2 << max_depth) - 1);
    }
}

fn size(tree: Node) -> usize {
    if tree.get(0) == 0 { 1 } else { 1 + size(Node(tree.get(0))) + size(Node(tree.get(1))) }
}

fn binary_trees(depth: u32) {
    let base = 0;
    let alarm = Arc::<AtomicUsize>::default();
    let mutator = Mutator { heap: Heap::new(Config::default(), alarm.clone()), alarm, base: &raw const base };
    let started = Instant::now();
    mutator.run(depth);
    let (time, stats) = (started.elapsed(), mutator.heap.stats());
    println!(
        "{time:.1?}, {:.2} ns per cell; {} minor and {} full collections in {:.1?}; {} MiB of heap",
        time.as_nanos() as f64 / (stats.allocated_bytes / 32) as f64,
        stats.minor_count,
        stats.full_count,
        stats.total_pause,
        stats.heap_bytes >> 20,
    );
}

/// A wide cell whose referents are in no particular order.
fn shuffled(heap: &Heap, len: usize) -> Node {
    let (node, mut random) = (support::wide(heap, len), Random(1));
    for index in 1..len {
        let other = random.below(index + 1);
        let (first, second) = (node.get(index), node.get(other));
        node.set_unbarriered(index, second);
        node.set_unbarriered(other, first);
    }
    node
}

fn bottom_up(heap: &Heap, cells: usize) -> Node {
    let children = [(); 2].map(|()| if cells > 2 { bottom_up(heap, cells / 2).0 } else { 0 });
    pair(heap, children)
}

#[inline]
fn pair(heap: &Heap, fields: [u64; 2]) -> Node {
    let node = Node::new(heap, Kind::Record, 0, 2);
    node.set_unbarriered(0, fields[0]);
    node.set_unbarriered(1, fields[1]);
    node
}

fn full_pauses() {
    const CELLS: usize = 1 << 22;
    let tree: fn(&Heap, usize) -> Node = |heap, cells| support::tree(heap, cells.ilog2() - 1);
    for (name, build) in [
        ("top-down tree", tree),
        ("bottom-up tree", bottom_up),
        ("wide", support::wide),
        ("shuffled", shuffled),
        ("chain", support::chain),
    ] {
        let [one, two] = [1, 2].map(|threads| {
            let heap = support::heap(false, threads);
            let root = build(&heap, CELLS);
            (0..15).map(|_| pause(&heap, Scope::Full, root)).min().unwrap()
        });
        println!("{name}: {one:.1?} on one thread, {two:.1?} on two");
    }
}

fn minor_pauses() {
    for old_cells in [1_000_000, 10_000_000] {
        let (heap, mut random) = (support::heap(false, 1), Random(1));
        let array = support::wide(&heap, old_cells);
        pause(&heap, Scope::Full, array);
        let mut pauses = [(); 51].map(|()| {
            for count in 0..100_000 {
                let node = Node::new(&heap, Kind::Record, 0, 2);
                if count % 100 == 0 {
                    array.set(random.below(old_cells), node);
                }
            }
            pause(&heap, Scope::Minor, array)
        });
        pauses.sort();
        println!("{old_cells} old cells: median {:.1?}", pauses[pauses.len() / 2]);
    }
}

fn pause(heap: &Heap, scope: Scope, root: Node) -> Duration {
    support::collect(heap, scope, &[root], &[]);
    heap.stats().latest.unwrap().pause
}
