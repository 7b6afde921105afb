//! The text that reports an exception: `detailed_message` and `full_message`.

use std::cell::Cell;

use lazuli_interp::builtin::Keywords;
use lazuli_interp::{Args, Core, Cx, Extension, Hash, Result, Str, Trace, Value, methods, raise};

const BOLD: &[u8] = b"\x1b[1m";
const UNDERLINED: &[u8] = b"\x1b[1;4m";
const PLAIN: &[u8] = b"\x1b[m";

/// The most lines of a backtrace that a report shows, from `--backtrace-limit`.
#[derive(Default, Trace)]
pub struct BacktraceLimit(pub Cell<Option<usize>>);

impl Extension for BacktraceLimit {}

fn highlight_option(cx: &mut Cx, keywords: Keywords) -> Result<Option<bool>> {
    match keywords.get(cx, "highlight").and_then(Value::non_nil) {
        Some(given @ (Value::TRUE | Value::FALSE)) => Ok(Some(given.is_truthy())),
        Some(other) => raise!(cx, ArgumentError, "expected true or false as highlight: {}", cx.inspect(other)?.lossy()),
        None => Ok(None),
    }
}

fn styled(style: &[u8], text: &[u8], highlights: bool) -> Vec<u8> {
    if highlights { [style, text, PLAIN].concat() } else { text.into() }
}

/// The message with the class's name after its first line.
fn decorate(cx: &Cx, exception: Value, message: &[u8], highlights: bool) -> Vec<u8> {
    let class = cx.class_of(exception);
    if message.is_empty() {
        let name =
            if class == cx.core(Core::RuntimeError) { "unhandled exception".into() } else { cx.class_name(class) };
        return styled(UNDERLINED, name.as_bytes(), highlights);
    }
    let mut lines = message.split(|&byte| byte == b'\n');
    let first = lines.next().unwrap_or_default();
    let mut text = match class.name().as_deref().filter(|name| !name.starts_with('#')).map(str::as_bytes) {
        Some(name) if highlights => [BOLD, first, b" (", UNDERLINED, name, PLAIN, BOLD, b")", PLAIN].concat(),
        Some(name) => [first, b" (", name, b")"].concat(),
        None => styled(BOLD, first, highlights),
    };
    for line in lines {
        text.push(b'\n');
        text.extend(styled(BOLD, line, highlights && !line.is_empty()));
    }
    text
}

struct Report {
    options: Hash,
    highlights: bool,
    is_reversed: bool,
}

impl Report {
    fn message(&self, cx: &mut Cx, exception: Value) -> Result<Vec<u8>> {
        let (name, options) = (cx.intern("detailed_message"), [self.options.copy(cx).value()]);
        let has_details = cx.responds_to(exception, name, true)?;
        let detailed =
            if has_details { cx.send(exception, name, Args::with_keywords(&options), None)? } else { Value::NIL };
        Ok(match cx.try_to_str(detailed)?.filter(|text| !text.is_empty()) {
            Some(text) => text.as_bytes(cx).into(),
            None => styled(UNDERLINED, cx.type_name(exception).as_bytes(), self.highlights),
        })
    }

    /// One exception, without its causes.
    fn section(&self, cx: &mut Cx, exception: Value) -> Result<Vec<u8>> {
        let backtrace = cx.call(exception, "backtrace", &[])?.as_array();
        let lines = backtrace.iter().flat_map(|it| it.iter()).filter_map(Value::as_str);
        let lines: Vec<_> = lines.map(|line| line.as_bytes(cx).to_vec()).collect();
        let place = match lines.first() {
            Some(line) => line.clone(),
            None => match super::location::newest(cx, 1).first().filter(|it| it.source().is_some()) {
                Some(here) => here.to_string(cx).into_bytes(),
                None => cx.global("$0")?.as_str().map_or(b"ruby".into(), |name| name.as_bytes(cx).into()),
            },
        };
        let mut heading = [&place[..], b": ", &self.message(cx, exception)?].concat();
        if !heading.ends_with(b"\n") {
            heading.push(b'\n');
        }
        let callers = self.callers(cx, exception, lines.get(1..).unwrap_or_default());
        Ok(if self.is_reversed { [callers, heading] } else { [heading, callers] }.concat())
    }

