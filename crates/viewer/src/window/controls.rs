//! From keys and the mouse to what the user wants. Keys are known by their place, so W A S D works on any layout.

use glam::{Vec2, Vec3};
use std::collections::HashSet;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};
use winit::window::{CursorGrabMode, Window};

/// In degrees for each step of the mouse.
const MOUSE_TURN: f32 = 0.15;

/// In degrees a second.
const KEY_TURN: f32 = 120.0;

#[derive(Default)]
pub(super) struct Controls {
    pub wants_to_quit: bool,
    /// The keys that went down since the last frame.
    pub pressed: Vec<KeyCode>,
    /// Where the level was clicked since the last frame, from -1 to 1 across and up the window.
    pub click: Option<Vec2>,
    held: HashSet<KeyCode>,
    cursor: Vec2,
    mouse_motion: Vec2,
    is_dragging: bool,
    is_captured: bool,
}

impl Controls {
    pub fn is_captured(&self) -> bool {
        self.is_captured
    }

    /// `is_taken` says that the panel has used the event.
    pub fn on_window_event(&mut self, window: &Window, event: &WindowEvent, is_taken: bool) {
        match *event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, .. },
                is_synthetic: false,
                ..
            } => {
                if !state.is_pressed() {
                    self.held.remove(&key);
                } else if self.held.insert(key) {
                    self.on_key(window, key);
                }
            }
            WindowEvent::CursorMoved { position, .. } => {
                let size = Vec2::from_array(window.inner_size().into());
                self.cursor = (Vec2::from_array(position.into()) / size - 0.5) * Vec2::new(2.0, -2.0);
            }
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } if state.is_pressed() && !is_taken => {
                self.click = Some(if self.is_captured { Vec2::ZERO } else { self.cursor });
            }
            WindowEvent::MouseInput { state, button: MouseButton::Right, .. } => {
                self.is_dragging = state.is_pressed() && !is_taken;
            }
            WindowEvent::Focused(false) => {
                self.held.clear();
                self.is_dragging = false;
                self.capture(window, false);
            }
            _ => {}
        }
    }

    pub fn on_mouse_motion(&mut self, motion: Vec2) {
        if self.is_dragging || self.is_captured {
            self.mouse_motion += motion;
        }
    }

    /// To the right, forward and up. Shift triples it, which only a flier can use.
    pub fn motion(&self) -> Vec3 {
        use KeyCode::*;
        let motion = Vec3::new(self.axis(KeyD, KeyA), self.axis(KeyW, KeyS), self.axis(Space, KeyC));
        if self.held.contains(&ShiftLeft) { motion * 3.0 } else { motion }
    }

    /// The change in yaw and pitch since the last frame, which was `seconds` ago.
    pub fn take_turn(&mut self, seconds: f32) -> Vec2 {
        use KeyCode::*;
        let keys = Vec2::new(self.axis(ArrowLeft, ArrowRight), self.axis(ArrowUp, ArrowDown));
        keys * KEY_TURN * seconds - std::mem::take(&mut self.mouse_motion) * MOUSE_TURN
    }

    /// A key counts for a frame even if it was let go before the frame came.
    fn axis(&self, more: KeyCode, less: KeyCode) -> f32 {
        let is_down = |key| self.held.contains(&key) || self.pressed.contains(&key);
        f32::from(is_down(more)) - f32::from(is_down(less))
    }

    fn on_key(&mut self, window: &Window, key: KeyCode) {
        match key {
            KeyCode::Tab => self.capture(window, !self.is_captured),
            KeyCode::Escape if self.is_captured => self.capture(window, false),
            KeyCode::Escape => self.wants_to_quit = true,
            _ => self.pressed.push(key),
        }
    }

    fn capture(&mut self, window: &Window, wanted: bool) {
        // Each platform has one of the two ways to hold the cursor.
        let modes: &[_] =
            if wanted { &[CursorGrabMode::Locked, CursorGrabMode::Confined] } else { &[CursorGrabMode::None] };
        self.is_captured = modes.iter().any(|&mode| window.set_cursor_grab(mode).is_ok()) && wanted;
        window.set_cursor_visible(!self.is_captured);
    }
}
