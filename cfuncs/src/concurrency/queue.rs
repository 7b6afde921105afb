//! Queue and SizedQueue.

use std::cell::Cell;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Allocator, Array, Class, Core, Cx, Gc, Native, Result, Trace, Value, methods, raise};

use super::thread::Wait;
use super::waiting::{self, Waiters};

#[derive(Trace)]
struct Queue {
    items: Array,
    /// Zero until it is initialized.
    capacity: Cell<usize>,
    is_closed: Cell<bool>,
    takers: Waiters,
    givers: Waiters,
}

impl Native for Queue {}

type This = Gc<Queue>;

fn allocate(cx: &mut Cx, class: Class) -> Result<Value> {
    let (items, takers, givers) = (cx.array(&[]), Waiters::new(cx), Waiters::new(cx));
    Ok(cx.new_native(class, Queue { items, capacity: 0.into(), is_closed: false.into(), takers, givers }).value())
}

fn check_initialized(cx: &mut Cx, queue: This) -> Result<()> {
    if queue.capacity.get() == 0 {
        raise!(cx, TypeError, "{} not initialized", cx.default_to_s(queue.value()));
    }
    Ok(())
}

/// How long to wait, or none if waiting is an error.
fn patience(cx: &mut Cx, refuses_to_block: Option<bool>, options: Keywords) -> Result<Option<Wait>> {
    let [timeout] = options.only(cx, ["timeout"])?;
    match (refuses_to_block, timeout.and_then(Value::non_nil)) {
        (Some(true), Some(_)) => raise!(cx, ArgumentError, "can't set a timeout if non_block is enabled"),
        (Some(true), None) => Ok(None),
        _ => waiting::limit(cx, timeout).map(Some),
    }
}

#[methods("Thread::Queue")]
impl Queues {
    #[method(private)]
    fn initialize(cx: &mut Cx, this: This, items: Option<Value>) -> Result<This> {
        let items = items.map(|items| cx.convert(items, "Array", "to_a", Value::as_array)).transpose()?;
        this.capacity.set(usize::MAX);
        items.into_iter().flat_map(Array::iter).for_each(|item| this.items.push(cx, item));
        Ok(this)
    }

    #[method("push", "<<", "enq")]
    fn push(cx: &mut Cx, this: This, item: Value) -> Result<This> {
        check_initialized(cx, this)?;
        if this.is_closed.get() {
            raise!(cx, ClosedQueueError, "queue closed");
        }
        this.items.push(cx, item);
        this.takers.wake_one(cx).map(|()| this)
    }

    #[method("pop", "shift", "deq")]
    fn pop(cx: &mut Cx, this: This, refuses_to_block: Option<bool>, options: Keywords) -> Result<Value> {
        check_initialized(cx, this)?;
        let patience = patience(cx, refuses_to_block, options)?;
        loop {
            match (this.items.shift(), patience) {
                (Some(item), _) => return this.givers.wake_one(cx).map(|()| item),
                (None, None) => raise!(cx, ThreadError, "queue empty"),
                (None, Some(wait)) if this.is_closed.get() || wait.is_over() => return Ok(Value::NIL),
                (None, Some(wait)) => this.takers.wait(cx, this.value(), wait)?,
            }
        }
    }

    #[method]
    fn close(cx: &mut Cx, this: This) -> Result<This> {
        this.is_closed.set(true);
        this.takers.wake_all(cx)?;
        this.givers.wake_all(cx).map(|()| this)
    }

    #[method("closed?")]
    fn is_closed(_: &Cx, this: This) -> bool {
        this.is_closed.get()
    }

    #[method]
    fn clear(cx: &mut Cx, this: This) -> Result<This> {
        this.items.truncate(0);
        this.givers.wake_all(cx).map(|()| this)
    }

    #[method("empty?")]
    fn is_empty(_: &Cx, this: This) -> bool {
        this.items.is_empty()
    }

    #[method("length", "size")]
    fn length(_: &Cx, this: This) -> usize {
        this.items.len()
    }

    #[method]
    fn num_waiting(_: &Cx, this: This) -> usize {
        this.takers.count_living() + this.givers.count_living()
    }
}

#[methods("Thread::SizedQueue")]
impl SizedQueues {
    #[method("initialize", private)]
    #[method("max=")]
    fn set_max(cx: &mut Cx, this: This, capacity: i64) -> Result<i64> {
        if capacity <= 0 {
            raise!(cx, ArgumentError, "queue size must be positive");
        }
        this.capacity.set(capacity as usize);
        this.givers.wake_all(cx).map(|()| capacity)
    }

    #[method]
    fn max(_: &Cx, this: This) -> usize {
        this.capacity.get()
    }

    #[method("push", "<<", "enq")]
    fn push(
        cx: &mut Cx,
        this: This,
        item: Value,
        refuses_to_block: Option<bool>,
        options: Keywords,
    ) -> Result<Option<This>> {
        check_initialized(cx, this)?;
        let patience = patience(cx, refuses_to_block, options)?;
        while this.items.len() >= this.capacity.get() && !this.is_closed.get() {
            match patience {
                None => raise!(cx, ThreadError, "queue full"),
                Some(wait) if wait.is_over() => return Ok(None),
                Some(wait) => this.givers.wait(cx, this.value(), wait)?,
            }
        }
        Queues::push(cx, this, item).map(Some)
    }
}

pub fn define(cx: &Cx) {
    let queue = cx.define_class("Thread::Queue", Core::Object);
    cx.set_allocator(queue, Allocator::Custom(allocate));
    cx.name_builtin("Queue", queue.value());
    cx.name_builtin("SizedQueue", cx.define_class("Thread::SizedQueue", queue).value());
    super::forbid_copies(cx, queue);
    cx.define_builtins(Queues::METHODS);
    cx.define_builtins(SizedQueues::METHODS);
}
