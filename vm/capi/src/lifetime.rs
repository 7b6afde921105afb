//! Opening and closing VMs, limits, and scopes.

use std::ffi::{c_int, c_void};
use std::time::Duration;

use lazuli::{Builder, Grant, Vm};

use crate::boundary::{Out, Versioned};
use crate::errors::Status;
use crate::reach::Reach;
use crate::session::{self, Handle, Held, VmId, guarded, with_session};

type Write = extern "C" fn(*mut c_void, c_int, *const u8, usize);

#[repr(C)]
pub struct Options {
    size: usize,
    memory_limit: usize,
    stack_limit: usize,
    time_limit_us: u64,
    grants: u32,
    no_jit: bool,
    write: Option<Write>,
    write_data: *mut c_void,
    cpu_time_limit_us: u64,
    reach: Reach,
}

/// Those that `lazuli_options` has had.
const SIZES: [usize; 2] = [std::mem::offset_of!(Options, cpu_time_limit_us), size_of::<Options>()];

/// In the order of their bits.
const GRANTS: [Grant; 6] =
    [Grant::Files, Grant::Processes, Grant::Environment, Grant::Network, Grant::Signals, Grant::NativeCode];

struct Output {
    write: Write,
    data: *mut c_void,
    stream: c_int,
}

// SAFETY: it is called only on a thread that the host uses the VM on.
unsafe impl Send for Output {}

impl std::io::Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        (self.write)(self.data, self.stream, bytes.as_ptr(), bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Options {
    fn builder(&self) -> Result<Builder, Status> {
        if self.grants >> GRANTS.len() != 0 {
            return Err(Status::INVALID);
        }
        let granted = GRANTS.into_iter().enumerate().filter(|(bit, _)| self.grants >> bit & 1 == 1);
        let mut builder = granted.fold(Vm::builder(), |builder, (_, grant)| builder.grant(grant));
        if self.memory_limit > 0 {
            builder = builder.memory_limit(self.memory_limit);
        }
        if self.stack_limit > 0 {
            builder = builder.stack_limit(self.stack_limit);
        }
        if self.time_limit_us > 0 {
            builder = builder.time_limit(Duration::from_micros(self.time_limit_us));
        }
        if self.cpu_time_limit_us > 0 {
            builder = builder.cpu_time_limit(Duration::from_micros(self.cpu_time_limit_us));
        }
        builder = self.reach.add_to(builder).map_err(|failure| failure.status)?;
        if let Some(write) = self.write {
            let output = |stream| Output { write, data: self.write_data, stream };
            builder = builder.stdout(output(1)).stderr(output(2));
        }
        Ok(if self.no_jit { builder.no_jit() } else { builder })
    }
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_open(options: Versioned<Options>, result: Out<VmId>) -> Status {
    guarded(|| {
        // SAFETY: the fields are numbers, flags, and pointers that may be null.
        let options = unsafe { options.read(&SIZES) }?;
        let builder = options.as_ref().map_or(Ok(Vm::builder()), Options::builder)?;
        let vm = builder.build().map_err(|error| match error.class_name() {
            "ArgumentError" => Status::INVALID,
            _ => Status::FAILED,
        })?;
        if result.is_wanted() {
            result.write(session::register(vm));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_close(vm: VmId) -> Status {
    guarded(|| session::unregister(vm).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_set_time_limit(vm: VmId, microseconds: u64) -> Status {
    with_session(vm, |_, vm| Ok(vm.set_time_limit((microseconds > 0).then(|| Duration::from_micros(microseconds)))?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_set_cpu_time_limit(vm: VmId, microseconds: u64) -> Status {
    with_session(
        vm,
        |_, vm| Ok(vm.set_cpu_time_limit((microseconds > 0).then(|| Duration::from_micros(microseconds)))?),
    )
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_interrupt(vm: VmId) -> Status {
    guarded(|| session::find(vm).map(|entry| entry.interrupt.interrupt()))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_scope_begin(vm: VmId, result: Out<Handle>) -> Status {
    with_session(vm, |session, _| {
        session.give(result, Held::Scope);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_scope_end(vm: VmId, scope: Handle) -> Status {
    with_session(vm, |session, _| session.end_scope(scope))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_keep(vm: VmId, value: Handle, result: Out<Handle>) -> Status {
    with_session(vm, |session, _| session.value(value).map(|it| result.write(session.add_kept(Held::of(it)))))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_release(vm: VmId, value: Handle) -> Status {
    with_session(vm, |session, _| session.release(value))
}
