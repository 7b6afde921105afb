//! A recursive descent parser. The elements of open containers wait on one stack, so that each is made at its size.

use lazuli_interp::{Array, Cx, Encoding, Hash, Result, Str, Thrown, Value, methods};
use lazuli_text::big::BigInt;

use super::state::nesting_limit;
use super::strings::{next_special, unescape_unicode};
use crate::support::{error, error_class};

const RECENT_KEYS: usize = 128;

#[derive(Default)]
struct Options {
    max_nesting: i64,
    allows_nan: bool,
    allows_trailing_comma: bool,
    allows_control_characters: bool,
    allows_invalid_escape: bool,
    /// `None` allows them with a deprecation warning.
    allows_duplicate_key: Option<bool>,
    symbolizes_names: bool,
    freezes: bool,
    on_load: Option<Value>,
    decimal_class: Option<Value>,
}

impl Options {
    fn read(cx: &mut Cx, given: Value) -> Result<Options> {
        let mut options = Options { max_nesting: 100, ..Options::default() };
        if given.is_nil() {
            return Ok(options);
        }
        for (name, value) in given.as_hash().ok_or_else(|| cx.wrong_type(given, "Hash"))?.iter() {
            let is_set = value.is_truthy();
            match name.as_symbol().map_or(&[][..], |name| cx.symbol_bytes(name)) {
                b"max_nesting" => options.max_nesting = nesting_limit(cx, value)?,
                b"allow_nan" => options.allows_nan = is_set,
                b"allow_trailing_comma" => options.allows_trailing_comma = is_set,
                b"allow_control_characters" => options.allows_control_characters = is_set,
                b"allow_invalid_escape" => options.allows_invalid_escape = is_set,
                b"allow_duplicate_key" => options.allows_duplicate_key = Some(is_set),
                b"symbolize_names" => options.symbolizes_names = is_set,
                b"freeze" => options.freezes = is_set,
                b"on_load" => options.on_load = is_set.then_some(value),
                b"decimal_class" => options.decimal_class = is_set.then_some(value),
                _ => {}
            }
        }
        Ok(options)
    }
}

/// It lives on the native stack, where the collector sees its values.
struct Parser<'a> {
    class: Value,
    bytes: &'a [u8],
    at: usize,
    options: Options,
    pending: Array,
    unescaped: Vec<u8>,
    recent_keys: [Value; RECENT_KEYS],
}

