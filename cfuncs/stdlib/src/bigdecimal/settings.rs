//! The rounding mode, the limit on digits, and which special results raise. Each fiber has its own.

use std::cell::Cell;

use lazuli_interp::{Block, Core, Cx, Extension, Hash, Result, Trace, Value, methods, raise};

use super::finite::Rounding::{self, *};

/// The bits of the `EXCEPTION_` constants. The first stands for overflow too.
pub const INFINITY: i64 = 1;
pub const NAN: i64 = 2;
pub const UNDERFLOW: i64 = 4;
pub const ZERO_DIVIDE: i64 = 16;
const ROUND_MODE: i64 = 256;

const ROUNDINGS: [Rounding; 7] = [Up, Down, HalfUp, HalfDown, Ceiling, Floor, HalfEven];

#[derive(Clone, Copy)]
pub struct Settings {
    pub rounding: Rounding,
    /// The most digits in the result of an operator, or 0 for any number.
    pub limit: i128,
    exceptions: i64,
}

/// Whether any fiber has changed its settings. Until then, none needs to be asked.
#[derive(Default, Trace)]
struct AreChanged(Cell<bool>);

impl Extension for AreChanged {}

/// The fiber's variables, and the key of the settings among them.
fn place(cx: &mut Cx) -> Result<(Hash, Value)> {
    let thread = cx.call_original(cx.core(Core::Thread).value(), "current", &[])?;
    let locals = cx.call_original(thread, "locals", &[])?;
    Ok((cx.to_hash(locals)?, cx.intern("BigDecimal.settings").value()))
}

impl Settings {
    const DEFAULT: Settings = Settings { rounding: HalfUp, limit: 0, exceptions: 0 };

    #[inline]
    pub fn current(cx: &mut Cx) -> Result<Settings> {
        if cx.state::<AreChanged>().0.get() { Settings::load(cx) } else { Ok(Settings::DEFAULT) }
    }

    fn load(cx: &mut Cx) -> Result<Settings> {
        let (locals, key) = place(cx)?;
        let Some(word @ 0..) = locals.get_immediate(cx, key).and_then(Value::as_fixnum) else {
            return Ok(Settings::DEFAULT);
        };
        let rounding = numbered(word >> 8 & 0xFF).unwrap_or(HalfUp);
        Ok(Settings { rounding, limit: (word >> 16).into(), exceptions: word & 0xFF })
    }

    fn store(self, cx: &mut Cx) -> Result<()> {
        cx.state::<AreChanged>().0.set(true);
        let (locals, key) = place(cx)?;
        locals.insert(cx, key, Value::fixnum((self.limit as i64) << 16 | (self.rounding as i64) << 8 | self.exceptions))
    }

    /// `count`, or the limit for 0.
    pub fn digits_or_limit(self, count: i128) -> i128 {
        if count == 0 { self.limit } else { count }
    }

    /// `count`, within the limit.
    pub fn within_limit(self, count: i128) -> i128 {
        if self.limit == 0 { count } else { count.min(self.limit) }
    }
}

/// Raises if the fiber has asked for that.
#[cold]
pub fn signal(cx: &mut Cx, exception: i64, message: &str) -> Result<()> {
    if Settings::current(cx)?.exceptions & exception != 0 {
        raise!(cx, FloatDomainError, "{message}");
    }
    Ok(())
}

fn numbered(number: i64) -> Option<Rounding> {
    ROUNDINGS.into_iter().find(|&rounding| rounding as i64 == number)
}

/// From a constant or a Symbol.
pub fn to_rounding(cx: &mut Cx, given: Value) -> Result<Rounding> {
    let found = match given.as_symbol().map(|name| cx.symbol_bytes(name)) {
        Some(b"up") => Some(Up),
        Some(b"down" | b"truncate") => Some(Down),
        Some(b"half_up" | b"default") => Some(HalfUp),
        Some(b"half_down") => Some(HalfDown),
        Some(b"half_even" | b"banker") => Some(HalfEven),
        Some(b"ceiling" | b"ceil") => Some(Ceiling),
        Some(b"floor") => Some(Floor),
        Some(_) => None,
        None => numbered(cx.to_i64(given)?),
    };
    found.ok_or_else(|| {
        let name = given.as_symbol().map_or(String::new(), |name| format!(" ({})", cx.text(name)));
        cx.error(Core::ArgumentError, format!("invalid rounding mode{name}"))
    })
}

