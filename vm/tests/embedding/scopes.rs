//! When handles and host objects are released.

use std::panic::{AssertUnwindSafe, catch_unwind};

use lazuli::{Block, ClassBuilder, ErrorKind, HostClass, Lent, Result, Tracer, Value, Vm};

use crate::{Log, assert_raises, each_tier, failure};

struct Resource {
    name: String,
    log: Log,
    held: Value,
}

impl Drop for Resource {
    fn drop(&mut self) {
        self.log.add(&self.name);
    }
}

impl HostClass for Resource {
    const NAME: &'static str = "Resource";

    fn define(class: &mut ClassBuilder<Self>) {
        class.method("name", |_, this, ()| Ok(this.name.clone()));
        class.method("held", |_, this, ()| Ok(this.held.clone()));
        class.method_mut("hold", |_, this, value| Ok(std::mem::replace(&mut this.held, value)));
        class.method_mut("rename", |vm, this, Block(block): Block| vm.call_proc(&block, ()).map(|it| this.name = it));
    }

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.held);
    }
}

fn resource(name: &str, log: &Log) -> Resource {
    Resource { name: name.into(), log: log.clone(), held: Value::NIL }
}

fn define_open(vm: &Vm) -> Result<Log> {
    let log = Log::default();
    let shared = log.clone();
    vm.define_function("open_one", move |_, name: String| Ok(resource(&name, &shared))).map(|()| log)
}

#[test]
fn a_scope_releases_newest_first() {
    each_tier(|vm| {
        let log = define_open(vm)?;
        let outer = vm.scope();
        let first: Value = outer.eval("$all = [open_one('a'), open_one('b')]")?;
        {
            let inner = outer.scope();
            inner.call::<()>(&first, "push", (resource("c", &log), resource("d", &log)))?;
            inner.keep(&inner.eval("$all << open_one('k'); $all.last")?)?;
        }
        assert_eq!((log.take(), vm.call::<usize>(&first, "size", ())?), ("dc".into(), 5));
        drop(outer);
        assert_eq!(log.take(), "ba");
        assert_eq!(vm.call::<()>(&first, "size", ()).unwrap_err().kind(), ErrorKind::Stale);
        assert_raises(vm, "$all[0].name", "RuntimeError", "this Resource was released by the host");
        assert_eq!(vm.eval::<String>("$all.last.name")?, "k");
        Ok(())
    });
}

#[test]
fn a_scope_releases_on_an_error_and_on_a_panic() -> Result<()> {
    let vm = Vm::new()?;
    let log = define_open(&vm)?;
    let error = vm.scope().eval::<()>("$a = open_one('a'); $b = open_one('b'); raise 'late'").unwrap_err();
    assert_eq!(
        (log.take(), vm.call::<String>(error.exception().unwrap(), "message", ())?),
        ("ba".into(), "late".into())
    );
    let panicking = || {
        let scope = vm.scope();
        std::panic::resume_unwind(Box::new(scope.eval::<Value>("$c = open_one('c')")))
    };
    assert!(catch_unwind::<_, ()>(AssertUnwindSafe(panicking)).is_err());
    assert_eq!(log.take(), "c");
    Ok(())
}

#[test]
fn an_object_in_use_outlasts_its_scope_until_that_use_ends() -> Result<()> {
    let (vm, log) = (Vm::new()?, Log::default());
    let scope = vm.scope();
    let object = vm.convert(resource("a", &log))?;
    let seen = vm.with(&object, |it: &Resource| (drop(scope), vm.collect_garbage(), log.take() + &it.name).2)?;
    vm.collect_garbage()?;
    assert_eq!((seen, log.take()), ("a".into(), "a".into()));
    Ok(())
}

#[test]
fn the_vm_releases_what_is_left_newest_first() -> Result<()> {
    let vm = Vm::new()?;
    let log = define_open(&vm)?;
    std::mem::forget(vm.scope());
    vm.eval::<()>("$all = %w[a b c].map { open_one(it) }; $t = Thread.new { $all[1].name; sleep }; Thread.pass")?;
    drop(vm);
    assert_eq!(log.take(), "cba");
    Ok(())
}

#[test]
fn cycles_through_host_objects_are_collected() {
    each_tier(|vm| {
        let log = define_open(vm)?;
        vm.eval::<()>("def cycle(name) = open_one(name).tap { it.hold([it, 'payload' * 9]) }")?;
        vm.eval::<()>("$live = cycle('L'); 500.times { cycle('x') }")?;
        let shared: Value = vm.eval("cycle('S')")?;
        let clone = vm.with(&shared, |it: &Resource| it.held.clone())?;
        drop(shared);
        vm.collect_garbage()?;
        vm.collect_garbage()?;
        // A stale word on the stack may keep a few.
        let dropped = log.take();
        assert!(dropped.len() > 490 && dropped.bytes().all(|it| it == b'x'), "{dropped}");
        assert_eq!(vm.eval::<String>("50_000.times { 'y' * 99 }; GC.start; $live.held.last")?, "payload".repeat(9));
        assert_eq!(vm.call::<String>(vm.call::<Value>(&clone, "first", ())?, "name", ())?, "S");
        Ok(())
    });
}

#[test]
fn a_loan_ends_with_its_call() {
    each_tier(|vm| {
        let log = Log::default();
        let mut lent = resource("a", &log);
        vm.eval::<()>("def use(it, fails) = ($kept = it; it.rename { GC.start; 'b' }; raise if fails)")?;
        for fails in [false, true] {
            assert_eq!(vm.call_function::<()>("use", (Lent::new(&mut lent), fails)).is_err(), fails);
            assert_eq!(failure(vm, "$kept.name").kind(), ErrorKind::Stale);
        }
        let refused = vm.call_function::<()>("use", (Lent::read_only(&lent), false)).unwrap_err();
        assert_eq!(refused.class_name(), "FrozenError");
        vm.eval::<()>("$kept = nil; GC.start")?;
        assert_eq!((&*lent.name, &*log.take()), ("b", ""));
        Ok(())
    });
}

#[test]
fn a_loan_waits_for_a_thread_that_is_using_it() {
    each_tier(|vm| {
        vm.define_function("lend", |vm, Block(block): Block| {
            let mut lent = resource("old", &Log::default());
            vm.call_proc::<()>(&block, Lent::new(&mut lent)).map(|()| lent.name.clone())
        })?;
        let source =
            "lend { |it| Thread.new { it.rename { $inside = true; sleep 0.02; 'new' } }; Thread.pass until $inside }";
        assert_eq!(vm.eval::<String>(source)?, "new");
        Ok(())
    });
}
