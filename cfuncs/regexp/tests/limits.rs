//! Long subjects, runaway patterns and bad input. Work is counted in polls, never in time.

use lazuli_regexp::{MatchError, Matcher, Options, Regexp, Search, Subject, escape};
use lazuli_text::Encoding;

type Groups = Vec<Option<std::ops::Range<usize>>>;

fn regexp(source: &str) -> Regexp {
    Regexp::new(source.as_bytes(), Encoding::UTF_8, Options::NONE).unwrap()
}

fn run(source: &str, text: &str, search: Search, mut polls: usize) -> Result<Option<Groups>, MatchError> {
    let mut poll = || {
        polls -= 1;
        polls > 0
    };
    let mut matcher = Matcher::new();
    let found = matcher.search(&regexp(source), Subject::new(text.as_bytes(), Encoding::UTF_8), search, &mut poll)?;
    Ok(found.map(|captures| captures.iter().collect()))
}

#[test]
fn near_misses_take_linear_time() {
    let text = "a".repeat(30_000) + "!";
    for source in [r"^(a*)*$", r"^(a|aa)+$", r"(?:a|a)*\d", r"^(?:(?=a*)a|a)*$", r"^(?:(?>a*)b|a|a)*$", r"^(\w+\s?)+$"]
    {
        assert_eq!(run(source, &text, Search::Forward(0), 200), Ok(None), "{source}");
        assert_eq!(run(source, &text, Search::Backward(text.len()), 500), Ok(None), "{source}");
    }
}

#[test]
fn rescanning_takes_linear_time_and_can_be_interrupted() {
    let text = "q".repeat(200_000) + "z!";
    for source in [r"\A.*q.*z\z", r"q.*q.*z\z", r"^q*?(?>q*q*)$", r"^q*?(?!q*q*)$", r"q[^z]*z\z", r"^q*?(?>(q*))$"] {
        assert_eq!(run(source, &text, Search::Forward(0), 2000), Ok(None), "{source}");
        assert_eq!(run(source, &text, Search::Forward(0), 3), Err(MatchError::Interrupted), "{source}");
    }
    assert_eq!(run(r"(q).*\1.*z\z", &text, Search::Forward(0), 9), Err(MatchError::Interrupted));
}

#[test]
fn a_search_for_an_ending_looks_only_there() {
    let text = "é ".repeat(100_000);
    assert_eq!(run(r"\s\z", &text, Search::Forward(0), 1), Ok(Some(vec![Some(299_999..300_000)])));
    assert_eq!(run(r"(?:é.|x)\Z", &(text + "\n"), Search::Forward(0), 1), Ok(Some(vec![Some(299_997..300_000)])));
}

#[test]
fn captures_survive_the_change_of_engine() {
    let text = "a".repeat(5000) + "!\naaa";
    assert_eq!(run("^(a*)*$", &text, Search::Forward(0), 200), Ok(Some(vec![Some(5002..5005), Some(5005..5005)])));
}

#[test]
fn runaway_matches_can_be_interrupted() {
    let text = "a".repeat(60) + "!";
    assert_eq!(run(r"^(a|aa)+\1$", &text, Search::Forward(0), 20), Err(MatchError::Interrupted));
    assert_eq!(run(r"^(a|aa)+\1$", &text[32..], Search::Forward(0), 2000), Ok(None));
}

#[test]
fn long_matches_find_enough_stack() {
    for len in [40_000, 400_000] {
        for source in [r"\A(a|é)*\z", r"\A((((((a|é))))))*\1?\z"] {
            let found = run(source, &"aé".repeat(len / 2), Search::Forward(0), usize::MAX).unwrap().unwrap();
            assert_eq!(found[0], Some(0..len / 2 * 3));
        }
    }
}

#[test]
fn matches_are_found_across_windows() {
    for padding in (160..180).chain(500..520).chain([30_000]) {
        let text = "あ".repeat(padding) + "x12";
        let end = text.len();
        for (source, len) in [(r"\w\d+", 3), (r"x\d+", 3), ("x12", 3), ("(?<=2)", 0), ("$", 0), (r".\w+", 6)] {
            assert_eq!(run(source, &text, Search::Forward(1), 99), Ok(Some(vec![Some(end - len..end)])), "{source}");
        }
    }
}

