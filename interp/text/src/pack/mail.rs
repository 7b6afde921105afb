//! Base64 (`m`), uuencoding (`u`) and quoted-printable (`M`), with Ruby's line lengths and its leniency in reading.

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const NOT_BASE64: u8 = 0xFF;

const BASE64_VALUES: [u8; 256] = {
    let mut values = [NOT_BASE64; 256];
    let mut index = 0;
    while index < BASE64.len() {
        values[BASE64[index] as usize] = index as u8;
        index += 1;
    }
    values
};

/// The two digits for each twelve bits.
static BASE64_PAIRS: [[u8; 2]; 1 << 12] = {
    let (mut pairs, mut bits) = ([[0; 2]; 1 << 12], 0);
    while bits < pairs.len() {
        pairs[bits] = [BASE64[bits >> 6], BASE64[bits & 0x3F]];
        bits += 1;
    }
    pairs
};

/// For each place in a group of four, a digit's bits where they go in the three bytes, read as a little-endian word.
/// What is no digit sets the fourth byte.
static PLACED_VALUES: [[u32; 256]; 4] = {
    let (mut placed, mut index) = ([[u32::MAX; 256]; 4], 0);
    while index < 4 * BASE64.len() {
        let (place, value) = (index / BASE64.len(), index % BASE64.len());
        placed[place][BASE64[value] as usize] = ((value as u32) << (26 - 6 * place)).swap_bytes();
        index += 1;
    }
    placed
};

/// Writes every three bytes as four digits.
fn encode_sextets(bytes: &[u8], digit: impl Fn(u8) -> u8, padding: u8, out: &mut Vec<u8>) {
    let spell = |[a, b, c]: [u8; 3]| {
        let bits = u32::from_be_bytes([0, a, b, c]);
        let digit_at = |shift: u32| digit((bits >> shift & 0x3F) as u8);
        [digit_at(18), digit_at(12), digit_at(6), digit_at(0)]
    };
    let (groups, tail) = bytes.as_chunks();
    let start = out.len();
    out.resize(start + 4 * groups.len(), 0);
    out[start..].as_chunks_mut().0.iter_mut().zip(groups).for_each(|(digits, &group)| *digits = spell(group));
    if let Some(&first) = tail.first() {
        let mut last = spell([first, tail.get(1).copied().unwrap_or(0), 0]);
        last[tail.len() + 1..].fill(padding);
        out.extend(last);
    }
}

fn join_sextets([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]
}

fn bytes_per_line(count: usize) -> usize {
    if count <= 2 { 45 } else { count / 3 * 3 }
}

/// Writes six bytes at a time as eight digits, while a whole word can be read. Gives the bytes that are left.
fn encode_blocks<'a>(bytes: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let (count, start) = (bytes.len().saturating_sub(2) / 6, out.len());
    out.resize(start + 8 * count, 0);
    for (digits, word) in out[start..].as_chunks_mut::<8>().0.iter_mut().zip(bytes.array_windows().step_by(6)) {
        let bits = u64::from_be_bytes(*word);
        let pairs = [52, 40, 28, 16].map(|shift| BASE64_PAIRS[(bits >> shift & 0xFFF) as usize]);
        digits.copy_from_slice(pairs.as_flattened());
    }
    &bytes[6 * count..]
}

/// A `count` of zero means no line breaks.
pub(super) fn encode_base64(bytes: &[u8], count: usize, out: &mut Vec<u8>) {
    for line in bytes.chunks(if count == 0 { usize::MAX } else { bytes_per_line(count) }) {
        let rest = encode_blocks(line, out);
        encode_sextets(rest, |sextet| BASE64[usize::from(sextet)], b'=', out);
        out.extend((count != 0).then_some(b'\n'));
    }
}

/// Decodes groups of four digits into `out` for as long as there are any, and gives the number of groups.
fn decode_groups(text: &[u8], out: &mut [u8]) -> usize {
    let mut count = 0;
    for (digits, bytes) in text.as_chunks::<4>().0.iter().zip(out.as_chunks_mut().0) {
        let word = (0..4).fold(0, |word, place| word | PLACED_VALUES[place][usize::from(digits[place])]);
        let [high, middle, low, 0] = word.to_le_bytes() else { break };
        *bytes = [high, middle, low];
        count += 1;
    }
    count
}

