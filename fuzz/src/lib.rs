//! What the targets that read a source share.

use portcullis::format::Level;
use portcullis::format::stage::Silent;
use portcullis::parse::Memory;
use portcullis::{Options, Stage};

/// Builds the source `name` as far as `until`. It may be refused, but a level that is made must be sound.
pub fn build(name: &str, files: &Memory, until: Stage) -> Option<Level<'static>> {
    let level = portcullis::build(name.as_ref(), files, &Options { until, ..Options::default() }, &Silent).ok()?.level;
    assert_eq!(level.check(), Ok(()));
    Some(level)
}

/// One input as two files: what comes before its first zero byte, and what comes after.
pub fn halves(bytes: &[u8]) -> [&[u8]; 2] {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    [(); 2].map(|()| parts.next().unwrap_or_default())
}
