//! What can be checked of a BSP from any compiler, which comes with no source.

use crate::geometry::{Line, edges};
use crate::sampler::{Sampler, Verdict, in_cube};
use crate::subject::{Subject, is_open};
use crate::{Check, Options, Report, SHIFT, quake2};
use fastrand::Rng;
use glam::{DVec3, DVec4, Vec4};
use portcullis_bsp::{Bsp, Engine, TexInfoKeys, contents};
use portcullis_format::stage::{Error, Progress};
use portcullis_format::{Leaf, ModelId, NO_STYLE, Subtree, Tree};
use rustc_hash::FxHashSet;

/// No engine loads a lit face with more luxels than this along a side.
const MOST_LUXELS: f64 = 256.0;
/// In units, how far a corner may lie off its face's plane.
const FLATNESS: f64 = 0.5;
/// In units. A wider gap between faces or a shorter one is taken for a side that was not meant to be drawn.
const WIDEST_CRACK: f64 = 0.25;
const SHORTEST_CRACK: f64 = 4.0;
const ENDLESS: f64 = 1e6;

/// Checks the rules of engines, the seams between faces and the PVS of `bsp`. `keys` are from its `.texinfo.json`.
///
/// # Errors
/// If an index leads nowhere, or `progress` cancels it.
pub fn verify_bsp(bsp: &Bsp, keys: &TexInfoKeys, options: &Options, progress: &dyn Progress) -> Result<Report, Error> {
    let level = portcullis_bsp::import(bsp, "the BSP", keys, [[0; 3]; 256])?;
    let subject = &Subject::new(&level);
    let sampler = &Sampler { options, progress };
    let mut checks =
        vec![sampler.check("faces for engines", bsp.faces.len(), |face, _| judge_face(bsp, subject, face))?];
    if bsp.engine == Engine::Quake2 {
        checks.extend(quake2::checks(bsp, sampler)?);
    } else {
        let count = bsp.models.len() + bsp.clip_nodes.len();
        checks.push(sampler.check("hulls for engines", count, |number, _| judge_hull(bsp, number))?);
    }
    checks.push(cracks(subject, sampler)?);
    // A PVS that hides on purpose is not kept with the level.
    if !level.visibility.is_empty() {
        checks.push(sampler.check("sight lines", options.samples, |_, random| judge_sight(subject, random))?);
    }
    Ok(Report { checks })
}

fn judge_face(bsp: &Bsp, subject: &Subject, index: usize) -> Verdict {
    let face = &bsp.faces[index];
    let corners = &subject.faces[index];
    let wrong = |problem: &str| {
        Verdict::wrong(corners.first().copied().unwrap_or_default(), format!("face {index} {problem}"), None)
    };
    let plane = subject.tree.faces[index].plane.as_dplane();
    let Some(tex_info) = bsp.tex_infos.get(face.tex_info as usize) else { return wrong("has no texinfo") };
    if corners.len() < 3 {
        return wrong("has fewer than three corners");
    } else if corners.iter().any(|&corner| plane.distance_to(corner).abs() > FLATNESS) {
        return wrong("is not flat");
    } else if bsp.is_special(tex_info) {
        return Verdict::Right;
    }
    let [width, height] = tex_info.axes.map(|axis| {
        let texels =
            corners.iter().map(|corner| f64::from(Vec4::from(axis).as_dvec4().dot(DVec4::from((*corner, 1.0))) as f32));
        (texels.clone().fold(f64::MIN, f64::max) / 16.0).ceil() - (texels.fold(f64::MAX, f64::min) / 16.0).floor() + 1.0
    });
    let layers = face.styles.iter().take_while(|&&style| style != NO_STYLE).count() as f64;
    let end = f64::from(face.light_offset) + width * height * layers * bsp.engine.luxel_bytes() as f64;
    if width.max(height) > MOST_LUXELS {
        wrong("is too large for a lightmap")
    } else if face.light_offset >= 0 && !bsp.lighting.is_empty() && end > bsp.lighting.len() as f64 {
        wrong("has a lightmap that runs past the end of the lump")
    } else {
        Verdict::Right
    }
}

/// Judges a model's heads, or for a higher `number` a clip node.
fn judge_hull(bsp: &Bsp, number: usize) -> Verdict {
    let lowest_contents = if bsp.engine == Engine::HalfLife { contents::TRANSLUCENT } else { contents::SKY };
    let leads_on = |child: i32, least: usize| match usize::try_from(child) {
        Ok(node) => (least..bsp.clip_nodes.len()).contains(&node),
        Err(_) => (lowest_contents..=contents::EMPTY).contains(&child),
    };
    let hulls = 1..=bsp.engine.hulls().len();
    let problem = match number.checked_sub(bsp.models.len()) {
        None if bsp.leaves.first().is_none_or(|leaf| leaf.contents != contents::SOLID) => {
            "leaf 0 is not solid".to_owned()
        }
        None if bsp.clip_nodes.is_empty() || bsp.models[number].heads[hulls].iter().all(|&head| leads_on(head, 0)) => {
            return Verdict::Right;
        }
        None => format!("model {number} has a hull that leads nowhere"),
        Some(index) => {
            let node = &bsp.clip_nodes[index];
            if (node.plane as usize) < bsp.planes.len() && node.children.iter().all(|&child| leads_on(child, index + 1))
            {
                return Verdict::Right;
            }
            format!("clip node {index} has a bad plane or child")
        }
    };
    Verdict::wrong(DVec3::ZERO, problem, None)
}

