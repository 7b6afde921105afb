//! C functions as Ruby methods.

use std::ffi::c_void;

use lazuli::{Block, Error, Rest, Result, Value, Vm};

use crate::boundary::Text;
use crate::errors::{Failure, Status};
use crate::session::{self, Handle, Held, VmId, with_session};

pub type Function = extern "C" fn(VmId, *mut c_void, *const Handle, usize, Option<&Handle>, &mut Handle) -> Status;

pub type Release = extern "C" fn(*mut c_void);

pub struct Data {
    pub pointer: *mut c_void,
    pub release: Option<Release>,
}

impl Data {
    /// A closure that named the field would capture it alone, and the data would be released too early.
    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }
}

// SAFETY: it is used only on a thread that the host uses the VM on.
unsafe impl Send for Data {}

impl Drop for Data {
    fn drop(&mut self) {
        self.release.inspect(|release| release(self.pointer));
    }
}

/// Runs a callback, which gets handles to the arguments and the block, and a place for its result.
pub fn call(
    id: VmId,
    vm: &Vm,
    args: Vec<Value>,
    block: Option<Value>,
    callback: impl FnOnce(&[Handle], Option<&Handle>, &mut Handle) -> Status,
) -> Result<Value> {
    let entry = session::find(id).map_err(|_| Error::new("RuntimeError", "the VM is closed"))?;
    let session = entry.session.lock();
    session.call_host(vm, || {
        let add = |value| session.add(Held::of(value));
        let (args, block): (Vec<_>, _) = (args.into_iter().map(add).collect(), block.map(add));
        let mut result = Handle::NULL;
        session.last_failure.take();
        match callback(&args, block.as_ref(), &mut result) {
            Status::OK if result.is_null() => Ok(Value::NIL),
            Status::OK => session.value(result).map_err(|failure| failure.error),
            Status(code) => Err(session.last_failure.take().map_or_else(
                || Error::new("RuntimeError", format!("the host function failed with status {code}")),
                |failure| failure.error,
            )),
        }
    })
}

pub fn call_function(
    id: VmId,
    vm: &Vm,
    function: Function,
    data: &Data,
    args: Vec<Value>,
    block: Option<Value>,
) -> Result<Value> {
    call(id, vm, args, block, |args, block, result| {
        function(id, data.pointer, args.as_ptr(), args.len(), block, result)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_define_function(
    id: VmId,
    name: Text,
    function: Option<Function>,
    pointer: *mut c_void,
    release: Option<Release>,
) -> Status {
    let data = Data { pointer, release };
    with_session(id, |_, vm| {
        let function = function.ok_or_else(Failure::null)?;
        Ok(vm.define_function(name.read()?, move |vm, (Rest(args), Block(block))| {
            call_function(id, vm, function, &data, args, block)
        })?)
    })
}
