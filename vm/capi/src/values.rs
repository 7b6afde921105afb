//! Making and reading values.

use std::collections::BTreeMap;

use lazuli::{Bytes, FromRuby, IntoRuby, Symbol, Value};

use crate::boundary::{Items, Out, Text};
use crate::errors::Status;
use crate::session::{Handle, Held, VmId, produce, with_session};

fn make(vm: VmId, data: impl IntoRuby, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| Ok(vm.convert(data)?))
}

fn read<T: FromRuby>(vm: VmId, value: Handle, result: Out<T>) -> Status {
    with_session(vm, |session, vm| Ok(vm.convert(session.value(value)?).map(|it| result.write(it))?))
}

macro_rules! scalars {
    ($($type:ty: $make:ident $read:ident,)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $make(vm: VmId, data: $type, result: Out<Handle>) -> Status {
            make(vm, data, result)
        }

        #[unsafe(no_mangle)]
        extern "C" fn $read(vm: VmId, value: Handle, result: Out<$type>) -> Status {
            read(vm, value, result)
        }
    )*};
}

scalars! {
    bool: lazuli_new_bool lazuli_to_bool,
    i64: lazuli_new_int lazuli_to_int,
    f64: lazuli_new_float lazuli_to_float,
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_nil(vm: VmId, result: Out<Handle>) -> Status {
    make(vm, (), result)
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_hash(vm: VmId, result: Out<Handle>) -> Status {
    make(vm, BTreeMap::<Value, Value>::new(), result)
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_string(vm: VmId, bytes: Items<u8>, length: usize, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| {
        let bytes = bytes.read(length)?;
        Ok(str::from_utf8(bytes).map_or_else(|_| vm.convert(Bytes(bytes.into())), |text| vm.convert(text))?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_symbol(vm: VmId, name: Text, result: Out<Handle>) -> Status {
    produce(vm, result, |_, vm| Ok(vm.convert(Symbol(name.read()?.into()))?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_new_array(vm: VmId, items: Items<Handle>, count: usize, result: Out<Handle>) -> Status {
    produce(vm, result, |session, vm| Ok(vm.convert(session.values(&items, count)?)?))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_is_nil(vm: VmId, value: Handle, result: Out<bool>) -> Status {
    with_session(vm, |session, _| session.value(value).map(|it| result.write(it.is_nil())))
}

#[unsafe(no_mangle)]
extern "C" fn lazuli_to_string(vm: VmId, value: Handle, result: Out<*const u8>, length: Out<usize>) -> Status {
    with_session(vm, |session, vm| {
        let Bytes(mut bytes) = vm.convert(session.value(value)?)?;
        length.write(bytes.len());
        bytes.push(0);
        result.write(bytes.as_ptr());
        session
            .look_up(
                value,
                |held| if let Held::Value(_, copy) = held { Some(std::mem::replace(copy, bytes)) } else { None },
            )
            .map(drop)
    })
}
