//! The hosts and ports that a VM may connect to, where it has not been granted the whole network.

use std::cell::{OnceCell, RefCell};
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use lazuli_interp::{Cx, Extension, Result, Trace, raise};

use super::host::{self, Grant};

/// A name stands for the addresses that it has last been resolved to, and no more than so many.
const MOST_ADDRESSES: usize = 256;

pub struct Peer {
    name: String,
    ports: RangeInclusive<u16>,
    addresses: RefCell<Vec<IpAddr>>,
}

impl Peer {
    /// `host` is a name, or an address as text.
    pub fn new(host: &str, ports: RangeInclusive<u16>) -> Peer {
        let literal = host.parse().ok().map(|address: IpAddr| address.to_canonical());
        Peer { name: host.into(), ports, addresses: RefCell::new(literal.into_iter().collect()) }
    }
}

#[derive(Default, Trace)]
struct Granted(#[trace(unsafe_skip)] OnceCell<Vec<Peer>>);

impl Extension for Granted {}

pub(super) fn grant(cx: &Cx, peers: Vec<Peer>) {
    _ = cx.state::<Granted>().0.set(peers);
}

fn granted(cx: &Cx) -> &[Peer] {
    cx.state::<Granted>().0.get().map_or(&[], Vec::as_slice)
}

fn named<'a>(cx: &'a Cx, name: &'a [u8]) -> impl Iterator<Item = &'a Peer> {
    granted(cx).iter().filter(|peer| peer.name.as_bytes().eq_ignore_ascii_case(name))
}

/// What it takes to have a socket. Where that may send to is checked apart.
pub fn grant_for_sockets(cx: &Cx) -> Grant {
    if granted(cx).is_empty() { Grant::Network } else { Grant::Streams }
}

/// A lookup is itself a message to whoever owns the name.
pub fn check_name(cx: &mut Cx, name: &[u8]) -> Result<()> {
    if host::is_granted(cx, Grant::Network) || named(cx, name).next().is_some() {
        return Ok(());
    }
    raise!(cx, SecurityError, "the host does not grant looking up {}", String::from_utf8_lossy(name))
}

pub fn note_address(cx: &Cx, name: &[u8], address: IpAddr) {
    for peer in named(cx, name) {
        let mut addresses = peer.addresses.borrow_mut();
        addresses.retain(|known| *known != address.to_canonical());
        addresses.insert(0, address.to_canonical());
        addresses.truncate(MOST_ADDRESSES);
    }
}

/// `to` is none for an address that is not of the Internet.
pub fn check_address(cx: &mut Cx, to: Option<SocketAddr>) -> Result<()> {
    let Some(to) = to.filter(|_| !host::is_granted(cx, Grant::Network) && !granted(cx).is_empty()) else {
        return host::require(cx, Grant::Network);
    };
    let allows =
        |peer: &Peer| peer.ports.contains(&to.port()) && peer.addresses.borrow().contains(&to.ip().to_canonical());
    if granted(cx).iter().any(allows) {
        Ok(())
    } else {
        raise!(cx, SecurityError, "the host does not grant connecting to {to}")
    }
}
