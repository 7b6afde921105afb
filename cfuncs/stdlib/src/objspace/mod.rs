//! `objspace`: the sizes of objects, and what they refer to.

use lazuli_interp::{Array, Cx, Result, Value, methods};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Inspection::METHODS);
    Ok(())
}

#[methods("Kernel")]
impl Inspection {
    #[method(primitive)]
    fn space_size(cx: &mut Cx, _: Value, object: Value) -> Result<usize> {
        Ok(cx.footprint(object) + lazuli_extensions::owned_bytes(cx, object)?)
    }

    #[method(primitive)]
    fn space_address(_: &Cx, _: Value, object: Value) -> Option<u64> {
        object.is_cell().then(|| object.bits())
    }

    /// Its class, and the objects in its variables, hidden ones too, and in its elements or entries.
    #[method(primitive)]
    fn space_references(cx: &Cx, _: Value, object: Value) -> Array {
        let variables = cx.ivars(object).into_iter().map(|(_, value)| value);
        let elements = object.as_array().into_iter().flat_map(Array::iter);
        let entries = object.as_hash().into_iter().flat_map(|hash| hash.iter()).flat_map(|(key, value)| [key, value]);
        let all = [cx.class_of(object).value()].into_iter().chain(variables).chain(elements).chain(entries);
        cx.array_from(all.filter(|value| value.is_visible_cell()))
    }
}
