//! A small client of the heap.
//!
//! A cell is a header word, an identity and some fields. The header holds the kind in byte 1 and the number of
//! fields in its upper half.

#![allow(dead_code)]

use std::sync::Arc;

use lazuli_gc::{Config, Heap, Model, OLD, Scope, Slice, Tracer, WATCHED, remember_owner, remember_value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Its fields are precise.
    Record = 1,
    /// Its fields are not references.
    Leaf,
    /// A record that is written without barriers while a stack refers to it.
    Locals,
    /// Its fields are scanned conservatively.
    Stack,
}

/// A cell, which the test must not use after its death.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(pub u64);

impl Node {
    #[inline(always)]
    pub fn new(heap: &Heap, kind: Kind, id: u64, len: usize) -> Node {
        let node = Node(heap.allocate(16 + len * 8) as u64);
        node.write(0, (kind as u64) << 8 | (len as u64) << 32);
        node.write(1, id);
        node
    }

    pub fn cell(self) -> *mut u8 {
        self.0 as *mut u8
    }

    fn address(self, word: usize) -> *mut u64 {
        (self.0 as *mut u64).wrapping_add(word)
    }

    fn read(self, word: usize) -> u64 {
        // SAFETY: the cell is mapped and has this word.
        unsafe { *self.address(word) }
    }

    fn write(self, word: usize, value: u64) {
        // SAFETY: the cell is allocated and has this word.
        unsafe { *self.address(word) = value };
    }

    pub fn flags(self) -> u8 {
        self.read(0) as u8
    }

    pub fn is(self, kind: Kind) -> bool {
        (self.read(0) >> 8) as u8 == kind as u8
    }

    pub fn len(self) -> usize {
        (self.read(0) >> 32) as usize
    }

    pub fn id(self) -> u64 {
        self.read(1)
    }

    pub fn get(self, index: usize) -> u64 {
        self.read(2 + index)
    }

    pub fn set_unbarriered(self, index: usize, value: u64) {
        self.write(2 + index, value);
    }

    pub fn set(self, index: usize, value: Node) {
        self.set_unbarriered(index, value.0);
        if self.flags() & WATCHED != 0 && value.flags() & OLD == 0 {
            // SAFETY: both cells are allocated.
            unsafe { if self.len() > 100 { remember_value(value.cell()) } else { remember_owner(self.cell()) } }
        }
    }
}

pub struct Nodes;

// SAFETY: every field that can hold a reference is reported.
unsafe impl Model for Nodes {
    #[inline]
    unsafe fn trace(&self, cell: *mut u8, tracer: &mut Tracer) -> Slice {
        let node = Node(cell as u64);
        // SAFETY: the fields are within the cell.
        unsafe {
            if node.is(Kind::Stack) {
                tracer.conservative(node.address(2).cast(), node.address(2 + node.len()).cast());
            } else if !node.is(Kind::Leaf) {
                return Slice::new(node.address(2), node.len());
            }
        }
        Slice::EMPTY
    }

    fn token_count(&self) -> usize {
        100
    }

    unsafe fn stays_remembered(&self, cell: *mut u8) -> bool {
        Node(cell as u64).is(Kind::Locals)
    }
}

pub fn heap(verify: bool, threads: usize) -> Heap {
    Heap::new(Config { verify, threads: Some(threads), ..Config::default() }, Arc::default())
}

/// Collects with precise `roots` and a conservative `stack`.
pub fn collect(heap: &Heap, scope: Scope, roots: &[Node], stack: &[u64]) {
    // SAFETY: the tests keep to the contract, or run with `verify` to see the breach caught.
    unsafe { heap.collect(scope, &Nodes, |tracer| report(tracer, roots, stack), |_| {}) };
}

pub fn report(tracer: &mut Tracer, roots: &[Node], stack: &[u64]) {
    for root in roots {
        if root.is(Kind::Leaf) { tracer.leaf(root.0) } else { tracer.word(root.0) }
    }
    // SAFETY: the range is a slice.
    unsafe { tracer.conservative(stack.as_ptr().cast(), stack.as_ptr_range().end.cast()) };
}

pub fn count_cells(heap: &Heap) -> usize {
    let mut count = 0;
    heap.for_each_cell(|_| count += 1);
    count
}

/// A complete binary tree of `2^(depth + 1) - 1` cells.
pub fn tree(heap: &Heap, depth: u32) -> Node {
    let node = Node::new(heap, Kind::Record, 0, 2);
    if depth > 0 {
        node.set_unbarriered(0, tree(heap, depth - 1).0);
        node.set_unbarriered(1, tree(heap, depth - 1).0);
    }
    node
}

pub fn chain(heap: &Heap, len: usize) -> Node {
    (1..len).fold(Node::new(heap, Kind::Record, 0, 1), |next, _| {
        let node = Node::new(heap, Kind::Record, 0, 1);
        node.set(0, next);
        node
    })
}

/// One cell that refers to `len` others.
pub fn wide(heap: &Heap, len: usize) -> Node {
    let node = Node::new(heap, Kind::Record, 0, len);
    (0..len).for_each(|index| node.set(index, Node::new(heap, Kind::Record, 0, 1)));
    node
}

/// A seeded generator: a counter, scrambled by the standard library's unkeyed hasher.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        self.0 += 1 << 20;
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.0) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
