//! The primitives of `socket`. None of them blocks: every socket is non-blocking, and Ruby waits for it through the
//! scheduler. A call that fails gives its errno negated, for Ruby to wait or to raise.

mod constants;
mod messages;
mod names;

use std::net::{IpAddr, SocketAddr};
use std::ptr::null;

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_cfuncs::system::{errno, peers};
use lazuli_interp::{Array, Cx, Encoding, Result, Str, Value, methods};

const FLAGS: i32 = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
/// The size of `sockaddr_storage`.
const ADDRESS_ROOM: usize = 128;

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Sockets::METHODS);
    cx.define_builtins(messages::Messages::METHODS);
    cx.define_builtins(names::Names::METHODS);
    Ok(())
}

fn attempt(cx: &mut Cx, call: impl FnMut() -> i64) -> Result<i64> {
    Ok(host::attempt(cx, peers::grant_for_sockets(cx), call)?.unwrap_or_else(|code| -i64::from(code)))
}

fn opened(cx: &Cx, outcome: i64) -> i64 {
    if outcome < 0 { outcome } else { host::opened(cx, outcome) }
}

/// For a call that writes an address or an option, given the room for it and its length.
fn filling(cx: &mut Cx, mut call: impl FnMut(*mut u8, *mut libc::socklen_t) -> i64) -> Result<(i64, Str)> {
    let mut room = [0u8; 2 * ADDRESS_ROOM];
    let mut length = room.len() as libc::socklen_t;
    let outcome = attempt(cx, || call(room.as_mut_ptr(), &raw mut length))?;
    Ok((outcome, cx.string_in(&room[..room.len().min(length as usize)], Encoding::BINARY)))
}

fn internet_address(packed: &[u8]) -> Option<SocketAddr> {
    let &[family, port] = packed.as_chunks::<2>().0.first_chunk()?;
    let address: IpAddr = match u16::from_ne_bytes(family).into() {
        libc::AF_INET => (*packed.get(4..)?.first_chunk::<4>()?).into(),
        libc::AF_INET6 => (*packed.get(8..)?.first_chunk::<16>()?).into(),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes(port)))
}

/// One to send to, or an empty one. That of a UNIX socket names a file.
fn address(cx: &mut Cx, packed: Str) -> Result<Vec<u8>> {
    if !packed.is_empty() {
        peers::check_address(cx, internet_address(packed.as_bytes(cx)))?;
    }
    if packed.as_bytes(cx).starts_with(&(libc::AF_UNIX as u16).to_ne_bytes()) {
        host::require(cx, Grant::Files)?;
    }
    Ok(packed.as_bytes(cx).to_vec())
}

#[methods("Kernel")]
impl Sockets {
    #[method(primitive)]
    fn net_constants(cx: &mut Cx, _: Value) -> Array {
        cx.array_from(
            constants::COMMON
                .iter()
                .chain(constants::OTHERS)
                .map(|&(name, number)| cx.array(&[cx.string(name).value(), Value::fixnum(number)])),
        )
    }

    #[method(primitive)]
    fn net_socket(cx: &mut Cx, _: Value, family: i64, kind: i64, protocol: i64) -> Result<i64> {
        // Other families have options that make the kernel write to an address of the script's choice.
        if ![libc::AF_INET, libc::AF_INET6, libc::AF_UNIX].contains(&(family as i32)) {
            return Ok(-i64::from(libc::EAFNOSUPPORT));
        }
        // Other kinds can be sent elsewhere than the address says.
        let plain = [(libc::SOCK_STREAM, libc::IPPROTO_TCP), (libc::SOCK_DGRAM, libc::IPPROTO_UDP)];
        if !plain.iter().any(|&(own, its)| kind as i32 & !FLAGS == own && [0, its].contains(&(protocol as i32))) {
            host::require(cx, Grant::Network)?;
        }
        // SAFETY: the call takes only numbers.
        let call = || unsafe { libc::socket(family as i32, kind as i32 | FLAGS, protocol as i32) }.into();
        attempt(cx, call).map(|fd| opened(cx, fd))
    }

    #[method(primitive)]
    fn net_pair(cx: &mut Cx, _: Value, family: i64, kind: i64, protocol: i64) -> Result<Vec<i64>> {
        let (mut ends, kind) = ([0; 2], kind as i32 | FLAGS);
        // SAFETY: the call writes two descriptors.
        let call = || unsafe { libc::socketpair(family as i32, kind, protocol as i32, ends.as_mut_ptr()) }.into();
        host::call(cx, Grant::Network, || " - socketpair(2)".into(), call)?;
        Ok(ends.map(|fd| host::opened(cx, fd.into())).into())
    }

    #[method(primitive)]
    fn net_bind(cx: &mut Cx, _: Value, fd: i64, to: Str) -> Result<i64> {
        host::require(cx, Grant::Network)?;
        let to = address(cx, to)?;
        // SAFETY: the address is as long as is claimed.
        attempt(cx, || unsafe { libc::bind(fd as i32, to.as_ptr().cast(), to.len() as _) }.into())
    }

    #[method(primitive)]
    fn net_connect(cx: &mut Cx, _: Value, fd: i64, to: Str) -> Result<i64> {
        let to = address(cx, to)?;
        // SAFETY: the address is as long as is claimed.
        attempt(cx, || unsafe { libc::connect(fd as i32, to.as_ptr().cast(), to.len() as _) }.into())
    }

