//! `Float#to_s`.

use std::fmt::Write;

/// The shortest text that reads back as `value`, with an exponent only below 0.0001 and from 1e16 up.
pub fn float_to_s(value: f64) -> String {
    if value.is_nan() {
        return "NaN".into();
    }
    if value.is_infinite() {
        return if value < 0.0 { "-Infinity" } else { "Infinity" }.into();
    }
    let mut text = String::with_capacity(24);
    if value == 0.0 || (1e-4..1e16).contains(&value.abs()) {
        let _ = write!(text, "{value}");
        if value.fract() == 0.0 {
            text.push_str(".0");
        }
    } else {
        let shortest = format!("{value:e}");
        let (digits, exponent) = shortest.split_once('e').unwrap_or_default();
        let point = if digits.contains('.') { "" } else { ".0" };
        let _ = write!(text, "{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default());
    }
    text
}
