//! Reads the portal file that a Quake compiler leaves beside its BSP: PRT1, PRT2 or PRT1-AM.

use crate::{Bsp, Engine};
use glam::{DVec3, Vec3};
use portcullis_format::stage::{Diagnostic, Error, Place};
use portcullis_format::{CellId, Portal, Run};
use portcullis_geom::{Aabb, DPlane, polygon};
use std::str::FromStr;

/// In units. The corners of a narrower portal do not tell reliably which way it faces.
const NARROWEST_ORIENTED: f64 = 0.05;

/// In units. Past this, single precision no longer holds every whole number.
const COORDINATE_LIMIT: f64 = 16_777_216.0;
/// In units: how far a portal may lie from the bounds of its cell's leaves, which compilers round and trim.
const BOUNDS_TOLERANCE: f32 = 8.0;

/// A level's cells and the portals between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PortalFile {
    /// How many cells ("clusters") there are.
    pub cell_count: usize,
    /// The cell of each of the world's leaves, leaf 1 first; or for Quake 2, of each cluster.
    pub leaf_cells: Vec<CellId>,
    /// The portals. One that is too narrow to have a known front is here twice, facing each way.
    pub portals: Vec<Portal>,
    /// The portals' corners.
    pub points: Vec<Vec3>,
}

/// The words of a file. Parentheses only decorate it, and count as spaces.
struct Words<'a> {
    name: &'a str,
    rest: &'a [u8],
    line: u32,
}

impl<'a> Words<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        let is_space = |byte: &u8| *byte <= b' ' || matches!(byte, b'(' | b')');
        let (spaces, rest) = self.rest.split_at(self.rest.iter().position(|byte| !is_space(byte))?);
        self.line += spaces.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let word;
        (word, self.rest) = rest.split_at(rest.iter().position(is_space).unwrap_or(rest.len()));
        Some(word)
    }

    fn error(&self, problem: String) -> Error {
        let place = Place { file: self.name.to_owned(), line: self.line, column: None };
        Diagnostic::error(problem).at(place).remedy("compile the map again to get a fresh portal file").into()
    }

    fn number<T: FromStr>(&mut self, what: &str, is_allowed: impl Fn(&T) -> bool) -> Result<T, Error> {
        let word = self.next().ok_or_else(|| self.error(format!("the portal file is cut short: expected {what}")))?;
        let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok()).filter(is_allowed);
        number.ok_or_else(|| {
            self.error(format!("expected {what}, found `{}`", word[..word.len().min(40)].escape_ascii()))
        })
    }

    fn count(&mut self, what: &str) -> Result<usize, Error> {
        self.number::<u32>(what, |_| true).map(|count| count as usize)
    }

    fn point(&mut self) -> Result<DVec3, Error> {
        let is_in_reach = |value: &f64| value.abs() <= COORDINATE_LIMIT;
        let mut coordinate = || self.number("a coordinate within 16 million units of the origin", is_in_reach);
        Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
    }
}

/// The plane of a portal, and whether its corners settle which side is the front.
fn plane_of(corners: &[DVec3]) -> (DPlane, bool) {
    let spans = corners.iter().map(|&corner| corner - corners[0]);
    let span = spans.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default();
    let area = polygon::area_vector(corners);
    let is_oriented = area.length() > NARROWEST_ORIENTED * span.length().max(1.0);
    let normal = if is_oriented {
        area.normalize()
    } else {
        let along = span.normalize_or(DVec3::X);
        area.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector())
    };
    (DPlane { normal, distance: normal.dot(corners[0]) }, is_oriented)
}

impl PortalFile {
    /// Reads `bytes`; `name` is for messages. `leaf_count` is the [`Bsp::cluster_count`] that it must match.
    pub fn read(name: &str, bytes: &[u8], leaf_count: usize) -> Result<Self, Error> {
        let words = &mut Words { name, rest: bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes), line: 1 };
        let kind = words.next().unwrap_or_default();
        let [leaves, cells, portals] = ["the number of leaves", "the number of cells", "the number of portals"];
        let (leaves, cell_count, portal_count) = match kind {
            b"PRT1" => words.count(leaves).and_then(|leaves| Ok((leaves, leaves, words.count(portals)?)))?,
            b"PRT2" => (words.count(leaves)?, words.count(cells)?, words.count(portals)?),
            b"PRT1-AM" => {
                let cells = words.count(cells)?;
                let portals = words.count(portals)?;
                (words.count(leaves)?, cells, portals)
            }
            _ => return Err(words.error("this is not a portal file: expected PRT1, PRT2 or PRT1-AM".into())),
        };
        if leaves != leaf_count {
            let problem =
                format!("the portal file does not match the BSP: it has {leaves} leaves, and the BSP {leaf_count}");
            return Err(words.error(problem));
        }
        if cell_count > leaves {
            return Err(words.error(format!("the portal file has {cell_count} cells but only {leaves} leaves")));
        }