    #[method(primitive)]
    fn net_listen(cx: &mut Cx, _: Value, fd: i64, backlog: i64) -> Result<i64> {
        host::require(cx, Grant::Network)?;
        // SAFETY: the call takes only numbers.
        attempt(cx, || unsafe { libc::listen(fd as i32, backlog as i32) }.into())
    }

    #[method(primitive)]
    fn net_shutdown(cx: &mut Cx, _: Value, fd: i64, how: i64) -> Result<i64> {
        // SAFETY: the call takes only numbers.
        attempt(cx, || unsafe { libc::shutdown(fd as i32, how as i32) }.into())
    }

    #[method(primitive)]
    fn net_accept(cx: &mut Cx, _: Value, fd: i64) -> Result<(i64, Str)> {
        // An inherited socket may block, and no flag of this call says not to.
        let mut wanted = libc::pollfd { fd: fd as i32, events: libc::POLLIN, revents: 0 };
        // SAFETY: the list has one entry, and the rest are numbers.
        if unsafe {
            libc::fcntl(wanted.fd, libc::F_GETFL) & libc::O_NONBLOCK == 0 && libc::poll(&mut wanted, 1, 0) <= 0
        } {
            return Ok((-i64::from(libc::EAGAIN), cx.string("")));
        }
        // SAFETY: the room is as long as is claimed.
        let call = |room: *mut u8, length| unsafe { libc::accept4(fd as i32, room.cast(), length, FLAGS) }.into();
        filling(cx, call).map(|(fd, peer)| (opened(cx, fd), peer))
    }

    #[method(primitive)]
    fn net_name(cx: &mut Cx, _: Value, fd: i64, of_peer: bool) -> Result<(i64, Str)> {
        let call = if of_peer { libc::getpeername } else { libc::getsockname };
        // SAFETY: the room is as long as is claimed.
        filling(cx, |room, length| unsafe { call(fd as i32, room.cast(), length) }.into())
    }

    #[method(primitive)]
    fn net_option(cx: &mut Cx, _: Value, fd: i64, level: i64, name: i64) -> Result<(i64, Str)> {
        let [fd, level, name] = [fd, level, name].map(|it| it as i32);
        // SAFETY: the room is as long as is claimed.
        filling(cx, |room, length| unsafe { libc::getsockopt(fd, level, name, room.cast(), length) }.into())
    }

    #[method(primitive)]
    fn net_set_option(cx: &mut Cx, _: Value, fd: i64, level: i64, name: i64, data: Str) -> Result<i64> {
        let ([fd, level, name], data) = ([fd, level, name].map(|it| it as i32), data.as_bytes(cx).to_vec());
        // Those of IP, and the choice of an interface, can change a packet's route.
        let is_plain = match level {
            libc::SOL_SOCKET => ![libc::SO_BINDTODEVICE, libc::SO_BINDTOIFINDEX, libc::SO_MARK].contains(&name),
            libc::IPPROTO_TCP => [
                libc::TCP_NODELAY,
                libc::TCP_CORK,
                libc::TCP_KEEPIDLE,
                libc::TCP_KEEPINTVL,
                libc::TCP_KEEPCNT,
                libc::TCP_USER_TIMEOUT,
            ]
            .contains(&name),
            _ => false,
        };
        if !is_plain {
            host::require(cx, Grant::Network)?;
        }
        // SAFETY: the data is as long as is claimed.
        attempt(cx, || unsafe { libc::setsockopt(fd, level, name, data.as_ptr().cast(), data.len() as _) }.into())
    }

    /// An empty address stands for the peer's.
    #[method(primitive)]
    fn net_send(cx: &mut Cx, _: Value, fd: i64, data: Str, flags: i64, to: Str) -> Result<i64> {
        let (to, flags) = (address(cx, to)?, flags as i32 | libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL);
        let (start, length) = (if to.is_empty() { null() } else { to.as_ptr().cast() }, to.len() as _);
        host::require(cx, peers::grant_for_sockets(cx))?;
        let data = data.as_bytes(cx);
        // SAFETY: the data and the address are as long as is claimed. The call does not wait, so no signal ends it.
        let count = unsafe { libc::sendto(fd as i32, data.as_ptr().cast(), data.len(), flags, start, length) };
        Ok(if count < 0 { -i64::from(errno::last()) } else { count as i64 })
    }

    /// The outcome, the data and the sender.
    #[method(primitive)]
    fn net_receive(cx: &mut Cx, _: Value, fd: i64, most: i64, flags: i64) -> Result<Array> {
        let (mut data, flags) = (vec![0u8; most.clamp(0, 1 << 22) as usize], flags as i32 | libc::MSG_DONTWAIT);
        // SAFETY: both rooms are as long as is claimed.
        let (outcome, sender) = filling(cx, |room, length| unsafe {
            libc::recvfrom(fd as i32, data.as_mut_ptr().cast(), data.len(), flags, room.cast(), length) as i64
        })?;
        let data = cx.string_in(&data[..data.len().min(outcome.max(0) as usize)], Encoding::BINARY);
        Ok(cx.array(&[Value::fixnum(outcome), data.value(), sender.value()]))
    }
}
