//! Handles, and the table that roots them.
//!
//! A handle shares a [`Root`] with its VM's table, so dropping one needs neither the VM nor a lock: the table sees that
//! it is the last owner. A handle that a host object reports is not a root but an edge from that object, unless a clone
//! of it exists elsewhere, which the counts show.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use lazuli_interp::{Survivors, Trace, Value as Raw};

use crate::{Error, ErrorKind, Result, Vm};

/// A handle to a Ruby value, which keeps it alive.
///
/// Clones refer to the same value. A handle may be stored anywhere and sent to any thread, and does not keep its VM
/// alive. Using it with another VM is an [`ErrorKind::Foreign`], and after its [`Scope`](crate::Scope) has ended an
/// [`ErrorKind::Stale`]. Nil, true, false and most numbers belong to no VM and no scope.
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// let list: lazuli::Value = vm.eval("[3, 1, 2]")?;
/// vm.call::<()>(&list, "sort!", ())?;
/// assert_eq!(vm.convert::<Vec<i64>>(&list)?, [1, 2, 3]);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone)]
pub struct Value(Form);

#[derive(Clone)]
enum Form {
    Plain(Raw),
    Rooted(Arc<Root>),
}

struct Root {
    vm: u64,
    /// `STALE` once it is released.
    bits: AtomicU64,
    /// During a collection, how many of its handles host objects have reported.
    reported: AtomicUsize,
}

const STALE: u64 = Raw::UNSET.bits();

impl Root {
    fn raw(&self) -> Option<Raw> {
        let bits = self.bits.load(Relaxed);
        // SAFETY: a root is marked stale before its cell is freed, and only its own VM asks.
        (bits != STALE).then(|| unsafe { Raw::from_bits(bits) })
    }
}

impl Value {
    /// Ruby's `nil`.
    ///
    /// ```
    /// assert!(lazuli::Value::NIL.is_nil());
    /// ```
    pub const NIL: Value = Value(Form::Plain(Raw::NIL));

    /// Whether it is `nil`.
    ///
    /// ```
    /// assert!(lazuli::Vm::new()?.eval::<lazuli::Value>("[].first")?.is_nil());
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn is_nil(&self) -> bool {
        matches!(self.0, Form::Plain(Raw::NIL))
    }

    /// Whether it is neither `nil` nor `false`.
    ///
    /// ```
    /// assert!(lazuli::Vm::new()?.eval::<lazuli::Value>("0")?.is_truthy());
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn is_truthy(&self) -> bool {
        !matches!(self.0, Form::Plain(Raw::NIL | Raw::FALSE))
    }
}

impl Default for Value {
    fn default() -> Value {
        Value::NIL
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.0 {
            Form::Plain(raw) => write!(out, "Value({raw:?})"),
            Form::Rooted(_) => out.write_str("Value(..)"),
        }
    }
}

/// Collects the values that a host object holds. See [`HostClass::trace`](crate::HostClass::trace) for an example.
pub struct Tracer<'a> {
    pub(crate) vm: u64,
    pub(crate) edges: &'a mut Vec<Raw>,
}

impl Tracer<'_> {
    /// Reports one handle that the object holds. See [`HostClass::trace`](crate::HostClass::trace) for an example.
    pub fn visit(&mut self, value: &Value) {
        if let Form::Rooted(root) = &value.0
            && root.vm == self.vm
            && let Some(raw) = root.raw().filter(|raw| raw.is_cell())
        {
            root.reported.fetch_add(1, Relaxed);
            self.edges.push(raw);
        }
    }
}

struct Entry {
    root: Arc<Root>,
    /// When it was made, which tells the scope that owns it.
    serial: u64,
    is_kept: bool,
}

impl Entry {
    fn is_used(&self) -> bool {
        Arc::strong_count(&self.root) > 1
    }
}

#[derive(Default)]
pub(crate) struct Handles {
    /// Oldest first.
    entries: RefCell<Vec<Entry>>,
    /// Unused roots, which spare most handles an allocation.
    spare: RefCell<Vec<Arc<Root>>>,
    /// The length at which unused entries are looked for.
    crowded_at: Cell<usize>,
}

const MOST_SPARES: usize = 32;

impl Handles {
    fn add(&self, vm: u64, raw: Raw, serial: u64, is_kept: bool) -> Value {
        let (mut entries, mut spare) = (self.entries.borrow_mut(), self.spare.borrow_mut());
        while let Some(unused) = entries.pop_if(|last| !last.is_used()) {
            if spare.len() < MOST_SPARES {
                spare.push(unused.root);
            }
        }
        if entries.len() >= self.crowded_at.get() {
            entries.retain(Entry::is_used);
            self.crowded_at.set(2 * entries.len() + 64);
        }
        let root = spare.pop().unwrap_or_else(|| Arc::new(Root { vm, bits: 0.into(), reported: 0.into() }));
        root.bits.store(raw.bits(), Relaxed);
        entries.push(Entry { root: root.clone(), serial, is_kept });
        Value(Form::Rooted(root))
    }

    pub(crate) fn release_since(&self, serial: u64) {
        let mut entries = self.entries.borrow_mut();
        let first = entries.partition_point(|it| it.serial < serial);
        entries.extract_if(first.., |it| !it.is_kept).for_each(|it| it.root.bits.store(STALE, Relaxed));
    }

    /// To be called after the host objects have reported theirs.
    pub(crate) fn trace(&self, tracer: &mut lazuli_interp::Tracer) {
        for Entry { root, .. } in self.entries.borrow().iter() {
            if Arc::strong_count(root) - 1 > root.reported.swap(0, Relaxed) {
                root.raw().trace(tracer);
            }
        }
    }

    pub(crate) fn forget_dead(&self, survivors: &Survivors) {
        self.entries.borrow_mut().retain(|entry| {
            let stays = entry.is_used() && entry.root.raw().is_some_and(|raw| raw.survives(survivors));
            if !stays {
                entry.root.bits.store(STALE, Relaxed);
            }
            stays
        });
    }
}

impl Vm {
    /// A handle that the innermost scope owns.
    #[inline]
    pub(crate) fn wrap(&self, raw: Raw) -> Value {
        self.new_handle(raw, false)
    }

    #[inline]
    pub(crate) fn new_handle(&self, raw: Raw, is_kept: bool) -> Value {
        if !raw.is_cell() && raw.as_symbol().is_none() {
            return Value(Form::Plain(raw));
        }
        let state = self.state();
        state.handles.add(state.id, raw, state.next_serial(), is_kept)
    }

    /// The result is safe on the VM's stack, and elsewhere until Ruby runs.
    #[inline]
    pub(crate) fn raw(&self, value: &Value) -> Result<Raw> {
        match &value.0 {
            Form::Plain(raw) => Ok(*raw),
            Form::Rooted(root) if root.vm != self.state().id => {
                Err(Error::of_kind(ErrorKind::Foreign, "the value belongs to another VM"))
            }
            Form::Rooted(root) => root.raw().ok_or_else(|| Error::of_kind(ErrorKind::Stale, "the value was released")),
        }
    }
}
