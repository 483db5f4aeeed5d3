//! The stages in order, each timed and counted.

use crate::parse::{self, Files};
use crate::{Observer, Options, Stage, StageReport, Vis, light, pvs, reuse, tree};
use portcullis_format::stage::{Built, Diagnostic, Error};
use portcullis_format::target::{Geometry, TargetData};
use portcullis_format::{Areas, Collision, Face, Level, Lighting, Mesh, Mirrors, Occlusion, Visibility};
use std::path::Path;
use std::time::Instant;

/// A level, and the steps that have been run on it.
#[derive(Clone, Debug, Default)]
pub struct Build<'a> {
    /// The level so far.
    pub level: Level<'a>,
    /// What the target needs besides.
    pub target_data: TargetData,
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
    build.compile(previous, options, observer)?;
    Ok(build)
}

impl<'a> From<Level<'a>> for Build<'a> {
    fn from(level: Level<'a>) -> Self {
        Self { level, ..Self::default() }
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

    /// Runs the stages that follow parsing, as [`rebuild`] does. The target may so depend on what was read.
    ///
    /// # Errors
    /// If the scene is unusable, or `observer` cancels.
    pub fn compile(
        &mut self,
        previous: Option<&Level<'a>>,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        if options.until == Stage::Parse {
            return Ok(());
        }
        let is_reused = previous.map_or(Ok(false), |previous| self.reuse(previous, options, observer))?;
        if !is_reused {
            self.tree(options, observer)?;
        }
        if options.stop_at_leak && self.leaks() {
            return Ok(());
        }
        if options.until >= Stage::Vis && !is_reused {
            self.vis(options, observer)?;
        }
        if options.until >= Stage::Light {
            self.light(options, observer)?;
        }
        Ok(())
    }

    /// Reads the source at `path` as the level's scene.
    ///
    /// # Errors
    /// If the source is unusable, or `observer` cancels.
    pub fn parse(
        &mut self,
        path: &Path,
        files: &dyn Files,
        options: &Options,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        let start = Instant::now();
        let Built { value: scene, diagnostics } = parse::parse(path, files, &options.parse, observer)?;
        let counts = vec![
            ("entities", scene.entities.len()),
            ("brushes", scene.brushes.len()),
            ("triangles", scene.triangles.len()),
            ("materials", scene.materials.len()),
        ];
        self.level.scene = scene;
        self.level.units_per_metre = options.parse.units_per_metre(path).unwrap_or(Level::default().units_per_metre);
        self.record(StageReport { name: "parse", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Builds the tree from the level's scene, and drops all that came from an earlier one.
    ///
    /// # Errors
    /// If the level is stripped or its scene unusable, or `observer` cancels.
    pub fn tree(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        if self.level.stripped {
            return Err(Error::Stripped);
        }
        self.level.require_unpacked()?;
        let start = Instant::now();
        let Built { value, diagnostics } =
            tree::build_for(&self.level.scene, &options.target, &options.tree, observer)?;
        let tree::Fitted { tree, hulls } = value;
        let counts = vec![
            ("nodes", tree.nodes.len()),
            ("leaves", tree.leaves.len()),
            ("faces", tree.faces.len()),
            ("cells", tree.cells.len()),
            ("portals", tree.portals.len()),
        ];
        self.level.tree = tree;
        self.level.visibility = Visibility::default();
        self.target_data.hulls = hulls;
        self.record(StageReport { name: "tree", time: start.elapsed(), counts, diagnostics }, observer);
        self.derive(options, observer)
    }

    /// Makes a level that was built for a `.cull` file fit the target of `options`. It keeps its PVS and loses its light.
    ///
    /// # Errors
    /// If the level is stripped, has no tree or cannot suit the target, or `observer` cancels.
    pub fn fit(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.level.require_tree()?;
        let start = Instant::now();
        let fitted = tree::fit(&self.level.scene, self.level.tree.clone(), &options.target, &options.tree, observer)?;
        let counts = vec![("faces", fitted.tree.faces.len())];
        self.level.tree = fitted.tree;
        self.target_data.hulls = fitted.hulls;
        self.record(StageReport { name: "fit", time: start.elapsed(), counts, diagnostics: Vec::new() }, observer);
        self.derive(options, observer)
    }

    /// Computes the PVS from the level's tree.
    ///
    /// # Errors
    /// If the level is stripped or has no tree, or `observer` cancels.
    pub fn vis(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.level.require_tree()?;
        let start = Instant::now();
        let Level { scene, tree, .. } = &self.level;
        let is_opaque = |face: &Face| scene.material_of(face.surface).flags.is_opaque();
        let Built { value, diagnostics } = match &options.vis {
            Vis::Portals(options) => pvs::of_tree(tree, options, observer)?,
            Vis::Rays(rays) => pvs::by_rays(tree, is_opaque, rays, observer)?,
            Vis::None => {
                self.level.visibility = Visibility::default();
                return Ok(());
            }
        };
        let counts = vec![("cells", value.rows.len()), ("bytes", value.byte_size())];
        self.level.visibility = value;
        self.record(StageReport { name: "vis", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Bakes the light in the form that the target takes, and gives the switchable lights their styles.
    ///
    /// # Errors
    /// If the level is stripped or has no tree, or `observer` cancels.
    pub fn light(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        self.level.require_tree()?;
        let start = Instant::now();
        let Built { value: lights, mut diagnostics } = parse::lights(&self.level.scene);
        let counts = match &options.target.geometry {
            Geometry::Mesh => {
                let baked = light::bake_level(&self.level, &lights, &options.light, observer)?;
                diagnostics.extend(baked.diagnostics);
                self.level.light = baked.value.unwrap_or_default();
                vec![("luxels", self.level.light.atlas.len()), ("probes", self.level.light.probes.len())]
            }
            Geometry::Faces(limits) => {
                let baked =
                    light::bake_faces(&self.level, &lights, limits, &options.target.light, &options.light, observer)?;
                diagnostics.extend(baked.diagnostics);
                self.target_data.light = baked.value;
                let lightmaps = self.target_data.light.iter().flat_map(|light| &light.lightmaps);
                vec![("luxels", lightmaps.flat_map(|lightmap| &lightmap.layers).map(|layer| layer.luxels.len()).sum())]
            }
        };
        lights.switches.write_into(&mut self.level.scene);
        self.record(StageReport { name: "light", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    /// Takes the tree and PVS of `previous` if they fit the scene, and says whether they did.
    fn reuse(&mut self, previous: &Level<'a>, options: &Options, observer: &dyn Observer) -> Result<bool, Error> {
        let start = Instant::now();
        if !reuse::fits(previous, &self.level.scene, options, observer)? {
            return Ok(false);
        }
        self.level.tree = reuse::tree_for(previous, &self.level.scene);
        self.level.visibility = previous.visibility.clone();
        self.target_data.hulls = tree::hulls(&self.level.scene, &options.target.hulls, &options.tree, observer)?;
        let counts = vec![("faces", self.level.tree.faces.len()), ("cells", self.level.tree.cells.len())];
        self.record(StageReport { name: "reuse", time: start.elapsed(), counts, diagnostics: Vec::new() }, observer);
        self.derive(options, observer).map(|()| true)
    }

    /// Drops what was made from the faces of an earlier tree, and makes what the target needs besides.
    fn derive(&mut self, options: &Options, observer: &dyn Observer) -> Result<(), Error> {
        let level = &mut self.level;
        level.mesh = Mesh::default();
        level.collision = Collision::default();
        level.occlusion = Occlusion::default();
        level.mirrors = Mirrors::default();
        level.areas = Areas::default();
        level.light = Lighting::default();
        self.target_data.light = None;
        self.target_data.brush_tree = None;
        if options.target.lists_brushes {
            let start = Instant::now();
            let Built { value, diagnostics } = tree::derived::brush_tree(&level.scene, &level.tree);
            let counts = vec![("brushes", value.brushes.len()), ("areas", value.areas.areas.len())];
            self.target_data.brush_tree = Some(value);
            self.record(StageReport { name: "brushes", time: start.elapsed(), counts, diagnostics }, observer);
        }
        let Geometry::Mesh = options.target.geometry else { return Ok(()) };

        observer.checkpoint()?;
        let start = Instant::now();
        let level = &mut self.level;
        let Level { scene, tree, .. } = &*level;
        let ((collision, areas), (mesh, occlusion)) = rayon::join(
            || (tree::derived::collision(scene), tree::derived::areas(scene, tree)),
            || tree::derived::drawing(scene, tree),
        );
        let mirrors = tree::derived::mirrors(scene, tree);
        let counts = vec![
            ("triangles", mesh.indices.len() / 3),
            ("solids", collision.solids.len() + collision.triangles.len() + collision.instances.len()),
            ("occluders", occlusion.occluders.len()),
        ];
        level.mesh = mesh;
        level.occlusion = occlusion;
        level.collision = collision;
        level.areas = areas.value;
        level.mirrors = mirrors.value;
        let diagnostics = [areas.diagnostics, mirrors.diagnostics].concat();
        self.record(StageReport { name: "runtime", time: start.elapsed(), counts, diagnostics }, observer);
        Ok(())
    }

    fn record(&mut self, report: StageReport, observer: &dyn Observer) {
        observer.finished(&report);
        self.reports.push(report);
    }
}
