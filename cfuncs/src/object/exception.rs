//! Exception, and the details that its subclasses carry in hidden variables.

use lazuli_interp::backtrace::Backtrace;
use lazuli_interp::builtin::Keywords;
use lazuli_interp::error::field;
use lazuli_interp::{Args, Block, Class, Core, Cx, Object, Result, Str, Value, methods, raise, sym};

use super::location::{self, BacktraceLocation};

#[methods("Exception")]
impl Exceptions {
    #[method("exception", singleton)]
    fn create(cx: &mut Cx, class: Class, args: Args, block: Option<Block>) -> Result<Value> {
        let exception = cx.allocate(class)?;
        cx.send(exception, sym::INITIALIZE, args, block).map(|_| exception)
    }

    #[method(private)]
    fn initialize(cx: &mut Cx, this: Object, args: &[Value]) -> Result<Object> {
        cx.check_mutable(this.value())?;
        this.set_field(field::MESSAGE, args.first().copied().unwrap_or_default());
        Ok(this)
    }

    #[method]
    fn exception(cx: &mut Cx, this: Object, message: Option<Value>) -> Result<Value> {
        let Some(message) = message.filter(|&it| it != this.value()) else { return Ok(this.value()) };
        let copy = cx.call_original(this.value(), "clone", &[])?;
        copy.as_object().inspect(|copy| copy.set_field(field::MESSAGE, message));
        Ok(copy)
    }

    #[method]
    fn to_s(cx: &mut Cx, this: Object) -> Result<Value> {
        match this.field(field::MESSAGE) {
            Value::NIL => Ok(cx.string(cx.type_name(this.value())).value()),
            message if message.as_str().is_some() => Ok(message),
            message => cx.call_original(cx.main, "String", &[message]),
        }
    }

    #[method]
    fn message(cx: &mut Cx, this: Value) -> Result<Str> {
        cx.to_s(this)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: Value) -> Result<Str> {
        let (message, class) = (cx.to_s(this)?, cx.type_name(this));
        if message.is_empty() {
            return Ok(cx.string(class));
        }
        let is_quoted = message.as_bytes(cx).contains(&b'\n');
        let message = if is_quoted { cx.inspect(message.value())? } else { message };
        let shown = cx.string(format!("#<{class}:{}", if is_quoted { "" } else { " " }));
        shown.concat(cx, message)?;
        shown.append(cx, b">");
        Ok(shown)
    }

    #[method]
    fn backtrace(cx: &Cx, this: Object) -> Value {
        let locations = this.field(field::LOCATIONS);
        if this.field(field::BACKTRACE).is_nil()
            && let Some(captured) = locations.downcast::<Backtrace>()
        {
            this.set_field(field::BACKTRACE, location::strings(cx, &captured.0).value());
        }
        // False marks a backtrace that was cleared after it was captured.
        Some(this.field(field::BACKTRACE)).filter(|it| it.is_truthy()).unwrap_or_default()
    }

    #[method]
    fn backtrace_locations(cx: &Cx, this: Object) -> Option<Value> {
        if let Some(captured) = this.field(field::LOCATIONS).downcast::<Backtrace>() {
            Exceptions::backtrace(cx, this);
            this.set_field(field::LOCATIONS, location::objects(cx, &captured.0).value());
        }
        Some(this.field(field::LOCATIONS)).filter(|it| it.is_truthy())
    }

    #[method]
    fn set_backtrace(cx: &mut Cx, this: Object, given: Value) -> Result<Value> {
        cx.check_mutable(this.value())?;
        let lines = if given.as_str().is_some() { cx.array(&[given]).value() } else { given };
        let locations = lines.as_array().filter(|it| !it.is_empty()).and_then(|lines| {
            lines.iter().map(|it| it.downcast::<BacktraceLocation>().map(|it| it.0)).collect::<Option<Vec<_>>>()
        });
        if let Some(locations) = locations {
            this.set_field(field::LOCATIONS, lines);
            this.set_field(field::BACKTRACE, location::strings(cx, &locations).value());
        } else if lines.is_nil() {
            this.set_field(field::BACKTRACE, Value::FALSE);
        } else if lines.as_array().is_some_and(|lines| lines.iter().all(|line| line.as_str().is_some())) {
            this.set_field(field::BACKTRACE, lines);
        } else {
            raise!(cx, TypeError, "backtrace must be an Array of String or an Array of Thread::Backtrace::Location");
        }
        Ok(lines)
    }

    #[method]
    fn cause(_: &Cx, this: Object) -> Option<Value> {
        // False marks a cause that was explicitly none.
        Some(this.field(field::CAUSE)).filter(|it| it.is_truthy())
    }

    #[method("==")]
    fn is_equal(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        if this == other {
            return Ok(true);
        }
        // An object of another class may stand for an exception, as a delegator does.
        let stands_for =
            if cx.class_of(this) == cx.class_of(other) { None } else { cx.try_call(other, "exception", &[])? };
        let other = stands_for.unwrap_or(other);
        if cx.class_of(this) != cx.class_of(other) {
            return Ok(false);
        }
        for part in ["message", "backtrace"] {
            let (mine, theirs) = (cx.call(this, part, &[])?, cx.call(other, part, &[])?);
            if !cx.is_equal(mine, theirs)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Keeps the keywords called `names` in hidden variables.
    #[method(primitive)]
    fn keep_details(cx: &mut Cx, this: Value, given: Value, names: &[Value]) -> Result<()> {
        let details = Keywords(given.as_hash());
        let unknown = details.0.iter().flat_map(|it| it.iter()).map(|(key, _)| key).filter(|it| !names.contains(it));
        let unknown = cx.array_from(unknown);
        if !unknown.is_empty() {
            return Err(cx.keyword_error("unknown", unknown));
        }
        for (name, value) in details.0.iter().flat_map(|it| it.iter()) {
            name.as_symbol().inspect(|&name| cx.init_ivar(this, name, value));
        }
        Ok(())
    }

    #[method(primitive)]
    fn detail(cx: &mut Cx, this: Value, name: Value) -> Result<Value> {
        let name = cx.to_sym(name)?;
        cx.ivar(this, name).ok_or_else(|| cx.error(Core::ArgumentError, format!("no {} is available", cx.text(name))))
    }
}
