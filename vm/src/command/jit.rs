//! Sets up the JIT as the flags ask, and prints its counters.

use std::io::Write;
use std::rc::Rc;

use lazuli_interp::Cx;
use lazuli_jit::{Config, Jit, Mode};

use super::flags::{JitFlags, JitMode, StatsFormat};

pub fn install(cx: &mut Cx, flags: &JitFlags) -> Option<Rc<Jit>> {
    let mode = match flags.mode {
        JitMode::Off => return None,
        JitMode::Tiered => Mode::Tiered,
        JitMode::Eager => Mode::Eager,
        JitMode::All => Mode::All,
    };
    Some(Jit::install(cx, Config { mode, counts: flags.stats.is_some(), dump: flags.dump.clone() }))
}

pub fn report(jit: Option<&Jit>, format: StatsFormat) {
    let counters = Jit::counters(jit).into_iter();
    let text = match format {
        StatsFormat::Text => counters.map(|(name, count)| format!("{:<24}{count:>16}\n", format!("{name}:"))).collect(),
        // It starts a line even if the script's own last one was not ended.
        StatsFormat::Json => format!(
            "\n{{{}}}\n",
            counters.map(|(name, count)| format!("\"{name}\":{count}")).collect::<Vec<_>>().join(",")
        ),
    };
    _ = std::io::stderr().write_all(text.as_bytes());
}
