//! All that the window shows, brought up to date once a frame.

use super::controls::Controls;
use super::frozen::FrozenCamera;
use super::overlay::{self, Lines, Overlays};
use super::structure::Structure;
use super::{Loaded, pick::Pick};
use crate::Tour;
use crate::sight::{Contents, Frames, Sight};
use glam::Vec3;
use portcullis_runtime::{Camera, Culling, View};
use std::time::{Duration, Instant};
use winit::keyboard::KeyCode;

/// A longer pause between two frames is played as this many seconds.
const LONGEST_FRAME: f32 = 0.1;

pub(super) struct Session {
    pub level: Loaded,
    pub tour: Tour,
    pub frames: Frames,
    pub sight: Sight,
    pub lines: Lines,
    pub overlays: Overlays,
    pub structure: Structure,
    pub culling: Culling,
    /// Where the PVS is frozen.
    pub frozen_pvs: Option<Vec3>,
    pub frozen_camera: Option<FrozenCamera>,
    /// The window's width over its height.
    aspect: f32,
    pub shows_panel: bool,
    pub picked: Option<Pick>,
    /// Why the last reload failed.
    pub problem: Option<String>,
    /// Since the start, for what is animated.
    pub seconds: f32,
    /// Both are running means.
    pub frame_time: Duration,
    pub cull_time: Duration,
    last_frame: Instant,
}

impl Session {
    pub fn new(level: Loaded, camera: Camera, flying: bool, culling: Culling) -> Self {
        let world = level.world();
        let tour = Tour::resume(&world, camera, flying);
        Self {
            level,
            tour,
            frames: Frames::default(),
            sight: Sight::default(),
            lines: Lines::default(),
            overlays: Overlays { leak_path: true, ..Overlays::default() },
            structure: Structure::new(),
            culling,
            frozen_pvs: None,
            frozen_camera: None,
            aspect: 1.0,
            shows_panel: true,
            picked: None,
            problem: None,
            seconds: 0.0,
            frame_time: Duration::ZERO,
            cull_time: Duration::ZERO,
            last_frame: Instant::now(),
        }
    }

    pub fn reload(&mut self, level: Loaded) {
        let world = level.world();
        self.tour = Tour::resume(&world, self.tour.camera, self.tour.flying);
        self.frames = Frames::default();
        self.structure.forget();
        self.level = level;
        self.picked = None;
        self.problem = None;
    }

    /// Freezing the PVS is for flying out of it.
    pub fn toggle_frozen_pvs(&mut self) {
        self.frozen_pvs = self.frozen_pvs.xor(Some(self.tour.camera.eye));
        self.tour.flying |= self.frozen_pvs.is_some();
    }

    /// Freezing the camera is for looking at its view from the side.
    pub fn toggle_frozen_camera(&mut self) {
        self.frozen_camera = self.frozen_camera.take().xor(Some(FrozenCamera::new(self.tour.camera, self.aspect)));
        self.tour.flying |= self.frozen_camera.is_some();
    }

    /// The view to cull for.
    fn view(&self) -> View {
        let frozen = self.frozen_camera.as_ref().map(|frozen| frozen.camera.view(frozen.aspect));
        let mut view = frozen.unwrap_or_else(|| self.tour.camera.view(self.aspect));
        view.culling = self.culling;
        if let Some(eye) = self.frozen_pvs {
            view.pvs_eye = eye;
        }
        if frozen.is_some() || self.frozen_pvs.is_some() || self.overlays.overdraw {
            // These would show the unseen faces that merging draws.
            view.merge_gap = 0;
        }
        view
    }

    pub fn advance(&mut self, controls: &mut Controls, [width, height]: [u32; 2], on_locate: &dyn Fn(&Camera)) {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let seconds = elapsed.as_secs_f32().min(LONGEST_FRAME);
        let turn = controls.take_turn(seconds);
        let motion = controls.motion();
        for key in controls.pressed.drain(..) {
            self.on_key(key, on_locate);
        }
        let world = self.level.world();
        self.aspect = width as f32 / height as f32;
        let camera = &mut self.tour.camera;
        camera.yaw = (camera.yaw + turn.x).rem_euclid(360.0);
        camera.pitch = (camera.pitch + turn.y).clamp(-90.0, 90.0);
        self.tour.advance(&world, motion, seconds);
        self.seconds += seconds;

        let view = self.view();
        let Tour { camera, objects, portals, props, .. } = &mut self.tour;
        props.play(self.seconds);
        self.structure.update(&world, props);
        let started = Instant::now();
        self.sight = self.frames.cull(&mut Contents { world: &world, objects, portals, props }, &view);
        self.cull_time = (self.cull_time * 7 + started.elapsed()) / 8;
        self.frame_time = (self.frame_time * 7 + elapsed) / 8;
        if let Some(frozen) = &mut self.frozen_camera {
            frozen.update(&world, &view, objects, portals);
        }

        if let Some(click) = controls.click.take() {
            let [right, up, forward] = camera.axes();
            let offset = click * camera.spread(self.aspect);
            self.picked = Pick::along(&world, objects, camera.eye, forward + right * offset.x + up * offset.y);
        }
        let mut lines = std::mem::take(&mut self.lines);
        overlay::trace(&mut lines, &world, self);
        self.lines = lines;
    }

    fn on_key(&mut self, key: KeyCode, on_locate: &dyn Fn(&Camera)) {
        match key {
            KeyCode::KeyF => self.tour.flying ^= true,
            KeyCode::KeyH => self.shows_panel ^= true,
            KeyCode::KeyP => on_locate(&self.tour.camera),
            KeyCode::KeyR => self.tour = Tour::new(&self.level.world()),
            KeyCode::Digit7 => self.toggle_frozen_pvs(),
            KeyCode::KeyK => self.toggle_frozen_camera(),
            KeyCode::Digit8 => self.structure.choose_next(),
            KeyCode::Digit9 => self.structure.depth = self.structure.depth.saturating_sub(1),
            KeyCode::Digit0 => self.structure.depth = Structure::DEEPEST.min(self.structure.depth + 1),
            KeyCode::KeyO => {
                self.culling = if self.culling == Culling::Occlusion { Culling::Pvs } else { Culling::Occlusion }
            }
            _ => {
                for (own, _, is_on) in self.overlays.switches() {
                    *is_on ^= own == key;
                }
            }
        }
    }
}
