//! The entity lump.

use portcullis_format::{EntityFlags, Scene};

pub(super) fn lump(scene: &Scene) -> Vec<u8> {
    let mut text = Vec::new();
    for entity in scene.entities.iter().filter(|entity| !entity.flags.contains(EntityFlags::MERGED)) {
        text.extend(b"{\n");
        for property in entity.properties.of(&scene.properties) {
            for (part, after) in [(property.key, b' '), (property.value, b'\n')] {
                text.push(b'"');
                // Engines know no escapes: a quote would end the string, and a zero byte the lump.
                text.extend(part.of(&scene.text).iter().map(|&byte| match byte {
                    b'"' => b'\'',
                    0 => b' ',
                    _ => byte,
                }));
                text.extend([b'"', after]);
            }
        }
        text.extend(b"}\n");
    }
    text.push(0);
    text
}
