//! Reads an entity's keys as values, with a warning for each that cannot be used.

use super::surfaces::is_named;
use glam::Vec3;
use portcullis_format::stage::Diagnostic;
use portcullis_format::{EntityId, MaterialId, Property, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// No key's number is larger, so that sums of light stay finite.
pub const LARGEST: f32 = 1e9;
pub const ANY: RangeInclusive<f32> = -LARGEST..=LARGEST;
pub const NOT_NEGATIVE: RangeInclusive<f32> = 0.0..=LARGEST;

/// The keys of the world and of brush entities that ericw-tools documents, and that have no effect here.
const UNSUPPORTED: [&str; 3] = ["_sky_surface", "_sun_surface", "_surflightskyscale"];

/// Hands out [`Keys`], and collects what they have to say.
pub struct Reader<'s> {
    pub scene: &'s Scene<'s>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    /// For each property, whether it has been looked at.
    read: RefCell<Vec<bool>>,
    warned: RefCell<FxHashSet<usize>>,
}

/// One entity's keys. `name` matches with or without a leading underscore, and `_name` only with one. `a|b` names
/// either of two.
#[derive(Clone, Copy)]
pub struct Keys<'r> {
    reader: &'r Reader<'r>,
    pub id: EntityId,
}

pub type Named<'r> = FxHashMap<Vec<u8>, Keys<'r>>;

impl<'s> Reader<'s> {
    pub fn new(scene: &'s Scene<'s>) -> Self {
        let read = vec![false; scene.properties.len()].into();
        Self { scene, diagnostics: RefCell::default(), read, warned: RefCell::default() }
    }

    pub fn of(&self, id: EntityId) -> Keys<'_> {
        Keys { reader: self, id }
    }

    pub fn world(&self) -> Keys<'_> {
        self.of(EntityId(0))
    }

    pub fn all(&self) -> impl Iterator<Item = Keys<'_>> {
        (0..self.scene.entities.len()).map(|index| self.of(EntityId::new(index)))
    }

    /// For each `targetname`, in lower case, the first entity that has it.
    pub fn by_name(&self) -> Named<'_> {
        let mut named = Named::default();
        for keys in self.all() {
            if let Some(name) = keys.text("targetname") {
                named.entry(name.to_ascii_lowercase()).or_insert(keys);
            }
        }
        named
    }

    /// The warnings, and one note that lists the keys that nothing read.
    pub fn finish(self) -> Vec<Diagnostic> {
        let mut ignored = BTreeMap::new();
        for keys in self.all() {
            let is_light = keys.is_light();
            for (index, key) in keys.properties() {
                let is_for_light = if is_light {
                    key.starts_with(b"_") && !key.starts_with(b"_comment")
                } else {
                    UNSUPPORTED.iter().any(|name| name.as_bytes() == key)
                };
                if is_for_light && !self.read.borrow()[index] {
                    let line = self.scene.properties[index].line;
                    ignored.entry(key).or_insert_with(|| format!("{} (line {line})", key.escape_ascii()));
                }
            }
        }
        let list = ignored.into_values().collect::<Vec<_>>().join(", ");
        let note = (!list.is_empty()).then(|| Diagnostic::note(format!("these light keys have no effect: {list}")));
        let mut warnings = self.diagnostics.into_inner();
        warnings.sort_by_key(|warning| warning.place.as_ref().map(|place| place.line));
        warnings.into_iter().chain(note).collect()
    }
}

impl<'r> Keys<'r> {
    /// Each key's index in the scene, and its name.
    pub fn properties(self) -> impl Iterator<Item = (usize, &'r [u8])> {
        let scene = self.reader.scene;
        let indices = scene.entities.get(self.id.index()).map_or(0..0, |entity| entity.properties.range());
        indices.map(|index| (index, scene.properties[index].key.of(&scene.text)))
    }

    /// The last such property that has a value.
    fn find(self, names: &str) -> Option<(usize, &'r [u8])> {
        let scene = self.reader.scene;
        let mut found = None;
        for name in names.as_bytes().split(|&byte| byte == b'|') {
            for (index, key) in self.properties() {
                let bare = if name.starts_with(b"_") { key } else { key.strip_prefix(b"_").unwrap_or(key) };
                if bare.eq_ignore_ascii_case(name) {
                    self.reader.read.borrow_mut()[index] = true;
                    let value = scene.properties[index].value.of(&scene.text).trim_ascii();
                    found = found.max((!value.is_empty()).then_some((index, value)));
                }
            }
        }
        found
    }

