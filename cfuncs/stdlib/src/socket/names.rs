//! Looking up hosts, services and this machine's interfaces.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use lazuli_cfuncs::system::host::{self, Grant};
use lazuli_cfuncs::system::peers;
use lazuli_interp::{Array, Cx, Encoding, IntoValue, Result, Str, Value, methods};

use super::{ADDRESS_ROOM, attempt, internet_address};
use crate::etc::c_string;

struct Answer {
    kind: i32,
    protocol: i32,
    address: Vec<u8>,
    canonical_name: Option<CString>,
}

/// `hints` has the family, type, protocol and flags.
fn resolve(host: Option<&CStr>, service: Option<&CStr>, hints: [i32; 4]) -> Result<Vec<Answer>, i32> {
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
        let answer = |it: &libc::addrinfo| Answer {
            kind: it.ai_socktype,
            protocol: it.ai_protocol,
            address: bytes(it),
            canonical_name: (!it.ai_canonname.is_null()).then(|| CStr::from_ptr(it.ai_canonname).into()),
        };
        let found = entries.map(answer).collect();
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
impl Names {
    /// A list of types, protocols, addresses and canonical names, or the resolver's error code.
    #[method(primitive)]
    fn net_resolve(cx: &mut Cx, _: Value, host: Value, service: Value, hints: Array) -> Result<Value> {
        let mut name = |text: Value| text.as_str().map(|text| c_string(cx, text)).transpose();
        let (host, service, mut numbers) = (name(host)?, name(service)?, [0; 4]);
        for (at, number) in (0..).zip(&mut numbers) {
            *number = cx.to_i64(hints.at(at))? as i32;
        }
        let [family, kind, protocol, flags] = numbers;
        let numeric = [family, kind, protocol, flags | libc::AI_NUMERICHOST];
        let grant = peers::grant_for_sockets(cx);
        host::require(cx, grant)?;
        let mut found = resolve(host.as_deref(), service.as_deref(), numeric);
        if matches!(found, Err(libc::EAI_NONAME)) && numeric != numbers {
            let name = host.clone().unwrap_or_default();
            peers::check_name(cx, name.as_bytes())?;
            found = host::in_background(cx, grant, move || resolve(host.as_deref(), service.as_deref(), numbers))?;
            for address in found.iter().flatten().filter_map(|answer| internet_address(&answer.address)) {
                peers::note_address(cx, name.as_bytes(), address.ip());
            }
        }
        let entry = |answer: Answer| {
            let packed = cx.string_in(&answer.address, Encoding::BINARY).value();
            let name = answer.canonical_name.map(|name| cx.string(name.as_bytes())).into_value(cx);
            cx.array(&[answer.kind.into_value(cx), answer.protocol.into_value(cx), packed, name])
        };
        Ok(found
            .map_or_else(|it| Value::fixnum(it.into()), |all| cx.array_from(all.into_iter().map(entry)).into_value(cx)))
    }

    /// The host and the service of an address, or the resolver's error code.
    #[method(primitive)]
    fn net_describe(cx: &mut Cx, _: Value, packed: Str, flags: i64) -> Result<Value> {
        let (packed, flags) = (packed.as_bytes(cx).to_vec(), flags as i32);
        host::require(cx, peers::grant_for_sockets(cx))?;
        let names = match flags & libc::NI_NUMERICHOST {
            0 => host::in_background(cx, Grant::Network, move || describe(&packed, flags))?,
            _ => describe(&packed, flags),
        };
        let string = |name: CString| cx.string_in(name.as_bytes(), Encoding::US_ASCII).value();
        Ok(names.map_or_else(|code| Value::fixnum(code.into()), |names| cx.array(&names.map(string)).value()))
    }

    /// For each address of each interface: its name, index and flags, and the address, the mask and the other end.
    #[method(primitive)]
    fn net_interfaces(cx: &mut Cx, _: Value) -> Result<Array> {
        let mut list = null_mut();
        // SAFETY: the call writes one pointer.
        host::call(cx, Grant::Network, || " - getifaddrs".into(), || unsafe { libc::getifaddrs(&mut list) }.into())?;
        // SAFETY: an address is as long as its family says, and the list is copied before it is freed.
        unsafe {
            let packed = |address: *mut libc::sockaddr| {
                let length = match i32::from(address.as_ref()?.sa_family) {
                    libc::AF_INET => size_of::<libc::sockaddr_in>(),
                    libc::AF_INET6 => size_of::<libc::sockaddr_in6>(),
                    libc::AF_PACKET => size_of::<libc::sockaddr_ll>(),
                    _ => size_of::<libc::sa_family_t>(),
                };
                Some(cx.string_in(std::slice::from_raw_parts(address.cast::<u8>(), length), Encoding::BINARY))
            };
            let entries = std::iter::successors(list.as_ref(), |it| it.ifa_next.as_ref());
            let interfaces = cx.array_from(entries.map(|it| {
                let name = cx.string(CStr::from_ptr(it.ifa_name).to_bytes()).value();
                let [index, flags] =
                    [libc::if_nametoindex(it.ifa_name), it.ifa_flags].map(|number| number.into_value(cx));
                let [address, mask, other_end] =
                    [it.ifa_addr, it.ifa_netmask, it.ifa_ifu].map(|it| packed(it).into_value(cx));
                cx.array(&[name, index, flags, address, mask, other_end])
            }));
            libc::freeifaddrs(list);
            Ok(interfaces)
        }
    }

    #[method(primitive)]
    fn net_failure(cx: &mut Cx, _: Value, code: i64) -> Str {
        // SAFETY: the description is a constant that ends in a null.
        cx.string(unsafe { CStr::from_ptr(libc::gai_strerror(code as i32)) }.to_bytes())
    }

    #[method(primitive)]
    fn net_host_name(cx: &mut Cx, _: Value) -> Result<Str> {
        host::require(cx, Grant::Network)?;
        let mut room = [0u8; 256];
        // SAFETY: the room is longer than is claimed.
        attempt(cx, || unsafe { libc::gethostname(room.as_mut_ptr().cast(), 255) }.into())?;
        Ok(cx.string(CStr::from_bytes_until_nul(&room).unwrap_or_default().to_bytes()))
    }
}
