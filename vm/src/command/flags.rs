//! The flags of the command line, of `RUBYOPT` and of a script's `#!` line.

use std::collections::VecDeque;

use lazuli_cfuncs::loading::Program;
use lazuli_interp::{Encoding, GcConfig, Value};

use super::jit::JitFlags;
use super::profile::ProfileFlags;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Request {
    #[default]
    Run,
    Repl,
    Help,
    Version,
    VersionAndRun,
}

#[derive(Default)]
pub struct Flags {
    pub request: Request,
    pub script: Option<Vec<u8>>,
    /// The code of every `-e`.
    pub lines: Vec<u8>,
    pub program: Program,
    pub jit: JitFlags,
    pub profile: ProfileFlags,
    pub gc: GcConfig,
    pub shows_gc_stats: bool,
    pub prefers_builtin: bool,
    pub omits_did_you_mean: bool,
    pub omits_gems: bool,
    pub verbose: Value,
    pub frozen_string_literal: Option<bool>,
    searches_for_script: bool,
    ignores_rubyopt: bool,
    /// The external and the internal one, once they are given.
    encodings: [Option<String>; 2],
    /// The letters given of `a`, `l`, `n`, `p`, `s` and `x`.
    switches: String,
}

type Words = VecDeque<Vec<u8>>;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A Ruby literal for `text`.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

fn invalid(flag: &str) -> String {
    format!("invalid option {flag}  (-h will show valid options) (RuntimeError)")
}

fn search_for_script(name: Vec<u8>) -> Vec<u8> {
    let folders = ["RUBYPATH", "PATH"].map(|variable| std::env::var(variable).unwrap_or_default()).join(":");
    let mut places = folders.split(':').filter(|it| !it.is_empty()).map(|folder| format!("{folder}/{}", text(&name)));
    places.find(|place| !name.contains(&b'/') && std::path::Path::new(place).is_file()).map_or(name.clone(), Into::into)
}

impl Flags {
    /// The first word is the name that the command was started by. To `ruby`, `run` and `repl` are files.
    pub fn parse(words: impl Iterator<Item = Vec<u8>>) -> Result<Flags, String> {
        let mut words: Words = words.collect();
        let is_ruby = words.pop_front().is_some_and(|name| name == b"ruby" || name.ends_with(b"/ruby"));
        let verb = words.pop_front_if(|word| !is_ruby && (word == b"run" || word == b"repl"));
        let mut flags = Flags { verbose: Value::FALSE, ..Flags::default() };
        flags.read_leading(&mut words.clone(), true)?;
        // The command line has the last word, but it also says whether RUBYOPT counts.
        let from_environment = std::env::var("RUBYOPT").ok().filter(|_| !flags.ignores_rubyopt);
        flags = Flags { verbose: Value::FALSE, ..Flags::default() };
        flags.read_rubyopt(&from_environment.unwrap_or_default())?;
        let Program { load_path, requires, .. } = &mut flags.program;
        let (mut load_path, mut requires) = (std::mem::take(load_path), std::mem::take(requires));
        flags.encodings = Default::default();
        flags.read_leading(&mut words, false)?;
        load_path.extend(std::env::var("RUBYLIB").iter().flat_map(|it| it.split_terminator(':')).map(String::from));
        flags.program.load_path.append(&mut load_path);
        flags.program.requires.append(&mut requires);
        flags.script = if flags.lines.is_empty() { words.pop_front() } else { None };
        if flags.searches_for_script {
            flags.script = flags.script.map(search_for_script);
        }
        flags.program.arguments = words.into();
        if verb.is_some_and(|it| it == b"repl") && matches!(flags.request, Request::Run | Request::VersionAndRun) {
            flags.request = Request::Repl;
        }
        Ok(flags)
    }

    /// Whether no flag says what to do with a program's text.
    pub fn allows_repl(&self) -> bool {
        self.switches.is_empty() && !self.program.only_checks_syntax
    }

    fn read_rubyopt(&mut self, options: &str) -> Result<(), String> {
        let mut words: Words = options.split_whitespace().map(Into::into).collect();
        while let Some(word) = words.pop_front() {
            let word = if word.starts_with(b"-") { word } else { [b"-", &word[..]].concat() };
            let is_refused = word.get(1).is_some_and(|letter| b"0CFSXacehilnpsxy".contains(letter));
            if is_refused || [&b"--version"[..], b"--copyright", b"--help", b"--dump", b"--yydebug"].contains(&&*word) {
                return Err(format!("invalid switch in RUBYOPT: {} (RuntimeError)", text(&word)));
            }
            self.read_flag(&word, &mut words, false)?;
        }
        Ok(())
    }

