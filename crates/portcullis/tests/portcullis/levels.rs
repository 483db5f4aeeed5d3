//! Compiles the fixtures, and asks short questions of the result.

use glam::{DVec3, Vec3};
use portcullis::format::stage::Silent;
use portcullis::format::{Contents, Face, Leaf, Level};
use portcullis::parse::{Disk, Memory};
use portcullis::{Options, Stage, Vis, pvs, verify};
use portcullis_geom::polygon;
use portcullis_viewer::image::{ImageFormat, Rgb, RgbImage};
use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::{Path, PathBuf};

pub const AIR: Contents = Contents::empty();

/// Enough for a room, and quick.
pub const FEW_SAMPLES: verify::Options = verify::Options { seed: 0, samples: 4000 };

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

pub fn showcase_path() -> PathBuf {
    fixtures().join("showcase/showcase.map")
}

/// Every map in `fixtures/tree`, and the showcase.
pub fn every_map() -> Vec<PathBuf> {
    let entries = fixtures().join("tree").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries.filter(|path| path.extension().is_some_and(|it| it == "map")).collect();
    paths.sort();
    paths.push(showcase_path());
    paths
}

/// A box brush whose every side has `texture`.
pub fn cuboid([x0, y0, z0]: [i32; 3], [x1, y1, z1]: [i32; 3], texture: &str) -> String {
    let sides = [
        format!("( {x0} 0 0 ) ( {x0} 1 0 ) ( {x0} 0 1 )"),
        format!("( {x1} 0 0 ) ( {x1} 0 1 ) ( {x1} 1 0 )"),
        format!("( 0 {y0} 0 ) ( 0 {y0} 1 ) ( 1 {y0} 0 )"),
        format!("( 0 {y1} 0 ) ( 1 {y1} 0 ) ( 0 {y1} 1 )"),
        format!("( 0 0 {z0} ) ( 1 0 {z0} ) ( 0 1 {z0} )"),
        format!("( 0 0 {z1} ) ( 0 1 {z1} ) ( 1 0 {z1} )"),
    ];
    format!("{{\n{}}}\n", sides.map(|points| format!("{points} {texture} 0 0 0 1 1\n")).concat())
}

/// An entity of this class, with more keys or brushes in `body`.
pub fn entity(class: &str, body: &str) -> String {
    format!("{{\n\"classname\" \"{class}\"\n{body}}}\n")
}

/// A room 256 units wide and 128 high, with a start in a corner, followed by `entities`.
pub fn room_with(entities: &str) -> String {
    std::fs::read_to_string(fixtures().join("tree/room.map")).unwrap() + entities
}

/// A picture of 16 by 16 pixels, whose columns have these colours in turn.
pub fn png(colours: &[[u8; 3]]) -> Vec<u8> {
    let picture = RgbImage::from_fn(16, 16, |x, _| Rgb(colours[x as usize % colours.len()]));
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

fn unlit() -> Options {
    Options { until: Stage::Vis, ..Options::default() }
}

/// A level built at full quality, but for its light.
pub struct Compiled {
    pub level: Level<'static>,
    pub messages: Vec<String>,
}

impl Compiled {
    /// `fixtures/tree/NAME.map`.
    pub fn fixture(name: &str) -> Self {
        Self::file(&fixtures().join(format!("tree/{name}.map")))
    }

    pub fn file(path: &Path) -> Self {
        Self::of(portcullis::build(path, &Disk, &unlit(), &Silent).unwrap())
    }

    pub fn text(source: &str) -> Self {
        Self::with_vis(source, pvs::Mode::Full)
    }

    pub fn with_vis(source: &str, mode: pvs::Mode) -> Self {
        let files = Memory::default().with("level.map", source);
        let options = Options { vis: Vis::Portals(pvs::Options { mode, ..Default::default() }), ..unlit() };
        Self::of(portcullis::build("level.map".as_ref(), &files, &options, &Silent).unwrap())
    }

    pub fn of(build: portcullis::Build<'static>) -> Self {
        Self { messages: build.diagnostics().map(ToString::to_string).collect(), level: build.level }
    }

    /// What `verify` has to say against it.
    pub fn faults(&self) -> Vec<String> {
        let report = verify::verify(&self.level, &FEW_SAMPLES, &Silent).unwrap();
        report.diagnostics().iter().map(ToString::to_string).collect()
    }

    /// The edges that more faces run along one way than the other.
    pub fn open_edges(&self) -> Vec<[Vec3; 2]> {
        let tree = &self.level.tree;
        let mut balance = BTreeMap::new();
        for face in tree.faces.iter() {
            for (from, to) in polygon::edges(face.corners.of(&tree.corners)) {
                *balance.entry([from.min(to), from.max(to)]).or_insert(0) += if from < to { 1 } else { -1 };
            }
        }
        let open = balance.into_iter().filter(|&(_, surplus)| surplus != 0);
        open.map(|(ends, _)| ends.map(|end| tree.vertices[end.index()])).collect()
    }

    pub fn is_sealed(&self) -> bool {
        self.level.tree.leak_path.is_empty()
    }

    pub fn leaf(&self, model: usize, point: [f32; 3]) -> &Leaf {
        let tree = &self.level.tree;
        &tree.leaves[tree.leaf_below(tree.models[model].root, point.into()).index()]
    }

    /// What fills the world at `point`.
    pub fn contents(&self, point: [f32; 3]) -> Contents {
        self.leaf(0, point).contents
    }

    /// Whether both points are in cells, and the PVS of the first holds the second.
    pub fn sees(&self, from: [f32; 3], to: [f32; 3]) -> bool {
        let [from, to] = [from, to].map(|point| self.leaf(0, point).cell.some().expect("the point is in a cell"));
        self.level.visibility.sees(from, to)
    }

    pub fn corners(&self, face: &Face) -> Vec<DVec3> {
        let tree = &self.level.tree;
        face.corners.of(&tree.corners).iter().map(|id| tree.vertices[id.index()].as_dvec3()).collect()
    }

    pub fn texture(&self, face: &Face) -> &str {
        let scene = &self.level.scene;
        let material = scene.materials[scene.surfaces[face.surface.index()].material.index()];
        str::from_utf8(material.name.of(&scene.text)).unwrap()
    }

    /// The faces of any model that have `texture`.
    pub fn faces(&self, texture: &str) -> impl Iterator<Item = &Face> {
        self.level.tree.faces.iter().filter(move |face| self.texture(face) == texture)
    }

    /// The area of those, to the nearest square unit.
    pub fn area(&self, texture: &str) -> u32 {
        self.faces(texture).map(|face| polygon::area(&self.corners(face))).sum::<f64>().round() as u32
    }

    /// The textures of the faces through `point` that look along `normal`.
    pub fn textures_at(&self, point: [f32; 3], normal: Vec3) -> Vec<&str> {
        let holds = |face: &&Face| {
            let is_within =
                |(a, b): (DVec3, DVec3)| (b - a).cross(Vec3::from(point).as_dvec3() - a).dot(normal.as_dvec3()) >= 0.0;
            face.plane.normal.dot(normal) > 0.99
                && face.plane.distance_to(point.into()).abs() < 0.02
                && polygon::edges(&self.corners(face)).all(is_within)
        };
        self.level.tree.faces.iter().filter(holds).map(|face| self.texture(face)).collect()
    }
}
