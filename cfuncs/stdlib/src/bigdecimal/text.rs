//! Writing a decimal as text, also for Marshal.

use lazuli_interp::{Array, Cx, Encoding, Result, Str, Value, methods, raise};
use smallvec::SmallVec;

use super::convert::from_text;
use super::natural::Natural;
use super::{Category, This};

#[derive(Default)]
struct Layout {
    /// What stands before a number that is not negative.
    plus: Option<u8>,
    /// The digits between spaces, or 0 for no spaces.
    group: usize,
    /// Whether it has no exponent.
    is_plain: bool,
}

impl Layout {
    /// From a text such as `+3F`, or from the size of a group.
    fn of(cx: &mut Cx, given: Value) -> Result<Layout> {
        let Some(text) = given.as_str() else {
            let group @ 1.. = cx.to_i64(given)? else { raise!(cx, ArgumentError, "argument must be positive") };
            return Ok(Layout { group: group as usize, ..Layout::default() });
        };
        let text = text.as_bytes(cx);
        let plus = text.first().copied().filter(|first| b"+ ".contains(first));
        let mut layout = Layout { plus, ..Layout::default() };
        for &byte in text[usize::from(plus.is_some())..].iter().filter(|byte| !byte.is_ascii_whitespace()) {
            if !byte.is_ascii_digit() {
                layout.is_plain = byte.eq_ignore_ascii_case(&b'f');
                break;
            }
            layout.group = layout.group.saturating_mul(10).saturating_add((byte - b'0').into());
        }
        Ok(layout)
    }
}

type Text = SmallVec<[u8; 64]>;

impl Layout {
    /// Writes `digits` with zeros before and after. Those of a whole part are grouped from the last.
    fn write(&self, out: &mut Text, [before, after]: [usize; 2], digits: &[u8], is_whole: bool) {
        if self.group == 0 {
            out.resize(out.len() + before, b'0');
            out.extend_from_slice(digits);
            return out.resize(out.len() + after, b'0');
        }
        let len = before + digits.len() + after;
        for index in 0..len {
            if index > 0 && (if is_whole { len - index } else { index }) % self.group == 0 {
                out.push(b' ');
            }
            out.push(digits.get(index.wrapping_sub(before)).copied().unwrap_or(b'0'));
        }
    }

    fn write_number(&self, cx: &mut Cx, out: &mut Text, digits: &[u8], exponent: i64) -> Result<()> {
        if !self.is_plain {
            out.extend_from_slice(b"0.");
            self.write(out, [0, 0], digits, false);
            out.push(b'e');
            out.extend_from_slice(itoa::Buffer::new().format(exponent).as_bytes());
            return Ok(());
        }
        let distance = exponent.unsigned_abs() as usize;
        cx.check_allocation(distance.saturating_mul(3).min(isize::MAX as usize))?;
        let (whole, fraction) = digits.split_at(if exponent > 0 { distance.min(digits.len()) } else { 0 });
        self.write(out, [0, if exponent > 0 { distance - whole.len() } else { 1 }], whole, true);
        out.push(b'.');
        self.write(out, [if exponent < 0 { distance } else { usize::from(fraction.is_empty()) }, 0], fraction, false);
        Ok(())
    }
}

fn name_of(category: Category) -> Option<&'static str> {
    match category {
        Category::NaN => Some("NaN"),
        Category::Infinite => Some("Infinity"),
        _ => None,
    }
}

fn render(cx: &mut Cx, this: This, layout: &Layout) -> Result<Str> {
    let mut out = Text::new();
    out.extend(if this.is_negative { Some(b'-') } else { layout.plus.filter(|_| this.category != Category::NaN) });
    if this.category == Category::Nonzero {
        Natural::of(this.digits)
            .with_text(cx, |cx, digits| layout.write_number(cx, &mut out, digits, this.exponent))?;
    } else {
        out.extend_from_slice(name_of(this.category).unwrap_or("0.0").as_bytes());
    }
    Ok(cx.string_in(&out, Encoding::US_ASCII))
}

#[methods("BigDecimal")]
impl Texts {
    #[method]
    fn to_s(cx: &mut Cx, this: This, format: Option<Value>) -> Result<Str> {
        let layout = format.map_or(Ok(Layout::default()), |format| Layout::of(cx, format))?;
        render(cx, this, &layout)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: This) -> Result<Str> {
        render(cx, this, &Layout::default())
    }

    /// The sign, the digits, their base and the exponent.
    #[method]
    fn split(cx: &mut Cx, this: This) -> Result<Array> {
        let digits = match name_of(this.category) {
            Some(name) => cx.string_in(name.as_bytes(), Encoding::US_ASCII),
            None => {
                Natural::of(this.digits).with_text(cx, |cx, digits| Ok(cx.string_in(digits, Encoding::US_ASCII)))?
            }
        };
        Ok(cx.array(&[
            Value::fixnum(this.sign().signum()),
            digits.value(),
            Value::fixnum(10),
            cx.integer(this.exponent),
        ]))
    }

    /// The number before the colon is the room that CRuby needs for it.
    #[method("_dump")]
    fn dump(cx: &mut Cx, this: This, _: Option<Value>) -> Result<Str> {
        let text = format!("{}:{}", this.stored_digits(), Self::inspect(cx, this)?.lossy());
        Ok(cx.string_in(text.as_bytes(), Encoding::BINARY))
    }

    #[method("_load", singleton)]
    fn load(cx: &mut Cx, _: Value, dumped: Str) -> Result<This> {
        let room = dumped.as_bytes(cx).iter().take_while(|byte| byte.is_ascii_digit()).count();
        if dumped.as_bytes(cx).get(room) != Some(&b':') {
            raise!(cx, TypeError, "load failed: invalid character in the marshaled string");
        }
        from_text(cx, dumped.substring(cx, room + 1..dumped.len()), true)
    }
}
