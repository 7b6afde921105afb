//! `Float#to_s`. The digits come from `zmij`, which breaks ties towards even as Ruby does and Rust's formatter does not.

/// The shortest text that reads back as `value`, with an exponent below 0.0001 and for whole numbers from 1e15 up.
pub fn float_to_s(value: f64) -> String {
    if value.is_nan() {
        return "NaN".into();
    }
    if value.is_infinite() {
        return if value < 0.0 { "-Infinity" } else { "Infinity" }.into();
    }
    let mut buffer = zmij::Buffer::new();
    let size = value.abs();
    if size == 0.0 || (size >= 1e-4 && (size < 1e15 || size.fract() != 0.0)) {
        return buffer.format_finite(value).into();
    }
    let text = buffer.format_finite(size);
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let digits = mantissa.replace('.', "");
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let exponent = exponent.parse().unwrap_or(0) + point as i32 - zeros as i32 - 1;
    let (first, rest) = digits.trim_matches('0').split_at(1);
    let sign = if value < 0.0 { "-" } else { "" };
    format!("{sign}{first}.{rest:0<1}e{exponent:+03}")
}
