//! Offsets in bytes, from the start of a cell or of a structure.

use std::mem::offset_of;

use crate::heap::NATIVE_DATA_OFFSET;

const fn in_cell(field: usize) -> i32 {
    (NATIVE_DATA_OFFSET + field) as i32
}

pub const GLOBAL_VALUE: i32 = in_cell(0);

pub mod array {
    pub use crate::heap::array::{
        CAPACITY_OFFSET, INLINE_OFFSET, LEN_OFFSET, MAX_INLINE, START_OFFSET, TRIM_PERIOD, TRIM_PHASE, cell_size,
    };
}

pub mod string {
    pub use crate::heap::string::{CHILLED, ENCODING_OFFSET, LEN_OFFSET, ROOM_OFFSET, START_OFFSET, VALIDITY_OFFSET};
}

pub mod float {
    pub use crate::heap::number::FLOAT_VALUE_OFFSET as VALUE;
}

pub mod object {
    /// A plain object's layout is this far up in its header's state.
    pub const LAYOUT_SHIFT: u32 = 8;

    /// Where a header has the 32 bits that `shape_word` gives.
    pub const SHAPE_OFFSET: i32 = 1;

    /// A layout and the kind of a plain object.
    pub const fn shape_word(layout: crate::model::shape::Layout) -> u32 {
        layout.bits() | (crate::Kind::Object as u32) << (32 - LAYOUT_SHIFT)
    }

    /// Of a variable, in the object or in its overflow cell.
    pub const fn slot_offset(index: usize) -> i32 {
        8 + 8 * index as i32
    }
}

pub mod context {
    use super::offset_of;
    use crate::Cx;

    pub const HEAP: i32 = offset_of!(Cx, heap) as i32;
    pub const TOP_RECORD: i32 = offset_of!(Cx, stack.top) as i32;
    pub const MISSING: i32 = offset_of!(Cx, missing) as i32;
    pub const SCRATCH: i32 = offset_of!(Cx, scratch) as i32;
    pub const FLOAT_OFFSET: i32 = offset_of!(Cx, float_offset) as i32;
    pub const CURRENT_ERROR: i32 = offset_of!(Cx, current_error) as i32;
}

pub mod record {
    use super::offset_of;
    use crate::frame::Record;

    pub const CALLER: i32 = offset_of!(Record, caller) as i32;
    pub const SITE: i32 = offset_of!(Record, site) as i32;
    pub const CALLEE: i32 = offset_of!(Record, callee) as i32;
    /// Compiled code's saved PC follows its record: 32 bits, an index into the `CallSites` that the record names.
    pub const SAVED_PC: i32 = size_of::<Record>() as i32;
}

pub mod frame {
    use super::offset_of;
    use crate::bytecode::Register;
    use crate::frame::FrameData;

    pub const HEADER: i32 = offset_of!(FrameData, header) as i32;
    pub const FORWARD: i32 = offset_of!(FrameData, forward) as i32;
    pub const PARENT: i32 = offset_of!(FrameData, parent) as i32;
    pub const BLOCK: i32 = offset_of!(FrameData, block) as i32;
    pub const CODE: i32 = offset_of!(FrameData, code) as i32;
    pub const CONTEXT: i32 = offset_of!(FrameData, context) as i32;

    pub const fn register_offset(register: Register) -> i32 {
        size_of::<FrameData>() as i32 + 8 * register as i32
    }
}

/// In a method, a Proc, or a block on the stack.
pub mod callee {
    use super::{in_cell, offset_of};
    use crate::frame::Callee;

    pub const CODE: i32 = in_cell(offset_of!(Callee, code));
    pub const PARENT: i32 = in_cell(offset_of!(Callee, parent));
    pub const CONTEXT: i32 = in_cell(offset_of!(Callee, context));
    pub const SELF: i32 = in_cell(offset_of!(Callee, this));
    pub const FRAME_HEADER: i32 = in_cell(offset_of!(Callee, frame_header));
}

pub mod bignum {
    pub use crate::heap::number::{EXCEEDS_WORD, LOW_WORD_OFFSET};
}

pub mod hash {
    pub use crate::heap::hash::{ENTRIES_OFFSET, ENTRY_SIZE, KEY_OFFSET, LEN_OFFSET, USED_OFFSET, VALUE_OFFSET};
}

pub mod code {
    use super::{in_cell, offset_of};
    use crate::code::CodeData;

    pub const ENTRY: i32 = in_cell(offset_of!(CodeData, entry));
    pub const EXACT_COUNT: i32 = in_cell(offset_of!(CodeData, exact_count));
}

/// A header for each value that is no cell, by its low bits.
pub mod immediate_headers {
    use crate::Value;
    use crate::heap::ClassKey;

    pub const MASK: usize = 0x1f;

    static HEADERS: [u64; MASK + 1] = {
        let (mut headers, mut bits) = ([0; MASK + 1], 0);
        while bits <= MASK as u64 {
            let key = match bits {
                _ if bits & 1 == 1 => ClassKey::FIXNUM,
                _ if bits & 3 == 2 => ClassKey::FLOAT,
                _ if bits == Value::NIL.bits() => ClassKey::NIL,
                _ if bits == Value::TRUE.bits() => ClassKey::TRUE,
                _ if bits == Value::FALSE.bits() => ClassKey::FALSE,
                _ => ClassKey::SYMBOL,
            };
            headers[bits as usize] = (key.bits() as u64) << 32;
            bits += 1;
        }
        headers
    };

    pub fn address() -> usize {
        HEADERS.as_ptr() as usize
    }
}
