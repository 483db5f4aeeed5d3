//! The back end that needs no GPU.

mod blinds;
mod painter;
mod perspective;
mod plan;
mod raster;
mod walk;

pub use walk::Walk;

use crate::Props;
use crate::sight::{self, Frames, Sight};
use crate::texture::{Mip, Textures};
use glam::{DVec3, Vec3};
use image::RgbImage;
use painter::Painter;
use portcullis_format::{CellId, Contents, MaterialId};
use portcullis_runtime::{AreaPortals, Camera, Controller, Counts, Culling, LightStyles, Objects, View, World};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// A picture to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    /// From where.
    pub camera: Camera,
    /// Width and height, in pixels.
    pub size: [u32; 2],
    /// Each pixel is the mean of this many samples across by as many down.
    pub samples: u32,
    /// How much is left out before drawing. The picture is the same with each.
    pub culling: Culling,
}

impl Shot {
    /// From the eyes of a player at the start or, in a level without one, from its roomiest open place.
    pub fn from_start(world: &World) -> Self {
        let controller = Controller::default();
        let at_start = world.player_start().map(|start| (controller.eye(&controller.spawn(&start)), start.yaw()));
        let (eye, yaw) = at_start.unwrap_or_else(|| (open_place(world), 0.0));
        Self {
            camera: Camera { eye, yaw, ..Camera::default() },
            size: [1280, 720],
            samples: 2,
            culling: Culling::default(),
        }
    }

    fn sampled_size(&self) -> [usize; 2] {
        self.size.map(|side| side as usize * self.samples.max(1) as usize)
    }
}

fn open_place(world: &World) -> Vec3 {
    let tree = &world.level().tree;
    let open = tree.leaves.iter().map(|leaf| leaf.bounds).filter(|bounds| {
        world.cell_at(bounds.centre()).is_some() && !world.contents(bounds.centre()).intersects(Contents::BLOCKS_SHOT)
    });
    let roomiest = open.max_by(|a, b| a.size().min_element().total_cmp(&b.size().min_element()));
    // A lone model has no inside, and is looked at from the west.
    let outside = || tree.models.first().map(|world| world.bounds.centre() - Vec3::X * world.bounds.size().length());
    roomiest.map(|bounds| bounds.centre()).or_else(outside).filter(|place| place.is_finite()).unwrap_or_default()
}

/// A finished picture, and what went into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// Its pixels.
    pub image: RgbImage,
    /// The cell whose PVS was used.
    pub cell: Option<CellId>,
    /// What each step of culling left.
    pub counts: Counts,
}

/// Draws one level on all threads. The same shot gives the same pixels at any thread count. Clones share textures.
#[derive(Clone)]
pub struct Renderer<'w> {
    /// What is drawn besides the world: at first, every brush entity where it was built.
    pub objects: Objects,
    /// At first, as the level starts.
    pub props: Props,
    /// At first, all open.
    pub portals: AreaPortals,
    /// At first, as the level starts.
    pub styles: LightStyles,
    /// The camera that pictures are culled for, if not their own. They then show what culling has left out.
    pub frozen: Option<Camera>,
    atlas: Option<Arc<Mip>>,
    world: &'w World<'w>,
    frames: Frames,
    exposure: f32,
    blinds: Arc<[[DVec3; 3]]>,
    textures: Arc<[OnceLock<Textures>]>,
}

impl<'w> Renderer<'w> {
    /// Textures are decoded when they are first seen.
    pub fn new(world: &'w World) -> Self {
        // The spare one stands in for a material that a damaged file lacks.
        let textures = (0..=world.level().scene.materials.len()).map(|_| OnceLock::new()).collect();
        let mut objects = Objects::from_entities(world);
        let portals = AreaPortals::new(world);
        Self {
            props: Props::take_from(world, &mut objects),
            objects,
            portals,
            styles: LightStyles::new(world),
            atlas: Mip::atlas(&world.level().light).map(Arc::new),
            world,
            frames: Frames::default(),
            frozen: None,
            blinds: blinds::triangles(&world.level().scene).into(),
            exposure: crate::look::exposure(world.level()),
            textures,
        }
    }

    /// What the camera sees.
    pub fn render(&mut self, shot: &Shot) -> Picture {
        let sight = self.cull(shot);
        self.resolve(shot, &perspective::draw(&Painter::new(self, shot), &sight))
    }

    /// The same view with no depth buffer and no reflections, and how many times a sample was painted.
    ///
    /// `arrange` puts the triangles in view in order. Of those in one plane, a later one should count as nearer.
    pub fn walk(&mut self, shot: &Shot, arrange: impl FnOnce(&[[DVec3; 3]]) -> Walk) -> (Picture, usize) {
        let list = self.cull(shot).list;
        let (samples, painted) = walk::draw(&Painter::new(self, shot), &list, arrange);
        (self.resolve(shot, &samples), painted)
    }

    /// The floors from above, north at the top: the cells that the camera's cell may see in colour, and the rest grey.
    pub fn plan(&mut self, shot: &Shot) -> Picture {
        self.cull(shot);
        self.resolve(shot, &plan::draw(self.world, self.frames.first(), shot))
    }

    fn cull(&mut self, shot: &Shot) -> Sight {
        let aspect = shot.size[0] as f32 / shot.size[1] as f32;
        let view = View { culling: shot.culling, merge_gap: 0, ..self.frozen.unwrap_or(shot.camera).view(aspect) };
        let Self { world, objects, portals, props, .. } = self;
        self.frames.cull(&mut sight::Contents { world, objects, portals, props }, &view)
    }

    fn textures(&self, material: MaterialId) -> &Textures {
        let slot = &self.textures[material.index().min(self.textures.len() - 1)];
        slot.get_or_init(|| Textures::new(&self.world.level().scene, material))
    }

    /// Takes the mean of each pixel's samples.
    fn resolve(&self, shot: &Shot, samples: &[[u8; 3]]) -> Picture {
        let [width, _] = shot.sampled_size();
        let side = shot.samples.max(1) as usize;
        let mut image = RgbImage::new(shot.size[0], shot.size[1]);
        let rows = image.par_chunks_mut(3 * shot.size[0].max(1) as usize).zip(samples.par_chunks(width.max(1) * side));
        rows.for_each(|(row, samples)| {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let own = (0..side).flat_map(|y| &samples[y * width + x * side..][..side]);
                *pixel = narrow(own.map(|&sample| widen(sample)).sum::<Vec3>() / (side * side) as f32);
            }
        });
        Picture { image, cell: self.frames.first().cell(), counts: self.frames.first().counts() }
    }
}

#[inline]
fn widen(colour: [u8; 3]) -> Vec3 {
    Vec3::from_array(colour.map(f32::from))
}

/// From 0 to 255; anything brighter is cut off.
#[inline]
fn narrow(colour: Vec3) -> [u8; 3] {
    (colour + 0.5).to_array().map(|part| part as u8)
}
