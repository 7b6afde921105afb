//! TracePoint: who listens to which events, and what a handler may ask about one.

use std::cell::RefCell;
use std::sync::Arc;

use lazuli_interp::bytecode::{Body, BodyKind, MarkKind};
use lazuli_interp::call::block::ProcData;
use lazuli_interp::eval::Binding;
use lazuli_interp::tracing::{Event, EventKind, Events};
use lazuli_interp::{
    Allocator, Array, Block, Class, Code, Core, Cx, Extension, Gc, Mut, Mutable, Native, Proc, Result, Sym, Trace,
    Value, methods, raise,
};

use crate::concurrency::{current_fiber, current_thread};
use crate::object::{callable, method};

#[rustfmt::skip]
const NAMES: &[(&str, &[EventKind])] = {
    use EventKind::*;
    &[
        ("line", &[Line]), ("call", &[Call]), ("return", &[Return]), ("b_call", &[BlockCall]),
        ("b_return", &[BlockReturn]), ("c_call", &[BuiltinCall]), ("c_return", &[BuiltinReturn]), ("class", &[Class]),
        ("end", &[End]), ("raise", &[Raise]), ("rescue", &[Rescue]), ("thread_begin", &[ThreadBegin]),
        ("thread_end", &[ThreadEnd]), ("fiber_switch", &[FiberSwitch]), ("script_compiled", &[ScriptCompiled]),
        ("a_call", &[Call, BlockCall, BuiltinCall]), ("a_return", &[Return, BlockReturn, BuiltinReturn]),
    ]
};

#[derive(Trace)]
struct TracePoint {
    events: Events,
    handler: Proc,
    thread: Option<Value>,
    target: Option<Code>,
    target_line: Option<i64>,
}

impl Native for TracePoint {}

type This = Mutable<TracePoint>;

#[derive(Default, Trace)]
struct Tracers {
    /// Oldest first.
    enabled: RefCell<Vec<This>>,
    /// Each running handler's fiber and event. `allow_reentry` hides an event behind a `None`.
    handling: RefCell<Vec<(Value, Option<Event>)>>,
}

impl Extension for Tracers {}

fn is_enabled(cx: &Cx, point: This) -> bool {
    cx.state::<Tracers>().enabled.borrow().contains(&point)
}

fn current_event(cx: &Cx) -> Option<Event> {
    cx.state::<Tracers>().handling.borrow().iter().rfind(|it| it.0 == current_fiber(cx))?.1
}

fn with_event<T>(cx: &mut Cx, event: Option<Event>, work: impl FnOnce(&mut Cx) -> T) -> T {
    let (handling, fiber) = (&cx.state::<Tracers>().handling, current_fiber(cx));
    handling.borrow_mut().push((fiber, event));
    let outcome = work(cx);
    let position = handling.borrow().iter().rposition(|it| it.0 == fiber);
    position.map(|at| handling.borrow_mut().remove(at));
    outcome
}

/// Whether `test` holds for a body or for one that is written in it.
fn any_within(body: &Arc<Body>, test: impl Fn(&Arc<Body>) -> bool) -> bool {
    let mut waiting = vec![body];
    std::iter::from_fn(|| waiting.pop().inspect(|it| waiting.extend(&it.children))).any(test)
}

impl TracePoint {
    fn wants(&self, cx: &Cx, event: &Event) -> bool {
        let is_in = |target: Code| {
            let is_of_code =
                !matches!(event.kind, EventKind::BuiltinCall | EventKind::BuiltinReturn | EventKind::Raise);
            is_of_code && event.code.is_some_and(|code| any_within(&target.body, |it| Arc::ptr_eq(it, &code.body)))
        };
        self.events.has(event.kind)
            && self.thread.is_none_or(|thread| thread == current_thread(cx))
            && self.target.is_none_or(is_in)
            && self.target_line.is_none_or(|line| event.kind != EventKind::Line || line == event.line.into())
    }

    fn can_fire_in(&self, body: &Body, is_method: bool, line: Option<i64>) -> bool {
        self.events.kinds().any(|kind| match kind {
            EventKind::Line => body.marks.iter().any(|mark| {
                matches!(mark.kind, MarkKind::Statement | MarkKind::Loop)
                    && line.is_none_or(|it| it == mark.line.into())
            }),
            EventKind::Call | EventKind::Return => is_method || body.kind == BodyKind::Method,
            EventKind::BlockCall | EventKind::BlockReturn => body.kind == BodyKind::Block,
            EventKind::Class | EventKind::End => body.kind == BodyKind::Class,
            EventKind::Rescue => body.marks.iter().any(|mark| mark.kind == MarkKind::Rescue),
            _ => false,
        })
    }
}

