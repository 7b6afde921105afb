//! Fuzz targets for the parsers that Lazuli has of its own. `docs/internals/fuzzing.md` says how to run them.
//!
//! A target is a function in `targets/NAME.rb`, which reaches its parser as a script does. `inputs/NAME.rb` has its
//! seeds and its dictionary. Both are read when a [`Target`] is made, so changing them needs no build.

mod coverage;

use std::path::Path;
use std::time::Duration;

use lazuli::{Bytes, ErrorKind, Vm};

pub const NAMES: [&str; 10] =
    ["defaults", "regexp", "format", "pack", "marshal", "numbers", "dates", "decimals", "json", "yaml"];

const MEMORY_LIMIT: usize = 32 << 20;

/// An input that takes this long has hung.
const HANG: Duration = Duration::from_secs(20);

/// The time for an input that may rightly take minutes, such as `Rational("1e99999999")`. It only has to stop.
const BRIEF: Duration = Duration::from_millis(10);

/// Marshal data can change classes, so a VM drifts from the fresh one in which a fault is replayed.
const INPUTS_PER_VM: u32 = 20_000;

pub struct Target {
    name: String,
    vm: Vm,
    inputs_left: u32,
}

impl Target {
    pub fn new(name: &str) -> Target {
        assert!(NAMES.contains(&name), "the targets are {NAMES:?}");
        let builder = Vm::builder().no_jit().memory_limit(MEMORY_LIMIT).stderr(std::io::sink());
        let vm = builder.build().unwrap();
        vm.define_function("reached", |_, place: i64| {
            coverage::count(place);
            Ok(())
        })
        .unwrap();
        load(&vm, "harness.rb");
        load(&vm, &format!("targets/{name}.rb"));
        Target { name: name.into(), vm, inputs_left: INPUTS_PER_VM }
    }

    /// Panics if the input shows a fault.
    pub fn run(&mut self, input: &[u8]) {
        if self.inputs_left == 0 {
            *self = Target::new(&self.name);
        }
        self.inputs_left -= 1;
        let may_be_slow = has_huge_number(input, if self.name == "format" { b"eE." } else { b"eE" });
        self.vm.set_time_limit(Some(if may_be_slow { BRIEF } else { HANG })).unwrap();
        let Err(error) = self.vm.call_function::<()>("run", Bytes(input.into())) else { return };
        match error.kind() {
            ErrorKind::MemoryLimit => {}
            ErrorKind::TimeLimit if may_be_slow => {}
            _ => panic!("{} on \"{}\": {error:?}", self.name, input.escape_ascii()),
        }
    }

    /// The seeds, and the words of the dictionary.
    pub fn inputs(&self) -> [Vec<Vec<u8>>; 2] {
        load(&self.vm, &format!("inputs/{}.rb", self.name));
        ["SEEDS", "WORDS"]
            .map(|list| self.vm.constant::<Vec<Bytes>>(list).unwrap().into_iter().map(|it| it.0).collect())
    }
}

fn load(vm: &Vm, file: &str) {
    let source = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    vm.compile(&source, file).and_then(|script| vm.run::<()>(&script)).unwrap();
}

/// Whether five digits or more follow one of the `markers` of an exponent or a precision.
fn has_huge_number(input: &[u8], markers: &[u8]) -> bool {
    let digits = |rest: &[u8]| {
        let number = rest.iter().skip_while(|byte| b"+-".contains(byte)).filter(|&&byte| byte != b'_');
        number.take_while(|byte| byte.is_ascii_digit()).count()
    };
    input.iter().enumerate().any(|(at, byte)| markers.contains(byte) && digits(&input[at + 1..]) >= 5)
}
