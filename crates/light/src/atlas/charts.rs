//! Chooses charts from the faces' shapes alone, whatever their textures do.

use crate::chart::Chart;
use crate::setup::Setup;
use crate::surface::Surface;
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

/// The rectangle around some faces, in luxels.
#[derive(Clone, Copy)]
struct Span {
    low: Vec2,
    high: Vec2,
}

impl Span {
    fn longest_side(self) -> f32 {
        (self.high - self.low).max_element()
    }
}

/// Two directions in a plane. They depend only on its normal, so that the luxels of coplanar charts line up.
fn directions(normal: Vec3) -> [Vec3; 2] {
    let up = if normal.z.abs() > 0.7 { Vec3::Y } else { Vec3::Z };
    let across = up.cross(normal).normalize();
    [across, normal.cross(across)]
}

/// A chart for every face that takes light, with luxels `spacing` units apart.
pub fn charts(setup: &Setup, surface: &Surface, spacing: f32) -> Vec<Chart> {
    let faces = &setup.space.tree.faces;
    let mut is_free: Vec<bool> = (0..faces.len()).map(|face| setup.faces.of(face).takes_light).collect();
    let mut charts = Vec::new();
    for seed in 0..faces.len() {
        if !std::mem::take(&mut is_free[seed]) {
            continue;
        }
        let normal = faces[seed].plane.normal;
        let role = setup.faces.of(seed);
        let axes = directions(normal).map(|direction| direction / spacing);
        let with = |span: Span, face: usize| {
            let places =
                surface.corners(face).iter().map(|corner| Vec2::from_array(axes.map(|axis| axis.dot(corner.position))));
            places.fold(span, |span, place| Span { low: span.low.min(place), high: span.high.max(place) })
        };
        let mut members = vec![FaceId::new(seed)];
        let mut span = with(Span { low: Vec2::MAX, high: Vec2::MIN }, seed);
        let mut visited = 0;
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for next in surface.corners(member.index()).iter().filter_map(|corner| corner.neighbour) {
                let at = next.index();
                let other = setup.faces.of(next.index());
                if is_free[at]
                    && (other.receiver, other.material) == (role.receiver, role.material)
                    && faces[at].plane.normal.dot(normal) > LEAST_AGREEMENT
                    && let wider = with(span, at)
                    && wider.longest_side() <= SHARED_SPAN
                {
                    span = wider;
                    is_free[at] = false;
                    members.push(next);
                }
            }
        }
        let is_rounded = members.len() >= ROUNDED_FACES
            && members.iter().any(|face| faces[face.index()].plane.normal.dot(normal) < 0.95);
        let across = span.longest_side().max(1e-3);
        let shrink = across / across.clamp(if is_rounded { ROUNDED_SPAN } else { 0.0 }, LONGEST_SPAN);
        let low = (span.low / shrink + 1e-3).floor();
        let high = (span.high / shrink - 1e-3).ceil();
        charts.push(Chart {
            faces: members,
            axes: [0, 1].map(|axis| (axes[axis] / shrink).extend(-low[axis])),
            size: ((high - low).as_uvec2() + 1).to_array(),
        });
    }
    charts
}
