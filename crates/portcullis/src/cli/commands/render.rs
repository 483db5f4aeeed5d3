//! `portcullis render`: a picture of a level, drawn without a GPU.

use crate::cli::console::Console;
use crate::cli::flags::{CameraFlags, SourceFlags};
use crate::cli::input;
use crate::cli::inputs::Inputs;
use crate::cli::output::Output;
use crate::cli::wrong_usage;
use clap::ValueEnum;
use glam::{DVec3, Vec3};
use portcullis::tree::{Cutting, NodeTree, Order};
use portcullis_format::Level;
use portcullis_format::stage::{Diagnostic, Error};
use portcullis_runtime::{Counts, World};
use portcullis_viewer::image::codecs::png::PngEncoder;
use portcullis_viewer::{Picture, Renderer, Shot, Walk};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// The most samples in one picture, which then take about a gigabyte.
const SAMPLE_LIMIT: u64 = 1 << 26;

const EXAMPLES: &str = "\
Examples:
  portcullis render level.cull --eye 0,0,64 --angles 90,0  level.png, from a chosen place
  portcullis render level.cull --plan -o plan.png          what the start may see, from above";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file, or a source to build first
    file: PathBuf,
    /// The PNG to write [default: FILE as .png]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Draw the floors from above, with the cells that the eye may see in colour
    #[arg(long)]
    plan: bool,
    /// Draw with no depth buffer, by walking a node-based BSP tree of what is in view
    #[arg(long, value_name = "ORDER", conflicts_with = "plan")]
    walk: Option<WalkOrder>,
    /// Stop the walk this far through, to see its order
    #[arg(long, value_name = "PERCENT", default_value_t = 100, requires = "walk")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=100))]
    stop_at: u8,
    /// Smooth edges with N by N samples in each pixel
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=8))]
    samples: u32,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum WalkOrder {
    /// Each polygon is painted over those behind it
    BackToFront,
    /// Each pixel is painted once
    FrontToBack,
}

impl WalkOrder {
    fn through(self, triangles: &[[DVec3; 3]], eye: Vec3, percent: u8) -> Walk {
        let tree = NodeTree::of_polygons(triangles, &Cutting::default());
        let is_nearest_first = self == Self::FrontToBack;
        let walk = tree.walk(eye.as_dvec3(), if is_nearest_first { Order::FrontToBack } else { Order::BackToFront });
        let parts = walk.take(tree.fragments.len() * usize::from(percent) / 100);
        Walk { parts: parts.map(|part| (part.source, part.points.clone())).collect(), is_nearest_first }
    }
}

pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
    let size = args.camera.size;
    let is_png = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    if !args.output.iter().all(is_png) {
        wrong_usage("the picture's name must end in .png");
    }
    if u64::from(size[0]) * u64::from(size[1]) * u64::from(args.samples.pow(2)) > SAMPLE_LIMIT {
        wrong_usage(format!("--size and --samples ask for more than {SAMPLE_LIMIT} samples"));
    }
    let inputs = Inputs::default();
    input::with_level(&args.file, &args.source, &inputs, console, |level| {
        input::require_tree(&args.file, &level)?;
        let path = args.output.clone().unwrap_or_else(|| default_output(&args.file, &level, &inputs, console));
        let start = Instant::now();
        let world = World::new(level);
        let shot =
            Shot { camera: args.camera.camera(&world), size, samples: args.samples, culling: args.camera.culling() };
        let mut renderer = Renderer::new(&world);
        let (picture, painted) = match args.walk {
            Some(order) => {
                let (picture, painted) =
                    renderer.walk(&shot, |triangles| order.through(triangles, shot.camera.eye, args.stop_at));
                (picture, Some(painted))
            }
            None if args.plan => (renderer.plan(&shot), None),
            None => (renderer.render(&shot), None),
        };
        report(&picture, painted, start, console);

        let mut output = Output::sparing(&inputs);
        output.write(&path, |out| {
            picture.image.write_with_encoder(PngEncoder::new(out)).map_err(std::io::Error::other)
        })?;
        output.commit(console)
    })
}

/// `file` as a `.png`, unless that is one of the level's own textures.
fn default_output(file: &Path, level: &Level, inputs: &Inputs, console: &Console) -> PathBuf {
    let path = file.with_extension("png");
    // A compiled level no longer knows its pictures' files, but it knows their sizes.
    let is_size_of_a_texture = |size| level.scene.images.iter().any(|image| (image.width, image.height) == size);
    if !inputs.holds(&path) && !portcullis_viewer::image::image_dimensions(&path).is_ok_and(is_size_of_a_texture) {
        return path;
    }
    let other = file.with_extension("render.png");
    let message = format!("{} is a texture of this level, so the picture goes to {}", path.display(), other.display());
    console.report(&[Diagnostic::note(message)]);
    other
}

fn report(picture: &Picture, painted: Option<usize>, start: Instant, console: &Console) {
    let Counts { cells, faces, after_pvs, after_frustum, after_back_faces } = picture.counts;
    let mut counts = vec![
        ("cells", cells),
        ("faces", faces),
        ("in the PVS", after_pvs),
        ("in the frustum", after_frustum),
        ("drawn", after_back_faces),
    ];
    counts.extend(painted.map(|painted| ("samples painted", painted)));
    console.step("render", start, counts, Vec::new());
    console.finding("cell", json!(picture.cell.map(|cell| cell.0)), "");
}
