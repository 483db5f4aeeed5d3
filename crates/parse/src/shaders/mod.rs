//! Quake 3's shader scripts, which say what a texture's name stands for.

mod script;
mod words;

pub use script::Shader;

use crate::files;
use crate::map::Map;
use crate::textures::{Found, Search, loose};
use glam::Vec3;
use portcullis_format::stage::{Diagnostic, Place};
use rustc_hash::FxHashMap;
use script::plain_path;
use std::io;
use std::path::Path;
use words::Words;

/// No more scripts than this are read.
const SCRIPT_LIMIT: usize = 4096;
/// All the scripts together may take this many bytes.
const SIZE_LIMIT: u64 = 64 << 20;

/// The shader of one of a map's textures.
pub struct Described {
    pub shader: Shader,
    /// Its script, relative to the map's folder where it can be.
    pub file: String,
    /// The colour of the light that it gives, whose brightest channel is 1.
    pub light_colour: Vec3,
}

/// For each of [`Map::textures`], its shader if a script has one. `search` is told which pictures stand for those.
pub fn describe(map: &mut Map, search: &mut Search, folder: &Path) -> Vec<Option<Described>> {
    let names: Vec<String> = map.textures.iter().map(|texture| shader_name(texture)).collect();
    let mut reader = ScriptReader {
        wanted: names.iter().map(|name| (name.as_str(), None)).collect(),
        bytes_left: SIZE_LIMIT,
        warnings: &mut map.diagnostics,
    };
    reader.read_all(search, folder);

    let mut described = Vec::new();
    for (texture, name) in map.textures.iter().zip(&names) {
        described.push(reader.wanted[name.as_str()].clone().map(|Definition { shader, file }| {
            let pictures = shader.pictures(name);
            let light_colour = light_colour(&shader, &pictures, search);
            search.substitute(texture, pictures);
            Described { shader, file, light_colour }
        }));
    }
    described
}

/// Maps leave out the folder that every shader's name begins with.
fn shader_name(texture: &[u8]) -> String {
    let path = plain_path(&String::from_utf8_lossy(texture));
    if path.starts_with("textures/") { path } else { format!("textures/{path}") }
}

#[derive(Clone)]
struct Definition {
    shader: Shader,
    file: String,
}

/// Goes through the scripts, and keeps the first definition of each shader that the map uses.
struct ScriptReader<'a> {
    wanted: FxHashMap<&'a str, Option<Definition>>,
    bytes_left: u64,
    warnings: &'a mut Vec<Diagnostic>,
}

impl ScriptReader<'_> {
    fn read_all(&mut self, search: &mut Search, folder: &Path) {
        let mut names = self.script_names(search);
        if names.len() > SCRIPT_LIMIT {
            names.truncate(SCRIPT_LIMIT);
            let warning = Diagnostic::warning(format!("only the first {SCRIPT_LIMIT} shader scripts are read"));
            self.warnings.push(warning.remedy("name those that the map needs in scripts/shaderlist.txt"));
        }
        for name in names {
            let Some(script) = search.game_file(&format!("scripts/{name}")) else { continue };
            let text = self.text(&script, search);
            let path = script.path().strip_prefix(folder).unwrap_or(script.path());
            self.read(&text, &files::tidy(path).to_string_lossy());
        }
    }

    /// Those that `shaderlist.txt` names, in its order, and then the others. The game reads them all.
    fn script_names(&mut self, search: &mut Search) -> Vec<String> {
        let mut names = search.game_folder("scripts");
        let list = search.game_file("scripts/shaderlist.txt").map(|list| self.text(&list, search)).unwrap_or_default();
        let mut ranks = FxHashMap::default();
        for (rank, word) in Words::new(&list).take(SCRIPT_LIMIT).enumerate() {
            ranks.entry(format!("{}.shader", word.text.to_lowercase())).or_insert(rank);
        }
        // macOS keeps a file's attributes under its name with `._` before it.
        names.retain(|name| name.ends_with(".shader") && !name.starts_with("._"));
        names.sort_by_key(|name| ranks.get(name).copied().unwrap_or(usize::MAX));
        names
    }

    /// Empty, with a warning, if the file cannot be read.
    fn text(&mut self, file: &Found, search: &Search) -> String {
        self.try_text(file, search).unwrap_or_else(|error| {
            let warning = Diagnostic::warning(format!("cannot read {}: {error}", file.path().display()));
            self.warnings.push(warning.remedy("replace it, or move it out of the search folders"));
            String::new()
        })
    }

    fn try_text(&mut self, file: &Found, search: &Search) -> io::Result<String> {
        let size = file.open(search.files)?.seek(io::SeekFrom::End(0))?;
        let too_large =
            || io::Error::other(format!("the scripts take more than the limit of {} MiB", SIZE_LIMIT >> 20));
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or_else(too_large)?;
        Ok(String::from_utf8_lossy(&file.read(search.files)?).into_owned())
    }

    /// Takes what is wanted from the script called `file`.
    fn read(&mut self, text: &str, file: &str) {
        let place = |line| Place { file: file.into(), line, column: None };
        let mut words = Words::new(text);
        let mut name = None;
        while let Some(word) = words.next() {
            if word.text != "{" {
                name = Some(word);
                continue;
            }
            let name = name.take().unwrap_or(word);
            let Some(shader) = Shader::read(&mut words, name.line) else {
                let warning = Diagnostic::warning("this shader never ends, so the rest of its script is skipped");
                return self.warnings.push(warning.at(place(name.line)).remedy("add the missing `}`"));
            };
            let Some(slot @ None) = self.wanted.get_mut(plain_path(name.text).as_str()) else { continue };
            for mistake in &shader.mistakes {
                let warning = Diagnostic::warning(format!("this `{}` cannot be read, and is skipped", mistake.keyword));
                self.warnings
                    .push(warning.at(place(mistake.line)).remedy(format!("write {} after it", mistake.wanted)));
            }
            *slot = Some(Definition { shader, file: file.into() });
        }
    }
}

/// White for a shader that gives no light, or whose `pictures` are all missing.
fn light_colour(shader: &Shader, pictures: &[String], search: &mut Search) -> Vec3 {
    if shader.surface_light <= 0.0 && shader.sky_light <= 0.0 {
        return Vec3::ONE;
    }
    let mut paths = shader.light_image.iter().chain(pictures);
    let colour =
        shader.light_colour.or_else(|| paths.find_map(|path| total_colour(&search.game_picture(path)?, search)));
    normalised(colour.unwrap_or(Vec3::ONE))
}

/// The sum of a picture's texels.
fn total_colour(picture: &Found, search: &Search) -> Option<Vec3> {
    let texels = loose::texels(picture.path(), &picture.read(search.files).ok()?).ok()?;
    let total = |channel: usize| texels.pixels().map(|texel| u64::from(texel[channel])).sum::<u64>() as f32;
    Some(Vec3::new(total(0), total(1), total(2)))
}

/// `colour` with its brightest channel at 1. Black counts as white, as in the game's compiler.
pub fn normalised(colour: Vec3) -> Vec3 {
    if colour.max_element() > 0.0 { colour.max(Vec3::ZERO) / colour.max_element() } else { Vec3::ONE }
}
