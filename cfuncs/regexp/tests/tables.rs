//! Compares with CRuby's answers, which `record.rb` has written into the tables in `cases/`.
//!
//! A row is a source, option letters and an encoding, then for a search a subject and an offset, and last the answer.
//! The offset follows `>` for forward, `<` for backward or `=` for anchored. `%0A` is a byte.

use lazuli_regexp::{Matcher, Options, Regexp, Search, Subject};
use lazuli_text::Encoding;

fn decode(field: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (field.as_bytes(), Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        let escaped = rest.get(..2).and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        bytes.push(escaped.filter(|_| byte == b'%').inspect(|_| rest = &rest[2..]).unwrap_or(byte));
    }
    bytes
}

fn options(letters: &str) -> Options {
    let bits = [('i', 1), ('x', 2), ('m', 4), ('f', 16), ('n', 32)];
    Options::from_bits(bits.iter().filter(|bit| letters.contains(bit.0)).map(|bit| bit.1).sum())
}

fn describe(regexp: &Regexp) -> Vec<u8> {
    let time = if regexp.is_linear_time() { "linear" } else { "backtracks" };
    let facts = format!("{} {} {time}", regexp.encoding().name(), regexp.options().bits());
    let mut parts = vec![facts.into_bytes(), regexp.inspect(Encoding::UTF_8), regexp.to_s().to_vec()];
    for name in regexp.names() {
        let groups: Vec<_> = regexp.groups_named(&name.name).iter().map(usize::to_string).collect();
        parts.push([&name.name, &b"="[..], groups.join(",").as_bytes()].concat());
    }
    parts.join(&b' ')
}

/// `offsets` maps the row's byte offsets to the subject's.
fn search(matcher: &mut Matcher, regexp: &Regexp, subject: Subject, from: &str, offsets: &[usize]) -> Vec<u8> {
    let offset = offsets[from[1..].parse::<usize>().unwrap()];
    let search = match &from[..1] {
        "<" => Search::Backward(offset),
        "=" => Search::At(offset),
        _ => Search::Forward(offset),
    };
    let matches = matcher.is_match(regexp, subject, search, &mut || true).unwrap();
    let found = matcher.search(regexp, subject, search, &mut || true).unwrap();
    let Some(captures) = found.filter(|_| matches) else { return if matches { "lost" } else { "nil" }.into() };
    let original = |offset| offsets.partition_point(|&other| other <= offset) - 1;
    let groups = captures
        .iter()
        .map(|group| group.map_or("-".into(), |at| format!("{:?}", original(at.start)..original(at.end))));
    groups.collect::<Vec<_>>().join(" ").into()
}

fn widen(text: &[u8]) -> Vec<u8> {
    str::from_utf8(text).unwrap().chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect()
}

/// The answer of each engine that can take the row.
fn answers(matcher: &mut Matcher, row: &[&str]) -> Vec<Vec<u8>> {
    let (source, encoding) = (decode(row[0]), Encoding::find(row[2].as_bytes()).unwrap());
    let regexp = match Regexp::new(&source, encoding, options(row[1])) {
        Ok(regexp) => regexp,
        Err(error) => return vec![format!("error: {error}").into()],
    };
    let [_, _, _, text, from] = *row else { return vec![describe(&regexp)] };
    let text = decode(text);
    let same: Vec<_> = (0..=text.len()).collect();
    // The first round may go to the backtracker. Then PCRE2 interprets some, and the last are JIT-compiled.
    let mut answers = vec![search(matcher, &regexp, Subject::new(&text, encoding), from, &same)];
    regexp.end_trials();
    answers.extend((0..6).map(|_| search(matcher, &regexp, Subject::new(&text, encoding), from, &same)));
    // UTF-32 always goes to the backtracker.
    let wide = Encoding::find(b"UTF-32LE").unwrap();
    if encoding == Encoding::UTF_8
        && let Ok(regexp) = Regexp::new(&widen(&source), wide, options(row[1]))
    {
        let letters = str::from_utf8(&text).unwrap();
        let offsets: Vec<_> =
            same.iter().map(|&at| letters[..letters.ceil_char_boundary(at)].chars().count() * 4).collect();
        answers.push(search(matcher, &regexp, Subject::new(&widen(&text), wide), from, &offsets));
    }
    answers
}

#[test]
fn answers_as_cruby_does() {
    let mut matcher = Matcher::new();
    let mut failures = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        for line in std::fs::read_to_string(entry.unwrap().path()).unwrap().lines() {
            let row: Vec<_> = line.split('\t').collect();
            let (expected, row) = row.split_last().unwrap();
            let answers = answers(&mut matcher, row);
            if let Some(round) = answers.iter().position(|answer| *answer != decode(expected)) {
                failures.push(format!("{line}\tbut round {round} gave {}", String::from_utf8_lossy(&answers[round])));
            }
        }
    }
    assert!(failures.is_empty(), "{} rows differ:\n{}", failures.len(), failures.join("\n"));
}
