//! The names of a BSP's textures. Engines know a texture's kind only by its name, and cache pictures by name.

use crate::Engine;
use portcullis_format::stage::Diagnostic;
use portcullis_format::{Material, MaterialFlags, MaterialId, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The longest name, in bytes.
pub(super) const NAME_LIMIT: usize = 15;

/// How names begin that engines look for in lower case only.
const KEYWORDS: [&[u8]; 6] = [b"sky", b"*lava", b"*slime", b"*tele", b"*water", b"*04water"];

/// A texture of the BSP.
pub(super) struct Texture {
    pub name: Vec<u8>,
    pub material: MaterialId,
}

/// A material's name, taken apart.
struct Parts<'a> {
    folder: &'a [u8],
    /// The `+` or `-` with which the name of a frame begins.
    sign: Option<u8>,
    /// The character after that, in lower case.
    frame: Option<u8>,
    stem: &'a [u8],
}

/// Materials that must share one stem: the frames of an animation, or one material alone.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Family {
    path: Vec<u8>,
    sign: Option<u8>,
    mark: &'static [u8],
}

/// A texture for each of `used`, in that order, and then for the other frames of their animations.
pub(super) fn assign(
    scene: &Scene,
    engine: Engine,
    used: &[MaterialId],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Texture> {
    let stems = stems(scene, engine, used, diagnostics);
    let named = |material: MaterialId, frame: Option<u8>, family: &Family| {
        let prefix = family.sign.zip(frame).map_or(Vec::new(), |(sign, frame)| vec![sign, frame]);
        Texture { name: [&prefix[..], &stems[family]].concat(), material }
    };
    let mut textures = Vec::new();
    for &id in used {
        let material = &scene.materials[id.index()];
        textures.push(named(id, Parts::of(scene, engine, material).frame, &Family::of(scene, engine, material)));
    }

    // Engines refuse a gap in an animation, so a later frame stands in for a missing one.
    let mut frames = BTreeMap::new();
    for (index, material) in scene.materials.iter().enumerate() {
        let family = Family::of(scene, engine, material);
        let is_used = family.sign.is_some() && stems.contains_key(&family);
        let Some(own) = Parts::of(scene, engine, material).frame.filter(|_| is_used) else { continue };
        for frame in if own.is_ascii_digit() { b'0' } else { b'a' }..=own {
            let Texture { name, material } = named(MaterialId::new(index), Some(frame), &family);
            let known = frames.entry(name).or_insert(material);
            if frame == own {
                *known = material;
            }
        }
    }
    for texture in &textures {
        frames.remove(&texture.name);
    }
    textures.extend(frames.into_iter().map(|(name, material)| Texture { name, material }));
    textures
}

/// For the family of each of `used`, a stem that fits and that no other family has.
fn stems(
    scene: &Scene,
    engine: Engine,
    used: &[MaterialId],
    diagnostics: &mut Vec<Diagnostic>,
) -> FxHashMap<Family, Vec<u8>> {
    let mut wishes: Vec<_> = used.iter().map(|id| Wish::of(scene, engine, &scene.materials[id.index()])).collect();
    // A name that can stay as it is has the first claim.
    wishes.sort_by_key(|wish| wish.stem.len() > wish.room() || !wish.stem.eq_ignore_ascii_case(wish.parts.stem));
    let mut taken = FxHashSet::default();
    let mut stems = FxHashMap::default();
    for wish in wishes {
        if stems.contains_key(&wish.family) {
            continue;
        }
        let mut stem = wish.with_suffix("");
        let mut attempt = 1;
        while !taken.insert((wish.family.sign, stem.to_ascii_lowercase())) {
            attempt += 1;
            stem = wish.with_suffix(&format!("~{attempt}"));
        }
        let reason = if attempt > 1 {
            Some("another texture has its name".to_owned())
        } else if stem.len() < wish.stem.len() {
            Some(format!("a BSP holds {NAME_LIMIT} characters of a name"))
        } else {
            wish.is_disguised.then(|| "engines would take it for another kind of texture".to_owned())
        };
        if let Some(reason) = reason {
            let frame = wish.family.sign.map_or(String::new(), |sign| format!("{}?", char::from(sign)));
            let [own, stored] = [wish.name, &stem].map(String::from_utf8_lossy);
            diagnostics
                .push(Diagnostic::note(format!("the texture {own} is stored as {frame}{stored}, since {reason}")));
        }
        stems.insert(wish.family, stem);
    }
    stems
}

/// The stem that a material would have if it could be of any length and there were no others.
struct Wish<'a> {
    name: &'a [u8],
    parts: Parts<'a>,
    family: Family,
    stem: Vec<u8>,
    /// Whether its own name would have meant something else to an engine.
    is_disguised: bool,
}

