//! Reads what one shader says that matters to a level. Everything else in it is passed over.

use super::words::{Word, Words};
use glam::Vec3;

/// A shader keeps no more suns, surface parameters, stages or mistakes than this.
const LIST_LIMIT: usize = 64;
/// No number in a shader is larger, so that sums of light stay finite.
const LARGEST: f32 = 1e7;

/// A named material of Quake 3.
#[derive(Clone, Default)]
pub struct Shader {
    /// The line of its name.
    pub line: u32,
    /// The word after each `surfaceparm`, in lower case.
    parameters: Vec<String>,
    pub is_two_sided: bool,
    editor_image: Option<String>,
    /// The start of the names of its sky box's six pictures.
    sky_box: Option<String>,
    pub stages: Vec<Stage>,
    pub suns: Vec<Sun>,
    /// `q3map_skyLight`; zero for none.
    pub sky_light: f32,
    /// `q3map_surfaceLight`; zero for none.
    pub surface_light: f32,
    /// The picture whose mean colour its light has.
    pub light_image: Option<String>,
    /// The colour of its light, in place of that.
    pub light_colour: Option<Vec3>,
    pub mistakes: Vec<Mistake>,
}

/// One pass in which the game draws a shader.
#[derive(Clone, Default)]
pub struct Stage {
    image: Option<String>,
    /// Whether its picture is a reflection, and so does not lie on the surface.
    is_reflection: bool,
    /// Whether what was drawn before shows through it.
    pub is_blended: bool,
    pub is_alpha_tested: bool,
    pub is_lit_by_vertex: bool,
}

/// A `q3map_sun`.
#[derive(Clone, Copy)]
pub struct Sun {
    pub colour: Vec3,
    pub intensity: f32,
    /// Where it stands: degrees counter-clockwise from +X, and above the horizon.
    pub bearing: f32,
    pub elevation: f32,
    /// Its radius, in degrees.
    pub deviance: f32,
}

/// A line whose numbers cannot be read.
#[derive(Clone)]
pub struct Mistake {
    pub line: u32,
    pub keyword: String,
    /// What should follow the keyword.
    pub wanted: &'static str,
}

impl Shader {
    /// Reads from after a shader's opening brace to its closing one. `None` if the script ends first.
    pub fn read(words: &mut Words, line: u32) -> Option<Self> {
        let mut shader = Self { line, ..Self::default() };
        loop {
            let word = words.next()?;
            match word.text {
                "}" => return Some(shader),
                "{" => push_within_limit(&mut shader.stages, Stage::read(words)?),
                _ => shader.read_line(word, words),
            }
        }
    }

    fn read_line(&mut self, keyword: Word, words: &mut Words) {
        match keyword.text.to_ascii_lowercase().as_str() {
            "surfaceparm" => {
                push_within_limit(&mut self.parameters, words.argument().unwrap_or_default().to_ascii_lowercase());
            }
            "cull" => self.is_two_sided = is_any_of(words.argument(), &["none", "disable", "twosided"]),
            "qer_editorimage" => self.editor_image = image_path(words.argument()),
            "q3map_lightimage" => self.light_image = image_path(words.argument()),
            "skyparms" => self.sky_box = image_path(words.argument()),
            "q3map_surfacelight" => {
                [self.surface_light] = self.numbers(keyword, words, "a brightness").unwrap_or_default();
            }
            "q3map_skylight" => [self.sky_light] = self.numbers(keyword, words, "a brightness").unwrap_or_default(),
            "q3map_lightrgb" => self.light_colour = self.numbers(keyword, words, "red, green and blue").map(Vec3::from),
            "q3map_sun" | "sun" => self.read_sun(keyword, words, false),
            "q3map_sunext" => self.read_sun(keyword, words, true),
            _ => {}
        }
    }

