//! C's data as Ruby objects.
//!
//! Rust has one class for each type, so all of C's objects are of one type, and their classes descend from its class. Each
//! object names the class that it was made for, so no script can hand a method the data of another.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::sync::Arc;

use lazuli::{Block, ClassBuilder, Error, HostClass, Keywords, Rest, Result, Value, Vm};

use crate::boundary::{Out, Text};
use crate::errors::{Failure, Outcome, Status};
use crate::functions::{Data, Function, Release, call, call_function};
use crate::session::{Handle, Held, Session, VmId, produce, with_session};

type OwnedBytes = extern "C" fn(*const c_void) -> usize;
type Constructor = extern "C" fn(VmId, *mut c_void, *const Handle, usize, Option<&Handle>, &mut *mut c_void) -> Status;
type Method =
    extern "C" fn(VmId, *mut c_void, Handle, *mut c_void, *const Handle, usize, Option<&Handle>, &mut Handle) -> Status;

pub struct Class {
    name: String,
    value: Value,
    release: Option<Release>,
    owned_bytes: Option<OwnedBytes>,
}

struct Object {
    class: Arc<Class>,
    /// It is empty until `initialize` has run.
    data: OnceCell<Data>,
}

impl HostClass for Object {
    const NAME: &'static str = "Lazuli::HostObject";

    fn define(_: &mut ClassBuilder<Self>) {}

    fn owned_bytes(&self) -> usize {
        match (self.class.owned_bytes, self.data.get()) {
            (Some(owned_bytes), Some(data)) => owned_bytes(data.pointer),
            _ => 0,
        }
    }
}

impl Class {
    fn type_error(&self, problem: &str) -> Error {
        Error::new("TypeError", format!("{problem} {}", self.name))
    }

    /// Runs `work` with what a value of this class holds.
    fn with<T>(self: &Arc<Self>, vm: &Vm, value: &Value, work: impl FnOnce(&OnceCell<Data>) -> Result<T>) -> Result<T> {
        let outcome = vm.with(value, |object: &Object| Arc::ptr_eq(&object.class, self).then(|| work(&object.data)));
        outcome.ok().flatten().unwrap_or_else(|| Err(self.type_error("wrong argument type, expected")))
    }

    fn pointer_in(&self, data: &OnceCell<Data>) -> Result<*mut c_void> {
        data.get().map(|it| it.pointer).ok_or_else(|| self.type_error("uninitialized"))
    }
}

fn find_class(session: &Session, handle: Handle) -> Outcome<Arc<Class>> {
    session.look_up(handle, |held| if let Held::Class(class) = held { Some(class.clone()) } else { None })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_define_class(
    id: VmId,
    name: Text,
    release: Option<Release>,
    owned_bytes: Option<OwnedBytes>,
    result: Out<Handle>,
) -> Status {
    with_session(id, |session, vm| {
        let name = name.read()?;
        let value: Value = vm.call(vm.constant::<Value>("Class")?, "new", vm.define_class::<Object>()?)?;
        vm.set_constant(name, &value)?;
        let class = Class { name: name.into(), value, release, owned_bytes };
        result.write(session.add_kept(Held::Class(Arc::new(class))));
        Ok(())
    })
}

/// `new` makes an empty object and calls `initialize`, so that a subclass can have its own and call `super`.
fn define_new(vm: &Vm, class: Arc<Class>) -> Result<()> {
    let singleton = vm.call(&class.value, "singleton_class", ())?;
    vm.define_method(&singleton, "new", move |vm, receiver: Value, args: (Rest, Keywords, Block<Option<Value>>)| {
        let object = vm.create_object(&receiver, Object { class: class.clone(), data: OnceCell::new() })?;
        vm.call::<()>(&object, "initialize", args)?;
        Ok(object)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_define_constructor(
    id: VmId,
    class: Handle,
    constructor: Option<Constructor>,
    pointer: *mut c_void,
    release: Option<Release>,
) -> Status {
    let data = Data { pointer, release };
    with_session(id, |session, vm| {
        let (class, constructor) = (find_class(session, class)?, constructor.ok_or_else(Failure::null)?);
        define_new(vm, class.clone())?;
        let owner = class.value.clone();
        Ok(vm.define_method(&owner, "initialize", move |vm, this: Value, (Rest(args), Block(block))| {
            class.with(vm, &this, |slot| {
                let mut object = std::ptr::null_mut();
                call(id, vm, args, block, |args, block, _| {
                    constructor(id, data.pointer(), args.as_ptr(), args.len(), block, &mut object)
                })?;
                let made = Data { pointer: object, release: class.release };
                slot.set(made).map_err(|_| class.type_error("already initialized"))
            })
        })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_define_method(
    id: VmId,
    class: Handle,
    name: Text,
    method: Option<Method>,
    pointer: *mut c_void,
    release: Option<Release>,
) -> Status {
    let data = Data { pointer, release };
    with_session(id, |session, vm| {
        let (class, method) = (find_class(session, class)?, method.ok_or_else(Failure::null)?);
        let owner = class.value.clone();
        Ok(vm.define_method(&owner, name.read()?, move |vm, this: Value, (Rest(mut values), Block(block))| {
            values.insert(0, this.clone());
            class.with(vm, &this, |slot| {
                let object = class.pointer_in(slot)?;
                call(id, vm, values, block, |handles, block, result| {
                    let (this, args) = (handles[0], &handles[1..]);
                    method(id, data.pointer(), this, object, args.as_ptr(), args.len(), block, result)
                })
            })
        })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_define_class_method(
    id: VmId,
    class: Handle,
    name: Text,
    function: Option<Function>,
    pointer: *mut c_void,
    release: Option<Release>,
) -> Status {
    let data = Data { pointer, release };
    with_session(id, |session, vm| {
        let (class, function) = (find_class(session, class)?, function.ok_or_else(Failure::null)?);
        Ok(vm.define_singleton_method(&class.value, name.read()?, move |vm, (Rest(args), Block(block))| {
            call_function(id, vm, function, &data, args, block)
        })?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_object(id: VmId, class: Handle, pointer: *mut c_void, result: Out<Handle>) -> Status {
    produce(id, result, |session, vm| {
        let class = find_class(session, class)?;
        let value = vm.create_object(&class.value, Object { class: class.clone(), data: OnceCell::new() })?;
        // The object gets the data last, so that after any failure it is still the caller's.
        vm.with(&value, |object: &Object| _ = object.data.set(Data { pointer, release: class.release }))?;
        Ok(value)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_to_object(id: VmId, class: Handle, value: Handle, result: Out<*mut c_void>) -> Status {
    with_session(id, |session, vm| {
        let class = find_class(session, class)?;
        result.write(class.with(vm, &session.value(value)?, |slot| class.pointer_in(slot))?);
        Ok(())
    })
}
