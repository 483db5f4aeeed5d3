//! The stages in order, each timed and counted.

use crate::parse::{self, Files};
use crate::{light, pvs, reuse, tree};
use portcullis_format::stage::{Built, Diagnostic, Error, Progress, Silent};
use portcullis_format::{Face, MaterialFlags};
use portcullis_format::{Level, Visibility};
use std::path::Path;
use std::time::{Duration, Instant};

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Source files to a scene.
    Parse,
    /// The tree, its portals and faces, and what the runtime derives from them.
    Tree,
    /// The potentially visible sets.
    Vis,
    /// Lightmaps and probes.
    #[default]
    Light,
}

/// What to build. The default is everything, at full quality.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How sources are read.
    pub parse: parse::Options,
    /// How the tree is built.
    pub tree: tree::Options,
    /// How visibility is computed.
    pub vis: pvs::Options,
    /// Finds visibility by casting these rays instead, which can hide what is visible.
    pub rays: Option<pvs::Rays>,
    /// How light is baked.
    pub light: light::Options,
    /// Leaves out the PVS, so that everything is drawn.
    pub skip_vis: bool,
    /// The last stage to run.
    pub until: Stage,
    /// A level that leaks gets no PVS and no light.
    pub stop_at_leak: bool,
    /// Leaves out the mesh, collision, areas and light atlas, which a Quake BSP does not need.
    pub skip_runtime_sections: bool,
}

/// What one step took and made.
#[derive(Clone, Debug)]
pub struct StageReport {
    /// A short word for it.
    pub name: &'static str,
    /// By the clock on the wall.
    pub time: Duration,
    /// How many it made of each thing.
    pub counts: Vec<(&'static str, usize)>,
    /// Its warnings and notes.
    pub diagnostics: Vec<Diagnostic>,
}

/// Hears of each step as it ends, so that a leak is known before visibility is computed.
pub trait Observer: Progress {
    /// A step has ended.
    fn finished(&self, _report: &StageReport) {}
}

impl Observer for Silent {}

/// A level, and the steps that have been run on it.
#[derive(Clone, Debug, Default)]
pub struct Build<'a> {
    /// The level so far.
    pub level: Level<'a>,
    /// In the order they ran.
    pub reports: Vec<StageReport>,
}

/// Compiles the source at `path`, on rayon's current thread pool.
///
/// # Errors
/// If the source is unusable, or `observer` cancels.
pub fn build(
    path: &Path,
    files: &dyn Files,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Build<'static>, Error> {
    rebuild(None, path, files, options, observer)
}

/// As [`build`], but takes the tree and PVS from `previous` where building them again would give the same.
/// `previous` must have been built with the same options.
///
/// # Errors
/// As [`build`].
pub fn rebuild(
    previous: Option<&Level<'static>>,
    path: &Path,
    files: &dyn Files,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Build<'static>, Error> {
    let mut build = Build::default();
    build.parse(path, files, options, observer)?;
    if options.until == Stage::Parse {
        return Ok(build);
    }
    let is_reused = previous.map_or(Ok(false), |previous| build.reuse(previous, options, observer))?;
    if !is_reused {
        build.tree(options, observer)?;
    }
    if options.stop_at_leak && build.leaks() {
        return Ok(build);
    }
    if options.until >= Stage::Vis && !options.skip_vis && !is_reused {
        build.vis(options, observer)?;
    }
    if options.until >= Stage::Light && !options.skip_runtime_sections {
        build.light(options, observer)?;
    }
    Ok(build)
}

impl<'a> From<Level<'a>> for Build<'a> {
    fn from(level: Level<'a>) -> Self {
        Self { level, reports: Vec::new() }
    }
}

impl<'a> Build<'a> {
    /// Whether the tree found a way from an entity to the void.
    pub fn leaks(&self) -> bool {
        !self.level.tree.leak_path.is_empty()
    }

