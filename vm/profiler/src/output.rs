//! The file that a profile goes to.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::Profile;

#[derive(Clone, Copy)]
enum Format {
    Html,
    Firefox,
}

#[derive(Clone)]
pub struct Destination {
    /// Absolute, since the program may change its folder.
    path: PathBuf,
    format: Format,
    /// That of a forked child, which goes into the name.
    process: Option<u32>,
}

impl Destination {
    /// Makes sure that the file can be written. A name that tells no format is `InvalidInput`.
    pub fn open(path: &Path) -> io::Result<Destination> {
        let format = match path.extension().map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
            Some("html") => Format::Html,
            Some("json") => Format::Firefox,
            _ => {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidInput,
                    "the name of a profile ends in .html or .json",
                ));
            }
        };
        // Opening a named pipe would block, where no limit can end it.
        if path.metadata().is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_fifo(&it.file_type())) {
            return Err(io::Error::from_raw_os_error(libc::ESPIPE));
        }
        OpenOptions::new().append(true).create(true).open(path)?;
        Ok(Destination { path: std::path::absolute(path)?, format, process: None })
    }

    pub(crate) fn for_process(self, id: u32) -> Destination {
        Destination { process: Some(id), ..self }
    }

    fn path(&self) -> PathBuf {
        let Some(id) = self.process else { return self.path.clone() };
        self.path.with_extension(id.to_string()).with_added_extension(self.path.extension().unwrap_or_default())
    }

    pub fn write(&self, profile: &Profile) -> io::Result<()> {
        let mut out = BufWriter::new(File::create(self.path())?);
        match self.format {
            Format::Html => profile.write_html(&mut out)?,
            Format::Firefox => profile.write_firefox(&mut out)?,
        }
        out.flush()
    }
}

impl std::fmt::Display for Destination {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.path().display().fmt(out)
    }
}
