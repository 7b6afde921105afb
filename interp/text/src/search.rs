//! Finding bytes among others, for a needle that is looked for only once.

/// Looking through this many bytes takes about as long as it does to prepare `memmem`.
const NEAR: usize = 192;
const LONGEST_NEEDLE: usize = 32;

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// The first offset at which `needle` starts.
#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [byte] => memchr::memchr(byte, haystack),
        [first, .., last] if needle.len() <= LONGEST_NEEDLE => find_by_ends(haystack, needle, [first, last]),
        _ => memchr::memmem::find(haystack, needle),
    }
}

/// Tests eight places at a time for both `ends` of the needle.
fn find_by_ends(haystack: &[u8], needle: &[u8], ends: [u8; 2]) -> Option<usize> {
    let [first, last] = ends.map(|byte| ONES * u64::from(byte));
    let word_at = |at: usize| Some(u64::from_le_bytes(*haystack.get(at..)?.first_chunk()?));
    let mut at = 0;
    while let Some((starts, finishes)) = word_at(at).zip(word_at(at + needle.len() - 1)) {
        if at >= NEAR {
            return memchr::memmem::find(&haystack[at..], needle).map(|skipped| at + skipped);
        }
        let differences = (starts ^ first) | (finishes ^ last);
        let mut zeros = differences.wrapping_sub(ONES) & !differences & ONES << 7;
        while zeros != 0 {
            let candidate = at + zeros.trailing_zeros() as usize / 8;
            if haystack[candidate..].starts_with(needle) {
                return Some(candidate);
            }
            zeros &= zeros - 1;
        }
        at += 8;
    }
    let mut places = haystack[at..].windows(needle.len());
    places.position(|place| place[0] == ends[0] && place == needle).map(|skipped| at + skipped)
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_first_place_wherever_it_is() {
        for needle in [&b"ab"[..], b"aab", b"a\x01`\xFFa", &[b'b'; 32], &[b'b'; 33]] {
            for len in 0..260 {
                let mut haystack: Vec<u8> = b"a`\x01aa".iter().copied().cycle().take(len).collect();
                assert_eq!(super::find(&haystack, needle), None);
                haystack.extend(needle.repeat(1 + len % 2));
                let expected = haystack.windows(needle.len()).position(|place| place == needle);
                assert_eq!(super::find(&haystack, needle), expected);
            }
        }
    }
}
