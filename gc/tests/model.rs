//! Seeded random programs, run against the heap and against a map of what it should hold.

mod support;

use std::collections::{HashMap, HashSet};

use lazuli_gc::{Heap, Scope, cell_size, remember_owner};
use support::{Kind, Node, Nodes, Random};

struct Expected {
    id: u64,
    is_old: bool,
    fields: HashMap<usize, Node>,
}

struct World {
    heap: Heap,
    random: Random,
    /// Every allocated cell.
    cells: HashMap<Node, Expected>,
    /// Cells that the program may use: those reachable at the last collection, and newer ones.
    usable: Vec<Node>,
    roots: Vec<Node>,
    /// The addresses of freed cells.
    stale: Vec<Node>,
    next_id: u64,
}

impl World {
    fn new(seed: u64, threads: usize) -> World {
        let (heap, random) = (support::heap(true, threads), Random(seed));
        World { heap, random, cells: HashMap::new(), usable: vec![], roots: vec![], stale: vec![], next_id: 0 }
    }

    fn allocate(&mut self) -> Node {
        let len = match self.random.below(20_000) {
            0 => 250_000 + self.random.below(50_000),
            1..20 => self.random.below(20_000),
            20..400 => self.random.below(600),
            _ => self.random.below(8),
        };
        let kind = self.random.pick(&[Kind::Record, Kind::Record, Kind::Record, Kind::Leaf, Kind::Locals, Kind::Stack]);
        self.next_id += 1;
        let node = Node::new(&self.heap, kind, self.next_id, len);
        assert!((0..len).all(|index| node.get(index) == 0), "a new cell is not zeroed");
        let expected = Expected { id: self.next_id, is_old: false, fields: HashMap::new() };
        assert!(self.cells.insert(node, expected).is_none(), "an allocated cell was handed out again");
        self.usable.push(node);
        node
    }

    fn link(&mut self, owner: Node, target: Node) {
        if owner.is(Kind::Leaf) || owner.len() == 0 {
            return;
        }
        let index = self.random.below(owner.len());
        if owner.is(Kind::Stack) {
            owner.set_unbarriered(index, target.0 + self.random.below(16 + target.len() * 8) as u64);
            // SAFETY: the cell is allocated.
            unsafe { remember_owner(owner.cell()) };
        } else {
            owner.set(index, target);
        }
        self.cells.get_mut(&owner).unwrap().fields.insert(index, target);
    }

    fn step(&mut self, root_count: usize) {
        let node = self.allocate();
        for _ in 0..3 {
            let (owner, target) = (self.random.pick(&self.usable), self.random.pick(&self.usable));
            self.link(owner, node);
            self.link(node, target);
        }
        if self.roots.len() < root_count {
            self.roots.push(node);
        } else if self.random.below(50) == 0 {
            let index = self.random.below(root_count);
            self.roots[index] = node;
        }
    }

    fn reachable(&self, mut pending: Vec<Node>) -> HashSet<Node> {
        let mut seen = HashSet::new();
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(self.cells[&node].fields.values());
            }
        }
        seen
    }

    fn collect(&mut self, scope: Scope) {
        let pinned: Vec<_> = (0..3).map(|_| self.random.pick(&self.usable)).collect();
        let mut stack: Vec<_> = pinned.iter().map(|node| node.0 + self.random.below(16) as u64).collect();
        // SAFETY: only allocated cells are measured.
        let extent = |node: &Node| node.0..node.0 + unsafe { cell_size(node.cell()) } as u64;
        let is_free = |stale: &&Node| !self.cells.keys().any(|node| extent(node).contains(&stale.0));
        stack.extend(self.stale.iter().take(8).filter(is_free).map(|node| node.0));
        let reachable = self.reachable([&self.roots[..], &pinned].concat());

        let mut dead = Vec::new();
        let roots = |tracer: &mut lazuli_gc::Tracer| support::report(tracer, &self.roots, &stack);
        let judge = |survivors: &lazuli_gc::Survivors| {
            for (&node, expected) in &self.cells {
                assert_eq!(node.id(), expected.id);
                let survives = survivors.contains(node.cell());
                if survivors.is_full() {
                    assert_eq!(survives, reachable.contains(&node));
                } else {
                    assert!(survives || !(expected.is_old || reachable.contains(&node)));
                }
                dead.extend((!survives).then_some(node));
            }
        };
        // SAFETY: the program uses only reachable cells, and every store went through the barrier.
        unsafe { self.heap.collect(scope, &Nodes, roots, judge) };

        dead.iter().for_each(|node| drop(self.cells.remove(node)));
        self.cells.values_mut().for_each(|expected| expected.is_old = true);
        self.usable.retain(|node| reachable.contains(node));
        self.stale = dead;
        self.check_contents();
    }

    fn check_contents(&self) {
        let (mut count, mut bytes) = (0, 0);
        self.heap.for_each_cell(|cell| {
            let node = Node(cell as u64);
            let expected = &self.cells[&node];
            assert_eq!(node.id(), expected.id);
            assert_ne!(node.flags() & lazuli_gc::OLD, 0);
            assert!(node.is(Kind::Stack) || expected.fields.iter().all(|(&index, to)| node.get(index) == to.0));
            count += 1;
            // SAFETY: the cell is allocated.
            bytes += unsafe { cell_size(cell) };
        });
        assert_eq!((count, bytes), (self.cells.len(), self.heap.stats().live_bytes));
    }

    fn run(&mut self, rounds: usize, max_steps: usize, root_count: usize) {
        for _ in 0..rounds {
            (0..=self.random.below(max_steps)).for_each(|_| self.step(root_count));
            let scope = self.random.pick(&[Scope::Minor, Scope::Minor, Scope::AsNeeded, Scope::Full]);
            self.collect(scope);
        }
    }
}

#[test]
fn small_programs_match_the_model() {
    for seed in 0..12 {
        World::new(seed, 1).run(30, 300, 4);
    }
}

#[test]
fn large_programs_match_the_model_with_many_workers() {
    for (seed, threads) in [(100, 3), (101, 16)] {
        let mut world = World::new(seed, threads);
        (0..70_000).for_each(|_| world.step(2_000));
        world.collect(Scope::Minor);
        world.run(2, 5_000, 2_000);
        world.collect(Scope::Full);
    }
}