impl<'a> Wish<'a> {
    fn of(scene: &'a Scene, engine: Engine, material: &Material) -> Self {
        let parts = Parts::of(scene, engine, material);
        let family = Family::of(scene, engine, material);
        let begins =
            |name: &[u8], prefix: &[u8]| name.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
        let is_plain = family.mark.is_empty() && family.sign.is_none();
        let mut marks = [&b"sky"[..], engine.liquid_mark(), b"{"].into_iter().chain(engine.frame_marks().chunks(1));
        let is_disguised = is_plain && marks.any(|mark| begins(parts.stem, mark));
        let mut stem = if is_disguised {
            [b"_", parts.stem].concat()
        } else if begins(parts.stem, family.mark) {
            parts.stem.to_vec()
        } else {
            // A liquid loses the other game's mark.
            let unmarked = parts.stem.strip_prefix(b"!").or(parts.stem.strip_prefix(b"*"));
            [family.mark, unmarked.unwrap_or(parts.stem)].concat()
        };
        if let Some(keyword) = KEYWORDS.iter().find(|keyword| family.sign.is_none() && begins(&stem, keyword)) {
            stem[..keyword.len()].make_ascii_lowercase();
        }
        Self { name: material.name.of(&scene.text), parts, family, stem, is_disguised }
    }

    /// How long the stem may be.
    fn room(&self) -> usize {
        if self.family.sign.is_some() { NAME_LIMIT - 2 } else { NAME_LIMIT }
    }

    fn with_suffix(&self, suffix: &str) -> Vec<u8> {
        [&self.stem[..self.stem.len().min(self.room() - suffix.len())], suffix.as_bytes()].concat()
    }
}

impl<'a> Parts<'a> {
    fn of(scene: &'a Scene, engine: Engine, material: &Material) -> Self {
        let name = material.name.of(&scene.text);
        let (folder, base) = name.split_at(name.iter().rposition(|byte| b"/\\".contains(byte)).map_or(0, |at| at + 1));
        match base {
            [sign, frame @ (b'0'..=b'9' | b'a'..=b'j' | b'A'..=b'J'), stem @ ..]
                if engine.frame_marks().contains(sign) && mark(engine, material).is_empty() =>
            {
                Self { folder, sign: Some(*sign), frame: Some(frame.to_ascii_lowercase()), stem }
            }
            _ => Self { folder, sign: None, frame: None, stem: base },
        }
    }
}

impl Family {
    fn of(scene: &Scene, engine: Engine, material: &Material) -> Self {
        let Parts { folder, sign, stem, .. } = Parts::of(scene, engine, material);
        Self { path: [folder, stem].concat().to_ascii_lowercase(), sign, mark: mark(engine, material) }
    }
}

/// How the name of this kind of material must begin.
fn mark(engine: Engine, material: &Material) -> &'static [u8] {
    let marks: [(_, &[u8]); 3] = [
        (MaterialFlags::SKY, b"sky"),
        (MaterialFlags::LIQUID, engine.liquid_mark()),
        (MaterialFlags::ALPHA_TESTED, b"{"),
    ];
    marks.into_iter().find(|&(kind, _)| material.flags.contains(kind)).map_or(&[], |(_, mark)| mark)
}
