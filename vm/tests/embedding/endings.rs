//! What a call's end has to do with its limits, and the limits that belong to one call or one object.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lazuli::{ClassBuilder, ErrorKind, HostClass, Lent, Vm};

use crate::{each_tier, failure, tiers};

#[test]
fn a_call_that_ends_late_with_no_poll_is_an_error() {
    each_tier(|vm| {
        vm.define_function("dawdle", |vm, (): ()| {
            let deadline = Instant::now() + Duration::from_millis(5);
            vm.set_deadline(Some(deadline))?;
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
            Ok(1)
        })?;
        assert_eq!(failure(vm, "dawdle").kind(), ErrorKind::TimeLimit);
        vm.set_deadline(None)?;
        assert_eq!(vm.eval::<i64>("1 + 1")?, 2);
        Ok(())
    });
}

#[test]
fn a_call_that_ends_past_the_memory_limit_is_an_error() {
    for builder in tiers() {
        let vm = builder.memory_limit(16 << 20).build().unwrap();
        vm.define_function("large", |_, (): ()| Ok("x".repeat(12 << 20))).unwrap();
        assert_eq!(failure(&vm, "$one = large; $other = large; 1").kind(), ErrorKind::MemoryLimit);
        assert_eq!(vm.eval::<usize>("$one = $other = nil; GC.start; ('y' * 1_000_000).size").unwrap(), 1_000_000);
    }
}

#[test]
fn cpu_time_ends_work_on_any_thread_of_the_host_and_spares_waits() {
    for builder in tiers() {
        let vm = builder.cpu_time_limit(Duration::from_millis(200)).build().unwrap();
        vm.eval::<()>("sleep 0.3").unwrap();
        let worker = std::thread::spawn(move || {
            assert_eq!(
                failure(&vm, "Thread.new { loop { 9999.times { }; sleep 0.0001 } }.join").kind(),
                ErrorKind::TimeLimit
            );
            vm.eval::<i64>("1 + 1")
        });
        assert_eq!(worker.join().unwrap().unwrap(), 2);
    }
}

#[test]
fn an_interrupt_of_some_calls_ends_all_of_those_and_no_other() {
    each_tier(|vm| {
        let late = vm.interruptible(|handle| {
            assert_eq!(vm.eval::<i64>("1").unwrap(), 1);
            vm.interruptible(|inner| inner.interrupt());
            assert_eq!(vm.eval::<i64>("2").unwrap(), 2);
            handle.interrupt();
            vm.interruptible(drop);
            assert_eq!([failure(vm, "3").kind(), failure(vm, "4").kind()], [ErrorKind::Interrupted; 2]);
            handle
        });
        late.interrupt();
        assert_eq!(vm.eval::<i64>("5")?, 5);
        vm.interruptible(|_| vm.interrupt_handle().interrupt());
        assert_eq!(failure(vm, "6").kind(), ErrorKind::Interrupted);
        Ok(())
    });
}

/// It only claims its bytes.
struct Blob(usize, Arc<AtomicUsize>);

impl Drop for Blob {
    fn drop(&mut self) {
        self.1.fetch_sub(1, Relaxed);
    }
}

impl HostClass for Blob {
    const NAME: &'static str = "Blob";

    fn define(class: &mut ClassBuilder<Self>) {
        class.method_mut("resize", |_, this, bytes: usize| Ok(std::mem::replace(&mut this.0, bytes)));
    }

    fn owned_bytes(&self) -> usize {
        self.0
    }
}

fn define_blob(vm: &Vm) -> Arc<AtomicUsize> {
    let alive = Arc::<AtomicUsize>::default();
    let counter = alive.clone();
    let make = move |_: &Vm, bytes: usize| {
        counter.fetch_add(1, Relaxed);
        Ok(Blob(bytes, counter.clone()))
    };
    vm.define_function("blob", make).unwrap();
    alive
}

#[test]
fn large_host_objects_are_collected_though_their_cells_are_small() {
    each_tier(|vm| {
        let alive = define_blob(vm);
        vm.eval::<()>("1000.times { blob(1 << 20) }")?;
        assert!(alive.load(Relaxed) < 100, "{alive:?}");
        Ok(())
    });
}

#[test]
fn a_host_object_counts_as_it_grows_and_shrinks_unless_it_is_lent() {
    let vm = Vm::builder().memory_limit(16 << 20).build().unwrap();
    let alive = define_blob(&vm);
    assert_eq!(failure(&vm, "($kept = blob(0)).resize(20 << 20)").kind(), ErrorKind::MemoryLimit);
    vm.eval::<()>("$kept.resize(0); $other = blob(10 << 20); GC.start").unwrap();
    alive.fetch_add(1, Relaxed);
    let grow = vm.eval("->(lent) { lent.resize(1 << 30); GC.start }").unwrap();
    vm.call_proc::<()>(&grow, Lent::new(&mut Blob(0, alive))).unwrap();
}
