//! Writing text: `write`, `puts`, `print` and `p`.

use lazuli_interp::{Cx, Kind, Result, Str, Value, methods, sym};
use smallvec::SmallVec;

use super::stream::{self, Io, Stream};
use super::{conversion, sink};
use crate::base::guard_recursion;

/// Writes all the parts at once, and gives their size.
#[inline]
fn write(cx: &mut Cx, io: Io, parts: &[Value]) -> Result<usize> {
    match sink::buffer_plainly(cx, io, parts) {
        Some(size) => Ok(size),
        None => convert_and_write(cx, io, parts),
    }
}

fn convert_and_write(cx: &mut Cx, io: Io, parts: &[Value]) -> Result<usize> {
    let mut texts = SmallVec::<[Str; 2]>::new();
    // The collector does not see a list that has left the stack.
    let kept = (parts.len() > texts.inline_size()).then(|| cx.array(&[]));
    for &part in parts {
        let text = cx.to_s(part)?;
        if text.is_empty() && parts.len() == 1 && io.is_initialized.get() {
            return Ok(0);
        }
        let target = stream::for_writing(cx, io)?;
        let text = conversion::encode(cx, target, text)?;
        texts.push(text);
        kept.inspect(|kept| kept.push(cx, text.value()));
        cx.check_halt()?;
        cx.check_memory()?;
    }
    let (target, size) = (stream::for_writing(cx, io)?, texts.iter().map(|text| text.len()).sum());
    sink::write(cx, target, &texts)?;
    std::hint::black_box(kept);
    Ok(size)
}

/// Gives the parts to the `write` of any object.
fn send_write(cx: &mut Cx, target: Value, parts: &[Value]) -> Result<()> {
    let name = sym::WRITE;
    let method = cx.method_of(target, name);
    if let Some(io) = target.downcast::<Stream>().filter(|_| method.is_some_and(|it| it.is_builtin())) {
        return write(cx, io, parts).map(drop);
    }
    if method.and_then(|it| it.callee().code).is_some_and(|code| code.body.params.arity(true) == 1) {
        return parts.iter().try_for_each(|&part| cx.call(target, name, &[part]).map(drop));
    }
    cx.call(target, name, parts).map(drop)
}

fn put_line(cx: &mut Cx, target: Value, value: Value) -> Result<()> {
    if value.kind() != Kind::String
        && let Some(items) = cx.try_to_ary(value)?
    {
        cx.check_stack()?;
        return guard_recursion(cx, cx.intern("puts"), value, Value::NIL, |cx, is_recursive| {
            if is_recursive {
                return put_line(cx, target, cx.string("[...]").value());
            }
            items.iter().try_for_each(|item| put_line(cx, target, item))
        });
    }
    let line = cx.to_s(value)?;
    let parts = [line.value(), cx.string("\n").value()];
    let ends_line = match line.encoding().min_char_len() {
        1 => line.as_bytes(cx).ends_with(b"\n"),
        unit => line.encoding().decode(&line.as_bytes(cx)[line.len().saturating_sub(unit)..]) == Some((10, unit)),
    };
    let parts = match line.len() {
        0 => &parts[1..],
        _ if ends_line => &parts[..1],
        _ => &parts,
    };
    send_write(cx, target, parts)
}

pub fn puts(cx: &mut Cx, target: Value, values: &[Value]) -> Result<()> {
    if values.is_empty() {
        return send_write(cx, target, &[cx.string("\n").value()]);
    }
    values.iter().try_for_each(|&value| put_line(cx, target, value))
}

pub fn print(cx: &mut Cx, target: Value, values: &[Value]) -> Result<()> {
    let last_line = [if values.is_empty() { cx.global("$_")? } else { Value::NIL }];
    let (separator, terminator) = (cx.global(sym::OUTPUT_SEPARATOR)?.non_nil(), cx.global("$\\")?.non_nil());
    for (index, &value) in if values.is_empty() { &last_line } else { values }.iter().enumerate() {
        separator.filter(|_| index > 0).map_or(Ok(()), |it| send_write(cx, target, &[it]))?;
        send_write(cx, target, &[value])?;
    }
    terminator.map_or(Ok(()), |it| send_write(cx, target, &[it]))
}