/// From the option `half:`.
pub fn half_rounding(cx: &mut Cx, options: Hash) -> Result<Rounding> {
    let Some(given) = options.get_immediate(cx, cx.intern("half").value()).and_then(Value::non_nil) else {
        return Ok(Settings::current(cx)?.rounding);
    };
    let name = cx.to_s(given)?.lossy();
    match name.to_ascii_lowercase().as_str() {
        "up" => Ok(HalfUp),
        "down" => Ok(HalfDown),
        "even" => Ok(HalfEven),
        _ => raise!(cx, ArgumentError, "invalid rounding mode ({name})"),
    }
}

/// Yields, and then lets `restore` take one setting back from those that held before.
fn saving(cx: &mut Cx, block: Block, restore: fn(Settings, Settings) -> Settings) -> Result<Value> {
    let before = Settings::current(cx)?;
    cx.ensure(|cx| cx.yield_to(block, &[]), |cx| restore(before, Settings::current(cx)?).store(cx))
}

#[methods("BigDecimal")]
impl Modes {
    #[method(singleton)]
    fn mode(cx: &mut Cx, _: Value, which: Value, setting: Option<Value>) -> Result<i64> {
        let which = which.as_fixnum().ok_or_else(|| cx.wrong_type(which, "Integer"))?;
        let (mut settings, setting) = (Settings::current(cx)?, setting.and_then(Value::non_nil));
        let known = which & (INFINITY | NAN | UNDERFLOW | ZERO_DIVIDE);
        match setting {
            _ if which & 0xFF == 0 && which != ROUND_MODE => {
                raise!(cx, TypeError, "first argument for BigDecimal.mode invalid")
            }
            None => {}
            Some(given) if which == ROUND_MODE => settings.rounding = to_rounding(cx, given)?,
            Some(Value::TRUE) => settings.exceptions |= known,
            Some(Value::FALSE) => settings.exceptions &= !known,
            Some(_) => raise!(cx, ArgumentError, "second argument must be true or false"),
        }
        if setting.is_some() {
            settings.store(cx)?;
        }
        Ok(if which == ROUND_MODE { settings.rounding as i64 } else { settings.exceptions })
    }

    /// It gives the limit as it was.
    #[method(singleton)]
    fn limit(cx: &mut Cx, _: Value, limit: Option<Value>) -> Result<i64> {
        let settings = Settings::current(cx)?;
        if let Some(limit) = limit.and_then(Value::non_nil) {
            let limit @ 0.. = lazuli_cfuncs::text::to_i32(cx, limit)? else {
                raise!(cx, ArgumentError, "argument must be positive");
            };
            Settings { limit: limit.into(), ..settings }.store(cx)?;
        }
        Ok(settings.limit as i64)
    }

    #[method(singleton)]
    fn save_rounding_mode(cx: &mut Cx, _: Value, block: Block) -> Result<Value> {
        saving(cx, block, |before, now| Settings { rounding: before.rounding, ..now })
    }

    #[method(singleton)]
    fn save_exception_mode(cx: &mut Cx, _: Value, block: Block) -> Result<Value> {
        saving(cx, block, |before, now| Settings { exceptions: before.exceptions, ..now })
    }

    #[method(singleton)]
    fn save_limit(cx: &mut Cx, _: Value, block: Block) -> Result<Value> {
        saving(cx, block, |before, now| Settings { limit: before.limit, ..now })
    }

    /// Yields with the default settings, for the steps of a function whose result alone obeys the program's.
    #[method(singleton, primitive)]
    fn with_defaults(cx: &mut Cx, _: Value, block: Block) -> Result<Value> {
        if !cx.state::<AreChanged>().0.get() {
            return cx.yield_to(block, &[]);
        }
        let before = Settings::current(cx)?;
        Settings::DEFAULT.store(cx)?;
        cx.ensure(|cx| cx.yield_to(block, &[]), |cx| before.store(cx))
    }
}
