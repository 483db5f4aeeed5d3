//! Chooses charts from the faces' shapes alone, whatever their textures do.

use crate::chart::Chart;
use crate::rig::Rig;
use crate::skin::Skin;
use glam::{Vec2, Vec3};
use portcullis_format::FaceId;

/// Faces share a chart only while it stays this many luxels across. A wider one could wrap around a thin wall.
const SHARED_SPAN: f32 = 8.0;
/// The cosine of the greatest angle between a chart's first face and its others.
const LEAST_AGREEMENT: f32 = 0.85;
/// A face that would be more luxels across than this gets larger ones.
const LONGEST_SPAN: f32 = 1000.0;

/// A curved chart of this many faces is at least this many luxels across, or small round things would look faceted.
const ROUNDED_FACES: usize = 8;
const ROUNDED_SPAN: f32 = 5.0;

/// Two directions in a plane. They depend only on its normal, so that the luxels of coplanar charts line up.
fn directions(normal: Vec3) -> [Vec3; 2] {
    let up = if normal.z.abs() > 0.7 { Vec3::Y } else { Vec3::Z };
    let across = up.cross(normal).normalize();
    [across, normal.cross(across)]
}

/// A chart for every face that takes light, with luxels `spacing` units apart.
pub fn charts(rig: &Rig, skin: &Skin, spacing: f32) -> Vec<Chart> {
    let faces = &rig.space.tree.faces;
    let mut is_free: Vec<bool> = (0..faces.len()).map(|face| rig.roles.of(face).takes_light).collect();
    let mut charts = Vec::new();
    for seed in 0..faces.len() {
        if !std::mem::take(&mut is_free[seed]) {
            continue;
        }
        let normal = faces[seed].plane.normal;
        let role = rig.roles.of(seed);
        let axes = directions(normal).map(|direction| direction / spacing);
        let with = |span: (Vec2, Vec2), face: usize| {
            let places =
                skin.corners(face).iter().map(|corner| Vec2::from_array(axes.map(|axis| axis.dot(corner.position))));
            places.fold(span, |(low, high), place| (low.min(place), high.max(place)))
        };
        let mut members = vec![FaceId::new(seed)];
        let mut span = with((Vec2::MAX, Vec2::MIN), seed);
        let mut visited = 0;
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for next in skin.corners(member.index()).iter().filter_map(|corner| corner.neighbour) {
                let at = next.index();
                let other = rig.roles.of(next.index());
                if is_free[at]
                    && (other.receiver, other.material) == (role.receiver, role.material)
                    && faces[at].plane.normal.dot(normal) > LEAST_AGREEMENT
                    && let (low, high) = with(span, at)
                    && (high - low).max_element() <= SHARED_SPAN
                {
                    span = (low, high);
                    is_free[at] = false;
                    members.push(next);
                }
            }
        }
        let is_rounded = members.len() >= ROUNDED_FACES
            && members.iter().any(|face| faces[face.index()].plane.normal.dot(normal) < 0.95);
        let across = (span.1 - span.0).max_element().max(1e-3);
        let shrink = across / across.clamp(if is_rounded { ROUNDED_SPAN } else { 0.0 }, LONGEST_SPAN);
        let low = (span.0 / shrink + 1e-3).floor();
        let high = (span.1 / shrink - 1e-3).ceil();
        charts.push(Chart {
            faces: members,
            axes: [0, 1].map(|axis| (axes[axis] / shrink).extend(-low[axis])),
            size: ((high - low).as_uvec2() + 1).to_array(),
        });
    }
    charts
}
