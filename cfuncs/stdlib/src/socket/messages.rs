//! `sendmsg` and `recvmsg`, whose control messages can pass descriptors.

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Array, Cx, Encoding, IntoValue, Result, Str, Value, methods};

use super::{ADDRESS_ROOM, address, attempt};

/// A control message starts with its length in a word, then its level and its type. Its end is padded to a word.
const WORD: usize = size_of::<usize>();
const HEADER: usize = size_of::<libc::cmsghdr>();
const SCM_PIDFD: i32 = 4;
const MOST_DATA: i64 = 1 << 26;
const MOST_CONTROL: i64 = 1 << 20;

/// `controls` has a level, a type, data, and whether the Ruby half made that data from streams, for each message.
fn pack_controls(cx: &mut Cx, controls: Array) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    for control in controls.iter() {
        host::require(cx, Grant::Network)?;
        let control = cx.to_ary(control)?;
        let (level, kind) = (cx.to_i64(control.at(0))? as i32, cx.to_i64(control.at(1))? as i32);
        // A bare number could name any descriptor of the host.
        if (level, kind) == (libc::SOL_SOCKET, libc::SCM_RIGHTS) && !control.at(3).is_truthy() {
            host::require(cx, Grant::WholeProcess)?;
        }
        let data = cx.to_str(control.at(2))?;
        cx.check_allocation(packed.len() + data.len())?;
        packed.extend((HEADER + data.len()).to_ne_bytes());
        packed.extend([level, kind].map(i32::to_ne_bytes).as_flattened());
        packed.extend(data.as_bytes(cx));
        packed.resize(packed.len().next_multiple_of(WORD), 0);
    }
    Ok(packed)
}

/// The level, the type and the data of each message. The descriptors among them are the VM's from now on.
fn unpack_controls(cx: &Cx, mut packed: &[u8]) -> Array {
    let controls = cx.array(&[]);
    while let Some((length, rest)) = packed.split_first_chunk::<WORD>()
        && let ([level, kind, ..], _) = rest.as_chunks::<4>()
        && let Some(data) = packed.get(HEADER..usize::from_ne_bytes(*length).min(packed.len()))
    {
        let (level, kind) = (i32::from_ne_bytes(*level), i32::from_ne_bytes(*kind));
        if level == libc::SOL_SOCKET && [libc::SCM_RIGHTS, SCM_PIDFD].contains(&kind) {
            for fd in data.as_chunks().0.iter().map(|&bytes| i32::from_ne_bytes(bytes)).filter(|&fd| fd >= 0) {
                host::opened(cx, fd.into());
            }
        }
        let control = [level.into_value(cx), kind.into_value(cx), cx.string_in(data, Encoding::BINARY).value()];
        controls.push(cx, cx.array(&control).value());
        packed = packed.get((HEADER + data.len()).next_multiple_of(WORD)..).unwrap_or_default();
    }
    controls
}

/// The header points into all three, so it must not outlive them.
fn header(name: &mut [u8], part: &mut libc::iovec, control: &mut [u8]) -> libc::msghdr {
    let start = |bytes: &mut [u8]| if bytes.is_empty() { std::ptr::null_mut() } else { bytes.as_mut_ptr().cast() };
    // SAFETY: all zeros is a valid header.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    (header.msg_name, header.msg_namelen) = (start(name), name.len() as _);
    (header.msg_iov, header.msg_iovlen) = (part, 1);
    (header.msg_control, header.msg_controllen) = (start(control), control.len() as _);
    header
}

#[methods("Kernel")]
impl Messages {
    /// An empty address stands for the peer's.
    #[method(primitive)]
    fn net_send_message(
        cx: &mut Cx,
        _: Value,
        fd: i64,
        data: Str,
        flags: i64,
        to: Str,
        controls: Array,
    ) -> Result<i64> {
        let (mut to, mut control) = (address(cx, to)?, pack_controls(cx, controls)?);
        let mut data = data.as_bytes(cx)[..data.len().min(MOST_DATA as usize)].to_vec();
        let mut part = libc::iovec { iov_base: data.as_mut_ptr().cast(), iov_len: data.len() };
        let (header, flags) =
            (header(&mut to, &mut part, &mut control), flags as i32 | libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL);
        // SAFETY: each buffer is as long as is claimed.
        attempt(cx, || unsafe { libc::sendmsg(fd as i32, &header, flags) } as i64)
    }

    /// The outcome, the data, the sender, the flags and the control messages.
    #[method(primitive)]
    fn net_receive_message(cx: &mut Cx, _: Value, fd: i64, most: i64, most_control: i64, flags: i64) -> Result<Array> {
        cx.check_allocation(most.clamp(0, MOST_DATA) as usize)?;
        let (mut data, mut control) =
            (vec![0u8; most.clamp(0, MOST_DATA) as usize], vec![0u8; most_control.clamp(0, MOST_CONTROL) as usize]);
        let (mut sender, mut part) =
            ([0u8; ADDRESS_ROOM], libc::iovec { iov_base: data.as_mut_ptr().cast(), iov_len: data.len() });
        let (mut header, flags) =
            (header(&mut sender, &mut part, &mut control), flags as i32 | libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC);
        // SAFETY: each buffer is as long as is claimed.
        let outcome = attempt(cx, || unsafe { libc::recvmsg(fd as i32, &mut header, flags) } as i64)?;
        let Ok(count) = usize::try_from(outcome) else { return Ok(cx.array(&[Value::fixnum(outcome)])) };
        let filled =
            |room: &[u8], length: usize| cx.string_in(&room[..length.min(room.len())], Encoding::BINARY).value();
        control.truncate(header.msg_controllen as _);
        Ok(cx.array(&[
            Value::fixnum(outcome),
            filled(&data, count),
            filled(&sender, header.msg_namelen as usize),
            header.msg_flags.into_value(cx),
            unpack_controls(cx, &control).value(),
        ]))
    }
}
