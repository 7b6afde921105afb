//! The JIT's options.

use std::num::NonZeroU32;

use lazuli_jit::{Config, Mode};

use crate::{Error, Result};

/// How a VM's JIT works. Each field does what the `vm` command's flag of that name does.
///
/// ```
/// let mut options = lazuli::JitOptions::default();
/// (options.call_threshold, options.threads) = (10, 0);
/// let vm = lazuli::Vm::builder().jit(options).build()?;
/// vm.eval::<()>("100.times.sum { it * 2 }")?;
/// assert!(vm.jit_counters()["compiled_iseq_count"] > 0);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JitOptions {
    /// From 0, which compiles soonest, to 3, the default, whose code is fastest.
    pub opt_level: u8,
    /// The least number of compiler threads, which all VMs share. With 0, scripts wait for each compilation.
    pub threads: usize,
    /// The calls after which a method or block is compiled.
    pub call_threshold: u32,
    /// The calls that quickly compiled code makes before it may get the full optimizer. With 0, all code gets that at once.
    pub promotion_threshold: u32,
    /// The most bytes of machine code. They do not count towards the memory limit.
    pub mem_size: usize,
    /// The names of optimizations to leave out, such as `"inline"`.
    pub disable: Vec<String>,
    /// The methods that stay interpreted, each as `"name"` or `"Class#name"`.
    pub exclude: Vec<String>,
    /// Compiles all code after its first few runs and waits for the compiler, which is for tests.
    pub eager: bool,
    /// Has compiled code count what it does for [`Vm::jit_counters`](crate::Vm::jit_counters), which slows it down.
    pub stats: bool,
    /// Checks each compilation, and aborts the process on a fault in the compiler, which is for tests.
    pub verify: bool,
    /// Leaves compiled code at every Nth guard, which is for tests.
    pub exit_every: Option<NonZeroU32>,
}

impl Default for JitOptions {
    fn default() -> JitOptions {
        let Config { opt_level, threads, call_threshold, promotion_threshold, mem_size, verifies: verify, .. } =
            Config::default();
        JitOptions {
            opt_level,
            threads,
            call_threshold,
            promotion_threshold,
            mem_size,
            disable: Vec::new(),
            exclude: Vec::new(),
            eager: false,
            stats: false,
            verify,
            exit_every: None,
        }
    }
}

impl JitOptions {
    pub(crate) fn config(&self) -> Result<Config> {
        let &JitOptions { opt_level, threads, call_threshold, promotion_threshold, mem_size, .. } = self;
        let ranges = [
            ("opt_level", opt_level.into(), 0..=Config::MAX_OPT_LEVEL.into()),
            ("threads", threads, 0..=Config::MAX_THREADS),
            ("call_threshold", call_threshold as usize, 1..=1_000_000_000),
            ("promotion_threshold", promotion_threshold as usize, 0..=1_000_000_000),
            ("mem_size", mem_size, 1 << 20..=Config::MAX_MEM_SIZE),
        ];
        if let Some((name, _, range)) = ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            return Err(Error::new("ArgumentError", format!("the JIT's {name} must be in {range:?}")));
        }
        let disabled =
            self.disable.iter().map(|name| name.parse().map_err(|why: String| Error::new("ArgumentError", why)));
        let (mode, disabled) = (if self.eager { Mode::Eager } else { Mode::Tiered }, disabled.collect::<Result<_>>()?);
        Ok(Config {
            mode,
            opt_level,
            threads,
            call_threshold,
            promotion_threshold,
            mem_size,
            disabled,
            excluded: self.exclude.clone(),
            counts: self.stats,
            verifies: self.verify,
            exit_every: self.exit_every.map(NonZeroU32::get),
            ..Config::default()
        })
    }
}
