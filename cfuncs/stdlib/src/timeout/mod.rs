//! The native half of `timeout`, on the scheduler's alarms.

use lazuli_cfuncs::alarm;
use lazuli_interp::{Block, Cx, Result, Value, methods};

#[methods("Timeout")]
impl Timeouts {
    #[method(singleton, private, hidden)]
    fn with_alarm(cx: &mut Cx, _: Value, seconds: f64, error: Value, message: Value, block: Block) -> Result<Value> {
        alarm::with_alarm(cx, seconds, error, message, block)
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_module("Timeout");
    cx.define_builtins(Timeouts::METHODS);
    Ok(())
}
