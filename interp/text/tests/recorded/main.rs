//! Compares the crate with answers recorded from CRuby.
//!
//! A row of `cases/*.tsv` is an operation, its arguments and the answer, each escaped as by `String#dump`. To add one,
//! end it with a tab and run `record.rb`.

mod answers;

use lazuli_text::transcode::{Converter, Options};
use lazuli_text::{Encoding, Validity, dump};

#[test]
fn answers_match_cruby() {
    let unescape = |field| dump::undump(format!("\"{field}\"").as_bytes(), Encoding::BINARY).unwrap().0;
    let mut failures = Vec::new();
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorded/cases")).unwrap() {
        for row in std::fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let mut fields: Vec<_> = row.split('\t').map(String::from).map(unescape).collect();
            let expected = fields.pop().unwrap();
            let actual = answers::answer(&fields).unwrap_or_else(|error| format!("error: {error}").into());
            if actual != expected {
                failures.push(format!("{row}\tgot {}", actual.escape_ascii()));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// Short strings of the bytes at which the encodings' rules change, the same on every run.
fn awkward_strings() -> impl Iterator<Item = Vec<u8>> {
    const BYTES: &[u8] = b"\0\n\x1B$(0@Ba\x80\x81\x8E\x8F\x92\xA1\xA4\xB0\xC3\xD8\xDC\xE3\xED\xF0\xFE\xFF";
    let mut state = 1_u64;
    let mut next = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        BYTES[(state >> 33) as usize % BYTES.len()]
    };
    (0..600).map(move |index| (0..index % 12).map(|_| next()).collect())
}

#[test]
fn offsets_agree_with_stepping() {
    for encoding in Encoding::all() {
        for bytes in awkward_strings().chain(["aé漢😀".repeat(5).into_bytes()]) {
            let mut starts = vec![0];
            encoding.chars(&bytes).for_each(|(unit, _)| starts.push(starts[starts.len() - 1] + unit.len()));
            for validity in [Validity::Unknown, encoding.validity(&bytes)] {
                assert_eq!(encoding.char_count(&bytes, validity), starts.len() - 1);
                for index in 0..=starts.len() {
                    assert_eq!(encoding.char_offset(&bytes, validity, index), starts.get(index).copied());
                }
            }
            for at in 0..=bytes.len() {
                let start = starts.iter().rfind(|&&start| start <= at);
                assert_eq!(Some(&encoding.char_start(&bytes, at)), start, "{} {bytes:X?} {at}", encoding.name());
            }
        }
    }
}

#[test]
fn conversion_does_not_depend_on_how_input_is_split() {
    let options = Options { replace_invalid: true, replace_undefined: true, ..Options::default() };
    for converter in Encoding::all().filter_map(|source| Converter::new(source, Encoding::UTF_16LE, options.clone())) {
        for bytes in awkward_strings() {
            let [whole, split] = [usize::MAX, 1].map(|size| {
                let (mut converter, mut out) = (converter.clone(), Vec::new());
                bytes.chunks(size).for_each(|mut chunk| converter.convert(&mut chunk, &mut out, true).unwrap());
                converter.convert(&mut &[][..], &mut out, false).unwrap();
                out
            });
            assert_eq!(whole, split, "{:?} {bytes:X?}", converter.path().next());
        }
    }
}

#[test]
fn broken_text_does_not_panic() {
    for encoding in Encoding::all() {
        for bytes in awkward_strings() {
            for operation in ["inspect", "dump", "undump", "succ", "scrub", "graphemes", "swapcase", "squeeze"] {
                let _ = answers::answer(&[operation.into(), bytes.clone(), encoding.name().into(), Vec::new()]);
            }
        }
    }
}
