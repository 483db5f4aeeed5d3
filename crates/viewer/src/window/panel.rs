//! The panel of figures and switches.

use super::session::Session;
use super::structure::Structure;
use egui::{Color32, Context, Grid, Ui};
use portcullis_runtime::{Counts, Culling};

const HELP: &str = "W A S D move, Space jumps or rises, C sinks\n\
    Right drag or arrows look, Tab holds the mouse\n\
    Click inspects, P prints the camera\n\
    R restarts, H hides this, Esc quits";

pub(super) fn show(context: &Context, session: &mut Session, has_crosshair: bool) {
    if has_crosshair {
        context.debug_painter().circle_filled(context.content_rect().center(), 2.0, Color32::WHITE);
    }
    if let Some(problem) = &session.problem {
        let window = egui::Window::new("The level did not reload").anchor(egui::Align2::CENTER_BOTTOM, [0.0, -8.0]);
        window.resizable(false).show(context, |ui| ui.colored_label(Color32::LIGHT_RED, problem));
    }
    if session.shows_panel {
        egui::Window::new("Portcullis").default_pos([8.0, 8.0]).default_width(260.0).resizable(false).show(
            context,
            |ui| {
                table(ui, "figures", &figures(session));
                ui.separator();
                switches(ui, session);
                if let Some(pick) = &session.picked {
                    ui.separator();
                    table(ui, "picked", &pick.facts);
                }
                ui.separator();
                ui.small(HELP);
            },
        );
    }
}

fn figures(session: &Session) -> [(&'static str, String); 10] {
    let Counts { cells, faces, after_pvs, after_frustum, after_back_faces } = session.frames.first().counts();
    let step = |before: usize, after: usize| format!("{after} left, {} removed", before.saturating_sub(after));
    let eye = session.tour.camera.eye;
    let world = session.level.world();
    let cell = world.cell_at(eye).map_or("none".into(), |cell| cell.0.to_string());
    let props = session.tour.props.visible.counts;
    let milliseconds = |time: std::time::Duration| time.as_secs_f32() * 1e3;
    [
        ("Eye", format!("{:.0} {:.0} {:.0}", eye.x, eye.y, eye.z)),
        ("Cell", format!("{cell}, sees {cells} of {}", world.level().tree.cells.len())),
        ("Faces", faces.to_string()),
        ("PVS", step(faces, after_pvs)),
        (if session.culling == Culling::Occlusion { "In sight" } else { "Frustum" }, step(after_pvs, after_frustum)),
        ("Back faces", step(after_frustum, after_back_faces)),
        ("Objects", format!("{} of {}", session.frames.first().objects().len(), session.tour.objects.iter().count())),
        (
            "Props",
            format!("{} in view, {} in PVS, {} drawn", props.in_frustum, props.potentially_visible, props.visible),
        ),
        ("Draws", session.sight.list.calls().count().to_string()),
        (
            "Frame",
            format!("{:.1} ms, culling {:.3}", milliseconds(session.frame_time), milliseconds(session.cull_time)),
        ),
    ]
}

fn switches(ui: &mut Ui, session: &mut Session) {
    ui.horizontal(|ui| {
        ui.label("Cull");
        for (culling, label) in [
            (Culling::None, "none"),
            (Culling::Frustum, "frustum"),
            (Culling::Pvs, "PVS"),
            (Culling::Occlusion, "O occlusion"),
        ] {
            ui.radio_value(&mut session.culling, culling, label);
        }
    });
    Grid::new("switches").show(ui, |ui| {
        for pair in session.overlays.switches().chunks_mut(2) {
            for (_, label, is_on) in pair {
                ui.checkbox(is_on, *label);
            }
            ui.end_row();
        }
        if ui.checkbox(&mut session.frozen_pvs.is_some(), "7 Freeze the PVS").changed() {
            session.toggle_frozen_pvs();
        }
        ui.checkbox(&mut session.tour.flying, "F Fly");
        ui.end_row();
        if ui.checkbox(&mut session.frozen_camera.is_some(), "K Freeze the camera").changed() {
            session.toggle_frozen_camera();
        }
        if ui.button(format!("8 Show: {}", session.structure.name())).clicked() {
            session.structure.choose_next();
        }
    });
    if let Some(frozen) = &session.frozen_camera {
        ui.colored_label(
            Color32::LIGHT_RED,
            format!("{} faces in its view culled by the PVS", frozen.culled_by_pvs.len()),
        );
        ui.colored_label(Color32::CYAN, format!("{} culled by occlusion", frozen.culled_by_occlusion.len()));
    }
    ui.add(egui::Slider::new(&mut session.structure.depth, 0..=Structure::DEEPEST).text("9 0 Its depth"));
}

fn table(ui: &mut Ui, name: &str, rows: &[(&str, String)]) {
    Grid::new(name).show(ui, |ui| {
        for (label, value) in rows {
            ui.weak(*label);
            ui.label(value);
            ui.end_row();
        }
    });
}
