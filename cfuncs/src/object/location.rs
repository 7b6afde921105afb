//! Backtraces as Ruby code sees them, and what a caller can ask about itself.

use std::path::Path;

use lazuli_interp::backtrace::Location;
use lazuli_interp::builtin::Keywords;
use lazuli_interp::bytecode::BodyKind;
use lazuli_interp::frame::Record;
use lazuli_interp::{
    Allocator, Array, Block, Class, Code, Core, Cx, Extension, Gc, Native, Result, Str, Sym, Trace, Value, methods,
    raise,
};

#[derive(Trace)]
pub struct BacktraceLocation(pub Location);

impl Native for BacktraceLocation {}

#[derive(Default, Trace)]
struct LocationClass(std::cell::Cell<Option<Class>>);

impl Extension for LocationClass {}

pub fn strings(cx: &Cx, locations: &[Location]) -> Array {
    let mut line = String::with_capacity(128);
    cx.array_from(locations.iter().map(|location| {
        line.clear();
        location.write(cx, &mut line);
        cx.string(&line)
    }))
}

pub fn objects(cx: &Cx, locations: &[Location]) -> Array {
    let class = cx.state::<LocationClass>().0.get().unwrap_or(cx.core(Core::Object));
    cx.array_from(locations.iter().map(|&location| cx.new_native(class, BacktraceLocation(location))))
}

/// The code and PC that an exception was raised at.
pub fn place_of(cx: &mut Cx, exception: Value) -> Option<(Code, u32)> {
    let locations = cx.call_original(exception, "backtrace_locations", &[]).map_err(|thrown| cx.take_thrown(thrown));
    locations.ok()?.as_array()?.get(0)?.downcast::<BacktraceLocation>()?.0.position()
}

#[methods("NameError")]
impl NameErrors {
    #[method]
    fn local_variables(cx: &mut Cx, this: Value) -> Vec<Sym> {
        let scopes = place_of(cx, this).into_iter().flat_map(|(code, _)| code.enclosing());
        let names = scopes.flat_map(|code| code.get().body.locals.iter()).filter(|name| name.is_identifier());
        let mut seen = rustc_hash::FxHashSet::default();
        names.map(|name| name.intern(cx)).filter(|&name| seen.insert(name)).collect()
    }
}

/// The newest `limit` frames of the running stack, or a few more.
pub fn newest(cx: &Cx, limit: usize) -> Vec<Location> {
    let top: *const Record = cx.stack.top;
    // SAFETY: this is the running stack.
    unsafe { cx.locations_from(top, limit) }
}

/// The part of the running stack that the arguments of `caller` choose.
fn chosen(cx: &mut Cx, start: Option<Value>, length: Option<Value>) -> Result<Option<Vec<Location>>> {
    chosen_among(cx, start.unwrap_or(Value::fixnum(1)), length, newest)
}

/// Like `chosen`, for the stack whose frames `newest` gives.
pub fn chosen_among(
    cx: &mut Cx,
    start: Value,
    length: Option<Value>,
    newest: impl Fn(&Cx, usize) -> Vec<Location>,
) -> Result<Option<Vec<Location>>> {
    let length = length.and_then(Value::non_nil);
    let (mut all, first, count) = if let Some(range) = cx.try_to_range(start)?.filter(|_| length.is_none()) {
        let [begin, end] = [range.begin, range.end].map(|it| it.non_nil().map(|it| cx.to_i64(it)).transpose());
        let (begin, end) = (begin?.unwrap_or(0), end?);
        let all = newest(cx, usize::MAX);
        let absolute = |index: i64| if index < 0 { index + all.len() as i64 } else { index };
        let end = end.map_or(i64::MAX, |end| absolute(end).saturating_add((!range.excludes_end).into()));
        let Ok(first) = usize::try_from(absolute(begin)) else { return Ok(None) };
        (all, first, (end.max(0) as usize).saturating_sub(first))
    } else {
        let (first, count) = (cx.to_i64(start)?, length.map_or(Ok(i64::MAX), |it| cx.to_i64(it))?);
        if first < 0 {
            raise!(cx, ArgumentError, "negative level ({first})");
        }
        if count < 0 {
            raise!(cx, ArgumentError, "negative size ({count})");
        }
        (newest(cx, first as usize + count as usize), first as usize, count as usize)
    };
    all.truncate(first.saturating_add(count));
    Ok((first <= all.len()).then(|| all.split_off(first)))
}

