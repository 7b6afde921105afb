//! Warm starts. A template belongs to no VM, and its number is never used twice.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lazuli::{Template, Vm};
use parking_lot::RwLock;

use crate::boundary::{Items, Out, Text};
use crate::errors::{Failure, Outcome, Status};
use crate::session::{VmId, guarded, with_session};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TemplateId(u64);

#[repr(C)]
pub struct Source {
    source: Text,
    name: Text,
}

static PREPARED: RwLock<BTreeMap<u64, Template>> = RwLock::new(BTreeMap::new());

impl TemplateId {
    fn missing(self) -> Failure {
        if self.0 == 0 { Failure::null() } else { Failure::new(Status::STALE, "the template was released") }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_prepare(vm: VmId, sources: Items<Source>, count: usize, result: Out<TemplateId>) -> Status {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    with_session(vm, |_, vm| {
        let copy = |it: &Source| Ok((it.source.read()?.to_owned(), it.name.read()?.to_owned()));
        let sources = sources.read(count)?.iter().map(copy).collect::<Outcome<Vec<_>>>()?;
        let setup = move |vm: &Vm| sources.iter().try_for_each(|(source, name)| vm.run(&vm.compile(source, name)?));
        let template = vm.prepare(setup)?;
        if result.is_wanted() {
            let id = LAST_ID.fetch_add(1, Relaxed) + 1;
            PREPARED.write().insert(id, template);
            result.write(TemplateId(id));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_warm_up(vm: VmId, id: TemplateId) -> Status {
    with_session(vm, |_, vm| {
        let template = PREPARED.read().get(&id.0).cloned().ok_or_else(|| id.missing())?;
        Ok(vm.warm_up(&template)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_release_template(id: TemplateId) -> Status {
    guarded(|| {
        let removed = PREPARED.write().remove(&id.0);
        removed.map(drop).ok_or_else(|| id.missing().status)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_release_memory(vm: VmId) -> Status {
    with_session(vm, |_, vm| Ok(vm.release_memory()?))
}