    /// Takes the flags off the front of `words`. A trial changes nothing outside `self`.
    fn read_leading(&mut self, words: &mut Words, is_trial: bool) -> Result<(), String> {
        while let Some(word) = words.pop_front_if(|word| word.len() > 1 && word[0] == b'-').filter(|it| it != b"--") {
            self.read_flag(&word, words, is_trial)?;
        }
        Ok(())
    }

    fn read_flag(&mut self, word: &[u8], words: &mut Words, is_trial: bool) -> Result<(), String> {
        if word.starts_with(b"--") {
            return self.read_long(&text(word), words);
        }
        let mut rest = &word[1..];
        while let Some(&letter) = rest.split_off_first() {
            // A folder may follow `-x` at once.
            let letter = if letter == b'x' && !rest.is_empty() { (self.switches.push('x'), b'C').1 } else { letter };
            if !b"eIrCXE".contains(&letter) {
                self.read_switch(letter, &mut rest)?;
                continue;
            }
            let value = if rest.is_empty() { words.pop_front() } else { Some(std::mem::take(&mut rest).into()) };
            let value = value.ok_or_else(|| format!("missing argument for -{} (RuntimeError)", letter as char))?;
            match letter {
                b'e' => self.lines.extend(value.iter().chain(b"\n")),
                b'I' => self.program.load_path.extend(text(&value).split(':').map(String::from)),
                b'r' => self.program.requires.push(text(&value)),
                b'E' => self.set_encodings("-E", &text(&value))?,
                _ if is_trial => {}
                _ => std::env::set_current_dir(text(&value))
                    .map_err(|_| format!("Can't chdir to {} (fatal)", text(&value)))?,
            }
        }
        Ok(())
    }

    /// A letter that needs no value, though some take one from `rest`.
    fn read_switch(&mut self, letter: u8, rest: &mut &[u8]) -> Result<(), String> {
        match letter {
            b'h' => self.request = Request::Help,
            b'v' => {
                self.request = Request::VersionAndRun;
                self.set_verbosity(b'2');
            }
            b'w' => self.set_verbosity(b'2'),
            b'W' if rest.starts_with(b":") => {
                let name = text(&std::mem::take(rest)[1..]);
                let (category, is_on) = name.strip_prefix("no-").map_or((&*name, true), |it| (it, false));
                let complaint = quoted(&format!("vm: warning: unknown warning category: '{category}'"));
                self.set(format!("(Warning[:{}] = {is_on}) rescue warn({complaint})", quoted(category)));
            }
            b'W' if rest.first().is_some_and(u8::is_ascii_digit) => {
                self.set_verbosity(rest.split_off_first().copied().unwrap_or_default());
            }
            b'W' => self.set_verbosity(b'2'),
            b'c' => self.program.only_checks_syntax = true,
            b'd' => self.set("$DEBUG = $VERBOSE = true".into()),
            b'U' => self.set_encodings("-U", ":UTF-8")?,
            b'F' => self.set(format!("$; = Regexp.new({})", quoted(&text(std::mem::take(rest))))),
            b'i' => self.set(format!("ARGF.inplace_mode = {}", quoted(&text(std::mem::take(rest))))),
            b'0' => {
                let digits = rest.iter().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
                let code = rest.split_off(..digits).and_then(|it| u32::from_str_radix(&text(it), 8).ok());
                self.set(match code {
                    Some(0) => "$/ = ''".into(),
                    Some(256..) => "$/ = nil".into(),
                    _ => format!("$/ = {}.chr", code.unwrap_or(0)),
                });
            }
            b'K' => {
                let name = match rest.split_off_first().map(u8::to_ascii_lowercase) {
                    Some(b'a' | b'n') => "BINARY",
                    Some(b'e') => "EUC-JP",
                    Some(b's') => "Windows-31J",
                    Some(b'u') => "UTF-8",
                    _ => return Ok(()),
                };
                self.program.encoding = Encoding::find(name.as_bytes());
                self.set(format!("Encoding.default_external = '{name}'"));
            }
            b'p' => self.switches.push_str("np"),
            b'S' => self.searches_for_script = true,
            b'a' | b'l' | b'n' | b's' | b'x' => self.switches.push(letter as char),
            _ => return Err(invalid(&format!("-{}", letter as char))),
        }
        Ok(())
    }

