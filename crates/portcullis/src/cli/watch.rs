//! Notices when a file that a build read has changed.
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
pub struct Watched(Mutex<BTreeMap<PathBuf, Stamp>>);

impl Files for Watched {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Reader + '_>> {
        self.0.lock().expect("stamping does not panic").entry(path.to_owned()).or_insert_with(|| stamp(path));
        Disk.open(path)
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        Disk.list(folder)
    }
}

impl Watched {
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
