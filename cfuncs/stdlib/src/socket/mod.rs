//! The primitives of `socket`. None of them blocks: every socket is non-blocking, and Ruby waits for it through the
//! scheduler. A call that fails gives its errno negated, for Ruby to wait or to raise.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use lazuli_cfuncs::system::errno;
use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_interp::{Array, Cx, Encoding, IntoValue, Result, Str, Value, methods};

use crate::etc::c_string;

const FLAGS: i32 = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
/// The size of `sockaddr_storage`.
const ADDRESS_ROOM: usize = 128;

macro_rules! numbers {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name as i64)),*] };
}

const NUMBERS: &[(&str, i64)] = numbers! {
    AF_UNSPEC AF_INET AF_INET6 AF_UNIX AF_LOCAL PF_UNSPEC PF_INET PF_INET6 PF_UNIX PF_LOCAL SOCK_STREAM SOCK_DGRAM
    SOCK_RAW SOCK_SEQPACKET SOCK_NONBLOCK SOCK_CLOEXEC IPPROTO_IP IPPROTO_ICMP IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6
    IPPROTO_RAW SOL_SOCKET SOL_IP SOL_TCP SOL_UDP SOMAXCONN SO_DEBUG SO_REUSEADDR SO_REUSEPORT SO_TYPE SO_ERROR
    SO_DONTROUTE SO_BROADCAST SO_SNDBUF SO_RCVBUF SO_KEEPALIVE SO_OOBINLINE SO_LINGER SO_RCVLOWAT SO_SNDLOWAT
    SO_RCVTIMEO SO_SNDTIMEO SO_ACCEPTCONN SO_PEERCRED SO_PASSCRED TCP_NODELAY TCP_MAXSEG TCP_CORK TCP_KEEPIDLE
    TCP_KEEPINTVL TCP_KEEPCNT TCP_DEFER_ACCEPT TCP_INFO TCP_QUICKACK TCP_USER_TIMEOUT TCP_FASTOPEN IP_TOS IP_TTL
    IP_MULTICAST_IF IP_MULTICAST_TTL IP_MULTICAST_LOOP IP_ADD_MEMBERSHIP IP_DROP_MEMBERSHIP IPV6_V6ONLY
    IPV6_UNICAST_HOPS IPV6_MULTICAST_HOPS MSG_OOB MSG_PEEK MSG_DONTROUTE MSG_TRUNC MSG_DONTWAIT MSG_WAITALL MSG_NOSIGNAL
    MSG_MORE SHUT_RD SHUT_WR SHUT_RDWR AI_PASSIVE AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_V4MAPPED AI_ALL
    AI_ADDRCONFIG NI_NUMERICHOST NI_NUMERICSERV NI_NOFQDN NI_NAMEREQD NI_DGRAM NI_MAXHOST EAI_AGAIN EAI_BADFLAGS
    EAI_FAIL EAI_FAMILY EAI_MEMORY EAI_NODATA EAI_NONAME EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM INADDR_ANY INADDR_LOOPBACK
    INADDR_BROADCAST INADDR_NONE
};

pub fn define(cx: &mut Cx) -> Result<()> {
    cx.define_builtins(Sockets::METHODS);
    Ok(())
}

