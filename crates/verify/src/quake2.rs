//! What Quake 2's engines need of its own lumps: leaves, brushes, areas and the rows for hearing.

use crate::Check;
use crate::sampler::{Sampler, Verdict};
use glam::DVec3;
use portcullis_bsp::Bsp;
use portcullis_bsp::quake2::{AreaPortal, contents};
use portcullis_format::stage::Error;
use portcullis_format::{CellId, Run};

pub(crate) fn checks(bsp: &Bsp, sampler: &Sampler) -> Result<Vec<Check>, Error> {
    let own = &bsp.quake2;
    let mut parent_counts = vec![0_u32; bsp.leaves.len()];
    for leaf in bsp.nodes.iter().flat_map(|node| node.children).filter(|&child| child < 0) {
        parent_counts[!leaf as usize] += 1;
    }
    let judge_leaf = |index: usize, _: &mut _| {
        let place = bsp.leaves[index].bounds.centre().as_dvec3();
        verdict("leaf", index, place, leaf_problem(bsp, index, parent_counts[index]))
    };
    let judge_brush = |index, _: &mut _| verdict("brush", index, DVec3::ZERO, brush_problem(bsp, index));
    let judge_area = |index, _: &mut _| verdict("area", index, DVec3::ZERO, area_problem(bsp, index));
    let mut checks = vec![
        sampler.check("leaves for engines", own.leaves.len(), judge_leaf)?,
        sampler.check("brushes for engines", own.brushes.len(), judge_brush)?,
        sampler.check("areas for engines", own.areas.len(), judge_area)?,
    ];

    let count = bsp.cluster_count();
    let seen = bsp.cluster_visibility();
    let heard = bsp.hearing();
    let judge_hearing = |index: usize, _: &mut _| {
        let from = CellId::new(index);
        let is_deaf = seen.visible_from(from, count).any(|other| !heard.sees(from, other));
        verdict("cluster", index, DVec3::ZERO, is_deaf.then_some("cannot hear one that it sees"))
    };
    if !seen.is_empty() {
        checks.push(sampler.check("hearing", count, judge_hearing)?);
    }
    Ok(checks)
}

fn verdict(kind: &str, index: usize, place: DVec3, problem: Option<&str>) -> Verdict {
    problem.map_or(Verdict::Right, |problem| Verdict::wrong(place, format!("{kind} {index} {problem}"), None))
}

fn leaf_problem(bsp: &Bsp, index: usize, parent_count: u32) -> Option<&'static str> {
    let own = &bsp.quake2;
    let links = own.leaves[index];
    let listed = own.leaf_brushes.get(links.brushes.range());
    if index == 0 && bsp.leaves[0].contents as u32 != contents::SOLID {
        Some("is not plain solid")
    } else if parent_count > 1 {
        Some("has two parents")
    } else if links.area as usize >= own.areas.len() {
        Some("is in an area that is not there")
    } else if listed.is_none_or(|listed| listed.iter().any(|&brush| brush as usize >= own.brushes.len())) {
        Some("lists a brush that is not there")
    } else {
        None
    }
}

fn brush_problem(bsp: &Bsp, index: usize) -> Option<&'static str> {
    let own = &bsp.quake2;
    let Some(sides) = own.brush_sides.get(own.brushes[index].sides.range()) else { return Some("has no sides") };
    if sides.iter().any(|side| side.plane as usize >= bsp.planes.len() || side.tex_info >= bsp.tex_infos.len() as i32) {
        return Some("has a side with a bad plane or texinfo");
    }
    let faces = |way: glam::Vec3| sides.iter().any(|side| bsp.planes[side.plane as usize].normal.dot(way) > 0.9999);
    let has_box = glam::Vec3::AXES.into_iter().all(|axis| faces(axis) && faces(-axis));
    (!has_box && !sides.is_empty()).then_some("lacks an axial plane, so boxes will catch on its corners")
}

fn area_problem(bsp: &Bsp, index: usize) -> Option<&'static str> {
    let own = &bsp.quake2;
    let portals_of = |area: usize| {
        let area = own.areas.get(area)?;
        own.area_portals.get(Run { first: area.first_portal, count: area.portal_count }.range())
    };
    let has_twin = |portal: &AreaPortal| {
        let twin = AreaPortal { other_area: index as u32, ..*portal };
        portals_of(portal.other_area as usize).is_some_and(|portals| portals.contains(&twin))
    };
    match portals_of(index) {
        None => Some("lists a portal that is not there"),
        Some(portals) => (!portals.iter().all(has_twin)).then_some("has a portal that the other area lacks"),
    }
}
