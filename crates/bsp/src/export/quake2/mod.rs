//! The lumps in which a Quake 2 BSP differs from Quake's.

mod areas;
mod brushes;
mod nodes;
mod textures;

pub(super) use areas::portal_entities;

use super::planes::PlaneLump;
use super::textures::TexInfos;
use crate::lumps::Bsp;
use portcullis_format::Level;
use portcullis_format::stage::Diagnostic;
use portcullis_format::target::BrushTree;

/// Adds the texinfos, brushes, areas and trees. Each of the level's cells is the cluster of the same number.
pub(super) fn add(
    bsp: &mut Bsp,
    planes: &mut PlaneLump,
    level: &Level,
    brush_tree: &BrushTree,
    tex_infos: &TexInfos,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let scene = &level.scene;
    let side_tex_infos = textures::add(bsp, scene, tex_infos, &brush_tree.brushes, diagnostics);
    brushes::add(&mut bsp.quake2, planes, scene, &brush_tree.brushes, &side_tex_infos);
    let cell_areas = areas::add(&mut bsp.quake2, scene, &brush_tree.areas);
    nodes::add(bsp, planes, level, brush_tree, &cell_areas);
}