fn attempt(cx: &mut Cx, call: impl FnMut() -> i64) -> Result<i64> {
    Ok(host::attempt(cx, Grant::Network, call)?.unwrap_or_else(|code| -i64::from(code)))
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

/// The address of a UNIX socket names a file.
fn address(cx: &mut Cx, packed: Str) -> Result<Vec<u8>> {
    if packed.as_bytes(cx).starts_with(&(libc::AF_UNIX as u16).to_ne_bytes()) {
        host::require(cx, Grant::Files)?;
    }
    Ok(packed.as_bytes(cx).to_vec())
}

/// The type, protocol and address of each answer. `hints` has the family, type, protocol and flags.
fn resolve(host: Option<&CStr>, service: Option<&CStr>, hints: [i32; 4]) -> Result<Vec<(i32, i32, Vec<u8>)>, i32> {
    let [host, service] = [host, service].map(|text| text.map_or(null(), CStr::as_ptr));
    // SAFETY: all zeros is a valid `addrinfo`, the names end in nulls, and the list is copied before it is freed.
    unsafe {
        let (mut wanted, mut list): (libc::addrinfo, _) = (std::mem::zeroed(), null_mut());
        [wanted.ai_family, wanted.ai_socktype, wanted.ai_protocol, wanted.ai_flags] = hints;
        match libc::getaddrinfo(host, service, &wanted, &mut list) {
            0 => {}
            code => return Err(code),
        }
        let bytes = |it: &libc::addrinfo| std::slice::from_raw_parts(it.ai_addr.cast(), it.ai_addrlen as _).to_vec();
        let entries = std::iter::successors(list.as_ref(), |it| it.ai_next.as_ref());
        let found = entries.map(|it| (it.ai_socktype, it.ai_protocol, bytes(it))).collect();
        libc::freeaddrinfo(list);
        Ok(found)
    }
}

/// The host and the service of an address.
fn describe(packed: &[u8], flags: i32) -> Result<[CString; 2], i32> {
    const ROOM: u32 = libc::NI_MAXHOST;
    let (mut storage, mut names) = ([0u64; ADDRESS_ROOM / 8], [[0u8; ROOM as usize]; 2]);
    let (length, [host, service]) = (packed.len().min(ADDRESS_ROOM), names.each_mut().map(|it| it.as_mut_ptr().cast()));
    // SAFETY: each room is as long as is claimed.
    let code = unsafe {
        storage.as_mut_ptr().cast::<u8>().copy_from(packed.as_ptr(), length);
        libc::getnameinfo(storage.as_ptr().cast(), length as _, host, ROOM, service, ROOM, flags)
    };
    if code == 0 { Ok(names.map(|it| CStr::from_bytes_until_nul(&it).unwrap_or_default().into())) } else { Err(code) }
}

#[methods("Kernel")]
impl Sockets {
    #[method(primitive)]
    fn net_constants(cx: &mut Cx, _: Value) -> Array {
        cx.array_from(NUMBERS.iter().map(|&(name, number)| cx.array(&[cx.string(name).value(), Value::fixnum(number)])))
    }

    #[method(primitive)]
    fn net_socket(cx: &mut Cx, _: Value, family: i64, kind: i64, protocol: i64) -> Result<i64> {
        // Other families have options that make the kernel write to an address of the script's choice.
        if ![libc::AF_INET, libc::AF_INET6, libc::AF_UNIX].contains(&(family as i32)) {
            return Ok(-i64::from(libc::EAFNOSUPPORT));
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
        // SAFETY: the data is as long as is claimed.
        attempt(cx, || unsafe { libc::setsockopt(fd, level, name, data.as_ptr().cast(), data.len() as _) }.into())
    }

    /// An empty address stands for the peer's.
    #[method(primitive)]
    fn net_send(cx: &mut Cx, _: Value, fd: i64, data: Str, flags: i64, to: Str) -> Result<i64> {
        let (to, flags) = (address(cx, to)?, flags as i32 | libc::MSG_DONTWAIT | libc::MSG_NOSIGNAL);
        let (start, length) = (if to.is_empty() { null() } else { to.as_ptr().cast() }, to.len() as _);
        host::require(cx, Grant::Network)?;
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

    /// A list of types, protocols and addresses, or the resolver's error code.
    #[method(primitive)]
    fn net_resolve(cx: &mut Cx, _: Value, host: Value, service: Value, hints: Array) -> Result<Value> {
        let mut name = |text: Value| text.as_str().map(|text| c_string(cx, text)).transpose();
        let (host, service, mut numbers) = (name(host)?, name(service)?, [0; 4]);
        for (at, number) in (0..).zip(&mut numbers) {
            *number = cx.to_i64(hints.at(at))? as i32;
        }
        let [family, kind, protocol, flags] = numbers;
        let numeric = [family, kind, protocol, flags | libc::AI_NUMERICHOST];
        host::require(cx, Grant::Network)?;
        let mut found = resolve(host.as_deref(), service.as_deref(), numeric);
        if found == Err(libc::EAI_NONAME) && numeric != numbers {
            found =
                host::in_background(cx, Grant::Network, move || resolve(host.as_deref(), service.as_deref(), numbers))?;
        }
        let entry = |(kind, protocol, packed): (i32, i32, Vec<u8>)| {
            let packed = cx.string_in(&packed, Encoding::BINARY).value();
            cx.array(&[Value::fixnum(kind.into()), Value::fixnum(protocol.into()), packed])
        };
        Ok(found
            .map_or_else(|it| Value::fixnum(it.into()), |all| cx.array_from(all.into_iter().map(entry)).into_value(cx)))
    }

    /// The host and the service of an address, or the resolver's error code.
    #[method(primitive)]
    fn net_describe(cx: &mut Cx, _: Value, packed: Str, flags: i64) -> Result<Value> {
        let (packed, flags) = (packed.as_bytes(cx).to_vec(), flags as i32);
        host::require(cx, Grant::Network)?;
        let names = match flags & libc::NI_NUMERICHOST {
            0 => host::in_background(cx, Grant::Network, move || describe(&packed, flags))?,
            _ => describe(&packed, flags),
        };
        let string = |name: CString| cx.string_in(name.as_bytes(), Encoding::US_ASCII).value();
        Ok(names.map_or_else(|code| Value::fixnum(code.into()), |names| cx.array(&names.map(string)).value()))
    }

    /// The IPv4 and IPv6 addresses of this machine's interfaces.
    #[method(primitive)]
    fn net_own_addresses(cx: &mut Cx, _: Value) -> Result<Array> {
        let mut list = null_mut();
        // SAFETY: the call writes one pointer.
        host::call(cx, Grant::Network, || " - getifaddrs".into(), || unsafe { libc::getifaddrs(&mut list) }.into())?;
        // SAFETY: an address is as long as its family says, and the list is copied before it is freed.
        unsafe {
            let entries = std::iter::successors(list.as_ref(), |it| it.ifa_next.as_ref());
            let addresses = cx.array_from(entries.filter_map(|it| {
                let length = match i32::from(it.ifa_addr.as_ref()?.sa_family) {
                    libc::AF_INET => size_of::<libc::sockaddr_in>(),
                    libc::AF_INET6 => size_of::<libc::sockaddr_in6>(),
                    _ => return None,
                };
                Some(cx.string_in(std::slice::from_raw_parts(it.ifa_addr.cast::<u8>(), length), Encoding::BINARY))
            }));
            libc::freeifaddrs(list);
            Ok(addresses)
        }
    }

    #[method(primitive)]
    fn net_failure(cx: &mut Cx, _: Value, code: i64) -> Str {
        // SAFETY: the description is a constant that ends in a null.
        cx.string(unsafe { CStr::from_ptr(libc::gai_strerror(code as i32)) }.to_bytes())
    }

    #[method(primitive)]
    fn net_host_name(cx: &mut Cx, _: Value) -> Result<Str> {
        let mut room = [0u8; 256];
        // SAFETY: the room is longer than is claimed.
        attempt(cx, || unsafe { libc::gethostname(room.as_mut_ptr().cast(), 255) }.into())?;
        Ok(cx.string(CStr::from_bytes_until_nul(&room).unwrap_or_default().to_bytes()))
    }
}
