//! Numbers, places and tables for a terminal.

use std::time::Duration;

use super::Length;

/// A longer path loses folders from its start.
const MOST_PATH_CHARS: usize = 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

pub fn milliseconds(time: Duration) -> String {
    match time.as_millis() {
        ..10 => format!("{:.1} ms", time.as_secs_f64() * 1000.0),
        whole => format!("{} ms", grouped(whole as u64)),
    }
}

pub fn cut(text: &str, most_chars: usize) -> String {
    if text.chars().count() <= most_chars {
        text.into()
    } else {
        text.chars().take(most_chars - 1).chain(['…']).collect()
    }
}

pub fn place(path: &str, line: i32, length: Length) -> String {
    let mut rest = path;
    while let Some((_, shorter)) =
        rest.split_once('/').filter(|_| length == Length::Short && rest.len() > MOST_PATH_CHARS)
    {
        rest = shorter;
    }
    format!("{}{rest}:{line}", if rest == path { "" } else { "…/" })
}

/// Columns beyond `alignments` are on the left. A program's names and source cannot break a row or steer the terminal.
pub fn table(alignments: &[Align], rows: Vec<Vec<String>>) -> String {
    let width_of = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    let widths: Vec<_> = (0..).map_while(width_of).collect();
    let mut out = String::new();
    for row in &rows {
        let mut line = String::new();
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate().filter(|(_, (_, width))| **width > 0) {
            let (cell, padding) = (cell.replace(char::is_control, " "), " ".repeat(width - cell.chars().count()));
            let is_right = alignments.get(column) == Some(&Align::Right);
            line += &if is_right { format!("  {padding}{cell}") } else { format!("  {cell}{padding}") };
        }
        out += line.trim_end();
        out.push('\n');
    }
    out
}
