//! The ways in which Lazuli runs a program: in this process, which is quick, or through the command, which may crash.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use lazuli::{Bytes, JitOptions, Vm};

use crate::prelude::{CHOOSERS, OBSERVERS};
use crate::random::Random;
use crate::support;

/// What a program has to say, or how it failed.
pub type Output = Result<Vec<u8>, String>;
pub type Counters = BTreeMap<&'static str, u64>;

/// Makes a program a script.
pub const PRINT: &str = "print $output\n";

#[derive(Clone, Default)]
pub struct Mode {
    jit: Option<JitOptions>,
    /// Only the command can compile code before its first run.
    compiles_all: bool,
    gc_stress: Option<usize>,
}

impl Mode {
    pub fn interpreted() -> Mode {
        Mode::default()
    }

    pub fn is_interpreted(&self) -> bool {
        self.jit.is_none()
    }

    pub fn compiled(random: &mut Random) -> Mode {
        let mut jit = JitOptions::default();
        (jit.threads, jit.verify, jit.exclude) = (0, true, OBSERVERS.map(String::from).into());
        (jit.opt_level, jit.call_threshold) = (random.pick(&[3, 3, 3, 3, 3, 2, 1, 0]), random.pick(&[8, 12, 16, 20]));
        jit.promotion_threshold = random.pick(&[0, 0, 0, 2, 5, 12, 1000]);
        jit.exclude.extend(CHOOSERS.into_iter().filter(|_| random.below(3) > 0).map(String::from));
        Mode { jit: Some(jit), ..Mode::default() }
    }

    /// With forced exits and collections, and now and then another oddity.
    pub fn stressed(random: &mut Random) -> Mode {
        let mut mode = Mode { gc_stress: Some(random.pick(&[151, 431, 863, 863])), ..Mode::compiled(random) };
        let jit = mode.jit.as_mut().expect("it is compiled");
        jit.exit_every = NonZeroU32::new(random.pick(&[3, 7, 13, 29, 61, 127]));
        match random.below(32) {
            0 => jit.eager = true,
            1 => mode.compiles_all = true,
            2 => (jit.threads, jit.call_threshold) = (2, 2),
            3 => jit.stats = true,
            4..8 => jit.disable.push(
                random
                    .pick(&["inline", "escape", "intrinsics", "types", "numbering", "loads", "ranges", "hoist"])
                    .into(),
            ),
            _ => {}
        }
        mode
    }

    pub fn flags(&self) -> Vec<String> {
        let Some(jit) = &self.jit else { return vec!["--no-jit".into()] };
        let flags = [
            Some(format!("--jit-opt-level={} --jit-threads={}", jit.opt_level, jit.threads)),
            Some(format!(
                "--jit-call-threshold={} --jit-promotion-threshold={} --jit-exclude={} --jit-verify",
                jit.call_threshold,
                jit.promotion_threshold,
                jit.exclude.join(",")
            )),
            jit.exit_every.map(|period| format!("--jit-exit-every={period}")),
            jit.disable.first().map(|pass| format!("--jit-disable={pass}")),
            jit.eager.then(|| "--jit-eager".into()),
            jit.stats.then(|| "--jit-stats=json".into()),
            self.compiles_all.then(|| "--jit-all".into()),
            self.gc_stress.map(|period| format!("--gc-stress={period} --gc-verify")),
        ];
        flags.iter().flatten().flat_map(|flags| flags.split(' ').map(String::from)).collect()
    }

    pub fn run(&self, source: &str) -> (Output, Counters) {
        if self.compiles_all {
            return (self.run_command(source), Counters::new());
        }
        let builder = Vm::builder().time_limit(Duration::from_secs(120)).stderr(std::io::sink());
        let builder = self.gc_stress.into_iter().fold(builder, |builder, period| builder.gc_stress(period));
        let vm = self
            .jit
            .iter()
            .fold(builder.no_jit(), |builder, jit| builder.jit(jit.clone()))
            .build()
            .expect("a VM starts");
        let ran = vm.compile(source, "-").and_then(|script| vm.run::<()>(&script));
        let output = ran.and_then(|()| vm.global::<Bytes>("$output"));
        (output.map(|bytes| bytes.0).map_err(|error| error.to_string()), vm.jit_counters())
    }

    pub fn run_command(&self, source: &str) -> Output {
        let ran = support::run(support::vm(&[]).args(self.flags()), [source, PRINT].concat().as_bytes());
        let complaint = || format!("{}\n{}", ran.status, ran.stderr.lines().take(6).collect::<Vec<_>>().join("\n"));
        if ran.status.success() { Ok(ran.stdout) } else { Err(complaint()) }
    }
}
