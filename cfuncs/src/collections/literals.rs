//! What the compiler calls for an Array or Hash literal of constants that is frozen where it stands.

use lazuli_interp::{Cx, Result, Value, methods, sym};

#[methods("Kernel")]
impl Literals {
    /// `literal` is the same object at every run, so a `freeze` that is not the builtin gets a copy.
    #[method(singleton, primitive)]
    fn freeze_literal(cx: &mut Cx, _: Value, literal: Value) -> Result<Value> {
        if !cx.method_of(literal, sym::FREEZE).is_some_and(|method| method.is_builtin()) {
            let copy = cx.call_original(literal, "dup", &[])?;
            return cx.call(copy, sym::FREEZE, &[]);
        }
        if !literal.as_array().is_some_and(|it| it.is_empty()) && !literal.as_hash().is_some_and(|it| it.is_empty()) {
            return Ok(literal.freeze());
        }
        // The empty ones are the same everywhere.
        let class = cx.class_of(literal).value();
        Ok(cx.ivar(class, sym::EMPTY).unwrap_or_else(|| {
            cx.init_ivar(class, sym::EMPTY, literal);
            literal.freeze()
        }))
    }
}
