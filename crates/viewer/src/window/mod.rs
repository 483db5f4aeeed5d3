//! The interactive back end: a window to walk or fly through a level in, with overlays that show how it is culled.

mod controls;
mod frozen;
mod gpu;
mod mirrors;
mod overlay;
mod panel;
mod pick;
mod pipelines;
mod session;
mod structure;
mod upload;

use controls::Controls;
use gpu::Gpu;
use portcullis_format::{AlignedBytes, Level, OpenError};
use portcullis_runtime::{Camera, Culling, World};
use session::Session;
use std::sync::{Arc, mpsc::Receiver};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

/// A level that the window keeps. It is a copy, so its file may be replaced or written to on any system.
pub struct Loaded(AlignedBytes);

impl Loaded {
    /// Copies and checks a `.cull` file's bytes.
    ///
    /// # Errors
    /// If they are not a sound level.
    pub fn new(bytes: &[u8]) -> Result<Self, OpenError> {
        let bytes = AlignedBytes::new(bytes);
        Level::open(&bytes)?;
        Ok(Self(bytes))
    }

    /// The level, ready for queries.
    pub fn world(&self) -> World<'_> {
        World::new(Level::open_trusted(&self.0).unwrap_or_default())
    }
}

/// How the window starts, and how it talks to the program around it.
pub struct Options {
    /// Of the window.
    pub title: String,
    /// Width and height, in points.
    pub size: [u32; 2],
    /// Where to start.
    pub camera: Camera,
    /// Whether to start flying. A level with no player start always does.
    pub flying: bool,
    /// How much to leave out at first.
    pub culling: Culling,
    /// A level sent here replaces the one shown, with the camera kept. A message is shown over the old level.
    pub reloads: Receiver<Result<Loaded, String>>,
    /// Called when the user asks where the camera is.
    pub on_locate: Box<dyn Fn(&Camera)>,
}

/// Why there is no window.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is nothing to open it on.
    #[error("there is no display to open a window on")]
    NoDisplay(#[source] Box<dyn std::error::Error>),
    /// There is nothing to draw in it with.
    #[error("there is no GPU with Vulkan, Metal or Direct3D 12 to draw with")]
    NoGpu(#[source] Box<dyn std::error::Error>),
    /// Drawing failed, as when a level is too large for the GPU.
    #[error("the GPU failed: {0}")]
    Gpu(String),
}

/// Shows `level` until the window is closed, and gives the last camera. Call it once, on the main thread.
///
/// # Errors
/// If there is no display or no GPU, or the GPU fails.
pub fn run(level: Loaded, options: Options) -> Result<Camera, Error> {
    let events = EventLoop::new().map_err(|error| Error::NoDisplay(error.into()))?;
    let session = Session::new(level, options.camera, options.flying, options.culling);
    let mut app = App { options, session, controls: Controls::default(), shown: None, failure: None };
    events.run_app(&mut app).map_err(|error| Error::NoDisplay(error.into()))?;
    app.failure.map_or(Ok(app.session.tour.camera), Err)
}

struct App {
    options: Options,
    session: Session,
    controls: Controls,
    shown: Option<Shown>,
    failure: Option<Error>,
}

/// What exists only while there is a window.
struct Shown {
    window: Arc<Window>,
    gpu: Gpu,
    egui: egui_winit::State,
}

impl App {
    fn show(&self, events: &ActiveEventLoop) -> Result<Shown, Error> {
        let [width, height] = self.options.size;
        let attributes = Window::default_attributes()
            .with_title(&self.options.title)
            .with_inner_size(winit::dpi::LogicalSize::new(width, height));
        let window = Arc::new(events.create_window(attributes).map_err(|error| Error::NoDisplay(error.into()))?);
        let gpu = Gpu::new(window.clone(), &self.session.level.world())?;
        let scale = Some(window.scale_factor() as f32);
        let egui = egui_winit::State::new(egui::Context::default(), egui::ViewportId::ROOT, &window, scale, None, None);
        window.request_redraw();
        Ok(Shown { window, gpu, egui })
    }

    fn redraw(&mut self) -> Result<(), Error> {
        let Some(Shown { window, gpu, egui }) = &mut self.shown else { return Ok(()) };
        for reload in self.options.reloads.try_iter() {
            match reload {
                Ok(level) => {
                    gpu.load(&level.world());
                    self.session.reload(level);
                }
                Err(message) => self.session.problem = Some(message),
            }
        }
        let size: [u32; 2] = window.inner_size().into();
        if size.contains(&0) {
            return Ok(());
        }
        self.session.advance(&mut self.controls, size, &self.options.on_locate);

        let context = egui.egui_ctx().clone();
        let mut output = context.run_pass(egui.take_egui_input(window), |context| {
            panel::show(context, &mut self.session, self.controls.is_captured());
        });
        egui.handle_platform_output(window, std::mem::take(&mut output.platform_output));
        gpu.draw(&self.session, size, &context, output)
    }

    fn stop_on(&mut self, result: Result<(), Error>, events: &ActiveEventLoop) {
        if let Err(error) = result {
            self.failure = Some(error);
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let result = self.show(events).map(|shown| self.shown = Some(shown));
        self.stop_on(result, events);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Shown { window, egui, .. }) = &mut self.shown else { return };
        // The panel gets no keys, or space and the arrows would work its widgets as well.
        let is_for_panel = !matches!(event, WindowEvent::KeyboardInput { .. }) && !self.controls.is_captured();
        let is_taken = is_for_panel && egui.on_window_event(window, &event).consumed;
        self.controls.on_window_event(window, &event, is_taken);
        if event == WindowEvent::CloseRequested || self.controls.wants_to_quit {
            events.exit();
        } else if event == WindowEvent::RedrawRequested {
            if window.is_minimized() != Some(true) {
                window.request_redraw();
            }
            let result = self.redraw();
            self.stop_on(result, events);
        } else {
            window.request_redraw();
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta: (x, y) } = event {
            self.controls.on_mouse_motion(glam::DVec2::new(x, y).as_vec2());
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the display that it is on.
        self.shown = None;
    }
}
