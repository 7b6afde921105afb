//! What the collector and the JIT have done.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Result, Vm};

/// The collector's figures since the VM was made.
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// vm.eval::<()>("$text = 'x' * 1_000_000")?;
/// vm.collect_garbage()?;
/// assert!(vm.gc_stats().live_bytes > 1_000_000);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct GcStats {
    /// Collections of the young objects.
    pub minor_collections: u64,
    /// Collections of the whole heap.
    pub full_collections: u64,
    /// The time that they all took.
    pub total_pause: Duration,
    /// The size of all objects ever made.
    pub allocated_bytes: u64,
    /// The size of those that survived the last collection.
    pub live_bytes: usize,
    /// The memory that the heap has from the system now.
    pub heap_bytes: usize,
}

impl Vm {
    /// The collector's figures. See [`GcStats`] for an example.
    pub fn gc_stats(&self) -> GcStats {
        let stats = self.cx().heap.stats();
        GcStats {
            minor_collections: stats.minor_count,
            full_collections: stats.full_count,
            total_pause: stats.total_pause,
            allocated_bytes: stats.allocated_bytes,
            live_bytes: stats.live_bytes,
            heap_bytes: stats.heap_bytes,
        }
    }

    /// Collects the whole heap now, and drops the host objects that have died. See [`GcStats`] for an example.
    pub fn collect_garbage(&self) -> Result<()> {
        self.enter(|cx| {
            cx.collect_garbage(true);
            Ok(())
        })?;
        self.state().objects.drop_dead();
        Ok(())
    }

    /// Collects as [`Vm::collect_garbage`] does, and gives the system back what the VM keeps only to be faster: the free
    /// part of its heap, its spare stacks and the caches of its regexps. It is for a VM that is going to be idle.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.eval::<()>("200_000.times.map { it.to_s }.size")?;
    /// vm.release_memory()?;
    /// assert!(vm.gc_stats().heap_bytes < 2 << 20);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn release_memory(&self) -> Result<()> {
        self.enter(|cx| {
            cx.release_memory();
            if let Some(jit) = lazuli_jit::Jit::of(cx) {
                jit.release_memory();
            }
            Ok(())
        })?;
        self.state().objects.drop_dead();
        Ok(())
    }

    /// The JIT's counters, by the names that `vm --jit-stats` prints. Those of calls need [`JitOptions::stats`].
    ///
    /// [`JitOptions::stats`]: crate::JitOptions::stats
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// assert_eq!(vm.jit_counters()["compiled_iseq_count"], 0);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn jit_counters(&self) -> BTreeMap<&'static str, u64> {
        lazuli_jit::Jit::counters(self.state().jit.borrow().as_deref()).into_iter().collect()
    }
}
