//! Shapes: which instance variables an object has, and where.
//!
//! A shape is its parent plus one name. Shapes are shared between classes, so a method of a base class
//! sees one shape for all subclasses that fill their objects alike. There is a root for each cell size.
//!
//! A full collection frees the shapes that no object has and no cache or compiled code mentions.

use std::cell::{Cell, RefCell};

use indexmap::IndexMap;
use lazuli_gc::{Survivors, Tracer};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Sym, Trace, Value};

/// A shape and, in the lowest bit, whether the object is frozen.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Layout(u32);

impl Layout {
    /// Matches no object.
    pub const NONE: Layout = Layout(u32::MAX);

    #[inline]
    pub const fn from_bits(bits: u32) -> Layout {
        Layout(bits)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn is_frozen(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub const fn frozen(self) -> Layout {
        Layout(self.0 | 1)
    }

    #[inline]
    pub const fn thawed(self) -> Layout {
        Layout(self.0 & !1)
    }

    /// Stands for the shape wherever values are traced. Ruby code must not see it.
    #[inline]
    pub const fn token(self) -> Value {
        // SAFETY: it is an immediate.
        unsafe { Value::from_bits(token(self.shape())) }
    }

    const fn shape(self) -> u32 {
        self.0 >> 1
    }

    const fn with_shape(self, shape: u32) -> Layout {
        Layout(shape << 1 | self.0 & 1)
    }
}

const fn token(shape: u32) -> u64 {
    (2 * shape as u64 + 1) << lazuli_gc::TOKEN_SHIFT | lazuli_gc::TOKEN_TAG
}

// SAFETY: it reports every cell that it keeps.
unsafe impl Trace for Layout {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.token(token(self.shape()));
    }
}

/// Where a variable is: in slot `inline`, or in the overflow cell which that slot points to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot {
    pub inline: u16,
    overflow: u32,
}

impl Slot {
    const INLINE: u32 = u32::MAX;
    pub const FIRST: Slot = Slot { inline: 0, overflow: Slot::INLINE };

    #[inline]
    pub fn overflow_index(self) -> Option<usize> {
        (self.overflow != Slot::INLINE).then_some(self.overflow as usize)
    }
}

/// The most slots in an object's own cell.
pub const MAX_INLINE: usize = 127;
const MAX_SHAPES: usize = 1 << 23;
/// What a shape takes of memory.
const SHAPE_BYTES: usize = 48;
const CACHE_SIZE: usize = 512;
/// A shape with more variables is searched through a table.
const MAX_SCANNED: u32 = 256;

#[derive(Clone, Copy)]
struct Shape {
    parent: u32,
    name: Sym,
    count: u32,
    capacity: u16,
}

impl Shape {
    fn slot(self, index: u32) -> Slot {
        let last = self.capacity - 1;
        if self.count <= self.capacity.into() || index < last.into() {
            Slot { inline: index as u16, overflow: Slot::INLINE }
        } else {
            Slot { inline: last, overflow: index - u32::from(last) }
        }
    }
}

#[derive(Clone, Copy)]
struct Found {
    shape: u32,
    name: Sym,
    slot: Option<Slot>,
}

const NOT_FOUND: Found = Found { shape: 0, name: Sym::from_index(0), slot: None };

/// The lineage of the last large shape that was searched, oldest first. It serves every shape on it, and an object
/// that gains a variable only extends it.
#[derive(Default)]
struct Index(IndexMap<Sym, u32, FxBuildHasher>);

impl Index {
    fn position(&mut self, all: &[Shape], id: u32, name: Sym) -> Option<u32> {
        let count_of = |id: u32| all[id as usize].count as usize;
        let is_missing =
            |&id: &u32| count_of(id) > 0 && self.0.get_index(count_of(id) - 1).is_none_or(|it| *it.1 != id);
        let missing: Vec<_> =
            std::iter::successors(Some(id), |&id| Some(all[id as usize].parent)).take_while(is_missing).collect();
        if !missing.is_empty() {
            self.0.truncate(count_of(id) - missing.len());
            self.0.extend(missing.into_iter().rev().map(|id| (all[id as usize].name, id)));
        }
        self.0.get_index_of(&name).filter(|&at| at < count_of(id)).map(|at| at as u32)
    }
}

pub struct Shapes {
    all: RefCell<Vec<Shape>>,
    children: RefCell<FxHashMap<(u32, Sym), u32>>,
    free: RefCell<Vec<u32>>,
    /// The shapes that the heap has not been told of.
    added: Cell<usize>,
    recent: Box<[Cell<Found>]>,
    index: RefCell<Index>,
}

impl Default for Shapes {
    fn default() -> Shapes {
        let name = Sym::from_index(0);
        let roots = (0..=MAX_INLINE as u16).map(|capacity| Shape { parent: 0, name, count: 0, capacity });
        Shapes {
            all: RefCell::new(roots.collect()),
            children: RefCell::default(),
            free: RefCell::default(),
            added: Cell::new(0),
            recent: vec![Cell::new(NOT_FOUND); CACHE_SIZE].into(),
            index: RefCell::default(),
        }
    }
}

