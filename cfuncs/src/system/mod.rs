//! The world outside the VM: files, processes, the environment and the clock.

use lazuli_interp::{Cx, Value, methods};

#[methods("Kernel")]
impl Output {
    #[method(module_function)]
    fn p(_: &Cx, _: Value, values: &[Value]) {
        for value in values {
            value.as_str().map_or_else(|| println!("{value:?}"), |text| println!("{:?}", text.lossy()));
        }
    }
}

pub fn define(cx: &mut Cx) {
    cx.define_builtins(Output::METHODS);
}