#[methods("Kernel")]
impl Callers {
    #[method(module_function, hidden)]
    fn caller(cx: &mut Cx, _: Value, start: Option<Value>, length: Option<Value>) -> Result<Option<Array>> {
        Ok(chosen(cx, start, length)?.map(|locations| strings(cx, &locations)))
    }

    #[method(module_function, hidden)]
    fn caller_locations(cx: &mut Cx, _: Value, start: Option<Value>, length: Option<Value>) -> Result<Option<Array>> {
        Ok(chosen(cx, start, length)?.map(|locations| objects(cx, &locations)))
    }

    #[method("block_given?", module_function, scope, intrinsic = BlockGiven)]
    fn has_block(cx: &Cx, _: Value) -> bool {
        cx.caller_frame().is_some_and(|frame| frame.home().block().is_some())
    }

    #[method("block_given_to_caller?", primitive, scope)]
    fn caller_has_block(cx: &Cx, this: Value) -> bool {
        Callers::has_block(cx, this)
    }

    #[method("__method__", module_function, scope)]
    fn defined_name(cx: &Cx, _: Value) -> Option<Sym> {
        Some(cx.caller_frame()?.method()?.original_name)
    }

    #[method("__callee__", module_function, scope)]
    fn called_name(cx: &Cx, _: Value) -> Option<Sym> {
        Some(cx.caller_frame()?.method()?.name)
    }

    #[method("__dir__", module_function, scope)]
    fn folder(cx: &Cx, _: Value) -> Option<String> {
        let code = cx.caller_code()?;
        let source = &code.body.source;
        let is_eval = code.enclosing().any(|it| it.body.kind == BodyKind::Eval);
        if is_eval && source.real_path.is_none() && source.path.starts_with("(eval at ") {
            return None;
        }
        let folder = Path::new(source.real_path.as_ref().unwrap_or(&source.path)).parent()?.to_string_lossy();
        Some(if folder.is_empty() { ".".into() } else { folder.into_owned() })
    }
}

#[methods("Thread")]
impl EachCaller {
    #[method(singleton, hidden)]
    fn each_caller_location(
        cx: &mut Cx,
        _: Value,
        start: Option<Value>,
        length: Option<Value>,
        keywords: Keywords,
        block: Option<Block>,
    ) -> Result<()> {
        keywords.only(cx, [])?;
        let Some(block) = block else { return Err(cx.local_jump_error("no block given", "noreason", Value::NIL)) };
        let locations = Callers::caller_locations(cx, Value::NIL, start, length)?;
        locations.into_iter().flat_map(Array::iter).try_for_each(|it| cx.yield_to(block, &[it]).map(drop))
    }
}

type This = Gc<BacktraceLocation>;

#[methods("Thread::Backtrace::Location")]
impl Locations {
    #[method]
    fn path(cx: &Cx, this: This) -> Str {
        cx.string(this.0.path())
    }

    #[method]
    fn absolute_path(_: &Cx, this: This) -> Option<String> {
        this.0.source()?.real_path.clone()
    }

    #[method]
    fn lineno(_: &Cx, this: This) -> i32 {
        this.0.line()
    }

    #[method]
    fn label(cx: &Cx, this: This) -> String {
        this.0.label(cx)
    }

    #[method]
    fn base_label(cx: &Cx, this: This) -> String {
        this.0.base_label(cx)
    }

    #[method]
    fn to_s(cx: &Cx, this: This) -> String {
        this.0.to_string(cx)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: This) -> Result<Str> {
        cx.inspect(cx.string(this.0.to_string(cx)).value())
    }
}

pub fn define(cx: &Cx) {
    cx.define_class("Thread::Backtrace", Core::Object);
    let class = cx.define_class("Thread::Backtrace::Location", Core::Object);
    cx.set_allocator(class, Allocator::None);
    cx.state::<LocationClass>().0.set(Some(class));
}