impl Shapes {
    pub fn root(&self, capacity: usize) -> Layout {
        Layout((capacity as u32) << 1)
    }

    fn shape(&self, layout: Layout) -> Shape {
        self.all.borrow()[layout.shape() as usize]
    }

    pub fn capacity(&self, layout: Layout) -> usize {
        self.shape(layout).capacity.into()
    }

    pub fn count(&self, layout: Layout) -> usize {
        self.shape(layout).count as usize
    }

    pub(crate) fn emptied(&self, layout: Layout) -> Layout {
        layout.with_shape(self.capacity(layout) as u32)
    }

    /// Leaves room for the VM's own variables, which cannot fail.
    pub(crate) fn is_nearly_full(&self) -> bool {
        self.children.borrow().len() > MAX_SHAPES - (1 << 20)
    }

    /// One more than the highest number.
    pub(crate) fn len(&self) -> usize {
        self.all.borrow().len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.children.borrow().len() * SHAPE_BYTES
    }

    /// The memory that new shapes have taken since the last call.
    #[inline]
    pub(crate) fn take_growth(&self) -> Option<usize> {
        (self.added.get() > 0).then(|| self.added.take() * SHAPE_BYTES)
    }

    /// Keeps the parents and names of the shapes that are in use, and frees the others.
    pub(crate) fn forget_dead(&self, survivors: &Survivors) {
        let (all, mut children) = (self.all.borrow(), self.children.borrow_mut());
        let is_live = |shape: u32| survivors.contains_token(token(shape));
        for &shape in children.values().filter(|&&shape| is_live(shape)) {
            let mut parent = all[shape as usize].parent;
            while !is_live(parent) {
                survivors.keep_token(token(parent));
                parent = all[parent as usize].parent;
            }
        }
        self.free.borrow_mut().extend(children.extract_if(|_, shape| !is_live(*shape)).map(|(_, shape)| shape));
        children.keys().for_each(|(_, name)| survivors.keep_token(name.value().bits()));
        self.recent.iter().for_each(|found| found.set(NOT_FOUND));
        self.index.take();
    }

    /// From the newest variable to the oldest.
    fn lineage(all: &[Shape], shape: Shape) -> impl Iterator<Item = Shape> {
        std::iter::successors(Some(shape), |shape| Some(all[shape.parent as usize])).take(shape.count as usize)
    }

    #[inline]
    pub fn find(&self, layout: Layout, name: Sym) -> Option<Slot> {
        let recent = &self.recent[(layout.shape().wrapping_mul(31) ^ name.index()) as usize % CACHE_SIZE];
        if (recent.get().shape, recent.get().name) != (layout.shape(), name) {
            recent.set(Found { shape: layout.shape(), name, slot: self.search(layout, name) });
        }
        recent.get().slot
    }

    #[inline(never)]
    fn search(&self, layout: Layout, name: Sym) -> Option<Slot> {
        let (shape, all) = (self.shape(layout), self.all.borrow());
        let position = if shape.count <= MAX_SCANNED {
            Shapes::lineage(&all, shape).find(|it| it.name == name).map(|it| it.count - 1)
        } else {
            self.index.borrow_mut().position(&all, layout.shape(), name)
        };
        position.map(|position| shape.slot(position))
    }

    /// The layout after adding `name`, and that variable's slot.
    pub fn add(&self, layout: Layout, name: Sym) -> (Layout, Slot) {
        let parent = self.shape(layout);
        let shape = Shape { parent: layout.shape(), name, count: parent.count + 1, capacity: parent.capacity };
        let id = *self.children.borrow_mut().entry((layout.shape(), name)).or_insert_with(|| {
            let mut all = self.all.borrow_mut();
            self.added.update(|count| count + 1);
            if let Some(free) = self.free.borrow_mut().pop() {
                all[free as usize] = shape;
                return free;
            }
            assert!(all.len() < MAX_SHAPES, "out of shapes");
            all.push(shape);
            all.len() as u32 - 1
        });
        (layout.with_shape(id), shape.slot(parent.count))
    }

    /// From the newest variable to the oldest.
    pub(crate) fn for_each_name(&self, layout: Layout, mut visit: impl FnMut(Sym)) {
        Shapes::lineage(&self.all.borrow(), self.shape(layout)).for_each(|it| visit(it.name));
    }

    pub(crate) fn variables(&self, layout: Layout) -> Vec<(Sym, Slot)> {
        let shape = self.shape(layout);
        let mut found = Vec::with_capacity(shape.count as usize);
        found.extend(Shapes::lineage(&self.all.borrow(), shape).map(|it| (it.name, shape.slot(it.count - 1))));
        found.reverse();
        found
    }
}
