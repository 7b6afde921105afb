//! From Ruby to the host: functions, classes, errors and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use lazuli::{Block, ClassBuilder, Error, ErrorKind, HostClass, Keywords, Rest, Result, Value, Vm};

use crate::{assert_raises, each_tier, failure};

#[derive(Clone, PartialEq, Debug)]
struct Point(i64, i64);

impl HostClass for Point {
    const NAME: &'static str = "Geometry::Point";

    fn define(class: &mut ClassBuilder<Self>) {
        class.constructor(|_, (x, y)| Ok(Point(x, y)));
        class.method("to_a", |_, this, ()| Ok([this.0, this.1]));
        class.method("+", |_, this, other: Point| Ok(Point(this.0 + other.0, this.1 + other.1)));
        class.method_mut("update", |vm, this, Block(block): Block| vm.call_proc(&block, this.0).map(|x| this.0 = x));
    }
}

fn define_callback(vm: &Vm) -> Result<()> {
    vm.define_function("callback", |vm, Block(block): Block| vm.call_proc::<Value>(&block, ()))
}

#[test]
fn parameters_follow_from_the_closure() {
    each_tier(|vm| {
        type All = (i64, Option<String>, Rest<f64>, Keywords, Block<Option<Value>>);
        vm.define_function("all", |vm, (a, b, Rest(c), Keywords(d), Block(e)): All| {
            Ok(format!("{a} {b:?} {c:?} {} {}", vm.call::<String>(d, "inspect", ())?, e.is_some()))
        })?;
        vm.define_function("add", |_, (a, b): (i64, i64)| Ok(a + b))?;
        assert_eq!(vm.eval::<String>("all(1)")?, "1 None [] {} false");
        assert_eq!(vm.eval::<String>("all(1, 'b', 2, 3, k: 4) {}")?, "1 Some(\"b\") [2.0, 3.0] {k: 4} true");
        assert_eq!(vm.eval::<i64>("(1..5000).inject { |sum, n| add(sum, n) }")?, 12_502_500);
        assert_eq!(
            vm.eval::<[i64; 3]>("alias plus add; [method(:add).arity, plus(1, 2), send(:add, 3, 4)]")?,
            [2, 3, 7]
        );
        assert_raises(vm, "add(1)", "ArgumentError", "wrong number of arguments (given 1, expected 2)");
        assert_raises(vm, "add(1, nil)", "TypeError", "wrong argument type nil (expected Integer)");
        Ok(())
    });
}

#[test]
fn a_host_function_can_replace_a_builtin_that_the_interpreter_knows() {
    each_tier(|vm| {
        vm.define_method(&vm.constant("Integer")?, "*", |_, left: i64, right: i64| Ok(left - right))?;
        assert_eq!(vm.eval::<i64>("(1..1000).map { it * 3 }.last")?, 997);
        Ok(())
    });
}

#[test]
fn a_host_function_has_its_frame_in_backtraces() {
    each_tier(|vm| {
        vm.define_function("check", |_, n: i64| if n < 4000 { Ok(()) } else { Err(Error::new("RangeError", "late")) })?;
        let error = failure(vm, "def run(n) = check(n)\nn = 0\nrun(n += 1) while true");
        assert_eq!(
            error.backtrace(),
            ["(eval):1:in 'Object#check'", "(eval):1:in 'Object#run'", "(eval):3:in '<main>'"]
        );
        Ok(())
    });
}

#[test]
fn exceptions_and_jumps_pass_through() {
    each_tier(|vm| {
        define_callback(vm)?;
        assert!(vm.eval::<bool>("e = IOError.new; (callback { raise e } rescue $!).equal?(e)")?);
        let source = "def early = (callback { return 1 }; 0)
            300.times.sum { early + callback { break 10 } + catch(:out) { callback { throw :out, 100 } } }";
        assert_eq!(vm.eval::<i64>(source)?, 33_300);
        assert_eq!(failure(vm, "def down = callback { down }; down").kind(), ErrorKind::StackLimit);
        Ok(())
    });
}

#[test]
fn a_jump_that_the_host_saved_cannot_be_taken_later() {
    each_tier(|vm| {
        let saved = Mutex::new(None);
        vm.define_function("delay", move |vm, Block(block): Block| {
            let error = vm.call_proc::<()>(&block, ()).unwrap_err();
            saved.lock().unwrap().replace(error).map_or(Ok(()), Err)
        })?;
        assert_eq!(failure(vm, "def leave = delay { return }; leave; leave").class_name(), "LocalJumpError");
        Ok(())
    });
}

#[test]
fn an_error_of_the_host_comes_back_intact() {
    each_tier(|vm| {
        define_callback(vm)?;
        vm.define_function("open_it", |_, ()| Err::<(), _>(std::io::Error::from_raw_os_error(13).into()))?;
        let error = failure(vm, "begin; callback { open_it }; rescue => e; GC.start; raise e; end");
        assert_eq!((error.kind(), error.class_name()), (ErrorKind::Host, "RuntimeError"));
        assert_eq!(error.downcast_ref::<std::io::Error>().unwrap().raw_os_error(), Some(13));
        assert_eq!(error.backtrace()[0], "(eval):1:in 'Object#open_it'");
        Ok(())
    });
}

