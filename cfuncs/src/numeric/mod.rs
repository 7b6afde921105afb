//! Integer, Float and the rest of the numeric tower, with Comparable, Math and Random.

mod bits;
pub mod coerce;
mod comparable;
mod conversion;
mod division;
pub mod exact;
mod float;
mod integer;
mod math;
mod number;
mod operators;
mod power;
mod random;
mod rounding;
mod tower;
mod twister;

pub use comparable::{order, order_from};
pub use conversion::{parsed_complex, parsed_integer, parsed_rational};
use lazuli_interp::{Core, Cx};
pub use number::Number;
pub use random::{forget_random_seed, random_index};

pub fn define(cx: &mut Cx) {
    for methods in [operators::Operators::METHODS, division::Division::METHODS, rounding::Rounding::METHODS] {
        for class in [Core::Integer, Core::Float] {
            crate::base::define_in(cx, cx.core(class), methods);
        }
    }
    for methods in [
        bits::Bits::METHODS,
        coerce::Coercion::METHODS,
        comparable::Comparisons::METHODS,
        conversion::Conversions::METHODS,
        division::Quotients::METHODS,
        float::Floats::METHODS,
        integer::Integers::METHODS,
        math::Functions::METHODS,
        power::Powers::METHODS,
    ] {
        cx.define_builtins(methods);
    }
    float::define_constants(cx);
    math::define_constants(cx);
    random::define(cx);
    tower::define(cx);
}
