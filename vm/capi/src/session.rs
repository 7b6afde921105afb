//! What stands behind C's handles. Their numbers are never used twice, so a stale one cannot be mistaken for another.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lazuli::{InterruptHandle, Script, Value, Vm};
use parking_lot::{Mutex, ReentrantMutex, RwLock};

use crate::boundary::{Items, Out};
use crate::classes::Class;
use crate::errors::{Failure, Outcome, Status};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct VmId(u64);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Handle {
    vm: u64,
    pub id: u64,
}

impl Handle {
    pub const NULL: Handle = Handle { vm: 0, id: 0 };

    pub fn is_null(self) -> bool {
        self.id == 0
    }

    pub fn vm(self) -> VmId {
        VmId(self.vm)
    }
}

pub enum Held {
    /// With the bytes that `lazuli_to_string` last gave.
    Value(Value, Vec<u8>),
    Script(Script),
    Scope,
    Class(Arc<Class>),
}

impl Held {
    pub fn of(value: Value) -> Held {
        Held::Value(value, Vec::new())
    }
}

/// The C code that has control: the host's top level, or one call of a host function.
#[derive(Clone, Copy, Default)]
struct Caller {
    number: u64,
    /// The VM as that host function was given it.
    vm: Option<*const Vm>,
}

/// The owner of the handles that no scope has.
const NOBODY: u64 = u64::MAX;

pub struct Session {
    id: u64,
    vm: RefCell<Option<Vm>>,
    /// Each with the number of the caller that made it. Ruby's threads let callers take turns.
    held: RefCell<BTreeMap<u64, (u64, Held)>>,
    last_number: Cell<u64>,
    caller: Cell<Caller>,
    pub last_failure: RefCell<Option<Failure>>,
}

// SAFETY: the caller's pointer is followed only inside its host function, whose thread holds the session's lock.
unsafe impl Send for Session {}

pub struct Entry {
    pub session: ReentrantMutex<Session>,
    pub interrupt: InterruptHandle,
    /// Those of the calls of `lazuli_interruptible` that have not returned.
    pub spans: Mutex<BTreeMap<u64, InterruptHandle>>,
}

static OPEN: RwLock<BTreeMap<u64, Arc<Entry>>> = RwLock::new(BTreeMap::new());

pub fn register(vm: Vm) -> VmId {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    let (id, interrupt) = (LAST_ID.fetch_add(1, Relaxed) + 1, vm.interrupt_handle());
    let (held, last_number, caller, last_failure) = Default::default();
    let session = Session { id, vm: Some(vm).into(), held, last_number, caller, last_failure };
    OPEN.write().insert(id, Arc::new(Entry { session: session.into(), interrupt, spans: Mutex::default() }));
    VmId(id)
}

pub fn find(vm: VmId) -> Result<Arc<Entry>, Status> {
    OPEN.read().get(&vm.0).cloned().ok_or(if vm.0 == 0 { Status::NULL } else { Status::STALE })
}

/// Takes a VM out of use, unless it is in use.
pub fn unregister(id: VmId) -> Result<Vm, Status> {
    let entry = find(id)?;
    let session = entry.session.try_lock().ok_or(Status::BUSY)?;
    let vm = session.vm.try_borrow_mut().map_err(|_| Status::BUSY)?.take().ok_or(Status::STALE)?;
    OPEN.write().remove(&id.0);
    Ok(vm)
}

/// No panic may reach C.
pub fn guarded(work: impl FnOnce() -> Result<(), Status>) -> Status {
    catch_unwind(AssertUnwindSafe(work)).map_or(Status::FAILED, |outcome| outcome.err().unwrap_or(Status::OK))
}

