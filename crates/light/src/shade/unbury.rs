//! Meshes overlap, and have no inside to test for. A sample that looks along its face at the back of a wall is
//! under that wall, and would bleed its darkness out, so it moves to the wall's front (after Castaño 2010).

use crate::lanes::{LANES, Lanes, each};
use crate::samples::Packet;
use crate::setup::Setup;
use crate::trace::{Occluders, Rays, Scratch, ShadowFilter};
use glam::Vec2;
use portcullis_format::{MaterialFlags, ModelId};
use portcullis_geom::Aabb;

/// How far in front of the wall it ends up.
const CLEARANCE: f32 = 0.5;

/// `reach` is how far filtering carries a sample's light.
pub fn unbury(setup: &Setup, occluders: &Occluders, packet: &mut Packet, reach: f32, scratch: &mut Scratch) {
    let solid = &occluders.solid;
    let space = &setup.space;
    let stops = ShadowFilter { setup, model: setup.faces.receivers[packet.receiver as usize].model, channels: 1 };
    let mut moved = packet.positions;
    let mut nearest = Lanes::from(reach);
    let mut waiting = packet.used;
    while let Some(leader) = each(waiting).next() {
        let normal = packet.normals.get(leader);
        let alike = packet.normals.dot(normal).above(0.9) & waiting | 1 << leader;
        waiting &= !alike;
        let (across, down) = normal.any_orthonormal_pair();
        for turn in (0..8).map(|eighth| Vec2::from_angle(eighth as f32 * std::f32::consts::FRAC_PI_4)) {
            let direction = across * turn.x + down * turn.y;
            let rays = Rays::along(packet, direction, reach, alike);
            let hits = solid.nearest(&rays, &stops, scratch);
            for lane in each(hits.lanes) {
                let quad = &solid.quads[hits.quads[lane] as usize];
                let t = hits.t.0[lane];
                let is_wall =
                    space.tree.faces.get(quad.face as usize).is_some_and(|face| face.triangle.some().is_some())
                        && !setup.faces.of(quad.face as usize).flags.contains(MaterialFlags::ALPHA_TESTED);
                if is_wall && quad.normal().dot(direction) > 0.0 && t < nearest.0[lane] {
                    nearest.0[lane] = t;
                    moved.set(lane, rays.point(lane, t) + quad.normal() * CLEARANCE);
                }
            }
        }
    }
    for lane in (0..LANES).filter(|&lane| nearest.0[lane] < reach) {
        let position = moved.get(lane);
        packet.bounds = packet.bounds.union(Aabb::around([position]));
        packet.add_cell(space.cell(space.leaf(ModelId::WORLD, position), position));
    }
    packet.positions = moved;
}
