//! `warn`, the Warning module, and `$VERBOSE`.

use std::cell::Cell;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Args, Core, Cx, Extension, Result, Str, Sym, Trace, Value, methods, raise};

const CATEGORIES: [&str; 4] = ["deprecated", "experimental", "performance", "strict_unused_block"];

#[derive(Trace)]
struct Enabled(Vec<Cell<bool>>);

impl Default for Enabled {
    fn default() -> Enabled {
        Enabled(CATEGORIES.iter().map(|&name| Cell::new(name == "experimental")).collect())
    }
}

impl Extension for Enabled {}

fn switch(cx: &mut Cx, category: Value) -> Result<&Cell<bool>> {
    let Some(name) = category.as_symbol().map(|name| cx.text(name)) else {
        return Err(cx.wrong_type(category, "Symbol"));
    };
    match CATEGORIES.iter().position(|&it| it == name) {
        Some(index) => Ok(&cx.state::<Enabled>().0[index]),
        None => raise!(cx, ArgumentError, "unknown category: {name}"),
    }
}

/// `Warning[:deprecated]`, for a check that is made often.
pub fn warns_of_deprecation(cx: &Cx) -> bool {
    cx.state::<Enabled>().0[0].get()
}

fn write(cx: &mut Cx, message: Str) -> Result<()> {
    let stream = cx.global("$stderr")?;
    cx.call(stream, "write", &[message.value()]).map(drop)
}

#[methods("Warning")]
impl Warnings {
    #[method("[]", singleton)]
    fn is_enabled(cx: &mut Cx, _: Value, category: Value) -> Result<bool> {
        Ok(switch(cx, category)?.get())
    }

    #[method("[]=", singleton)]
    fn enable(cx: &mut Cx, _: Value, category: Value, flag: Value) -> Result<Value> {
        switch(cx, category)?.set(flag.is_truthy());
        if category == cx.intern("strict_unused_block").value() {
            cx.warns_of_every_unused_block = flag.is_truthy();
        }
        Ok(flag)
    }

    #[method(singleton)]
    fn categories(cx: &Cx, _: Value) -> Vec<Sym> {
        CATEGORIES.iter().map(|name| cx.intern(name)).collect()
    }

    #[method]
    fn warn(cx: &mut Cx, _: Value, message: Value, keywords: Keywords) -> Result<()> {
        let [category] = keywords.only(cx, ["category"])?;
        let Some(message) = message.as_str() else { return Err(cx.wrong_type(message, "String")) };
        if !message.encoding().is_ascii_compatible() {
            raise!(cx, CompatibilityError, "ASCII incompatible encoding: {}", message.encoding().name());
        }
        match category.and_then(Value::non_nil) {
            Some(category) if !switch(cx, category)?.get() => Ok(()),
            _ => write(cx, message),
        }
    }
}

fn add_lines(cx: &mut Cx, text: Str, message: Value) -> Result<()> {
    cx.check_stack()?;
    if let Some(parts) = cx.try_to_ary(message)? {
        return parts.iter().try_for_each(|part| add_lines(cx, text, part));
    }
    let line = cx.to_s(message)?;
    text.concat(cx, line)?;
    if !line.as_bytes(cx).ends_with(b"\n") {
        text.append(cx, b"\n");
    }
    Ok(())
}

fn prefix(cx: &mut Cx, level: Value) -> Result<String> {
    let Ok(level) = usize::try_from(cx.to_i64(level)?) else {
        raise!(cx, ArgumentError, "negative level for uplevel option")
    };
    let place = super::location::newest(cx, level + 1).get(level).map(|it| format!("{}:{}: ", it.path(), it.line()));
    Ok(format!("{}warning: ", place.unwrap_or_default()))
}

#[methods("Kernel")]
impl Warn {
    #[method(module_function, hidden)]
    fn warn(cx: &mut Cx, this: Value, messages: &[Value], keywords: Keywords) -> Result<()> {
        let [level, category] = keywords.only(cx, ["uplevel", "category"])?.map(|it| it.and_then(Value::non_nil));
        if cx.verbose.is_nil() || messages.is_empty() {
            return Ok(());
        }
        let prefix = level.map(|level| prefix(cx, level)).transpose()?.unwrap_or_default();
        let text = cx.string(&prefix);
        messages.iter().try_for_each(|&message| add_lines(cx, text, message))?;
        let category = category.map(|it| cx.convert(it, "Symbol", "to_sym", Value::as_symbol)).transpose()?;
        let is_silenced = category.map(|it| switch(cx, it.value())).transpose()?.is_some_and(|it| !it.get());
        if is_silenced || text.len() == prefix.len() {
            return Ok(());
        }
        let (warning, name) = (cx.core(Core::Warning).value(), cx.intern("warn"));
        if this == warning {
            return write(cx, text);
        }
        let options = cx.hash();
        if cx.method_of(warning, name).is_none_or(|method| super::method::arity_of(method) != 1) {
            options.append_immediate(cx, cx.intern("category").value(), category.map_or(Value::NIL, Sym::value));
        }
        cx.send(warning, name, Args::with_keywords(&[text.value(), options.value()]), None).map(drop)
    }
}

fn set_verbose(cx: &mut Cx, _: Sym, value: Value) -> Result<Value> {
    cx.verbose = if value.is_truthy() { Value::TRUE } else { value };
    Ok(cx.verbose)
}

fn warning_level(cx: &mut Cx) -> Result<Value> {
    Ok(Value::fixnum(i64::from(!cx.verbose.is_nil()) + i64::from(cx.verbose.is_truthy())))
}

pub fn define(cx: &Cx) {
    let warning = cx.core(Core::Warning);
    cx.add_mixin(cx.lookup_class(warning.value()), warning, false);
    cx.define_global("$VERBOSE", Value::NIL, Some(|cx| Ok(cx.verbose)), Some(set_verbose));
    cx.define_global("$-W", Value::NIL, Some(warning_level), Some(lazuli_interp::model::global::read_only));
    cx.define_global("$DEBUG", Value::FALSE, None, None);
    for (alias, name) in [("$-v", "$VERBOSE"), ("$-w", "$VERBOSE"), ("$-d", "$DEBUG")] {
        cx.alias_global(alias, name);
    }
}
