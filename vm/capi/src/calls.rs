//! Running source, calling methods, and reaching globals and constants.

use lazuli::{Block, Keywords, Rest};

use crate::boundary::{Items, Out, Text};
use crate::errors::{Outcome, Status};
use crate::session::{Handle, Held, VmId, produce, with_session};

#[unsafe(no_mangle)]
extern "C" fn lazuli_eval(vm: VmId, source: Text, name: Text, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| Ok(vm.run(&vm.compile(source.read()?, name.read()?)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_compile(vm: VmId, source: Text, name: Text, result: Out<Handle>) -> Status {
    with_session(vm, |session, vm| {
        let script = session.in_ruby(|| Outcome::Ok(vm.compile(source.read()?, name.read()?)?))?;
        session.give(result, Held::Script(script));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_run(vm: VmId, script: Handle, result: Out<Handle>) -> Status {
    produce(vm, result, |session, vm| {
        Ok(vm
            .run(&session.look_up(script, |held| if let Held::Script(it) = held { Some(it.clone()) } else { None })?)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_call(
    vm: VmId,
    receiver: Handle,
    name: Text,
    args: Items<Handle>,
    count: usize,
    result: Out<Handle>,
) -> Status {
    lazuli_call_with(vm, receiver, name, args, count, Items::NULL, Items::NULL, result)
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_call_with(
    vm: VmId,
    receiver: Handle,
    name: Text,
    args: Items<Handle>,
    count: usize,
    keywords: Items<Handle>,
    block: Items<Handle>,
    result: Out<Handle>,
) -> Status {
    produce(vm, result, |session, vm| {
        let (receiver, name, args) = (session.value(receiver)?, name.read()?, Rest(session.values(&args, count)?));
        let optional = |item: Items<Handle>| item.read(1).ok().map(|it| session.value(it[0])).transpose();
        Ok(match (optional(keywords)?, optional(block)?) {
            (None, None) => vm.call(receiver, name, args),
            (None, block) => vm.call(receiver, name, (args, Block(block))),
            (keywords, block) => vm.call(receiver, name, (args, Keywords(keywords), Block(block))),
        }?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_call_function(
    vm: VmId,
    name: Text,
    args: Items<Handle>,
    count: usize,
    result: Out<Handle>,
) -> Status {
    produce(vm, result, |session, vm| Ok(vm.call_function(name.read()?, Rest(session.values(&args, count)?))?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_get_global(vm: VmId, name: Text, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| Ok(vm.global(name.read()?)?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_set_global(vm: VmId, name: Text, value: Handle) -> Status {
    with_session(vm, |session, vm| Ok(vm.set_global(name.read()?, session.value(value)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_get_constant(vm: VmId, path: Text, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| Ok(vm.constant(path.read()?)?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_set_constant(vm: VmId, path: Text, value: Handle) -> Status {
    with_session(vm, |session, vm| Ok(vm.set_constant(path.read()?, session.value(value)?)?))
}
