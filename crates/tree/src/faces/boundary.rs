//! Finds the exact boundary between a tree's leaves, and covers it with the brushes' sides.
//!
//! The tree passes over slivers, so its leaves are not quite the brushes. The leaves decide: a side is trimmed to
//! the boundary, and what no side covers gets a face of its own.

use super::{ExactFace, FaceInfo, Leaves, paint};
use crate::brushes::SolidSet;
use crate::partition::Bsp;
use crate::partition::Fill;
use crate::partition::piece::{self, Drawn, Piece};
use crate::tolerance::{self, CRACK};
use portcullis_format::{LeafId, NodeId, Scene, SideId, TriangleId};
use portcullis_geom::Aabb;
use portcullis_geom::exact::{ExactPolygon, Planes};
use portcullis_spatial::BoxTree;
use rayon::prelude::*;
use smallvec::SmallVec;

/// What lies in the planes of a tree's nodes.
#[derive(Default)]
pub(crate) struct Boundary {
    /// In the order of the nodes.
    pub faces: Vec<ExactFace>,
    /// Boxes whose union, for each leaf, is the box around its walls.
    pub leaf_boxes: Vec<(LeafId, Aabb)>,
}

/// Where two leaves meet.
struct Opening {
    /// In the node's plane, facing the same way.
    polygon: ExactPolygon,
    bounds: Aabb,
    /// In front, and behind.
    leaves: [LeafId; 2],
    fills: [Fill; 2],
    /// The node's pieces that show in it.
    shown: SmallVec<usize, 2>,
}

/// What becomes of a piece where it overlaps an opening.
#[derive(Clone, Copy, PartialEq)]
enum Overlap {
    Shown,
    /// A detail wall stands on it.
    Buried,
    /// The leaves have no boundary of its kind there.
    Stray,
}

/// One node of a tree.
struct NodePlane<'a> {
    scene: &'a Scene<'a>,
    solids: &'a SolidSet<'a>,
    planes: &'a Planes,
    node: NodeId,
    pieces: &'a [Piece],
}

impl Boundary {
    /// The boundary in `bsp`, which was built from `solids`. Its nodes are numbered from `first_node`, and `leaf_ids`
    /// names the leaf of each entry that is one.
    pub fn new(scene: &Scene, solids: &SolidSet, bsp: &Bsp, first_node: usize, leaf_ids: &[LeafId]) -> Self {
        let planes = solids.planes;
        let nodes: Vec<_> = bsp.nodes().collect();
        let parts =
            nodes.par_iter().enumerate().with_min_len(16).fold(Self::default, |mut all, (number, &(at, node))| {
                let mut openings = openings(planes, bsp, at, leaf_ids);
                for opening in &openings {
                    all.add_leaf_boxes(opening);
                }
                let plane =
                    NodePlane { scene, solids, planes, node: NodeId::new(first_node + number), pieces: &node.faces };
                plane.add_pieces(&mut openings, &mut all.faces);
                for opening in &openings {
                    plane.add_uncovered(opening, &mut all.faces);
                }
                all
            });
        let mut all = Self::default();
        for mut part in parts.collect::<Vec<_>>() {
            all.faces.append(&mut part.faces);
            all.leaf_boxes.append(&mut part.leaf_boxes);
        }
        bsp.outer_faces(planes, |leaf, face| all.leaf_boxes.push((leaf_ids[leaf], face.bounds())));
        all
    }

    fn add_leaf_boxes(&mut self, opening: &Opening) {
        let open = opening.leaves.into_iter().filter(|&leaf| leaf != LeafId::SOLID);
        self.leaf_boxes.extend(open.map(|leaf| (leaf, opening.bounds)));
    }
}

/// Every opening in the plane of entry `at`.
fn openings(planes: &Planes, bsp: &Bsp, at: usize, leaf_ids: &[LeafId]) -> Vec<Opening> {
    let mut openings = Vec::new();
    let add = |entries: [usize; 2], polygon: &ExactPolygon| {
        openings.push(Opening {
            polygon: polygon.clone(),
            bounds: polygon.bounds(),
            leaves: entries.map(|entry| leaf_ids[entry]),
            fills: entries.map(|entry| bsp.fill(entry).unwrap_or_default()),
            shown: SmallVec::new(),
        });
    };
    bsp.openings(planes, at, |_| true, |_| true, add);
    openings
}

/// A pair that is ordered for a node's plane, in the order for `polygon`: what is in front of it, and behind.
fn seen_from<T: Copy>(polygon: &ExactPolygon, [front, back]: [T; 2]) -> [T; 2] {
    if polygon.plane().is_negative() { [back, front] } else { [front, back] }
}

