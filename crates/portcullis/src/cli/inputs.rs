//! Remembers the files that a build read, so that none is written over and a change to one is noticed.
//!
//! It polls, which costs little for so few files and also works on network drives and with editors that save by
//! renaming.

use portcullis::parse::{Disk, Files, Reader};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

const POLL: Duration = Duration::from_millis(50);

/// A file's time and length; `None` if it is not there.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// The machine's files, remembering how each one that was asked for stood before it was read.
#[derive(Default)]
pub struct Inputs(Mutex<BTreeMap<PathBuf, Stamp>>);

impl Files for Inputs {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        self.0.lock().expect("stamping does not panic").entry(path.to_owned()).or_insert_with(|| stamp(path));
        Disk.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        Disk.resolve(path)
    }

    fn home(&self) -> Option<PathBuf> {
        Disk.home()
    }
}

impl Inputs {
    /// Whether the file at `path` was read, by any spelling.
    pub fn holds(&self, path: &Path) -> bool {
        let Ok(wanted) = path.canonicalize() else { return false };
        let stamps = self.0.lock().expect("stamping does not panic");
        stamps.keys().any(|read| read.canonicalize().is_ok_and(|read| read == wanted))
    }

    /// Returns once a file has changed and then stood still, so that a save in progress is not read.
    pub fn wait_for_change(self) {
        let (paths, as_read): (Vec<_>, Vec<_>) =
            self.0.into_inner().expect("stamping does not panic").into_iter().unzip();
        let mut last = as_read.clone();
        loop {
            std::thread::sleep(POLL);
            let now: Vec<_> = paths.iter().map(|path| stamp(path)).collect();
            if now != as_read && now == last {
                return;
            }
            last = now;
        }
    }
}
