//! `portcullis view`: a window to walk through a level in, which follows the files as they are saved.

use crate::cli::console::Console;
use crate::cli::flags::{CameraFlags, SourceFlags};
use portcullis_format::stage::{Diagnostic, Error};
use std::path::PathBuf;

const USE_RENDER: &str = "`portcullis render FILE -o OUT.png` draws a picture with no display or GPU";

const EXAMPLES: &str = "\
Examples:
  portcullis view level.map                walk, and reload on every save
  portcullis view level.cull --eye 0,0,64  fly from a chosen place";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The .cull file, or a source to build first
    file: PathBuf,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    source: SourceFlags,
}

#[cfg(not(feature = "window"))]
pub fn run(_: &Args, _: &Console) -> Result<(), Error> {
    let error = Diagnostic::error("this portcullis was built without its window");
    Err(error.remedy(format!("build it with `--features window`; {USE_RENDER}")).into())
}

#[cfg(feature = "window")]
pub use with_window::run;

#[cfg(feature = "window")]
mod with_window {
    use super::*;
    use crate::cli::input::{self, Kind, cannot_read};
    use crate::cli::inputs::Inputs;
    use portcullis::parse::Files;
    use portcullis_format::Level;
    use portcullis_runtime::Camera;
    use portcullis_viewer::window::{self, Loaded};
    use serde_json::json;
    use std::io::{Read, Write};
    use std::sync::mpsc;

    pub fn run(args: &Args, console: &Console) -> Result<(), Error> {
        let options = portcullis::Options { parse: args.source.options(), ..Default::default() };
        let mut source = Source { path: args.file.clone(), options, previous: None };
        let files = Inputs::default();
        let level = source.load(&files, console)?;
        let (sender, reloads) = mpsc::channel();
        // The main thread belongs to the global pool, and from here on it is busy with the window.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
        let pool = pool.map_err(|error| Diagnostic::error(format!("cannot start threads: {error}")))?;
        pool.spawn(move || source.follow(files, &sender));

        let options = window::Options {
            title: format!("{} - Portcullis", args.file.file_name().unwrap_or_default().display()),
            size: args.camera.size,
            camera: args.camera.camera(&level.world()),
            flying: args.camera.eye.is_some(),
            culling: args.camera.culling(),
            reloads,
            on_locate: Box::new(|Camera { eye, yaw, pitch, .. }| {
                let _ = writeln!(std::io::stderr(), "--eye {},{},{} --angles {yaw},{pitch}", eye.x, eye.y, eye.z);
            }),
        };
        let camera =
            window::run(level, options).map_err(|error| Diagnostic::error(error.to_string()).remedy(USE_RENDER))?;
        console.finding("camera", json!({ "eye": camera.eye.to_array(), "angles": [camera.yaw, camera.pitch] }), "");
        Ok(())
    }

    struct Source {
        path: PathBuf,
        options: portcullis::Options,
        /// The last level built, whose tree and PVS the next may reuse.
        previous: Option<Level<'static>>,
    }

    impl Source {
        fn load(&mut self, files: &dyn Files, console: &Console) -> Result<Loaded, Error> {
            let path = &self.path;
            let mut bytes = Vec::new();
            let read = if Kind::of(path) == Some(Kind::Source) {
                console.open_source(path);
                let built = portcullis::rebuild(self.previous.as_ref(), path, files, &self.options, console)?;
                self.previous.insert(built.level).write(&mut bytes)
            } else {
                files.open(path).and_then(|mut file| file.read_to_end(&mut bytes)).map(drop)
            };
            read.map_err(|error| cannot_read(path, error))?;
            let level = Loaded::new(&bytes).map_err(|error| cannot_read(path, error))?;
            input::require_tree(path, level.world().level())?;
            Ok(level)
        }

        /// Loads again after each save, until the window has gone.
        fn follow(mut self, mut files: Inputs, window: &mpsc::Sender<Result<Loaded, String>>) {
            loop {
                std::mem::take(&mut files).wait_for_change();
                let console = Console::new(false);
                let result = self.load(&files, &console);
                if let Err(error) = &result {
                    let _status = console.conclude(Err(error.clone()));
                }
                if window.send(result.map_err(|error| error.to_string())).is_err() {
                    return;
                }
            }
        }
    }
}