#[methods("IO")]
impl Writing {
    #[method]
    fn write(cx: &mut Cx, this: Io, parts: &[Value]) -> Result<usize> {
        write(cx, this, parts)
    }

    #[method("<<")]
    fn append(cx: &mut Cx, this: Value, text: Value) -> Result<Value> {
        send_write(cx, this, &[text]).map(|()| this)
    }

    #[method]
    fn puts(cx: &mut Cx, this: Value, values: &[Value]) -> Result<()> {
        puts(cx, this, values)
    }

    #[method]
    fn print(cx: &mut Cx, this: Value, values: &[Value]) -> Result<()> {
        print(cx, this, values)
    }

    #[method]
    fn printf(cx: &mut Cx, this: Value, values: &[Value]) -> Result<()> {
        let Some((&template, values)) = values.split_first() else { return Ok(()) };
        let template = cx.to_str(template)?;
        let text = crate::text::format(cx, template, values)?;
        send_write(cx, this, &[text.value()])
    }

    #[method]
    fn flush(cx: &mut Cx, this: Io) -> Result<Io> {
        let io = this.writer.get().unwrap_or(this);
        stream::descriptor(cx, io)?;
        io.give_back_input();
        sink::flush(cx, io).map(|()| this)
    }

    #[method]
    fn sync(cx: &mut Cx, this: Io) -> Result<bool> {
        let io = this.writer.get().unwrap_or(this);
        stream::descriptor(cx, io).map(|_| io.settings.get().is_sync)
    }

    #[method("sync=")]
    fn set_sync(cx: &mut Cx, this: Io, is_sync: Value) -> Result<Value> {
        let io = this.writer.get().unwrap_or(this);
        stream::descriptor(cx, io)?;
        stream::change_settings(io, |it| it.is_sync = is_sync.is_truthy());
        Ok(is_sync)
    }
}

#[methods("Kernel")]
impl Printing {
    #[method(module_function)]
    fn puts(cx: &mut Cx, this: Value, values: &[Value]) -> Result<Value> {
        let target = cx.global(sym::STDOUT)?;
        if target == this { puts(cx, this, values).map(|()| Value::NIL) } else { cx.call(target, "puts", values) }
    }

    /// `IO#puts`, for what is not an IO.
    #[method(primitive)]
    fn put_lines(cx: &mut Cx, this: Value, values: &[Value]) -> Result<()> {
        puts(cx, this, values)
    }

    #[method(module_function)]
    fn print(cx: &mut Cx, _: Value, values: &[Value]) -> Result<()> {
        let target = cx.global(sym::STDOUT)?;
        print(cx, target, values)
    }

    #[method(module_function)]
    fn printf(cx: &mut Cx, _: Value, values: &[Value]) -> Result<()> {
        let (target, values) = match values {
            [target, rest @ ..] if target.kind() != Kind::String => (*target, rest),
            _ => (cx.global(sym::STDOUT)?, values),
        };
        Writing::printf(cx, target, values)
    }

    #[method(module_function)]
    fn p(cx: &mut Cx, _: Value, values: &[Value]) -> Result<Value> {
        for &value in values {
            let (shown, target) = (cx.inspect(value)?, cx.global(sym::STDOUT)?);
            send_write(cx, target, &[shown.value(), cx.string("\n").value()])?;
        }
        if let Some(io) = cx.global(sym::STDOUT)?.downcast().filter(|_| !values.is_empty()) {
            sink::flush(cx, io)?;
        }
        Ok(if values.len() > 1 { cx.array(values).value() } else { values.first().copied().unwrap_or_default() })
    }
}
