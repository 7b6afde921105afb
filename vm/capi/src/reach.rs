//! The options for what a VM reaches in part: folders, hosts, a time zone, and the sources that `require` finds.

use std::ffi::{CString, c_char, c_void};
use std::io;

use lazuli::{Builder, FolderAccess};

use crate::boundary::{Items, Text};
use crate::errors::{Outcome, Status};
use crate::functions::Data;

#[repr(C)]
struct Folder {
    path: Text,
    is_writable: bool,
}

#[repr(C)]
struct Host {
    name: Text,
    first_port: u16,
    last_port: u16,
}

type Load = extern "C" fn(*mut c_void, *const c_char, &mut Text) -> Status;

/// These are fields of `lazuli_options`.
#[repr(C)]
pub struct Reach {
    folders: Items<Folder>,
    folder_count: usize,
    hosts: Items<Host>,
    host_count: usize,
    time_zone: Text,
    load: Option<Load>,
    load_data: *mut c_void,
}

fn load_source(load: Load, data: &Data, name: &str) -> io::Result<Option<String>> {
    let Ok(name) = CString::new(name) else { return Ok(None) };
    let mut source = Text::NULL;
    match load(data.pointer, name.as_ptr(), &mut source) {
        Status::OK if source.is_null() => Ok(None),
        Status::OK => source.read().map(|it| Some(it.into())).map_err(|_| io::Error::other("the source is not UTF-8")),
        Status(code) => Err(io::Error::other(format!("the loader failed with status {code}"))),
    }
}

impl Reach {
    pub fn add_to(&self, mut builder: Builder) -> Outcome<Builder> {
        for folder in self.folders.read(self.folder_count)? {
            let access = if folder.is_writable { FolderAccess::Writable } else { FolderAccess::ReadOnly };
            builder = builder.grant_folder(folder.path.read()?, access);
        }
        for host in self.hosts.read(self.host_count)? {
            builder = builder.grant_host(host.name.read()?, host.first_port..=host.last_port);
        }
        if !self.time_zone.is_null() {
            builder = builder.time_zone(self.time_zone.read()?);
        }
        if let Some(load) = self.load {
            let data = Data { pointer: self.load_data, release: None };
            builder = builder.loader(move |name| load_source(load, &data, name));
        }
        Ok(builder)
    }
}
