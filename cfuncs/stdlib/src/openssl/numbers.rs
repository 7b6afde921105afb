//! What a BN does beyond an Integer's arithmetic: primes, random numbers, and modular powers, roots and inverses.

use foreign_types::ForeignType;
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Cx, Result, Value, methods};
use openssl::bn::{BigNum, BigNumContext};

use super::arguments::{Big, Int, Maybe};
use super::{Outcome, check, ffi, raising};

/// Up to this size, an operation takes a few milliseconds at most.
const BRIEF_BITS: i32 = 4096;

/// Long work runs in the background, so that other threads and time limits go on.
fn compute<T: Send + 'static>(
    cx: &mut Cx,
    step: &str,
    is_brief: bool,
    work: impl FnOnce(&mut BigNum, &mut BigNumContext) -> Outcome<T> + Send + 'static,
) -> Result<(Big, T)> {
    let work = move || {
        let mut result = BigNum::new()?;
        let extra = work(&mut result, &mut BigNumContext::new()?)?;
        Ok((Big(result), extra))
    };
    let outcome = if is_brief { work() } else { host::in_background(cx, Grant::Clock, work)? };
    raising(cx, "BNError", step, outcome)
}

fn are_small(numbers: &[&Big]) -> bool {
    numbers.iter().all(|number| number.0.num_bits() <= BRIEF_BITS)
}

#[methods("Kernel")]
impl Numbers {
    #[method(primitive)]
    fn bn_power(cx: &mut Cx, _: Value, base: Big, exponent: Big, modulus: Big, is_secret: bool) -> Result<Big> {
        let is_brief = are_small(&[&base, &exponent, &modulus]);
        let Big(mut exponent) = exponent;
        if is_secret {
            exponent.set_const_time();
        }
        compute(cx, "", is_brief, move |it, scratch| it.mod_exp(&base.0, &exponent, &modulus.0, scratch)).map(|it| it.0)
    }

    #[method(primitive)]
    fn bn_root(cx: &mut Cx, _: Value, number: Big, prime: Big) -> Result<Big> {
        let is_brief = are_small(&[&number, &prime]);
        compute(cx, "", is_brief, move |it, scratch| it.mod_sqrt(&number.0, &prime.0, scratch)).map(|it| it.0)
    }

    #[method(primitive)]
    fn bn_inverse(cx: &mut Cx, _: Value, number: Big, modulus: Big) -> Result<Big> {
        let is_brief = are_small(&[&number, &modulus]);
        compute(cx, "", is_brief, move |it, scratch| it.mod_inverse(&number.0, &modulus.0, scratch)).map(|it| it.0)
    }

    #[method(primitive)]
    fn bn_is_prime(cx: &mut Cx, _: Value, number: Big) -> Result<bool> {
        let is_brief = number.0.num_bits() <= 512;
        compute(cx, "BN_check_prime", is_brief, move |_, scratch| number.0.is_prime_fasttest(0, scratch, true))
            .map(|it| it.1)
    }

    #[method(primitive)]
    fn bn_prime(cx: &mut Cx, _: Value, bits: Int, is_safe: bool, step: Maybe<Big>, rest: Maybe<Big>) -> Result<Big> {
        let generate = move |it: &mut BigNum, _: &mut _| {
            let [step, rest] = [&step, &rest].map(|it| it.0.as_ref().map(|number| &*number.0));
            it.generate_prime(bits.0, is_safe, step, rest)
        };
        compute(cx, "BN_generate_prime_ex", false, generate).map(|it| it.0)
    }

    /// `top` is -1 to leave the highest bit to chance, 0 to set it, and 1 to set the next one too.
    #[method(primitive)]
    fn bn_random(cx: &mut Cx, _: Value, bits: Int, top: Int, is_odd: bool) -> Result<Big> {
        cx.check_allocation(bits.0.max(0) as usize / 4)?;
        // SAFETY: the number is alive.
        let draw =
            move |it: &mut BigNum, _: &mut _| check(unsafe { ffi::BN_rand(it.as_ptr(), bits.0, top.0, is_odd.into()) });
        compute(cx, "BN_rand", true, draw).map(|it| it.0)
    }

    #[method(primitive)]
    fn bn_random_below(cx: &mut Cx, _: Value, limit: Big) -> Result<Big> {
        compute(cx, "BN_rand_range", true, move |it, _| limit.0.rand_range(it)).map(|it| it.0)
    }
}