impl NodePlane<'_> {
    /// Makes faces of the pieces. One that parts the same contents all over stays whole; any other is cut up.
    fn add_pieces(&self, openings: &mut [Opening], faces: &mut Vec<ExactFace>) {
        /// In units, more than two boxes that touch can be parted by rounding.
        const SLACK: f32 = 1.0 / 32.0;
        if self.pieces.is_empty() {
            return;
        }
        let boxes = BoxTree::new(openings.iter().map(|opening| opening.bounds));
        let mut overlaps = Vec::new();
        for (number, piece) in self.pieces.iter().enumerate() {
            overlaps.clear();
            boxes.overlapping(piece.bounds.grown(SLACK), |index| {
                overlaps.extend(self.overlap(piece, &openings[index]).map(|overlap| (index, overlap)));
            });
            overlaps.sort_unstable_by_key(|&(index, _)| index);
            let mut leaves = [Leaves::new(), Leaves::new()];
            for &(index, _) in overlaps.iter().filter(|(_, overlap)| *overlap == Overlap::Shown) {
                openings[index].shown.push(number);
                for (known, leaf) in leaves.iter_mut().zip(seen_from(&piece.polygon, openings[index].leaves)) {
                    if !known.contains(&leaf) {
                        known.push(leaf);
                    }
                }
            }

            if piece.role.drawn == Drawn::Blank {
                continue;
            }
            let is_like_first = |index: usize| openings[index].fills == openings[overlaps[0].0].fills;
            if overlaps.iter().all(|&(index, overlap)| overlap == Overlap::Shown && is_like_first(index)) {
                faces.push(self.piece_face(piece, piece.polygon.clone(), leaves));
                continue;
            }
            for &(index, overlap) in overlaps.iter().filter(|(_, overlap)| *overlap != Overlap::Stray) {
                let opening = &openings[index];
                let Some(part) = self.part_in(piece, opening) else { continue };
                let leaves = match overlap {
                    Overlap::Shown => seen_from(&part, opening.leaves).map(|leaf| Leaves::from([leaf])),
                    _ => Default::default(),
                };
                let mut face = self.piece_face(piece, part, leaves);
                face.info.whole = Some(number as u32);
                faces.push(face);
            }
        }
    }

    /// `None` if the two share no area.
    fn overlap(&self, piece: &Piece, opening: &Opening) -> Option<Overlap> {
        if !piece.polygon.overlaps(self.planes, &opening.polygon) {
            return None;
        }
        let [front, back] = seen_from(&piece.polygon, opening.fills);
        Some(match (piece.role.is_opaque, front.is_opaque(), back.is_opaque()) {
            (true, false, true) => Overlap::Shown,
            (true, true, true) if piece.role.is_under_wall => Overlap::Buried,
            // Some see-through brushes keep their faces inside others of their kind, but a mere sliver is no such face.
            (false, false, false) if front != back || !piece::is_thin(&self.part_in(piece, opening)?) => Overlap::Shown,
            _ => Overlap::Stray,
        })
    }

    fn part_in(&self, piece: &Piece, opening: &Opening) -> Option<ExactPolygon> {
        piece.polygon.clone().behind_all(self.planes, opening.polygon.edge_planes())
    }

    /// Makes faces where `opening` parts two kinds of contents and no piece shows.
    fn add_uncovered(&self, opening: &Opening, faces: &mut Vec<ExactFace>) {
        let [front, back] = opening.fills;
        if front == back || (front.is_opaque() && back.is_opaque()) {
            return;
        }
        let mut uncovered: SmallVec<ExactPolygon, 4> = SmallVec::from_iter([opening.polygon.clone()]);
        for piece in opening.shown.iter().map(|&number| &self.pieces[number]) {
            for part in std::mem::take(&mut uncovered) {
                match part.carved(self.planes, piece.polygon.edge_planes()) {
                    Some((outside, _)) => uncovered.extend(outside),
                    None => uncovered.push(part),
                }
            }
        }
        // Between see-through contents the brushes decide where faces are. All that is missing there is what the tree
        // put in the place of a sliver, which can be some times wider than the sliver.
        let is_narrow = |part: &ExactPolygon| tolerance::width(part.area(), part.bounds()) < CRACK;
        let is_opaque = front.is_opaque() || back.is_opaque();
        uncovered.retain(|part| is_opaque || is_narrow(part));
        for part in uncovered {
            let Some(painted) = paint::nearest_side(self.solids, part, opening.fills) else { continue };
            let leaves = seen_from(&painted.polygon, opening.leaves).map(|leaf| Leaves::from([leaf]));
            let mut face = self.face(painted.polygon, painted.side, painted.is_two_sided, leaves);
            face.info.is_opaque = is_opaque;
            faces.push(face);
        }
    }

    fn piece_face(&self, piece: &Piece, shape: ExactPolygon, leaves: [Leaves; 2]) -> ExactFace {
        let mut face = self.face(shape, SideId(piece.role.source), piece.role.drawn == Drawn::Both, leaves);
        face.info.is_opaque = piece.role.is_opaque;
        face
    }

    fn face(&self, shape: ExactPolygon, side: SideId, is_two_sided: bool, [front, back]: [Leaves; 2]) -> ExactFace {
        let info = FaceInfo {
            node: self.node,
            plane: self.planes.unit(shape.plane()).as_plane(),
            surface: self.scene.sides[side.index()].surface,
            side,
            triangle: TriangleId::NONE,
            is_two_sided,
            is_opaque: false,
            leaves: [front, if is_two_sided { back } else { Leaves::new() }],
            whole: None,
        };
        ExactFace { shape, info }
    }
}
