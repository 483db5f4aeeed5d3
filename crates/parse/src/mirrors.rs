//! Which names make a mirror.

use portcullis_format::MaterialFlags;

/// [`MaterialFlags::MIRROR`] if the texture, picture file or material `name` is a mirror's.
///
/// That is `mirror` in any case or folder, with or without a number: `Mirror.001`, `tex/mirror_2.png`.
pub fn flags(name: &[u8]) -> MaterialFlags {
    let name = name.rsplit(|byte| matches!(byte, b'/' | b'\\')).next().unwrap_or(name).to_ascii_lowercase();
    let stem = [".png", ".jpg", ".jpeg", ".tga", ".webp", ".ktx2"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension.as_bytes()));
    let is_number = |rest: &[u8]| {
        rest.last().is_none_or(u8::is_ascii_digit)
            && rest.iter().all(|byte| byte.is_ascii_digit() || b"._-# ".contains(byte))
    };
    let is_mirror = stem.unwrap_or(&name).strip_prefix(b"mirror").is_some_and(is_number);
    if is_mirror { MaterialFlags::MIRROR } else { MaterialFlags::empty() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_word_and_a_number_make_a_mirror() {
        for name in ["mirror", "MIRROR2", "Mirror.001", "base/mirror_12", "tex\\Mirror-1.PNG", "mirror#3"] {
            assert!(!super::flags(name.as_bytes()).is_empty(), "{name}");
        }
        for name in ["mirror_frame", "mirrored", "a_mirror", "mirror/stone", "mirror_", "mirror2b", ""] {
            assert!(super::flags(name.as_bytes()).is_empty(), "{name}");
        }
    }
}