        let mut file = Self { cell_count, ..Self::default() };
        let a_cell = format!("a cell number below {cell_count}");
        let cell = |words: &mut Words| words.number(&a_cell, |&cell| cell < cell_count).map(CellId::new);
        let mut corners = Vec::new();
        for _ in 0..portal_count {
            let corner_count = words.number("a portal's number of corners", |&count: &u32| count > 0)?;
            let cells = [cell(words)?, cell(words)?];
            corners.clear();
            for _ in 0..corner_count {
                corners.push(words.point()?);
            }
            if !words.rest.trim_ascii_start().starts_with(b")") {
                return Err(words.error("the portal file is cut short or damaged: expected `)`".into()));
            }
            // The file's corners run clockwise from the first cell.
            corners.reverse();
            file.add_portal(cells, &corners);
        }
        file.leaf_cells = match kind {
            b"PRT1" => (0..leaves).map(CellId::new).collect(),
            b"PRT2" => read_cell_leaves(words, cell_count, leaves)?,
            _ => (0..leaves).map(|_| cell(words)).collect::<Result<_, _>>()?,
        };
        Ok(file)
    }

    fn add_portal(&mut self, cells: [CellId; 2], corners: &[DVec3]) {
        let (plane, is_oriented) = plane_of(corners);
        let points = Run::append(&mut self.points, corners.iter().map(|corner| corner.as_vec3()));
        self.portals.push(Portal { plane: plane.as_plane(), cells, points });
        if !is_oriented {
            self.portals.push(Portal { plane: plane.as_plane(), cells: [cells[1], cells[0]], points });
        }
    }

    /// Checks that the portals lie where the leaves of `bsp` are. A stale file can have the right number of leaves.
    ///
    /// # Errors
    /// If it was written for another BSP.
    pub fn check_matches(&self, bsp: &Bsp) -> Result<(), Error> {
        let mut bounds = vec![Aabb::EMPTY; self.cell_count];
        for (leaf, cluster) in bsp.world_leaves().iter().zip(bsp.leaf_clusters()) {
            if let Some(bounds) = self.leaf_cells.get(cluster.index()).and_then(|cell| bounds.get_mut(cell.index())) {
                *bounds = bounds.union(leaf.bounds);
            }
        }
        let is_stray = |portal: &&Portal| {
            let around = Aabb::around(portal.points.of(&self.points).iter().copied()).grown(BOUNDS_TOLERANCE);
            !portal.cells.iter().any(|cell| bounds.get(cell.index()).is_some_and(|bounds| bounds.overlaps(around)))
        };
        // Solid detail can fill the part of a cell where a portal lies, but never of every cell at once.
        let strays = self.portals.iter().filter(is_stray).count();
        let has_clusters_as_cells = || self.leaf_cells.iter().copied().eq((0..self.cell_count).map(CellId::new));
        let has_same_cells = bsp.engine != Engine::Quake2 || has_clusters_as_cells();
        if self.leaf_cells.len() == bsp.cluster_count() && has_same_cells && strays * 4 <= self.portals.len() {
            return Ok(());
        }
        let problem = "the portal file does not match the BSP: its portals lie away from their leaves";
        Err(Diagnostic::error(problem).remedy("compile the map again to get a fresh portal file").into())
    }
}

/// PRT2 lists each cell's leaves, closed by -1.
fn read_cell_leaves(words: &mut Words, cell_count: usize, leaf_count: usize) -> Result<Vec<CellId>, Error> {
    let mut leaf_cells = vec![CellId::NONE; leaf_count];
    let a_leaf = format!("-1 or a leaf number below {leaf_count}");
    for cell in 0..cell_count {
        while let Ok(leaf) = usize::try_from(words.number(&a_leaf, |leaf| (-1..leaf_count as i64).contains(leaf))?) {
            if std::mem::replace(&mut leaf_cells[leaf], CellId::new(cell)) != CellId::NONE {
                return Err(words.error(format!("leaf {leaf} is listed twice")));
            }
        }
    }
    match leaf_cells.iter().position(|&cell| cell == CellId::NONE) {
        Some(leaf) => Err(words.error(format!("leaf {leaf} is in no cell"))),
        None => Ok(leaf_cells),
    }
}