    /// Every step's warnings and notes.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.reports.iter().flat_map(|report| &report.diagnostics)
    }

    fn parse(
        &mut self,
        path: &Path,
        files: &dyn Files,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let partition = options.parse.partition.or(Some(crate::partition));
        let options = parse::Options { partition, ..options.parse.clone() };
        let Built { value: scene, diagnostics } = parse::parse(path, files, &options, observer)?;
        let counts = vec![
            ("entities", scene.entities.len()),
            ("brushes", scene.brushes.len()),
            ("triangles", scene.triangles.len()),
            ("materials", scene.materials.len()),
        ];
        self.level.scene = scene;
        self.record(StageReport { name: "parse", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Builds the tree from the level's scene, and drops all that came from an earlier one.
    ///
    /// # Errors
    /// If the level is stripped or its scene unusable, or `observer` cancels.
    pub fn tree(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.refuse_stripped()?;
        let start = Instant::now();
        let Built { value: tree, diagnostics } = tree::build(&self.level.scene, &options.tree, observer)?;
        let counts = vec![
            ("nodes", tree.nodes.len()),
            ("leaves", tree.leaves.len()),
            ("faces", tree.faces.len()),
            ("cells", tree.cells.len()),
            ("portals", tree.portals.len()),
        ];
        self.level.tree = tree;
        self.level.visibility = Visibility::default();
        self.record(StageReport { name: "tree", time: start.elapsed(), counts, diagnostics }, observer);
        self.derive_runtime_sections(options, observer)
    }

    /// Computes the PVS from the level's tree.
    ///
    /// # Errors
    /// If the level is stripped or has no tree, or `observer` cancels.
    pub fn vis(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.require_tree()?;
        let start = Instant::now();
        let Level { scene, tree, .. } = &self.level;
        let is_opaque = |face: &Face| {
            let material = &scene.materials[scene.surfaces[face.surface.index()].material.index()];
            !material.flags.intersects(MaterialFlags::ALPHA_TESTED | MaterialFlags::TRANSLUCENT | MaterialFlags::LIQUID)
        };
        let Built { value, diagnostics } = match &options.rays {
            Some(rays) => pvs::by_rays(tree, is_opaque, rays, observer)?,
            None => pvs::of_tree(tree, &options.vis, observer)?,
        };
        let counts = vec![("cells", value.rows.len()), ("bytes", value.byte_size())];
        self.level.visibility = value;
        self.record(StageReport { name: "vis", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Bakes the level's lightmaps and probes, and gives its switchable lights their styles.
    ///
    /// # Errors
    /// If the level is stripped or has no tree, or `observer` cancels.
    pub fn light(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.require_tree()?;
        let start = Instant::now();
        let Built { value, diagnostics } = light::bake_level(&self.level, &options.light, observer)?;
        value.switches.write_into(&mut self.level.scene);
        self.level.light = value.light.unwrap_or_default();
        let counts = vec![("luxels", self.level.light.atlas.len()), ("probes", self.level.light.probes.len())];
        self.record(StageReport { name: "light", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Takes the tree and PVS of `previous` if they fit the scene, and says whether they did.
    fn reuse(&mut self, previous: &Level<'a>, options: &Options, observer: &dyn Observer) -> Result<bool, Error> {
        let start = Instant::now();
        if !reuse::fits(previous, &self.level.scene, &options.tree, observer)? {
            return Ok(false);
        }
        self.level.tree = reuse::tree_for(previous, &self.level.scene);
        self.level.visibility = previous.visibility.clone();
        let counts = vec![("faces", self.level.tree.faces.len()), ("cells", self.level.tree.cells.len())];
        self.record(StageReport { name: "reuse", time: start.elapsed(), counts, diagnostics: Vec::new() }, observer);
        self.derive_runtime_sections(options, observer).map(|()| true)
    }

    fn derive_runtime_sections(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        let level = &mut self.level;
        (level.mesh, level.collision, level.areas, level.light) = Default::default();
        if options.skip_runtime_sections {
            return Ok(());
        }
        observer.checkpoint()?;
        let start = Instant::now();
        let scene = &level.scene;
        let built = &level.tree;
        let (collision, (mesh, areas)) = rayon::join(
            || tree::collision::build(scene),
            || (tree::mesh::build(scene, built), tree::areas::build(scene, built)),
        );
        let counts = vec![("triangles", mesh.indices.len() / 3), ("solids", collision.solids.len())];
        level.mesh = mesh;
        level.collision = collision;
        level.areas = areas.value;
        self.record(
            StageReport { name: "runtime", time: start.elapsed(), counts, diagnostics: areas.diagnostics },
            observer,
        );
        Ok(())
    }

    fn require_tree(&self) -> Result<(), Error> {
        self.refuse_stripped()?;
        let error = Diagnostic::error("the level has no tree yet").remedy("run `portcullis tree` on it first");
        if self.level.has_tree() { Ok(()) } else { Err(error.into()) }
    }

    fn refuse_stripped(&self) -> Result<(), Error> {
        if self.level.stripped {
            let error = Diagnostic::error("the level was stripped of what the compile stages need");
            return Err(error.remedy("build it again from its source").into());
        }
        Ok(())
    }

    fn record(&mut self, report: StageReport, observer: &dyn Observer) {
        observer.finished(&report);
        self.reports.push(report);
    }
}
