//! The native half of `monitor`: a Mutex that its owner may take again.

use std::cell::Cell;

use lazuli_interp::{Allocator, Core, Cx, Gc, Native, Result, Trace, Value, methods, raise};

use lazuli_cfuncs::mutex::{self, Mutex, Mutexes};

#[derive(Trace)]
struct Monitor {
    mutex: Gc<Mutex>,
    /// How often the owner has entered. Each new owner starts it anew, since the last may have died inside.
    depth: Cell<usize>,
}

impl Native for Monitor {}

type This = Gc<Monitor>;

#[methods("Monitor")]
impl Monitors {
    #[method("enter", "mon_enter")]
    #[method(primitive)]
    fn enter(cx: &mut Cx, this: This) -> Result<()> {
        if !Mutexes::is_owned(cx, this.mutex) {
            Mutexes::lock(cx, this.mutex)?;
            this.depth.set(0);
        }
        this.depth.update(|depth| depth + 1);
        Ok(())
    }

    #[method("try_enter", "try_mon_enter", "mon_try_enter")]
    fn try_enter(cx: &Cx, this: This) -> bool {
        if Mutexes::try_lock(cx, this.mutex) {
            this.depth.set(0);
        } else if !Mutexes::is_owned(cx, this.mutex) {
            return false;
        }
        this.depth.update(|depth| depth + 1);
        true
    }

    #[method("exit", "mon_exit")]
    #[method(primitive)]
    fn exit(cx: &mut Cx, this: This) -> Result<()> {
        Monitors::mon_check_owner(cx, this)?;
        this.depth.set(this.depth.get().saturating_sub(1));
        if this.depth.get() == 0 { mutex::release(cx, this.mutex) } else { Ok(()) }
    }

    #[method]
    fn mon_check_owner(cx: &mut Cx, this: This) -> Result<()> {
        if !Mutexes::is_owned(cx, this.mutex) {
            raise!(cx, ThreadError, "current fiber not owner");
        }
        Ok(())
    }

    #[method("mon_locked?")]
    fn is_locked(cx: &Cx, this: This) -> bool {
        Mutexes::is_locked(cx, this.mutex)
    }

    #[method("mon_owned?")]
    fn is_owned(cx: &Cx, this: This) -> bool {
        Mutexes::is_owned(cx, this.mutex)
    }

    #[method]
    fn wait_for_cond(cx: &mut Cx, this: This, condition: Value, timeout: Value) -> Result<bool> {
        let depth = this.depth.get();
        let outcome = cx.call(condition, "wait", &[this.mutex.value(), timeout]);
        if Mutexes::is_owned(cx, this.mutex) {
            this.depth.set(depth);
        }
        outcome.map(Value::is_truthy)
    }
}

pub fn define(cx: &mut Cx) -> Result<()> {
    let allocator = Allocator::Custom(|cx, class| {
        let mutex = Mutex::allocate(cx, cx.builtin_class("Thread::Mutex"));
        Ok(cx.new_native(class, Monitor { mutex, depth: Cell::new(0) }).value())
    });
    cx.set_allocator(cx.define_class("Monitor", Core::Object), allocator);
    cx.define_builtins(Monitors::METHODS);
    Ok(())
}