pub fn with_session(vm: VmId, work: impl FnOnce(&Session, &Vm) -> Outcome) -> Status {
    guarded(|| {
        let entry = find(vm)?;
        let session = entry.session.try_lock().ok_or(Status::BUSY)?;
        let owned = session.vm.borrow();
        // SAFETY: a host function's VM lasts for its call, and that call is what has control.
        let vm = session.caller.get().vm.map(|it| unsafe { &*it }).or(owned.as_ref()).ok_or(Status::STALE)?;
        let outcome = session.in_ruby(|| catch_unwind(AssertUnwindSafe(|| work(&session, vm))));
        outcome.map_err(|_| Status::FAILED)?.map_err(|failure| {
            let status = failure.status;
            session.last_failure.replace(Some(failure));
            status
        })
    })
}

/// For the functions that give a value.
pub fn produce(vm: VmId, result: Out<Handle>, work: impl FnOnce(&Session, &Vm) -> Outcome<Value>) -> Status {
    with_session(vm, |session, vm| {
        let value = session.in_ruby(|| work(session, vm))?;
        session.give(result, Held::of(value));
        Ok(())
    })
}

fn stale() -> Failure {
    Failure::new(Status::STALE, "the handle was released")
}

impl Session {
    fn next_number(&self) -> u64 {
        self.last_number.update(|number| number + 1);
        self.last_number.get()
    }

    pub fn new_handle(&self) -> Handle {
        Handle { vm: self.id, id: self.next_number() }
    }

    fn add_for(&self, owner: u64, held: Held) -> Handle {
        let handle = self.new_handle();
        self.held.borrow_mut().insert(handle.id, (owner, held));
        handle
    }

    pub fn add(&self, held: Held) -> Handle {
        self.add_for(self.caller.get().number, held)
    }

    pub fn add_kept(&self, held: Held) -> Handle {
        self.add_for(NOBODY, held)
    }

    pub fn give(&self, result: Out<Handle>, held: Held) {
        if result.is_wanted() {
            result.write(self.add(held));
        }
    }

    /// `pick` gives none for a handle of another kind.
    pub fn look_up<T>(&self, handle: Handle, pick: impl FnOnce(&mut Held) -> Option<T>) -> Outcome<T> {
        match handle {
            _ if handle.is_null() => Err(Failure::null()),
            Handle { vm, .. } if vm != self.id => Err(Failure::new(Status::FOREIGN, "the handle is another VM's")),
            Handle { id, .. } => self.held.borrow_mut().get_mut(&id).and_then(|it| pick(&mut it.1)).ok_or_else(stale),
        }
    }

    pub fn value(&self, handle: Handle) -> Outcome<Value> {
        self.look_up(handle, |held| if let Held::Value(value, _) = held { Some(value.clone()) } else { None })
    }

    pub fn values(&self, handles: &Items<Handle>, count: usize) -> Outcome<Vec<Value>> {
        handles.read(count)?.iter().map(|&handle| self.value(handle)).collect()
    }

    pub fn release(&self, handle: Handle) -> Outcome {
        self.value(handle).map(|_| _ = self.held.borrow_mut().remove(&handle.id))
    }

    fn release_since(&self, first: u64, owner: u64) {
        self.held.borrow_mut().extract_if(first.., |_, it| it.0 == owner).for_each(drop);
    }

    pub fn end_scope(&self, scope: Handle) -> Outcome {
        self.look_up(scope, |held| matches!(held, Held::Scope).then_some(()))?;
        let owner = self.held.borrow()[&scope.id].0;
        if owner != self.caller.get().number {
            return Err(Failure::new(Status::BUSY, "the scope was begun outside this host function"));
        }
        self.release_since(scope.id, owner);
        Ok(())
    }

    /// Runs work during which other callers may have control.
    pub fn in_ruby<T>(&self, work: impl FnOnce() -> T) -> T {
        let (caller, result) = (self.caller.get(), work());
        self.caller.set(caller);
        result
    }

    /// Runs a host function as a scope of its own.
    pub fn call_host<T>(&self, vm: &Vm, work: impl FnOnce() -> T) -> T {
        let number = self.next_number();
        self.caller.set(Caller { number, vm: Some(vm) });
        let result = work();
        self.release_since(number, number);
        self.caller.take();
        result
    }
}