    fn read_sun(&mut self, keyword: Word, words: &mut Words, has_deviance: bool) {
        let wanted = "red, green, blue, a brightness, a bearing and an elevation";
        let Some([red, green, blue, intensity, bearing, elevation]) = self.numbers(keyword, words, wanted) else {
            return;
        };
        let deviance = if has_deviance { words.argument().and_then(number).unwrap_or(0.0) } else { 0.0 };
        let sun = Sun { colour: Vec3::new(red, green, blue), intensity, bearing, elevation, deviance };
        push_within_limit(&mut self.suns, sun);
    }

    /// The numbers after `keyword`. If there are too few, it notes a mistake.
    fn numbers<const N: usize>(&mut self, keyword: Word, words: &mut Words, wanted: &'static str) -> Option<[f32; N]> {
        let mut numbers = [0.0; N];
        for slot in &mut numbers {
            let Some(value) = words.argument().and_then(number) else {
                let mistake = Mistake { line: keyword.line, keyword: keyword.text.into(), wanted };
                push_within_limit(&mut self.mistakes, mistake);
                return None;
            };
            *slot = value;
        }
        Some(numbers)
    }

    /// Whether it has this `surfaceparm`.
    pub fn has(&self, parameter: &str) -> bool {
        self.parameters.iter().any(|own| own == parameter)
    }

    /// The paths of the pictures that could stand for it, best first. `own` is its own name.
    ///
    /// The editor's comes first, because the size of that is what the map's alignments are in.
    pub fn pictures(&self, own: &str) -> Vec<String> {
        let mut stages: Vec<&Stage> = self.stages.iter().collect();
        stages.sort_by_key(|stage| stage.is_reflection);
        let mut paths = Vec::from_iter(self.editor_image.clone());
        paths.push(own.into());
        paths.extend(stages.into_iter().filter_map(|stage| stage.image.clone()));
        paths.extend(self.sky_box.as_ref().map(|name| format!("{name}_up")));
        paths.extend(self.light_image.clone());
        paths
    }
}

impl Stage {
    /// Reads from after a stage's opening brace to its closing one. `None` if the script ends first.
    fn read(words: &mut Words) -> Option<Self> {
        let mut stage = Self::default();
        loop {
            match words.next()?.text.to_ascii_lowercase().as_str() {
                "}" => return Some(stage),
                "map" | "clampmap" => stage.image = image_path(words.argument()),
                "animmap" => {
                    let _frames_a_second = words.argument();
                    stage.image = image_path(words.argument());
                }
                "blendfunc" => {
                    let replaces =
                        is_any_of(words.argument(), &["gl_one"]) && is_any_of(words.argument(), &["gl_zero"]);
                    stage.is_blended = !replaces;
                }
                "alphafunc" => stage.is_alpha_tested = true,
                "rgbgen" => stage.is_lit_by_vertex = is_any_of(words.argument(), &["vertex", "exactvertex"]),
                "tcgen" | "texgen" => stage.is_reflection = is_any_of(words.argument(), &["environment"]),
                _ => {}
            }
        }
    }
}

fn push_within_limit<T>(list: &mut Vec<T>, item: T) {
    if list.len() < LIST_LIMIT {
        list.push(item);
    }
}

fn is_any_of(word: Option<&str>, choices: &[&str]) -> bool {
    word.is_some_and(|word| choices.iter().any(|choice| word.eq_ignore_ascii_case(choice)))
}

/// As the game's compiler does, it passes over what follows the digits, such as the `f` of `0.5f`.
fn number(word: &str) -> Option<f32> {
    let digits = word.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    digits.parse().ok().filter(|number: &f32| number.abs() <= LARGEST)
}

/// `None` for the words that name no file: `-`, `$lightmap`, `*white` and their like.
fn image_path(word: Option<&str>) -> Option<String> {
    word.filter(|word| !word.is_empty() && !word.starts_with(['$', '*', '-'])).map(plain_path)
}

/// `path` in lower case, with forward slashes and no picture's extension. The game takes any kind of picture for any other.
pub fn plain_path(path: &str) -> String {
    let path = path.replace('\\', "/").to_lowercase();
    let stem = [".tga", ".jpg", ".jpeg", ".png"].iter().find_map(|extension| path.strip_suffix(extension));
    stem.unwrap_or(&path).trim_start_matches('/').into()
}