impl Parser<'_> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.bytes.get(self.at).copied().unwrap_or(0)
    }

    /// The next byte after white space and comments, or zero at the end.
    #[inline(always)]
    fn next_token(&mut self, cx: &mut Cx) -> Result<u8> {
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                b'/' => self.skip_comment(cx)?,
                byte => return Ok(byte),
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self, cx: &mut Cx) -> Result<()> {
        self.at += match &self.bytes[self.at + 1..] {
            [b'/', rest @ ..] => 2 + memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'*', rest @ ..] => {
                let end = memchr::memmem::find(rest, b"*/");
                4 + end.ok_or_else(|| self.fail(cx, "unterminated comment, expected closing '*/'"))?
            }
            _ => return Err(self.fail(cx, "unexpected token %s")),
        };
        Ok(())
    }

    fn value(&mut self, cx: &mut Cx, depth: i64) -> Result<Value> {
        let value = match self.next_token(cx)? {
            b'"' => self.string(cx, false)?,
            b'[' => self.array(cx, depth + 1)?,
            b'{' => self.object(cx, depth + 1)?,
            b'-' if self.bytes.get(self.at + 1) == Some(&b'I') => self.special(cx, b"-Infinity", f64::NEG_INFINITY)?,
            b'0'..=b'9' | b'-' => self.number(cx)?,
            b'n' => self.word(cx, b"null", Value::NIL)?,
            b't' => self.word(cx, b"true", Value::bool(true))?,
            b'f' => self.word(cx, b"false", Value::FALSE)?,
            b'N' => self.special(cx, b"NaN", f64::NAN)?,
            b'I' => self.special(cx, b"Infinity", f64::INFINITY)?,
            0 => return Err(self.fail(cx, "unexpected end of input")),
            _ => return Err(self.fail(cx, "unexpected character: %s")),
        };
        self.loaded(cx, value)
    }

    #[inline(always)]
    fn loaded(&self, cx: &mut Cx, value: Value) -> Result<Value> {
        let value = if self.options.freezes { cx.freeze(value) } else { value };
        self.options.on_load.map_or(Ok(value), |hook| cx.call(hook, "call", &[value]))
    }

    #[inline(always)]
    fn word(&mut self, cx: &mut Cx, word: &[u8], value: Value) -> Result<Value> {
        if !self.bytes[self.at..].starts_with(word) {
            return Err(self.fail(cx, "unexpected token %s"));
        }
        self.at += word.len();
        Ok(value)
    }

    #[cold]
    fn special(&mut self, cx: &mut Cx, word: &[u8], number: f64) -> Result<Value> {
        if !self.options.allows_nan {
            return Err(self.fail(cx, "unexpected token %s"));
        }
        // Each NaN is the constant, so that collections find it.
        let constant = cx.core_constant_of(cx.core(lazuli_interp::Core::Float), cx.intern("NAN"));
        self.word(cx, word, constant.filter(|_| number.is_nan()).unwrap_or_else(|| cx.float(number)))
    }

    /// Moves past some digits, and says whether there were any. `total` wraps around if there are many.
    #[inline(always)]
    fn digits(&mut self, total: &mut i64) -> bool {
        let start = self.at;
        while let digit @ b'0'..=b'9' = self.peek() {
            *total = total.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            self.at += 1;
        }
        self.at > start
    }

    fn number(&mut self, cx: &mut Cx) -> Result<Value> {
        let (start, is_negative) = (self.at, self.peek() == b'-');
        self.at += usize::from(is_negative);
        let (first, mut total) = (self.at, 0);
        let mut is_valid = self.digits(&mut total) && (self.bytes[first] != b'0' || self.at == first + 1);
        let whole_end = self.at;
        if self.peek() == b'.' {
            self.at += 1;
            is_valid &= self.digits(&mut total);
        }
        let fraction_end = self.at;
        if self.peek() | 0x20 == b'e' {
            self.at += 1;
            self.at += usize::from(matches!(self.peek(), b'+' | b'-'));
            is_valid &= self.digits(&mut 0);
        }
        if !is_valid {
            return Err(self.fail_at(cx, start, "invalid number: %s"));
        }
        let text = &self.bytes[start..self.at];
        if self.at == whole_end && text.len() <= 18 {
            return Ok(cx.integer(if is_negative { -total } else { total }));
        }
        if self.at == whole_end {
            let digits: Vec<_> = self.bytes[first..self.at].iter().map(|digit| digit - b'0').collect();
            let size = BigInt::from(cx.paced(|pace| pace.magnitude(&digits, 10))?);
            return Ok(cx.big_integer(if is_negative { -size } else { size }));
        }
        if let Some(class) = self.options.decimal_class {
            return cx.call(self.class, "decimal", &[class, cx.string(text).value()]);
        }
        if self.at == fraction_end && self.at - first <= 16 {
            // Both are exact as Floats, so the quotient is rounded only once.
            let size = total as f64 / 10i64.pow((self.at - whole_end - 1) as u32) as f64;
            return Ok(cx.float(if is_negative { -size } else { size }));
        }
        Ok(cx.float(str::from_utf8(text).ok().and_then(|it| it.parse().ok()).unwrap_or_default()))
    }

    #[inline(always)]
    fn string(&mut self, cx: &mut Cx, is_key: bool) -> Result<Value> {
        let (start, end) = (self.at + 1, next_special(self.bytes, self.at + 1));
        let text = if self.bytes.get(end) == Some(&b'"') {
            self.at = end + 1;
            &self.bytes[start..end]
        } else {
            self.unescape(cx, start)?;
            &self.unescaped[..]
        };
        if !is_key {
            let text = if self.options.freezes { cx.interned_string(text, Encoding::UTF_8) } else { cx.string(text) };
            return Ok(text.value());
        }
        let sample = |at: usize| usize::from(text.get(at).copied().unwrap_or(0));
        let code = text.len() * 31 + sample(0) * 7 + sample(text.len() / 2) * 3 + sample(text.len().wrapping_sub(1));
        let recent = &mut self.recent_keys[code % RECENT_KEYS];
        if self.options.symbolizes_names {
            if recent.as_symbol().is_none_or(|it| cx.symbol_bytes(it) != text) {
                *recent = cx.to_sym(cx.string(text).value())?.value();
            }
        } else if recent.as_str().is_none_or(|it| it.as_bytes(cx) != text) {
            *recent = cx.interned_string(text, Encoding::UTF_8).value();
        }
        Ok(*recent)
    }

    fn unescape(&mut self, cx: &mut Cx, mut done: usize) -> Result<()> {
        self.unescaped.clear();
        loop {
            self.at = next_special(self.bytes, done);
            self.unescaped.extend_from_slice(&self.bytes[done..self.at]);
            let (byte, len) = match self.bytes[self.at..] {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(());
                }
                [b'\\', b'u', ..] => {
                    let len = unescape_unicode(&self.bytes[self.at..], &mut self.unescaped);
                    done = self.at + len.map_err(|problem| self.bad_string(cx, problem))?;
                    continue;
                }
                [b'\\', letter, ..] => (self.escaped(letter).map_err(|problem| self.bad_string(cx, problem))?, 2),
                [control @ ..b' ', ..] if self.options.allows_control_characters => (control, 1),
                _ => return Err(self.bad_string(cx, "invalid string")),
            };
            self.unescaped.push(byte);
            done = self.at + len;
        }
    }

    /// A string that does not end properly is reported as such, whatever other `problem` it has.
    #[cold]
    fn bad_string(&self, cx: &mut Cx, problem: &str) -> Thrown {
        let mut at = self.at;
        loop {
            at += match self.bytes.get(at) {
                None => return self.fail_at(cx, at, "unexpected end of input, expected closing \""),
                Some(b'"') => return self.fail(cx, problem),
                Some(b'\\') => 2,
                Some(..b' ') if !self.options.allows_control_characters => {
                    return self.fail_at(cx, at, "invalid ASCII control character in string: %s");
                }
                Some(_) => 1,
            };
        }
    }

    fn escaped(&self, letter: u8) -> Result<u8, &'static str> {
        Ok(match letter {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'f' => 0x0C,
            b'b' => 0x08,
            b'"' | b'\\' | b'/' => letter,
            ..b' ' if self.options.allows_control_characters => letter,
            b'\n' => return Err("Invalid unescaped newline character (\\n) in string: %s"),
            ..b' ' => return Err("invalid ASCII control character in string: %s"),
            _ if self.options.allows_invalid_escape => letter,
            _ => return Err("invalid escape character in string: %s"),
        })
    }

    /// Moves into a container, and says whether it has elements. An empty one may be at any depth.
    #[inline(always)]
    fn open(&mut self, cx: &mut Cx, depth: i64, closer: u8) -> Result<bool> {
        self.at += 1;
        if self.next_token(cx)? == closer {
            self.at += 1;
            return Ok(false);
        }
        if self.options.max_nesting != 0 && depth > self.options.max_nesting {
            return Err(error(cx, "JSON::NestingError", format!("nesting of {depth} is too deep")));
        }
        cx.poll()?;
        cx.check_memory().map(|()| true)
    }

    /// Moves past what follows an element, and says whether another comes.
    #[inline(always)]
    fn has_more(&mut self, cx: &mut Cx, closer: u8, problem: &str) -> Result<bool> {
        if self.next_token(cx)? == b',' {
            self.at += 1;
            if !self.options.allows_trailing_comma || self.next_token(cx)? != closer {
                return Ok(true);
            }
        }
        if self.peek() != closer {
            return Err(self.fail(cx, problem));
        }
        self.at += 1;
        Ok(false)
    }

    fn array(&mut self, cx: &mut Cx, depth: i64) -> Result<Value> {
        let base = self.pending.len();
        let mut has_more = self.open(cx, depth, b']')?;
        while has_more {
            let element = self.value(cx, depth)?;
            self.pending.push(cx, element);
            has_more = self.has_more(cx, b']', "expected ',' or ']' after array value")?;
        }
        let array = cx.array(self.pending.as_slice(cx).get(base..).unwrap_or_default());
        self.pending.truncate(base);
        Ok(array.value())
    }

    fn object(&mut self, cx: &mut Cx, depth: i64) -> Result<Value> {
        let (start, base) = (self.at, self.pending.len());
        let mut has_more = self.open(cx, depth, b'}')?;
        while has_more {
            if self.next_token(cx)? != b'"' {
                let is_first = self.pending.len() == base;
                let problem = if is_first { "expected object key, got %s" } else { "expected object key, got: %s" };
                return Err(self.fail(cx, problem));
            }
            let key = self.string(cx, true)?;
            let key = self.loaded(cx, key)?;
            if self.next_token(cx)? != b':' {
                let is_first = self.pending.len() == base;
                let problem = ["expected ':' after object key, got: %s", "expected ':' after object key"];
                return Err(self.fail(cx, problem[usize::from(is_first)]));
            }
            self.at += 1;
            self.pending.push(cx, key);
            let value = self.value(cx, depth)?;
            self.pending.push(cx, value);
            has_more = self.has_more(cx, b'}', "expected ',' or '}' after object value, got: %s")?;
        }
        let hash = cx.hash_with_capacity(self.pending.len().saturating_sub(base) / 2);
        self.fill(cx, hash, base, start)?;
        self.pending.truncate(base);
        Ok(hash.value())
    }

    #[inline(always)]
    fn fill(&self, cx: &mut Cx, hash: Hash, base: usize, start: usize) -> Result<()> {
        let (mut at, mut is_reported) = (base, self.options.allows_duplicate_key == Some(true));
        while let (Some(key), Some(value)) = (self.pending.get(at), self.pending.get(at + 1)) {
            let before = hash.len();
            hash.insert(cx, key, value)?;
            if hash.len() == before && !std::mem::replace(&mut is_reported, true) {
                self.report_duplicate(cx, key, start)?;
            }
            at += 2;
        }
        Ok(())
    }

    #[cold]
    fn report_duplicate(&self, cx: &mut Cx, key: Value, start: usize) -> Result<()> {
        let key = cx.inspect(key)?.lossy();
        if self.options.allows_duplicate_key.is_some() {
            return Err(self.located_error(cx, start, format!("duplicate key {key}").into()));
        }
        let warning =
            cx.call(cx.core(lazuli_interp::Core::Object).value(), "const_get", &[cx.intern("Warning").value()])?;
        if !cx.call(warning, "[]", &[cx.intern("deprecated").value()])?.is_truthy() {
            return Ok(());
        }
        let (line, column) = self.place(start);
        cx.warn(&format!(
            "detected duplicate key {key} in JSON object. This will raise an error in json 3.0 unless enabled via \
             `allow_duplicate_key: true` at line {line} column {column}"
        ))
    }

    /// The line and column as CRuby counts them, which makes the first two lines both line 1.
    fn place(&self, at: usize) -> (usize, usize) {
        let before = &self.bytes[..self.bytes.len().min(at + 1)];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |it| it + 1);
        (memchr::memchr_iter(b'\n', before).count().max(1), at + 1 - line_start)
    }

    #[cold]
    fn fail(&self, cx: &mut Cx, problem: &str) -> Thrown {
        self.fail_at(cx, self.at, problem)
    }

    /// A `%s` in `problem` stands for the word at that place.
    #[cold]
    fn fail_at(&self, cx: &mut Cx, at: usize, problem: &str) -> Thrown {
        let Some((before, after)) = problem.split_once("%s") else { return self.located_error(cx, at, problem.into()) };
        let rest = self.bytes.get(at..).unwrap_or_default();
        let mut len = rest.iter().take(32).take_while(|byte| !b"\0\n \t\r".contains(byte)).count();
        let shown = match (rest, len) {
            ([], _) => b"EOF".to_vec(),
            (_, 0) => rest.iter().copied().take_while(|&byte| byte != 0).collect(),
            _ => {
                len -= rest[..len].iter().rev().take_while(|&byte| byte & 0xC0 == 0x80).count();
                len -= usize::from(rest[..len].last().is_some_and(|&byte| byte >= 0xC0));
                [b"'", &rest[..len], b"'"].concat()
            }
        };
        self.located_error(cx, at, [before.as_bytes(), &shown, after.as_bytes()].concat())
    }

    fn located_error(&self, cx: &mut Cx, at: usize, mut message: Vec<u8>) -> Thrown {
        let (line, column) = self.place(at);
        message.extend(format!(" at line {line} column {column}").bytes());
        let exception = cx.new_exception(error_class(cx, "JSON::ParserError"), message);
        for (name, number) in [("@line", line), ("@column", column)] {
            cx.init_ivar(exception.value(), cx.intern(name), cx.integer(number as i64));
        }
        cx.raise(exception)
    }
}

#[methods("JSON::Ext::Parser")]
impl Parsing {
    #[method(singleton)]
    fn parse(cx: &mut Cx, class: Value, source: Str, options: Value) -> Result<Value> {
        let options = Options::read(cx, options)?;
        let source = match source.encoding() {
            Encoding::UTF_8 | Encoding::BINARY => source,
            Encoding::US_ASCII if source.is_ascii() => source,
            _ => {
                let converted = cx.call(source.value(), "encode", &[cx.string("UTF-8").value()])?;
                cx.to_str(converted)?
            }
        };
        let (bytes, pending, recent_keys) =
            (&*source.snapshot(cx), cx.array_with_capacity(16), [Value::NIL; RECENT_KEYS]);
        let mut parser = Parser { class, bytes, at: 0, options, pending, unescaped: Vec::new(), recent_keys };
        let value = parser.value(cx, 0)?;
        parser.next_token(cx)?;
        if parser.at < bytes.len() {
            return Err(parser.fail(cx, "unexpected token at end of stream %s"));
        }
        Ok(value)
    }
}