/// Aims just past each edge of the world that has no twin, where a gap would be.
fn cracks(subject: &Subject, sampler: &Sampler) -> Result<Check, Error> {
    let key = |(from, to): (DVec3, DVec3)| [from, to].map(|end| (end + 0.0).to_array().map(f64::to_bits));
    let all = || {
        subject.tree.models[0].faces.range().flat_map(|face| edges(&subject.faces[face]).map(move |edge| (face, edge)))
    };
    let known: FxHashSet<_> = all().map(|(_, edge)| key(edge)).collect();
    let open: Vec<_> = all()
        .filter(|&(_, (from, to))| from.distance(to) >= SHORTEST_CRACK && !known.contains(&key((to, from))))
        .collect();
    sampler.check("cracks", open.len(), |number, random| {
        let (face, (from, to)) = open[number];
        let normal = subject.tree.faces[face].plane.normal.as_dvec3();
        let outward = (to - from).cross(normal).normalize_or_zero();
        let on_edge = from.lerp(to, 0.1 + 0.8 * random.f64());
        let line = |point: DVec3, past: f64| Line { start: point + outward * past + normal, direction: -normal };
        let meets_face = |line: Line| {
            let mut near = subject.lookups[0].faces.along(line, 2.0).into_iter();
            near.any(|face| line.meets(&subject.faces[face]).is_some_and(|distance| (0.0..2.0).contains(&distance)))
        };
        let beside = line(on_edge, SHIFT / 4.0);
        // The tip of an undrawn side is narrow too, but not for long.
        let is_narrow =
            || [0.1, 0.5, 0.9].into_iter().all(|share| meets_face(line(from.lerp(to, share), WIDEST_CRACK)));
        let is_open_at = |distance: f64| is_open(subject.leaf_at(ModelId::WORLD, beside.at(distance)));
        if is_open_at(0.0) && is_open_at(0.5) && !is_open_at(1.5) && !meets_face(beside) && is_narrow() {
            return Verdict::wrong(on_edge, "there is a crack between the faces here", None);
        }
        Verdict::Right
    })
}

/// A random line from a random open leaf passes only leaves that are in that leaf's PVS.
fn judge_sight(subject: &Subject, random: &mut Rng) -> Verdict {
    let tree = subject.tree;
    let mut attempt = || {
        let bounds = random.choice(&tree.cells[..])?.bounds;
        let start = bounds.centre().as_dvec3() + in_cube(random) * bounds.size().as_dvec3() / 2.0;
        let is_inside = is_open(subject.leaf_at(ModelId::WORLD, start));
        is_inside.then_some(Line { start, direction: in_cube(random).try_normalize()? })
    };
    let Some(line) = (0..20).find_map(|_| attempt()) else { return Verdict::Skipped };
    Verdict::around(line.start, |start| {
        let line = Line { start, ..line };
        let eye = subject.leaf_at(ModelId::WORLD, start);
        let is_hidden = |leaf: &Leaf| is_open(eye) && !subject.level.visibility.sees(eye.cell, leaf.cell);
        match open_stretches(tree, line).find(|(leaf, [from, to])| to - from > SHIFT && is_hidden(leaf)) {
            Some((_, [from, to])) => {
                Verdict::wrong(line.at(from.midpoint(to)), format!("the PVS hides this place from {start:.2}"), None)
            }
            None => Verdict::Right,
        }
    })
}

/// The leaves that `line` passes before it meets a wall, each with the distances at which it enters and leaves.
fn open_stretches<'a>(tree: &'a Tree, line: Line) -> impl Iterator<Item = (&'a Leaf, [f64; 2])> {
    let mut pending = vec![(tree.models[0].root, [0.0, ENDLESS])];
    std::iter::from_fn(move || {
        loop {
            let (child, [from, to]) = pending.pop()?;
            let node = match child.get() {
                Subtree::Leaf(leaf) => {
                    return Some((&tree.leaves[leaf.index()], [from, to])).filter(|(leaf, _)| is_open(leaf));
                }
                Subtree::Node(node) => &tree.nodes[node.index()],
            };
            let [near, far] = [from, to].map(|distance| node.plane.as_dplane().distance_to(line.at(distance)));
            let mut middle = to;
            if (near < 0.0) != (far < 0.0) {
                middle = from + (to - from) * near / (near - far);
                pending.push((node.children[usize::from(far < 0.0)], [middle, to]));
            }
            pending.push((node.children[usize::from(near < 0.0)], [from, middle]));
        }
    })
}
