//! Interrupts for some calls and no later ones.

use std::ffi::c_void;

use crate::errors::{Failure, Status};
use crate::session::{self, Handle, VmId, guarded, with_session};

type Work = extern "C" fn(VmId, *mut c_void, Handle) -> Status;

#[unsafe(no_mangle)]
extern "C" fn lazuli_interruptible(id: VmId, work: Option<Work>, data: *mut c_void) -> Status {
    let mut outcome = Status::OK;
    let status = with_session(id, |session, vm| {
        let work = work.ok_or_else(Failure::null)?;
        let entry = session::find(id).map_err(|status| Failure::new(status, "the VM is closed"))?;
        let span = session.new_handle();
        vm.interruptible(|interrupt| {
            entry.spans.lock().insert(span.id, interrupt);
            outcome = work(id, data, span);
            entry.spans.lock().remove(&span.id);
        });
        Ok(())
    });
    if status == Status::OK { outcome } else { status }
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_interrupt_span(span: Handle) -> Status {
    guarded(|| {
        let entry = session::find(span.vm())?;
        let interrupt = entry.spans.lock().get(&span.id).cloned().ok_or(Status::STALE)?;
        interrupt.interrupt();
        Ok(())
    })
}