    fn read_long(&mut self, flag: &str, words: &mut Words) -> Result<(), String> {
        let (name, value) = flag[2..].split_once('=').map_or((&flag[2..], None), |(name, value)| (name, Some(value)));
        let mut needed = || {
            let value = value.map(String::from).or_else(|| words.pop_front().map(|word| text(&word)));
            value.ok_or_else(|| format!("missing argument for --{name} (RuntimeError)"))
        };
        match (name, value) {
            ("help", None) => self.request = Request::Help,
            ("version", None) => self.request = Request::Version,
            ("verbose", None) => self.set_verbosity(b'2'),
            ("debug", None) => self.read_switch(b'd', &mut &b""[..])?,
            ("backtrace-limit", _) => {
                let limit = needed()?.parse().ok().filter(|&limit: &i64| limit >= -1);
                self.program.backtrace_limit =
                    limit.ok_or("wrong limit for backtrace length (RuntimeError)")?.try_into().ok();
            }
            _ if self.jit.read(name, value)? || self.profile.read(name, value)? => {}
            ("prefer-builtin", None) => self.prefers_builtin = true,
            ("gc-verify", None) => self.gc.verify = true,
            ("gc-stats", None) => self.shows_gc_stats = true,
            ("gc-stress", _) => self.gc.stress = Some(super::gc::parse_count(name, value)?),
            ("gc-threads", _) => self.gc.threads = Some(super::gc::parse_count(name, value)?),
            ("max-heap", _) => self.gc.max_bytes = Some(super::gc::parse_size(value)?),
            ("encoding" | "external-encoding", _) => self.set_encodings(&format!("--{name}"), &needed()?)?,
            ("internal-encoding", _) => self.set_encodings("--internal-encoding", &format!(":{}", needed()?))?,
            ("enable" | "disable", _) => self.set_features(&needed()?, name == "enable"),
            _ => match name.split_once('-') {
                Some((verb @ ("enable" | "disable"), features)) => self.set_features(features, verb == "enable"),
                _ => return Err(invalid(flag)),
            },
        }
        Ok(())
    }

    fn set(&mut self, statement: String) {
        self.program.settings.push(statement);
    }

    fn set_verbosity(&mut self, level: u8) {
        self.verbose = if level == b'0' { Value::NIL } else { Value::bool(level > b'1') };
        self.set(format!("Warning[:deprecated] = {}", level > b'1'));
    }

    fn set_encodings(&mut self, flag: &str, names: &str) -> Result<(), String> {
        if let Some(extra) = names.splitn(3, ':').nth(2) {
            return Err(format!("extra argument for {flag}: {extra} (RuntimeError)"));
        }
        for (index, name) in names.split(':').enumerate().filter(|(_, name)| !name.is_empty()) {
            let role = ["external", "internal"][index];
            if let Some(earlier) =
                self.encodings[index].replace(name.into()).filter(|it| !it.eq_ignore_ascii_case(name))
            {
                return Err(format!("default_{role} already set to {earlier} (RuntimeError)"));
            }
            self.set(format!("Encoding.default_{role} = {}", quoted(name)));
        }
        Ok(())
    }

    fn set_features(&mut self, features: &str, is_on: bool) {
        for feature in features.split(',') {
            match &*feature.replace('_', "-") {
                "frozen-string-literal" => self.frozen_string_literal = Some(is_on),
                "rubyopt" => self.ignores_rubyopt = !is_on,
                "jit" => self.jit.is_off = !is_on,
                "all" => self.set_features("frozen-string-literal,rubyopt,jit,gems", is_on),
                "gems" | "gem" => (self.omits_gems, self.omits_did_you_mean) = (!is_on, !is_on),
                "did-you-mean" => self.omits_did_you_mean = !is_on,
                // Neither is ever loaded unasked.
                "error-highlight" | "syntax-suggest" => {}
                _ => {
                    let verb = if is_on { "enable" } else { "disable" };
                    self.set(format!(
                        "warn {}",
                        quoted(&format!("vm: warning: unknown argument for --{verb}: '{feature}'"))
                    ));
                }
            }
        }
    }

    /// Reads the flags of the `#!` line, and gives the program as `-x`, `-n` and `-p` make it.
    pub fn apply_to_source(&mut self, mut source: Vec<u8>) -> Result<Vec<u8>, String> {
        let is_shebang = |line: &[u8]| line.starts_with(b"#!") && text(line).contains("ruby");
        let is_for_another_program =
            source.starts_with(b"#!") && !source.split(|&byte| byte == b'\n').take(1).any(is_shebang);
        if self.switches.contains('x') || is_for_another_program && source.split(|&byte| byte == b'\n').any(is_shebang)
        {
            let skipped = source.split_inclusive(|&byte| byte == b'\n').take_while(|line| !is_shebang(line));
            source.drain(..skipped.map(<[u8]>::len).sum::<usize>());
            if source.is_empty() {
                return Err("no Ruby script found in input (LoadError)".into());
            }
        }
        if let Some(line) = source.split(|&byte| byte == b'\n').next().filter(|line| is_shebang(line)).map(text) {
            let mut words = line.split_whitespace().skip_while(|it| !it.starts_with('-')).map(Into::into).collect();
            self.read_leading(&mut words, false)?;
        }
        let switches = std::mem::take(&mut self.switches);
        if switches.is_empty() {
            return Ok(source);
        }
        self.set(format!("__apply_switches('{switches}')"));
        self.program.loop_switches = switches;
        Ok(source)
    }
}
