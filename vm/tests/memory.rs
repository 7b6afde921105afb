//! What a VM takes outside its heap. It is a process of its own, for its allocator and for its peak of memory.

use std::alloc::System;

use lazuli::{Metered, Vm};

#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

fn peak_mib() -> i64 {
    // SAFETY: all zeros is a value of the structure, which is all that the call writes.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_maxrss >> 10
    }
}

fn limited() -> Vm {
    Vm::builder().memory_limit(8 << 20).stdout(Vec::new()).build().unwrap()
}

#[test]
fn what_the_host_keeps_and_what_is_garbage_ends_no_call() {
    let (vm, kept) = (limited(), std::sync::Mutex::new(Vec::new()));
    let keep = move |vm: &Vm, (): ()| {
        let text: String = vm.eval("'x' * 1_000_000")?;
        kept.lock().unwrap().push(text);
        Ok(())
    };
    vm.define_function("keep", keep).unwrap();
    vm.eval::<()>("20.times { keep; print 'y' * 1_000_000 }; 300.times { (1 << 2_000_000) + it }").unwrap();
    vm.eval::<()>("300.times { eval('->(n) { [n].sum { it * 2 } }').then { |f| 200.times(&f) } }").unwrap();
}

#[test]
fn fibers_that_have_been_deep_give_their_stacks_back() {
    let source = "def dive(n) = n == 0 ? 0 : dive(n - 1) + 1
        def depth(n) = begin; depth(n + 1); rescue SystemStackError; n; end
        deep = Fiber.new { depth(0) }.resume / 2
        Array.new(200) { Fiber.new { dive(deep); Fiber.yield; dive(9) }.tap(&:resume) }.sum(&:resume)";
    let vm = Vm::builder().no_jit().memory_limit(16 << 20).build().unwrap();
    assert_eq!(vm.eval::<i64>(source).unwrap(), 1800);
    assert!(peak_mib() < 200, "{} MiB", peak_mib());
}
