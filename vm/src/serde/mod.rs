//! Conversions through serde.

mod de;
mod ser;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, FromRuby, IntoRuby, Result, Value, Vm};

/// Converts any serde type to and from plain Ruby data. It needs the feature `serde`.
///
/// A struct is a Hash with Symbol keys, and String keys are accepted too. A tuple is an Array. A unit variant is a
/// Symbol, and any other a Hash of one entry. Data from Ruby may be 128 levels deep.
///
/// ```
/// use lazuli::Serde;
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order {
///     total: u32,
/// }
///
/// # let vm = lazuli::Vm::new()?;
/// let discount = vm.eval("->(order) { order.merge(total: order[:total] - 5) }")?;
/// let Serde(order): Serde<Order> = vm.call_proc(&discount, Serde(Order { total: 30 }))?;
/// assert_eq!(order.total, 25);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Serde<T>(pub T);

impl<T: Serialize> IntoRuby for Serde<T> {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        self.0.serialize(ser::Writer(vm)).map_err(|it| it.0)
    }
}

impl<T: DeserializeOwned> FromRuby for Serde<T> {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        // Inside the VM, the time limit holds for data that is far larger than its objects.
        vm.enter(|_| Ok(T::deserialize(de::Reader::new(vm, value)).map_err(|it| it.0)?)).map(Serde)
    }
}

/// Keeps serde's traits off the public error type.
#[derive(Debug)]
struct Fault(Error);

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault(error)
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Fault {
        Fault(Error::new("TypeError", message.to_string()))
    }
}

impl serde::de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Fault {
        serde::ser::Error::custom(message)
    }
}