/// The newest handler runs first, and those with a target last.
fn deliver(cx: &mut Cx, event: Event) -> Result<()> {
    let is_about_tracing = matches!(event.kind, EventKind::BuiltinCall | EventKind::BuiltinReturn)
        && event.this.downcast::<Mut<TracePoint>>().is_some();
    if current_event(cx).is_some() || is_about_tracing {
        return Ok(());
    }
    let mut wanting = cx.state::<Tracers>().enabled.borrow().clone();
    wanting.retain(|point| point.read(cx).wants(cx, &event));
    wanting.sort_by_key(|point| point.read(cx).target.is_none());
    let wanting = cx.array_from(wanting.into_iter().rev());
    with_event(cx, Some(event), |cx| {
        for point in wanting.iter().filter_map(Value::downcast::<Mut<TracePoint>>) {
            if is_enabled(cx, point) {
                cx.yield_to(point.read(cx).handler, &[point.value()])?;
            }
        }
        Ok(())
    })
}

fn set_enabled(cx: &mut Cx, point: This, is_on: bool) {
    let mut enabled = cx.state::<Tracers>().enabled.borrow_mut();
    enabled.retain(|&it| it != point);
    enabled.extend(is_on.then_some(point));
    cx.listen(enabled.iter().flat_map(|it| it.read(cx).events.kinds()).collect(), deliver);
}

/// The event that is being handled, which must be of one of `kinds` unless there are none.
fn event(cx: &mut Cx, kinds: &[EventKind]) -> Result<Event> {
    match current_event(cx) {
        None => raise!(cx, RuntimeError, "access from outside"),
        Some(event) if kinds.is_empty() || kinds.contains(&event.kind) => Ok(event),
        Some(_) => raise!(cx, RuntimeError, "not supported by this event"),
    }
}

#[methods("TracePoint")]
impl TracePoints {
    #[method(singleton)]
    fn new(cx: &mut Cx, class: Class, names: &[Value], handler: Option<Block>) -> Result<This> {
        let mut kinds = Vec::new();
        for &name in names {
            let name = cx.convert(name, "Symbol", "to_sym", Value::as_symbol)?;
            let Some(named) = NAMES.iter().find(|it| it.0.as_bytes() == cx.symbol_bytes(name)) else {
                raise!(cx, ArgumentError, "unknown event: {}", cx.text(name));
            };
            kinds.extend(named.1);
        }
        if names.is_empty() {
            kinds.extend(NAMES.iter().flat_map(|it| it.1));
        }
        let Some(handler) = handler else { raise!(cx, ArgumentError, "must be called with a block") };
        let (events, handler) = (kinds.into_iter().collect(), cx.to_proc(handler));
        Ok(cx.new_mutable(class, TracePoint { events, handler, thread: None, target: None, target_line: None }))
    }

    #[method(singleton)]
    fn allow_reentry(cx: &mut Cx, _: Value, block: Option<Block>) -> Result<Value> {
        let Some(block) = block else { raise!(cx, ArgumentError, "no block given") };
        if current_event(cx).is_none() {
            raise!(cx, RuntimeError, "no need to allow reentrance");
        }
        with_event(cx, None, |cx| cx.yield_to(block, &[]))
    }

    #[method(singleton, primitive)]
    fn enabled_count(cx: &Cx, _: Value) -> usize {
        cx.state::<Tracers>().enabled.borrow().len()
    }

    #[method(primitive)]
    fn start(cx: &mut Cx, this: This, target: Value, line: Value, thread: Value) -> Result<()> {
        if !thread.is_nil() && !cx.is_a(thread, Core::Thread) {
            raise!(cx, TypeError, "wrong argument type {} (expected VM/thread)", cx.type_name(thread));
        }
        if !thread.is_nil() && this.read(cx).thread.is_some() {
            raise!(cx, ArgumentError, "can not override target_thread filter");
        }
        if this.read(cx).target.is_some() || !target.is_nil() && is_enabled(cx, this) {
            raise!(cx, ArgumentError, "can't nest-enable a targeting TracePoint");
        }
        if !target.is_nil() {
            TracePoints::aim(cx, this, target, line)?;
        } else if !line.is_nil() {
            raise!(cx, ArgumentError, "only target_line is specified");
        }
        this.write(cx).thread = thread.non_nil();
        set_enabled(cx, this, true);
        Ok(())
    }