    pub fn text(self, names: &str) -> Option<&'r [u8]> {
        self.find(names).map(|(_, value)| value)
    }

    /// The entity that the key's value names.
    pub fn target(self, names: &str, named: &Named<'r>) -> Option<Self> {
        let target = named.get(&self.text(names)?.to_ascii_lowercase()).copied();
        if target.is_none() {
            self.warn(names, "names no entity, so it has no effect", "give an `info_null` that `targetname`");
        }
        target
    }

    pub fn origin(self) -> Vec3 {
        self.vector("origin").unwrap_or_default()
    }

    pub fn is_light(self) -> bool {
        self.text("classname").is_some_and(|class| class.starts_with(b"light"))
    }

    pub fn is_class(self, class: &str) -> bool {
        self.text("classname").is_some_and(|own| own.eq_ignore_ascii_case(class.as_bytes()))
    }

    /// Warns, once, that the key's value has a `problem`.
    pub fn warn(self, names: &str, problem: &str, remedy: &str) {
        let scene = self.reader.scene;
        let Some((index, value)) = self.find(names) else { return };
        if !self.reader.warned.borrow_mut().insert(index) {
            return;
        }
        let Property { key, line, .. } = scene.properties[index];
        let mut source = scene.entities[self.id.index()].source;
        source.line = line;
        let key = key.of(&scene.text).escape_ascii();
        let value = value[..value.len().min(60)].escape_ascii();
        let warning = Diagnostic::warning(format!("\"{key}\" \"{value}\" {problem}"));
        self.reader.diagnostics.borrow_mut().push(warning.at(scene.place(source)).remedy(remedy));
    }

    /// What `take` makes of the key's numbers. If that is nothing, the warning tells the user to write `wanted`.
    pub fn numbers<T>(
        self,
        names: &str,
        wanted: impl FnOnce() -> String,
        take: impl FnOnce(&[f32]) -> Option<T>,
    ) -> Option<T> {
        let text = String::from_utf8_lossy(self.text(names)?);
        let number = |word: &str| word.parse().ok().filter(|number| ANY.contains(number));
        let value = text.split_whitespace().map(number).collect::<Option<Vec<_>>>().and_then(|numbers| take(&numbers));
        if value.is_none() {
            self.warn(names, "is not valid, so the default applies", &format!("write {}", wanted()));
        }
        value
    }

    pub fn number(self, names: &str, range: RangeInclusive<f32>) -> Option<f32> {
        let wanted = || match (*range.start(), *range.end()) {
            (low, high) if high < LARGEST => format!("a number from {low} to {high}"),
            (low, _) if low > -LARGEST => format!("a number, {low} or more"),
            _ => "a number".into(),
        };
        self.numbers(names, wanted, |numbers| {
            <[f32; 1]>::try_from(numbers).ok().map(|[one]| one).filter(|one| range.contains(one))
        })
    }

    /// A number above zero. Zero leaves the choice to the default.
    pub fn positive(self, names: &str) -> Option<f32> {
        self.number(names, NOT_NEGATIVE).filter(|&number| number > 0.0)
    }

    /// A fraction is dropped, as ericw-tools drops it.
    pub fn whole(self, names: &str, range: RangeInclusive<i64>) -> Option<i64> {
        let wanted = || format!("a whole number from {} to {}", range.start(), range.end());
        // Masks have more bits than single precision holds.
        let exact = || str::from_utf8(self.text(names)?).ok()?.parse().ok();
        exact().filter(|number| range.contains(number)).or_else(|| {
            self.numbers(names, wanted, |numbers| match *numbers {
                [one] if range.contains(&(one as i64)) => Some(one as i64),
                _ => None,
            })
        })
    }

    pub fn mask(self, names: &str) -> Option<u32> {
        self.whole(names, i32::MIN.into()..=u32::MAX.into()).map(|mask| mask as u32)
    }

    pub fn style(self, names: &str) -> Option<u8> {
        self.whole(names, 0..=254).map(|style| style as u8)
    }

    /// On if positive and off if negative. Zero leaves the choice to the default.
    pub fn switch(self, names: &str) -> Option<bool> {
        self.number(names, ANY).filter(|&number| number != 0.0).map(|number| number > 0.0)
    }

    pub fn is_on(self, names: &str) -> bool {
        self.switch(names) == Some(true)
    }

    pub fn vector(self, names: &str) -> Option<Vec3> {
        self.numbers(names, || "three numbers".into(), |numbers| numbers.try_into().ok().map(Vec3::from_array))
    }

    /// The first material with the key's value as its name.
    pub fn material(self, names: &str) -> Option<MaterialId> {
        let scene = self.reader.scene;
        let name = self.text(names)?;
        let found = scene.materials.iter().position(|material| is_named(scene, material, name));
        if found.is_none() {
            self.warn(names, "names no texture of this level", "put that texture on a brush");
        }
        found.map(MaterialId::new)
    }

    /// Yaw and pitch, in radians.
    pub fn angles(self, names: &str) -> Option<[f32; 2]> {
        let take = |numbers: &[f32]| numbers.first_chunk().filter(|_| numbers.len() < 4).copied();
        self.numbers(names, || "yaw, pitch and roll in degrees".into(), take).map(|both| both.map(f32::to_radians))
    }

    /// From 0 to 1.
    pub fn colour(self, names: &str) -> Option<Vec3> {
        self.numbers(names, || "red, green and blue, from 0 to 255 or from 0 to 1".into(), colour)
    }
}

pub fn colour(numbers: &[f32]) -> Option<Vec3> {
    let colour = Vec3::from_array(numbers.try_into().ok()?);
    (colour.min_element() >= 0.0).then(|| if colour.max_element() > 1.0 { colour / 255.0 } else { colour })
}
