//! What a decimal tells of itself.

use lazuli_interp::{Cx, Result, Value, methods};

use super::{Category, FLOAT_DIGITS, This};

#[methods("BigDecimal")]
impl Queries {
    #[method(singleton)]
    fn double_fig(_: &Cx, _: Value) -> i64 {
        FLOAT_DIGITS as i64
    }

    #[method("+@", "dup", "clone")]
    fn itself(_: &Cx, this: Value) -> Value {
        this
    }

    #[method]
    fn sign(_: &Cx, this: This) -> i64 {
        this.sign()
    }

    #[method("nan?")]
    fn is_nan(_: &Cx, this: This) -> bool {
        this.category == Category::NaN
    }

    #[method("infinite?")]
    fn is_infinite(_: &Cx, this: This) -> Option<i64> {
        (this.category == Category::Infinite).then(|| this.sign().signum())
    }

    #[method("finite?")]
    fn is_finite(_: &Cx, this: This) -> bool {
        matches!(this.category, Category::Zero | Category::Nonzero)
    }

    #[method("zero?")]
    fn is_zero(_: &Cx, this: This) -> bool {
        this.category == Category::Zero
    }

    #[method("nonzero?")]
    fn nonzero(_: &Cx, this: This) -> Option<This> {
        Some(this).filter(|it| it.category != Category::Zero)
    }

    #[method]
    fn exponent(_: &Cx, this: This) -> i64 {
        this.exponent
    }

    #[method]
    fn n_significant_digits(_: &Cx, this: This) -> i64 {
        this.digit_count
    }

    #[method]
    fn precision(cx: &Cx, this: This) -> Value {
        cx.wide_integer(this.precision())
    }

    #[method]
    fn scale(cx: &Cx, this: This) -> Value {
        cx.wide_integer(this.scale())
    }

    #[method]
    fn precision_scale(cx: &Cx, this: This) -> (Value, Value) {
        (Self::precision(cx, this), Self::scale(cx, this))
    }

    #[method]
    fn hash(cx: &mut Cx, this: This) -> Result<Value> {
        let digits = cx.hash_code(this.digits)?;
        Ok(cx.hash_from_code(cx.hash_word(cx.hash_word(digits ^ this.exponent as u64) ^ this.sign() as u64)))
    }
}
