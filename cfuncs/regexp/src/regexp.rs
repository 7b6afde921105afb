//! A checked pattern, what Ruby can ask about it, and its program for each kind of subject.

use std::cell::{Cell, OnceCell};

use lazuli_text::{Encoding, Pace, Validity};

use crate::program::Program;
use crate::{Allowance, Error, MatchError, Name, Options, Subject, Warning, syntax};

/// A regular expression. It compiles itself as it is used, so it is `Send` but not `Sync`.
pub struct Regexp {
    ascii: OnceCell<Box<Program>>,
    others: OnceCell<Box<Variant>>,
    /// The tree from checking the pattern, and the encoding that it is in, until a program takes it.
    parsed: Cell<Option<Box<(syntax::Tree, Encoding)>>>,
    source: Box<[u8]>,
    /// What `to_s` gives, which may take a parse. A regexp that is interpolated is asked again and again.
    pub(crate) as_group: OnceCell<Box<[u8]>>,
    names: Box<[Name]>,
    groups: usize,
    encoding: Encoding,
    options: Options,
    linear: bool,
    /// Of its allowance, which holds for reading it in other encodings too.
    most_bytes: usize,
    expected_size: usize,
}

/// A list of the programs for subjects beyond ASCII. It seldom has more than UTF-8's.
struct Variant {
    encoding: Encoding,
    program: Program,
    next: OnceCell<Box<Variant>>,
}

impl Regexp {
    /// `encoding` is that of the source string, or for a literal that of its script or its `u`, `e` or `s`.
    pub fn new(source: &[u8], encoding: Encoding, options: Options) -> Result<Self, Error> {
        Self::with_warnings(source, encoding, options, &mut Vec::new(), Allowance::UNLIMITED)
    }

    /// `new`, which adds to `warnings` even if it then fails.
    pub fn with_warnings(
        source: &[u8],
        encoding: Encoding,
        options: Options,
        warnings: &mut Vec<Warning>,
        mut allowance: Allowance,
    ) -> Result<Self, Error> {
        // Finding the encoding reads the whole source too.
        allowance.clone().spend(source.len(), crate::allowance::BYTES_PER_SOURCE_BYTE)?;
        let fixed = syntax::encoding_of(source, encoding, options)?;
        // Byte escapes must make characters of the source's encoding even where they fix nothing.
        let narrowed = if options.contains(Options::NO_ENCODING) { Encoding::BINARY } else { encoding };
        let parsed_as = fixed.unwrap_or(if has_byte_escape(source) { narrowed } else { Encoding::US_ASCII });
        let tree = syntax::parse(source, parsed_as, options, warnings, &mut allowance)?;
        Ok(Self {
            ascii: OnceCell::new(),
            as_group: OnceCell::new(),
            others: OnceCell::new(),
            source: source.into(),
            most_bytes: allowance.most_bytes,
            expected_size: allowance.spent,
            groups: tree.groups,
            linear: tree.is_linear(),
            names: tree.names.clone().into(),
            parsed: Cell::new(Some(Box::new((tree, parsed_as)))),
            encoding: fixed.unwrap_or(Encoding::US_ASCII),
            options: options.with(Options::FIXED_ENCODING, fixed.is_some()),
        })
    }

    /// Frees what was kept so that the first search need not parse the pattern again.
    pub fn shrink(&self) {
        self.parsed.take();
    }

    pub fn source(&self) -> &[u8] {
        &self.source
    }

    /// `Regexp#options`, which includes `FIXED_ENCODING` if the source called for it.
    pub fn options(&self) -> Options {
        self.options
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    pub fn is_fixed_encoding(&self) -> bool {
        self.options.contains(Options::FIXED_ENCODING)
    }

    /// The number of capturing groups, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.groups
    }

    /// In the order they first appear.
    pub fn names(&self) -> &[Name] {
        &self.names
    }

