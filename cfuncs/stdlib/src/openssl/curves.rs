//! Elliptic curves. A point crosses as its encoding, so it can never meet the wrong curve unchecked.

use std::ffi::c_int;
use std::ptr::{null, null_mut};

use foreign_types::{ForeignType, ForeignTypeRef};
use lazuli_interp::{Cx, Mutable, Native, Result, Trace, Value, methods};
use openssl::bn::{BigNum, BigNumContext};
use openssl::ec::{EcGroup, EcPoint, EcPointRef, PointConversionForm};
use openssl::nid::Nid;

use super::arguments::{Big, Bytes, Int, Maybe, Text};
use super::{Outcome, check, ffi, mutable_handle, raising};

const GROUP_ERROR: &str = "PKey::EC::Group::Error";
const POINT_ERROR: &str = "PKey::EC::Point::Error";

#[derive(Trace)]
struct Curve(#[trace(unsafe_skip)] EcGroup);

impl Native for Curve {
    fn external_bytes(&self) -> usize {
        2048
    }
}

impl Curve {
    fn point(&self, octets: &[u8]) -> Outcome<EcPoint> {
        EcPoint::from_bytes(&self.0, octets, &mut *BigNumContext::new()?)
    }

    fn encode(&self, point: &EcPointRef, form: PointConversionForm) -> Outcome<Bytes> {
        point.to_bytes(&self.0, form, &mut *BigNumContext::new()?).map(Bytes)
    }

    /// The encoding of the point that `compute` leaves in its first argument.
    fn compute(&self, compute: impl FnOnce(&mut EcPoint, &mut BigNumContext) -> Outcome<()>) -> Outcome<Bytes> {
        let mut result = EcPoint::new(&self.0)?;
        compute(&mut result, &mut BigNumContext::new()?)?;
        self.encode(&result, PointConversionForm::UNCOMPRESSED)
    }
}

/// # Safety
/// `group` must be null, or the caller's to free.
unsafe fn adopt(cx: &mut Cx, step: &str, group: *mut ffi::EC_GROUP) -> Result<Mutable<Curve>> {
    let group = raising(cx, GROUP_ERROR, step, ffi::non_null(group))?;
    // SAFETY: the caller's promise.
    Ok(mutable_handle(cx, Curve(unsafe { EcGroup::from_ptr(group.as_ptr()) })))
}

fn with<T>(
    cx: &mut Cx,
    curve: Mutable<Curve>,
    class: &str,
    step: &str,
    work: impl FnOnce(&Curve) -> Outcome<T>,
) -> Result<T> {
    let outcome = work(curve.write(cx));
    raising(cx, class, step, outcome)
}

#[methods("Kernel")]
impl Curves {
    /// The name and the description of each.
    #[method(primitive)]
    fn curve_names(_: &Cx, _: Value) -> Vec<(&'static str, Option<String>)> {
        // SAFETY: the room is as long as is claimed, and the descriptions are constants.
        unsafe {
            let blank = ffi::EC_builtin_curve { nid: 0, comment: null() };
            let mut all = vec![blank; ffi::EC_get_builtin_curves(null_mut(), 0)];
            ffi::EC_get_builtin_curves(all.as_mut_ptr(), all.len());
            all.iter()
                .map(|it| (Nid::from_raw(it.nid).short_name().unwrap_or_default(), ffi::text(it.comment)))
                .collect()
        }
    }

    #[method(primitive)]
    fn curve_named(cx: &mut Cx, _: Value, name: Text) -> Result<Mutable<Curve>> {
        let step = format!("unknown curve name ({name})");
        // SAFETY: the name ends in a null, and the group is new.
        unsafe { adopt(cx, &step, ffi::EC_GROUP_new_by_curve_name(ffi::OBJ_txt2nid(name.as_ptr()))) }
    }

    #[method(primitive)]
    fn curve_decode(cx: &mut Cx, _: Value, der: Bytes) -> Result<Mutable<Curve>> {
        // SAFETY: the input is as long as is claimed, and the group is new.
        unsafe {
            adopt(cx, "d2i_ECPKParameters", ffi::d2i_ECPKParameters(null_mut(), &mut der.as_ptr(), der.length().into()))
        }
    }

    #[method(primitive)]
    fn curve_new(cx: &mut Cx, _: Value, is_binary: bool, field: Big, a: Big, b: Big) -> Result<Mutable<Curve>> {
        const MOST_BITS: i32 = 4096;
        raising(cx, GROUP_ERROR, "field too large", check(field.0.num_bits() <= MOST_BITS))?;
        let make = if is_binary { ffi::EC_GROUP_new_curve_GF2m } else { ffi::EC_GROUP_new_curve_GFp };
        // SAFETY: the numbers are alive, and the group is new.
        unsafe { adopt(cx, "EC_GROUP_new_curve", make(field.0.as_ptr(), a.0.as_ptr(), b.0.as_ptr(), null_mut())) }
    }

    #[method(primitive)]
    fn curve_copy(cx: &mut Cx, _: Value, curve: Mutable<Curve>) -> Result<Mutable<Curve>> {
        let original = curve.read(cx).0.as_ptr();
        // SAFETY: the original is alive, and the copy is new.
        unsafe { adopt(cx, "EC_GROUP_dup", ffi::EC_GROUP_dup(original)) }
    }

    #[method(primitive)]
    fn curve_equals(cx: &mut Cx, _: Value, one: Mutable<Curve>, other: Mutable<Curve>) -> Result<bool> {
        // SAFETY: both are alive.
        let order = unsafe { ffi::EC_GROUP_cmp(one.read(cx).0.as_ptr(), other.read(cx).0.as_ptr(), null_mut()) };
        raising(cx, GROUP_ERROR, "", Ok(order == 0))
    }

    #[method(primitive)]
    fn curve_encode(cx: &mut Cx, _: Value, curve: Mutable<Curve>, as_text: bool) -> Result<Bytes> {
        with(cx, curve, GROUP_ERROR, "i2d_ECPKParameters", |Curve(group)| {
            if as_text {
                // SAFETY: the group and the stream are alive.
                return ffi::written(|out| unsafe { ffi::ECPKParameters_print(out, group.as_ptr(), 0) });
            }
            ffi::measured(|mut room, length| {
                let out = if room.is_null() { null_mut() } else { &raw mut room };
                // SAFETY: the room has the length that the first call gave.
                let written = unsafe { ffi::i2d_ECPKParameters(group.as_ptr(), out) };
                *length = written as usize;
                written
            })
        })
    }

    /// Its name and its seed.
    #[method(primitive)]
    fn curve_origin(cx: &mut Cx, _: Value, curve: Mutable<Curve>) -> (Option<&'static str>, Bytes) {
        let group = &curve.read(cx).0;
        // SAFETY: the seed is as long as the group says.
        let seed =
            unsafe { ffi::copied(ffi::EC_GROUP_get0_seed(group.as_ptr()), ffi::EC_GROUP_get_seed_len(group.as_ptr())) };
        (group.curve_name().and_then(|nid| nid.short_name().ok()), seed)
    }

    /// Its degree, its ASN.1 flag and the form of its points.
    #[method(primitive)]
    fn curve_settings(cx: &mut Cx, _: Value, curve: Mutable<Curve>) -> Vec<c_int> {
        let group = curve.read(cx).0.as_ptr();
        // SAFETY: the group is alive.
        unsafe {
            vec![
                ffi::EC_GROUP_get_degree(group),
                ffi::EC_GROUP_get_asn1_flag(group),
                ffi::EC_GROUP_get_point_conversion_form(group),
            ]
        }
    }

    #[method(primitive)]
    fn curve_configure(cx: &mut Cx, _: Value, curve: Mutable<Curve>, flag: Int, form: Int, seed: Bytes) {
        let group = curve.write(cx).0.as_ptr();
        // SAFETY: the group is alive, and the seed is as long as is claimed.
        unsafe {
            ffi::EC_GROUP_set_asn1_flag(group, flag.0);
            ffi::EC_GROUP_set_point_conversion_form(group, form.0);
            ffi::EC_GROUP_set_seed(group, seed.as_ptr(), seed.len());
        }
    }

    /// The generator, its order and its cofactor.
    #[method(primitive)]
    fn curve_generator(cx: &mut Cx, _: Value, curve: Mutable<Curve>) -> Result<Option<(Bytes, (Big, Big))>> {
        with(cx, curve, GROUP_ERROR, "EC_GROUP_get_order", |curve| {
            // SAFETY: the group is alive, and so is its generator if it has one.
            let generator = match unsafe { ffi::EC_GROUP_get0_generator(curve.0.as_ptr()) } {
                point if point.is_null() => return Ok(None),
                // SAFETY: as above.
                point => unsafe { EcPointRef::from_ptr(point.cast_mut()) },
            };
            let (mut order, mut cofactor, mut scratch) = (BigNum::new()?, BigNum::new()?, BigNumContext::new()?);
            curve.0.order(&mut order, &mut scratch)?;
            // It fails for a cofactor that is unknown, which is then 0.
            let _ = curve.0.cofactor(&mut cofactor, &mut scratch);
            Ok(Some((curve.encode(generator, PointConversionForm::UNCOMPRESSED)?, (Big(order), Big(cofactor)))))
        })
    }

    #[method(primitive)]
    fn curve_set_generator(
        cx: &mut Cx,
        _: Value,
        curve: Mutable<Curve>,
        point: Bytes,
        order: Big,
        cofactor: Big,
    ) -> Result<()> {
        with(cx, curve, GROUP_ERROR, "EC_GROUP_set_generator", |curve| {
            let point = curve.point(&point)?;
            // SAFETY: all are alive, and the group copies them.
            check(unsafe {
                ffi::EC_GROUP_set_generator(curve.0.as_ptr(), point.as_ptr(), order.0.as_ptr(), cofactor.0.as_ptr())
            })
        })
    }

    /// The same point in the form whose first byte is `form`.
    #[method(primitive)]
    fn point_convert(cx: &mut Cx, _: Value, curve: Mutable<Curve>, point: Bytes, form: Int) -> Result<Bytes> {
        let form = match form.0 {
            2 => PointConversionForm::COMPRESSED,
            6 => PointConversionForm::HYBRID,
            _ => PointConversionForm::UNCOMPRESSED,
        };
        with(cx, curve, POINT_ERROR, "EC_POINT_oct2point", |curve| curve.encode(&*curve.point(&point)?, form))
    }

    #[method(primitive)]
    fn point_add(cx: &mut Cx, _: Value, curve: Mutable<Curve>, one: Bytes, other: Bytes) -> Result<Bytes> {
        with(cx, curve, POINT_ERROR, "EC_POINT_add", |curve| {
            let (one, other) = (curve.point(&one)?, curve.point(&other)?);
            curve.compute(|sum, scratch| sum.add(&curve.0, &one, &other, scratch))
        })
    }

    /// `point * factor + generator * offset`
    #[method(primitive)]
    fn point_multiply(
        cx: &mut Cx,
        _: Value,
        curve: Mutable<Curve>,
        point: Bytes,
        factor: Big,
        offset: Maybe<Big>,
    ) -> Result<Bytes> {
        with(cx, curve, POINT_ERROR, "EC_POINT_mul", |curve| {
            let point = curve.point(&point)?;
            let offset = offset.0.as_ref().map_or(null_mut(), |offset| offset.0.as_ptr());
            // SAFETY: all are alive, and both points are of this group.
            curve.compute(|product, scratch| unsafe {
                check(ffi::EC_POINT_mul(
                    curve.0.as_ptr(),
                    product.as_ptr(),
                    offset,
                    point.as_ptr(),
                    factor.0.as_ptr(),
                    scratch.as_ptr(),
                ))
            })
        })
    }

    #[method(primitive)]
    fn point_invert(cx: &mut Cx, _: Value, curve: Mutable<Curve>, point: Bytes) -> Result<Bytes> {
        let curve = curve.read(cx);
        let outcome = curve.compute(|inverse, scratch| {
            *inverse = curve.point(&point)?;
            // SAFETY: all are alive.
            check(unsafe { ffi::EC_POINT_invert(curve.0.as_ptr(), inverse.as_ptr(), scratch.as_ptr()) })
        });
        raising(cx, POINT_ERROR, "EC_POINT_invert", outcome)
    }
}
