//! The draw list that both back ends follow.

use portcullis_format::{MaterialFlags, MaterialId, Run};
use portcullis_runtime::{AmbientCube, Batch, Blended, Frame, ObjectId, Objects, Pose, World};

/// Some triangles of one material.
#[derive(Clone, Copy)]
pub struct Draw {
    pub material: MaterialId,
    pub flags: MaterialFlags,
    pub indices: Run,
    pub pose: Pose,
    /// What lights it in place of its lightmaps, since it is not where they were baked.
    pub probe: Option<AmbientCube>,
}

/// Opaque draws in any order, and then translucent ones from back to front.
#[derive(Default)]
pub struct DrawList {
    pub draws: Vec<Draw>,
}

impl Draw {
    pub fn is_translucent(&self) -> bool {
        self.flags.contains(MaterialFlags::TRANSLUCENT)
    }

    pub fn new(world: &World, Batch { material, indices }: Batch, pose: Pose) -> Self {
        let flags = world.level().scene.materials.get(material.index()).map(|material| material.flags);
        Self { material, flags: flags.unwrap_or_default(), indices, pose, probe: None }
    }
}

impl DrawList {
    /// The runs of draws that differ only in their poses, each of which is one instanced call.
    #[cfg(feature = "window")]
    pub fn calls(&self) -> impl Iterator<Item = &[Draw]> {
        self.draws.chunk_by(|a, b| a.indices == b.indices)
    }

    pub fn fill(&mut self, world: &World, frame: &Frame, objects: &Objects) {
        let of_object = |id: ObjectId| {
            let placed = objects.get(id).and_then(|object| Some((object.model?, object.pose)));
            placed
                .into_iter()
                .flat_map(|(model, pose)| world.model_batches(model).map(move |batch| Draw::new(world, batch, pose)))
        };
        self.draws.clear();
        self.draws.extend(frame.batches().iter().map(|&batch| Draw::new(world, batch, Pose::default())));
        self.draws.extend(frame.objects().iter().copied().flat_map(of_object).filter(|draw| !draw.is_translucent()));
        for &blended in frame.blended() {
            match blended {
                Blended::Object(id) => self.draws.extend(of_object(id).filter(Draw::is_translucent)),
                Blended::Face(face) => self.draws.extend(world.piece(face).map(|piece| {
                    Draw::new(world, Batch { material: piece.material, indices: piece.indices }, Pose::default())
                })),
            }
        }
    }
}
