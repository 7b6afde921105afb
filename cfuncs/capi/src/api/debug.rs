//! The frames that a debugger sees.

use lazuli_cfuncs::system::location_objects;
use lazuli_interp::backtrace::Activation;

use crate::prelude::*;

/// For each line of the backtrace: its location, `self`, its method's class and its binding.
pub fn lazuli_frames(cx: &mut Cx, call: &Call) -> Array {
    let mut frames = Vec::new();
    cx.walk(|activation| {
        match activation {
            Activation::Ruby { code, frame, .. } if !code.body.is_hidden() => frames.push(frame),
            _ => {}
        }
        None::<()>
    });
    let (backtrace, mut frames) = (cx.capture_backtrace(), frames.into_iter());
    let locations = location_objects(cx, &backtrace.0);
    let rows = backtrace.0.iter().zip(locations.iter()).enumerate().map(|(at, (line, location))| {
        let frame = if line.is_builtin() { None } else { frames.next().flatten() };
        let this = frame.map(|it| it.this()).or((at == 0).then_some(call.this));
        let binding = frame
            .map(|it| cx.new_native(cx.core(Core::Binding), cx.binding_of(it).at((line.path().into(), line.line()))));
        let parts = [Some(location), this, line.owner().map(Class::value), binding.map(|it| it.value())];
        cx.array(&parts.map(Option::unwrap_or_default))
    });
    cx.array_from(rows)
}
