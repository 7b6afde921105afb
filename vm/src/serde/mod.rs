//! Conversions through serde.

mod de;
mod ser;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Details;
use crate::{Error, ErrorKind, FromRuby, IntoRuby, Result, Value, Vm};

/// Converts any serde type to and from plain Ruby data. It needs the feature `serde`.
///
/// A struct is a Hash with Symbol keys, and String keys are accepted too. A tuple is an Array. A unit variant is a
/// Symbol, and any other a Hash of one entry. Data from Ruby may be 128 levels deep. An error's message starts with
/// the path to its place, such as `orders[2].total`.
///
/// | From Ruby, also | Reads as |
/// |---|---|
/// | a Struct or a Data | a Hash of its members |
/// | a Set | an Array |
/// | a Time | a `SystemTime`, or else text as in RFC 3339, which `chrono` and `jiff` take |
/// | a BigDecimal | an `f64`, or else its exact digits as text, which `rust_decimal` takes |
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
        self.0.serialize(ser::Writer(vm)).map_err(Fault::into_error)
    }
}

impl<T: DeserializeOwned> FromRuby for Serde<T> {
    fn from_ruby(value: Value, vm: &Vm) -> Result<Self> {
        // Inside the VM, the time limit holds for data that is far larger than its objects.
        vm.enter(|_| Ok(T::deserialize(de::Reader::new(vm, value)).map_err(Fault::into_error)?)).map(Serde)
    }
}

/// Keeps serde's traits off the public error type.
#[derive(Debug)]
struct Fault {
    error: Error,
    /// Innermost first. There is none for a fault of the data as a whole.
    path: Option<Vec<Step>>,
}

#[derive(Debug)]
enum Step {
    Index(usize),
    Key(String),
}

impl Step {
    fn key(vm: &Vm, key: &Value) -> Step {
        const MOST_CHARS: usize = 100;
        let name =
            String::from_ruby(key.clone(), vm).or_else(|_| i64::from_ruby(key.clone(), vm).map(|it| it.to_string()));
        Step::Key(name.map_or("?".into(), |name| name.chars().take(MOST_CHARS).collect()))
    }
}

impl Fault {
    fn in_variant(self, variant: Option<&str>) -> Fault {
        match variant {
            Some(name) => self.at(|| Step::Key(name.into())),
            None => self,
        }
    }

    fn at(mut self, step: impl FnOnce() -> Step) -> Fault {
        if let Some(path) = &mut self.path {
            path.push(step());
        }
        self
    }

    fn into_error(self) -> Error {
        let Some(steps) = self.path.filter(|steps| !steps.is_empty()) else { return self.error };
        let show = |step: &Step| match step {
            Step::Index(index) => format!("[{index}]"),
            Step::Key(name) if !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_') => {
                format!(".{name}")
            }
            Step::Key(name) => format!("[{name:?}]"),
        };
        let path: String = steps.iter().rev().map(show).collect();
        let message = format!("{}: {}", path.trim_start_matches('.'), self.error.message());
        Details { message, ..Details::clone(&self.error.0) }.into_error()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        let path = (error.kind() == ErrorKind::Exception).then(Vec::new);
        Fault { error, path }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.error.fmt(out)
    }
}

impl std::error::Error for Fault {}

impl serde::ser::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Fault {
        Error::new("TypeError", message.to_string()).into()
    }
}

impl serde::de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Fault {
        serde::ser::Error::custom(message)
    }
}