    fn callers(&self, cx: &Cx, exception: Value, lines: &[Vec<u8>]) -> Vec<u8> {
        let width = (lines.len() + 1).to_string().len();
        let from = |(index, line): (usize, &Vec<u8>)| {
            let number = if self.is_reversed { format!("{:width$}: ", index + 1) } else { String::new() };
            [b"\t", number.as_bytes(), b"from ", line, b"\n"].concat()
        };
        let mut shown: Vec<_> = lines.iter().enumerate().map(from).collect();
        let skipped = match cx.state::<BacktraceLimit>().0.get() {
            Some(limit) if lines.len() > limit.saturating_add(1) => limit..lines.len(),
            _ if cx.is_a(exception, Core::SystemStackError) && lines.len() > 17 => 8..lines.len() - 4,
            _ => 0..0,
        };
        if !skipped.is_empty() {
            let note = format!("\t ... {} levels...\n", skipped.len());
            shown.splice(skipped, [note.into_bytes()]);
        }
        if self.is_reversed {
            shown.reverse();
        }
        shown.concat()
    }

    fn whole(&self, cx: &mut Cx, exception: Value) -> Result<Vec<u8>> {
        let (seen, mut sections, mut next) = (cx.array(&[]), Vec::<Vec<u8>>::new(), exception);
        while cx.is_a(next, Core::Exception) && seen.iter().all(|it| it != next) {
            seen.push(cx, next);
            sections.push(self.section(cx, next)?);
            next = cx.call(next, "cause", &[])?;
        }
        if self.is_reversed {
            sections.push([&styled(BOLD, b"Traceback", self.highlights)[..], b" (most recent call last):\n"].concat());
            sections.reverse();
        }
        Ok(sections.concat())
    }
}

#[methods("Exception")]
impl Reports {
    #[method("to_tty?", singleton)]
    fn goes_to_terminal(cx: &mut Cx, _: Value) -> Result<bool> {
        let stream = cx.global("$stderr")?;
        Ok(cx.is_a(stream, Core::IO) && cx.call(stream, "tty?", &[])?.is_truthy())
    }

    #[method]
    fn detailed_message(cx: &mut Cx, this: Value, keywords: Keywords) -> Result<Str> {
        let highlights = highlight_option(cx, keywords)?.unwrap_or(false);
        let message = cx.call(this, "message", &[])?;
        let message = cx.try_to_str(message)?.unwrap_or_else(|| cx.string(""));
        let detailed = cx.string_in(&decorate(cx, this, message.as_bytes(cx), highlights), message.encoding());
        let did_you_mean = cx.constants_of(cx.core(Core::Object)).get(&cx.intern("DidYouMean"));
        if !did_you_mean.is_some_and(|it| it.value == Value::UNSET) {
            return Ok(detailed);
        }
        let wants_suggestions = keywords.get(cx, "did_you_mean").is_none_or(Value::is_truthy);
        let arguments = [detailed.value(), Value::bool(wants_suggestions), Value::bool(highlights)];
        cx.call_original(this, "with_first_suggestions", &arguments).and_then(|it| cx.to_str(it))
    }

    #[method]
    fn full_message(cx: &mut Cx, this: Value, keywords: Keywords) -> Result<Str> {
        let highlights = highlight_option(cx, keywords)?.map_or_else(|| Reports::goes_to_terminal(cx, this), Ok)?;
        let is_reversed = match keywords.get(cx, "order").and_then(Value::non_nil) {
            Some(order) if order == cx.intern("bottom").value() => true,
            Some(order) if order != cx.intern("top").value() => {
                raise!(cx, ArgumentError, "expected :top or :bottom as order: {}", cx.inspect(order)?.lossy())
            }
            _ => false,
        };
        let options = keywords.0.map_or_else(|| cx.hash(), |given| given.copy(cx));
        options.insert(cx, cx.intern("highlight").value(), Value::bool(highlights))?;
        let text = Report { options, highlights, is_reversed }.whole(cx, this)?;
        Ok(cx.string(text))
    }
}

#[methods("Thread::Backtrace")]
impl Limit {
    #[method(singleton)]
    fn limit(cx: &Cx, _: Value) -> i64 {
        cx.state::<BacktraceLimit>().0.get().map_or(-1, |limit| limit as i64)
    }
}
