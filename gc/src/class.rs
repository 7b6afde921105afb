//! Size classes.
//!
//! Steps are one word where most objects are, then a quarter of a doubling. The last few classes are the largest
//! sizes that fit a block a whole number of times, since any size in between would leave the same cells per block.

/// The number of size classes.
pub const SIZE_CLASSES: usize = 36;

#[rustfmt::skip]
const SIZES: [u16; SIZE_CLASSES] = [
    16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128,
    160, 192, 224, 256, 320, 384, 448, 512, 640, 768, 896, 1024,
    1280, 1536, 1792, 2048, 2520, 3272, 3640, 4096,
    5456, 6552, 8192, 10920, 16384,
];

const LARGEST: usize = SIZES[SIZE_CLASSES - 1] as usize;

/// Large cells are a multiple of this size.
const LARGE_STEP: usize = 4096;

static CLASS_BY_WORDS: [u8; LARGEST / 8 + 1] = {
    let mut table = [0; LARGEST / 8 + 1];
    let (mut words, mut class) = (0, 0);
    while words < table.len() {
        if words * 8 > SIZES[class] as usize {
            class += 1;
        }
        table[words] = class as u8;
        words += 1;
    }
    table
};

/// The smallest class that holds `bytes`, or `None` if that takes a large cell.
#[inline]
pub const fn size_class(bytes: usize) -> Option<usize> {
    // The first two arms fold for a constant size, which a load from another crate's static would not.
    match bytes {
        0..=16 => Some(0),
        17..=64 => Some(bytes.div_ceil(8) - 2),
        65..=LARGEST => Some(CLASS_BY_WORDS[bytes.div_ceil(8)] as usize),
        _ => None,
    }
}

/// The size of the cells of `class`, in bytes.
#[inline]
pub const fn class_size(class: usize) -> usize {
    SIZES[class] as usize
}

/// The usable size of the cell that a request for `bytes` gets.
#[inline]
pub const fn rounded_size(bytes: usize) -> usize {
    match size_class(bytes) {
        Some(class) => class_size(class),
        None => bytes.saturating_add(LARGE_STEP - 1) & !(LARGE_STEP - 1),
    }
}