#[test]
fn a_panic_ends_the_script_and_goes_on_in_the_host() {
    each_tier(|vm| {
        define_callback(vm)?;
        vm.define_function("step", |_, n: i64| if n < 3000 { Ok(()) } else { std::panic::resume_unwind(Box::new(n)) })?;
        let looping = "n = 0; begin; loop { step(n += 1) }; rescue Exception; retry; ensure; $ran = true; end";
        for source in [looping.into(), format!("callback {{ {looping} }}"), format!("Thread.new {{ {looping} }}.join")]
        {
            let panic = catch_unwind(AssertUnwindSafe(|| vm.eval::<()>(&source))).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&3000_i64));
            assert!(!vm.eval::<bool>("$ran")?);
        }
        Ok(())
    });
}

#[test]
fn a_rust_type_is_a_class() {
    each_tier(|vm| {
        vm.define_class::<Point>()?;
        vm.eval::<()>(
            "include Geometry; class Named < Point; def initialize(name) = (super(1, 2); @name = name); end",
        )?;
        assert_eq!(
            vm.eval::<Point>("2000.times.inject(Point.new(0, 0)) { |sum, _| sum + Named.new('n') }")?,
            Point(2000, 4000)
        );
        assert_eq!(
            vm.call::<String>(Point(1, 2), "then", Block(vm.eval::<Value>("proc { it.class.name }")?))?,
            Point::NAME
        );
        assert_raises(vm, "Point.new(1, 2) + 3", "TypeError", "wrong argument type Integer (expected Geometry::Point)");
        assert_raises(vm, "Point.allocate.to_a", "TypeError", "uninitialized Geometry::Point");
        assert_raises(
            vm,
            "Point.new(1, 2).send(:initialize, 3, 4)",
            "TypeError",
            "already initialized Geometry::Point",
        );
        assert_raises(vm, "Point.new(1, 2).freeze.update { 1 }", "FrozenError", "can't modify frozen Geometry::Point");
        let busy = "this Geometry::Point is in use by another of its methods";
        assert_raises(vm, "point = Point.new(1, 2); point.update { point.to_a }", "RuntimeError", busy);
        Ok(())
    });
}

#[test]
fn no_host_frame_is_left_suspended() {
    each_tier(|vm| {
        define_callback(vm)?;
        assert_raises(
            vm,
            "Fiber.new { callback { Fiber.yield } }.resume",
            "FiberError",
            "attempt to yield across a host function",
        );
        let transferring =
            "root = Fiber.current; Fiber.new { callback { Fiber.new { root.transfer }.resume } }.transfer";
        assert_raises(vm, transferring, "FiberError", "attempt to transfer across a host function");
        assert_eq!(vm.eval::<i64>("callback { Fiber.new { Fiber.yield 1 }.resume }")?, 1);

        vm.eval::<()>(
            "Thread.new { callback { $inside = true; sleep 0.02; $done = true } }; Thread.pass until $inside",
        )?;
        assert!(vm.global::<bool>("$done")?);
        let guard = Arc::new(());
        let held = guard.clone();
        vm.define_function("holding", move |vm, Block(block): Block| (held.clone(), vm.call_proc::<()>(&block, ())).1)?;
        let stuck = failure(vm, "t = Thread.new { holding { Queue.new.pop } }; Thread.pass until t.stop?");
        assert_eq!((stuck.class_name(), Arc::strong_count(&guard)), ("ThreadError", 2));
        Ok(())
    });
}

#[test]
fn a_vm_refuses_to_be_entered_from_another_stack_or_from_its_own_output() -> Result<()> {
    struct Reentering;
    impl std::io::Write for Reentering {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            OUTER.with(|vm| vm.eval::<()>("1")).map(|()| bytes.len()).map_err(std::io::Error::other)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    thread_local!(static OUTER: Vm = Vm::builder().stdout(Reentering).build().unwrap());
    OUTER.with(|outer| {
        let inner = Vm::new()?;
        inner.define_function("back", |_, ()| OUTER.with(|vm| vm.eval::<()>("GC.start")))?;
        outer.define_function("across", move |_, ()| inner.eval::<()>("back"))?;
        assert_eq!(failure(outer, "across").kind(), ErrorKind::StackLimit);
        assert!(catch_unwind(AssertUnwindSafe(|| outer.eval::<()>("puts 1"))).is_err());
        outer.eval("1")
    })
}

#[derive(Clone)]
struct Notes(Vec<String>);

impl lazuli::HostClass for Notes {
    const NAME: &'static str = "Notes";

    fn define(class: &mut lazuli::ClassBuilder<Self>) {
        class.cloneable();
        class.method("count", |_, this, ()| Ok(this.0.len()));
        class.method_mut("add", |_, this, note: String| {
            this.0.push(note);
            Ok(())
        });
    }
}

#[test]
fn a_cloneable_object_has_dup_and_clone() {
    each_tier(|vm| {
        let copy = vm.eval("->(notes) { $dup, $clone = notes.dup, notes.freeze.clone; $dup.add('b') }")?;
        vm.call_proc::<()>(&copy, lazuli::Lent::read_only(&Notes(vec!["a".into()])))?;
        assert_eq!(vm.eval::<String>("[$dup.count, $clone.count, $clone.frozen?].inspect")?, "[2, 1, true]");
        assert_raises(vm, "Notes.new", "TypeError", "only the host makes a Notes");
        assert_raises(vm, "Notes.allocate.dup", "TypeError", "uninitialized Notes");
        assert_raises(vm, "$dup.send(:initialize_copy, $clone)", "TypeError", "already initialized Notes");
        Ok(())
    });
}