    /// The numbers of the groups called `name`, ascending. It is empty if there are none.
    pub fn groups_named(&self, name: &[u8]) -> &[usize] {
        self.names.iter().find(|entry| *entry.name == *name).map_or(&[], |entry| &entry.groups)
    }

    /// `Regexp.linear_time?`
    pub fn is_linear_time(&self) -> bool {
        self.linear
    }

    /// Roughly how many bytes dropping this would free. It grows as programs are compiled.
    pub fn heap_size(&self) -> usize {
        self.source.len() + size_of_val(&self.names[..]) + self.programs().map(Program::size).sum::<usize>()
    }

    /// What `heap_size` may grow to, if it was made under a limit.
    pub fn expected_size(&self) -> Option<usize> {
        (self.most_bytes != usize::MAX).then_some(self.expected_size)
    }

    /// Sends even short searches to PCRE2 from now on, for the kinds of subject that it has had. For tests.
    #[doc(hidden)]
    pub fn end_trials(&self) {
        self.programs().for_each(Program::end_trial);
    }

    fn programs(&self) -> impl Iterator<Item = &Program> {
        let variants = std::iter::successors(self.others.get(), |variant| variant.next.get());
        variants.map(|variant| &variant.program).chain(self.ascii.get().map(Box::as_ref))
    }

    #[inline(always)]
    pub(crate) fn program(&self, subject: Subject) -> Result<&Program, MatchError> {
        match (subject.validity, self.ascii.get(), self.others.get()) {
            (Validity::Ascii, Some(program), _) => Ok(program),
            (Validity::Valid, _, Some(first)) if first.encoding == subject.encoding => Ok(&first.program),
            _ => self.find_program(subject.encoding, subject.validity),
        }
    }

    /// For its source, or a part of that.
    pub(crate) fn parse_again(
        &self,
        source: &[u8],
        encoding: Encoding,
        options: Options,
    ) -> Result<syntax::Tree, Error> {
        let mut allowance = Allowance::new(self.most_bytes, Pace::UNSTOPPABLE);
        syntax::parse(source, encoding, options, &mut Vec::new(), &mut allowance)
    }

    #[cold]
    fn find_program(&self, encoding: Encoding, validity: Validity) -> Result<&Program, MatchError> {
        let ascii = validity == Validity::Ascii;
        let compatible = match () {
            _ if validity == Validity::Broken => return Err(MatchError::BrokenSubject),
            _ if ascii => self.encoding.is_ascii_compatible(),
            _ => encoding == self.encoding || encoding.is_ascii_compatible() && !self.is_fixed_encoding(),
        };
        if !compatible {
            return Err(MatchError::IncompatibleEncoding);
        }
        let parse = |encoding| match self.parsed.take() {
            Some(parsed) if parsed.1 == encoding => Ok(parsed.0),
            _ => self.parse_again(&self.source, encoding, self.options),
        };
        let build = |encoding| match parse(encoding) {
            Ok(tree) => Ok(Program::new(tree, encoding, ascii)),
            Err(error) => Err(MatchError::Pattern(Box::new(error))),
        };
        if ascii {
            let program = build(self.encoding)?;
            return Ok(self.ascii.get_or_init(|| Box::new(program)));
        }
        let mut slot = &self.others;
        while let Some(variant) = slot.get() {
            if variant.encoding == encoding {
                return Ok(&variant.program);
            }
            slot = &variant.next;
        }
        let variant = Variant { encoding, program: build(encoding)?, next: OnceCell::new() };
        Ok(&slot.get_or_init(|| Box::new(variant)).program)
    }
}

/// Whether the source may spell a byte above ASCII.
fn has_byte_escape(source: &[u8]) -> bool {
    source.windows(2).any(|pair| matches!(pair, [b'\\', b'x' | b'M' | b'2' | b'3']))
}

impl std::fmt::Debug for Regexp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.inspect(Encoding::UTF_8)))
    }
}
