//! Finding a source's comments without parsing it, which also works on one fragment of an interpolated regexp.

use super::source::Unit;

/// For each unit, whether it is part of a comment.
pub(super) fn find(units: &[Unit], mut is_extended: bool) -> Vec<bool> {
    let syntax = |at: usize| units.get(at).and_then(|unit| unit.syntax());
    let mut in_comment = vec![false; units.len()];
    // Whether extended mode was on outside each group that is open.
    let mut outer_modes = Vec::new();
    let (mut at, mut class_depth) = (0, 0usize);
    while at < units.len() {
        let start = at;
        at += 1;
        match syntax(start) {
            Some(b'\\') => at += 1,
            Some(b'[') => class_depth += 1,
            Some(b']') => class_depth = class_depth.saturating_sub(1),
            _ if class_depth > 0 => {}
            Some(b'#') if is_extended => {
                while at < units.len() && syntax(at) != Some(b'\n') {
                    at += 1;
                }
                in_comment[start..at].fill(true);
            }
            Some(b'(') if syntax(at) == Some(b'?') && syntax(at + 1) == Some(b'#') => {
                while at < units.len() && syntax(at) != Some(b')') {
                    at += if syntax(at) == Some(b'\\') { 2 } else { 1 };
                }
                at = units.len().min(at + 1);
                in_comment[start..at].fill(true);
            }
            Some(b'(') => {
                outer_modes.push(is_extended);
                if syntax(at) != Some(b'?') {
                    continue;
                }
                at += 1;
                let mut is_on = true;
                while let Some(letter @ (b'-' | b'a'..=b'z')) = syntax(at) {
                    is_on &= letter != b'-';
                    if letter == b'x' {
                        is_extended = is_on;
                    }
                    at += 1;
                }
                // Options on their own last until the enclosing group ends.
                if syntax(at) == Some(b')') {
                    outer_modes.pop();
                    at += 1;
                }
            }
            Some(b')') => is_extended = outer_modes.pop().unwrap_or(is_extended),
            _ => {}
        }
    }
    in_comment
}