    fn aim(cx: &mut Cx, this: This, target: Value, line: Value) -> Result<()> {
        let method = target.downcast::<method::MethodObject>().map(|it| it.method);
        let code = method.map_or_else(|| target.downcast::<ProcData>()?.callee.code, |method| method.callee().code);
        let Some(code) = code.filter(|code| !code.body.is_hidden()) else {
            raise!(cx, ArgumentError, "specified target is not supported");
        };
        if !line.is_nil() && !this.read(cx).events.has(EventKind::Line) {
            raise!(cx, ArgumentError, "target_line is specified, but line event is not specified");
        }
        let line = line.non_nil().map(|line| cx.to_i64(line)).transpose()?;
        if !any_within(&code.body, |body| this.read(cx).can_fire_in(body, method.is_some(), line)) {
            raise!(cx, ArgumentError, "can not enable any hooks");
        }
        let point = this.write(cx);
        (point.target, point.target_line) = (Some(code), line);
        Ok(())
    }

    #[method(primitive)]
    fn stop(cx: &mut Cx, this: This) {
        let point = this.write(cx);
        (point.thread, point.target, point.target_line) = (None, None, None);
        set_enabled(cx, this, false);
    }

    #[method(primitive)]
    fn resume(cx: &mut Cx, this: This) {
        set_enabled(cx, this, true);
    }

    #[method("targeting?", primitive)]
    fn has_target(cx: &Cx, this: This) -> bool {
        this.read(cx).target.is_some()
    }

    #[method("handling?", primitive)]
    fn is_handling(cx: &Cx, _: This) -> bool {
        current_event(cx).is_some()
    }

    #[method("enabled?")]
    fn is_enabled(cx: &Cx, this: This) -> bool {
        is_enabled(cx, this)
    }

    #[method]
    fn event(cx: &mut Cx, _: This) -> Result<Option<Sym>> {
        let kind = event(cx, &[])?.kind;
        Ok(NAMES.iter().find(|it| it.1 == [kind]).map(|it| cx.intern(it.0)))
    }

    #[method]
    fn lineno(cx: &mut Cx, _: This) -> Result<i32> {
        Ok(event(cx, &[])?.line)
    }

    #[method]
    fn path(cx: &mut Cx, _: This) -> Result<Option<String>> {
        Ok(event(cx, &[])?.code.map(|code| code.body.source.path.clone()))
    }

    #[method]
    fn method_id(cx: &mut Cx, _: This) -> Result<Option<Sym>> {
        Ok(event(cx, &[])?.method.map(|method| method.original_name))
    }

    #[method]
    fn callee_id(cx: &mut Cx, _: This) -> Result<Option<Sym>> {
        Ok(event(cx, &[])?.method.map(|method| method.name))
    }

    #[method]
    fn defined_class(cx: &mut Cx, _: This) -> Result<Option<Class>> {
        Ok(event(cx, &[])?.method.map(|method| method.definer))
    }

    #[method("self")]
    fn receiver(cx: &mut Cx, _: This) -> Result<Value> {
        Ok(event(cx, &[])?.this)
    }

    #[method]
    fn binding(cx: &mut Cx, _: This) -> Result<Option<Gc<Binding>>> {
        let Event { kind, frame, line, .. } = event(cx, &[])?;
        Ok(frame.filter(|_| !matches!(kind, EventKind::BuiltinCall | EventKind::BuiltinReturn)).map(|frame| {
            let path = frame.code().body.source.path.clone();
            cx.new_native(cx.core(Core::Binding), cx.binding_of(frame).at((path, line)))
        }))
    }

    #[method]
    fn parameters(cx: &mut Cx, _: This) -> Result<Array> {
        use EventKind::*;
        let event = event(cx, &[Call, Return, BlockCall, BlockReturn, BuiltinCall, BuiltinReturn])?;
        let parameters = match event.frame.filter(|_| matches!(event.kind, BlockCall | BlockReturn)) {
            Some(frame) => callable::parameters_of(cx, frame.code(), frame.is_lambda()),
            None => event.method.map_or(Vec::new(), |method| method::parameters_of(cx, method)),
        };
        Ok(callable::parameter_list(cx, parameters))
    }

    #[method]
    fn return_value(cx: &mut Cx, _: This) -> Result<Value> {
        Ok(event(cx, &[EventKind::Return, EventKind::BlockReturn, EventKind::BuiltinReturn])?.value)
    }

    #[method]
    fn raised_exception(cx: &mut Cx, _: This) -> Result<Value> {
        Ok(event(cx, &[EventKind::Raise, EventKind::Rescue])?.value)
    }

    #[method]
    fn eval_script(cx: &mut Cx, _: This) -> Result<Value> {
        Ok(event(cx, &[EventKind::ScriptCompiled])?.value)
    }

    #[method]
    fn instruction_sequence(cx: &mut Cx, _: This) -> Result<()> {
        event(cx, &[EventKind::ScriptCompiled])?;
        cx.not_implemented("RubyVM::InstructionSequence")
    }
}

pub fn define(cx: &Cx) {
    cx.set_allocator(cx.define_class("TracePoint", Core::Object), Allocator::None);
    cx.define_builtins(TracePoints::METHODS);
}
