//! Why a conversion stopped, with all that its exception and `primitive_errinfo` report.

use super::route::Step;
use crate::Encoding;
use crate::dump::dump;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FailureKind {
    /// `Encoding::InvalidByteSequenceError`.
    Invalid,
    /// `Encoding::InvalidByteSequenceError` for input that ends inside a character.
    Incomplete,
    /// `Encoding::UndefinedConversionError`.
    Undefined,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// The two ends of the link that failed, which may be in the middle of the conversion.
    pub source: Encoding,
    pub destination: Encoding,
    /// `error_bytes` or `error_char`, in `source`.
    pub bytes: Vec<u8>,
    /// `readagain_bytes`. They have not been consumed.
    pub read_again: Vec<u8>,
    path: Vec<Encoding>,
}

impl Failure {
    pub(super) fn new(kind: FailureKind, steps: &[Step], at: usize, bytes: &[u8], read_again: &[u8]) -> Box<Self> {
        Box::new(Self {
            kind,
            source: steps[at].from,
            destination: steps[at].to,
            bytes: bytes.to_vec(),
            read_again: read_again.to_vec(),
            path: steps.iter().take(1).map(|step| step.from).chain(steps.iter().map(|step| step.to)).collect(),
        })
    }

    /// The exception's message.
    pub fn message(&self) -> String {
        let quote = |bytes| String::from_utf8_lossy(&dump(bytes, Encoding::BINARY)).into_owned();
        let (bytes, source, destination) = (quote(&self.bytes), spelling(self.source), spelling(self.destination));
        match self.kind {
            FailureKind::Incomplete => format!("incomplete {bytes} on {source}"),
            FailureKind::Invalid if self.read_again.is_empty() => format!("{bytes} on {source}"),
            FailureKind::Invalid => format!("{bytes} followed by {} on {source}", quote(&self.read_again)),
            FailureKind::Undefined => {
                let code_point = self.source.decode(&self.bytes).filter(|_| self.source == Encoding::UTF_8);
                let shown = code_point.map_or(bytes, |(code, _)| format!("U+{code:04X}"));
                if self.path.len() == 2 && source == self.source.name() && destination == self.destination.name() {
                    return format!("{shown} from {source} to {destination}");
                }
                let rest: String = self.path[1..].iter().map(|&next| format!(" to {}", spelling(next))).collect();
                format!("{shown} to {destination} in conversion from {}{rest}", self.path[0].name())
            }
        }
    }
}

/// CRuby's converters have names of their own, some in capitals.
fn spelling(encoding: Encoding) -> String {
    let name = encoding.name();
    let is_capitalized = encoding.is_single_byte() && (name.starts_with("Windows") || name.starts_with("mac"));
    if is_capitalized { name.to_ascii_uppercase() } else { name.into() }
}