#[test]
fn patterns_too_large_for_pcre2_still_match() {
    let words: Vec<_> = (0..20_000).map(|number| format!("w{number}x")).collect();
    assert_eq!(run(&words.join("|"), "- w19999x", Search::Forward(0), 99), Ok(Some(vec![Some(2..9)])));
    assert_eq!(run("a{70000}", &"a".repeat(70_001), Search::At(1), 99), Ok(Some(vec![Some(1..70_001)])));
}

#[test]
fn deep_nesting_is_an_error() {
    for piece in ["(", "[", "(?i)", "a", "(?:a|"] {
        let source =
            if piece.starts_with('a') { "a".to_owned() + &"{1}".repeat(100_000) } else { piece.repeat(100_000) };
        let error = Regexp::new(source.as_bytes(), Encoding::UTF_8, Options::NONE).unwrap_err();
        assert_eq!(error.to_string(), "parse depth limit over");
    }
}

#[test]
fn unusable_subjects_are_errors() {
    let mut matcher = Matcher::new();
    let mut test = |source, bytes, encoding| {
        matcher.is_match(&regexp(source), Subject::new(bytes, encoding), Search::Forward(0), &mut || true)
    };
    assert_eq!(test(".", b"\xE3", Encoding::UTF_8), Err(MatchError::BrokenSubject));
    assert_eq!(test("é", b"\xE3", Encoding::BINARY), Err(MatchError::IncompatibleEncoding));
    assert_eq!(test("é", b"e", Encoding::BINARY), Ok(false));
    let greek = Encoding::find(b"ISO-8859-7").unwrap();
    assert_eq!(test(r"(?i)\w.", b"a\xE3", greek), Ok(true));
    assert_eq!(test(r"\b", b"\xE3", greek), Ok(true));
}

#[test]
fn one_regexp_serves_many_encodings_and_reports_its_growth() {
    let (regexp, mut matcher) = (regexp(r"\A.\z"), Matcher::new());
    for (encoding, matches) in [(Encoding::UTF_8, true), (Encoding::BINARY, false), (Encoding::EUC_JP, true)] {
        let before = regexp.heap_size();
        let subject = Subject::new(b"\xC3\xA9", encoding);
        assert_eq!(matcher.is_match(&regexp, subject, Search::At(0), &mut || true), Ok(matches));
        assert!(regexp.heap_size() > before);
    }
    std::thread::spawn(move || drop((regexp, matcher))).join().unwrap();
}

#[test]
fn escaped_text_matches_itself() {
    assert_eq!(escape(b"1+1 = [2]\n", Encoding::UTF_8), br"1\+1\ =\ \[2\]\n");
    let text: String = ('\0'..='\u{100}').collect();
    let source = String::from_utf8(escape(text.as_bytes(), Encoding::UTF_8)).unwrap();
    assert_eq!(run(&format!("(?x){source}"), &text, Search::At(0), 9), Ok(Some(vec![Some(0..text.len())])));
}

#[test]
fn no_jumble_of_syntax_panics() {
    let pieces = r"( ( ) ) ) (? (?<n> (?<= (?<! (?= (?~ (?> (?( (?i) [ [^ ] [: :] && - | * + ? {2} {,3} { } \ \k< \g< \g<0> \g<1> \1 \k<1+1> n 1 > \K \G \b \p{ \u{ \x \M- \c é ß a a . ^ $";
    let pieces: Vec<_> = pieces.split(' ').collect();
    let (mut seed, mut matcher) = (1u64, Matcher::new());
    let mut random = |bound: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % bound
    };
    for _ in 0..30_000 {
        let source: String = (0..random(9)).map(|_| pieces[random(pieces.len())]).collect();
        let encoding = [Encoding::UTF_8, Encoding::BINARY, Encoding::WINDOWS_31J][random(3)];
        let Ok(regexp) = Regexp::new(source.as_bytes(), encoding, Options::from_bits(random(8) as u32)) else {
            continue;
        };
        regexp.to_s();
        let search = [Search::Forward, Search::Backward, Search::At][random(3)](random(9));
        _ = matcher.search(&regexp, Subject::new("aaéßn".as_bytes(), encoding), search, &mut || false);
    }
}