/// Skips what is not a digit, and stops at padding that is in its place.
pub(super) fn decode_base64(text: &mut &[u8]) -> Vec<u8> {
    let mut out = vec![0; text.len() / 4 * 3 + 2];
    let (mut group, mut len, mut written) = ([0; 4], 0, 0);
    loop {
        if len == 0 {
            let groups = decode_groups(text, &mut out[written..]);
            (*text, written) = (&text[4 * groups..], written + 3 * groups);
        }
        let Some((&byte, rest)) = text.split_first().filter(|&(&byte, _)| byte != b'=' || len < 2) else { break };
        *text = rest;
        group[len] = BASE64_VALUES[usize::from(byte)];
        len += usize::from(group[len] != NOT_BASE64);
        if len == 4 {
            out[written..written + 3].copy_from_slice(&join_sextets(group));
            (len, written) = (0, written + 3);
        }
    }
    out.truncate(written);
    out.extend(&join_sextets(group)[..len.saturating_sub(1)]);
    out
}

pub(super) fn decode_strict_base64(text: &[u8]) -> Option<Vec<u8>> {
    let digits = text.strip_suffix(b"==").or(text.strip_suffix(b"=")).unwrap_or(text);
    let spare_bits = (1 << (2 * (text.len() - digits.len()))) - 1;
    let mut rest = digits;
    let decoded = decode_base64(&mut rest);
    // Each byte that was skipped makes the result shorter.
    let is_canonical = text.len().is_multiple_of(4)
        && rest.is_empty()
        && decoded.len() == digits.len() * 3 / 4
        && digits.last().is_none_or(|&byte| BASE64_VALUES[usize::from(byte)] & spare_bits == 0);
    is_canonical.then_some(decoded)
}

pub(super) fn encode_uu(bytes: &[u8], count: usize, out: &mut Vec<u8>) {
    for line in bytes.chunks(bytes_per_line(count).min(63)) {
        out.push(b' ' + line.len() as u8);
        encode_sextets(line, |sextet| if sextet == 0 { b'`' } else { b' ' + sextet }, b'`', out);
        out.push(b'\n');
    }
}

pub(super) fn decode_uu(text: &mut &[u8]) -> Vec<u8> {
    fn sextet(text: &mut &[u8], lowest: u8) -> Option<u8> {
        let (byte, rest) = text.split_first().filter(|(byte, _)| (lowest..=b'`').contains(byte))?;
        *text = rest;
        Some((byte - b' ') & 0x3F)
    }
    // A line can claim more than it holds. Ruby believes it only as far as the whole text could.
    let limit = text.len() * 3 / 4;
    let mut out = Vec::with_capacity(limit);
    while let Some(len) = sextet(text, b'!') {
        let end = limit.min(out.len() + usize::from(len));
        while out.len() < end && !text.is_empty() {
            out.extend(join_sextets(std::array::from_fn(|_| sextet(text, b' ').unwrap_or(0))));
        }
        out.resize(end, 0);
        // A checksum may come before the line ending.
        if !matches!(text.first(), Some(b'\r' | b'\n')) {
            text.split_off_first();
        }
        for ending in [b"\r", b"\n"] {
            *text = text.strip_prefix(ending).unwrap_or(text);
        }
    }
    out
}

pub(super) fn encode_quoted_printable(bytes: &[u8], count: usize, out: &mut Vec<u8>) {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    let limit = if count <= 1 { 72 } else { count };
    let mut line_start = out.len();
    for &byte in bytes {
        match byte {
            // White space must not end a line.
            b'\n' if matches!(out[line_start..], [.., b' ' | b'\t']) => out.extend(b"=\n\n"),
            b'\n' | b'\t' | b' '..=b'<' | b'>'..=b'~' => out.push(byte),
            _ => out.extend([b'=', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 0xF)]]),
        }
        if byte == b'\n' {
            line_start = out.len();
        } else if out.len() - line_start > limit {
            out.extend(b"=\n");
            line_start = out.len();
        }
    }
    if out.len() > line_start {
        out.extend(b"=\n");
    }
}

/// Everything from the first malformed escape on is kept as it is.
pub(super) fn decode_quoted_printable(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let hex = |digit: &u8| char::from(*digit).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, rest) = match text {
            [b'=', b'\r', b'\n', rest @ ..] | [b'=', b'\n', rest @ ..] => (None, rest),
            [b'=', a, b, rest @ ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {
                (Some(hex(a) << 4 | hex(b)), rest)
            }
            [] | [b'=', ..] => break,
            [byte, rest @ ..] => (Some(*byte), rest),
        };
        out.extend(byte);
        text = rest;
    }
    out.extend_from_slice(text);
    out
}
