//! Grants of less than everything: some folders, some hosts, and a time zone.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use lazuli_cfuncs::system::folders::Folder;
use lazuli_cfuncs::system::hosted::Surroundings;
use lazuli_cfuncs::system::peers::Peer;
use lazuli_cfuncs::system::time::OwnZone;

use crate::{Builder, Error, Result};

/// What scripts may do in a folder. See [`Builder::grant_folder`] for an example.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum FolderAccess {
    /// Listing, reading and `require`.
    ReadOnly,
    /// Also making, changing, renaming and removing what is in it.
    Writable,
}

#[derive(Default)]
pub(super) struct FinerGrants {
    folders: Vec<(PathBuf, FolderAccess)>,
    peers: Vec<(String, RangeInclusive<u16>)>,
    zone: Option<String>,
}

impl FinerGrants {
    pub(super) fn open(&self) -> Result<Surroundings> {
        let folders = self.folders.iter().map(|(path, access)| {
            let opened = Folder::open(path, *access == FolderAccess::Writable);
            opened.map_err(|failure| io::Error::new(failure.kind(), format!("{}: {failure}", path.display())))
        });
        let find = |name: &String| {
            OwnZone::find(name).ok_or_else(|| Error::new("ArgumentError", format!("unknown time zone {name:?}")))
        };
        Ok(Surroundings {
            folders: folders.collect::<io::Result<_>>()?,
            peers: self.peers.iter().map(|(host, ports)| Peer::new(host, ports.clone())).collect(),
            zone: self.zone.as_ref().map(find).transpose()?,
            ..Surroundings::default()
        })
    }
}

impl Builder {
    /// Lets scripts reach a folder and all that is in it, under its own path. No link and no `..` leads out of it.
    ///
    /// Rights add up, so whatever is in a writable folder is writable. [`Builder::build`] fails if the folder cannot be
    /// opened, or `/proc` is not mounted.
    ///
    /// ```
    /// use lazuli::{FolderAccess, Vm};
    ///
    /// let vm = Vm::builder().grant_folder("src", FolderAccess::ReadOnly).build()?;
    /// assert!(vm.eval::<bool>("File.exist?('src/lib.rs')")?);
    /// assert_eq!(vm.eval::<()>("File.read('src/../Cargo.toml')").unwrap_err().class_name(), "SecurityError");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn grant_folder(mut self, path: impl Into<PathBuf>, access: FolderAccess) -> Builder {
        self.finer.folders.push((path.into(), access));
        self
    }

    /// Lets scripts connect and send, by TCP and UDP, to these ports of a host, which is a name or an IP address.
    ///
    /// A name stands for the addresses that the script has resolved it to. No other name can be looked up, and nothing
    /// can listen.
    ///
    /// ```
    /// let server = std::net::TcpListener::bind("127.0.0.1:0")?;
    /// let port = server.local_addr()?.port();
    /// let vm = lazuli::Vm::builder().grant_host("127.0.0.1", port..=port).build()?;
    /// vm.eval::<()>(&format!("require 'socket'; TCPSocket.new('127.0.0.1', {port}).close"))?;
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn grant_host(mut self, host: impl Into<String>, ports: RangeInclusive<u16>) -> Builder {
        self.finer.peers.push((host.into(), ports));
        self
    }

    /// Gives the VM a local time of its own, in place of the process's.
    ///
    /// It takes a name from the system's database, such as `"Asia/Tokyo"`, or a rule as in `TZ`. [`Builder::build`]
    /// fails for any other.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().time_zone("JST-9").build()?;
    /// assert_eq!(vm.eval::<String>("Time.at(0).to_s")?, "1970-01-01 09:00:00 +0900");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn time_zone(mut self, zone: impl Into<String>) -> Builder {
        self.finer.zone = Some(zone.into());
        self
    }
}
