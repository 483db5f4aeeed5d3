//! Building over triangles, and casting rays.

use crate::embree::Embree;
use crate::scenes::{self, Triangle};
use crate::{heading, row, time};
use anyhow::{Result, ensure};
use obvhs::{BvhBuildParams, ray::RayHit, rt_triangle::RtTriangle};
use portcullis_spatial::{Builder, Ray, TriangleBvh};
use rayon::prelude::*;

const COLUMNS: [&str; 4] = ["Build, ms", "Closest, M/s", "Any, M/s", "Shadow, M/s"];
/// Rays given to a thread at a time.
const CHUNK: usize = 1024;

/// Writes an answer for each ray: the distance of a hit, or the ray's reach.
type Cast<'a> = &'a (dyn Fn(&[Ray], &mut [f32]) + Sync);

/// The rays for each column, and the first answers given, which the others must match.
struct Contest {
    rays: [Vec<Ray>; 3],
    expected: [Option<Vec<f32>>; 3],
}

impl Contest {
    fn enter(&mut self, name: &str, build: f64, casts: [Option<Cast>; 3]) -> Result<()> {
        let mut figures = [build * 1e3, f64::NAN, f64::NAN, f64::NAN];
        for (column, cast) in casts.into_iter().enumerate() {
            let (Some(cast), rays) = (cast, &self.rays[column]) else { continue };
            let mut answers = vec![0.0; rays.len()];
            let run =
                || rays.par_chunks(CHUNK).zip(answers.par_chunks_mut(CHUNK)).for_each(|(rays, out)| cast(rays, out));
            figures[column + 1] = rays.len() as f64 / time(run).1 / 1e6;
            let expected = self.expected[column].get_or_insert_with(|| answers.clone());
            let same = |(a, b): (&f32, &f32)| a == b || (a - b).abs() < 0.01 * a.min(*b).max(1.0);
            let differing = rays.len() - answers.iter().zip(&*expected).filter(|&pair| same(pair)).count();
            ensure!(differing < rays.len() / 5000, "{name} differs on {differing} rays of {}", COLUMNS[column + 1]);
        }
        row(name, &COLUMNS, &figures);
        Ok(())
    }
}

fn each(cast: impl Fn(Ray) -> f32 + Sync) -> impl Fn(&[Ray], &mut [f32]) + Sync {
    move |rays, answers| answers.iter_mut().zip(rays).for_each(|(answer, &ray)| *answer = cast(ray))
}

/// An any-hit answer as Embree gives it.
fn verdict(blocked: bool, ray: Ray) -> f32 {
    if blocked { f32::NEG_INFINITY } else { ray.reach }
}

fn verdicts(cast: impl Fn(&[Ray], &mut [bool]) + Sync) -> impl Fn(&[Ray], &mut [f32]) + Sync {
    move |rays, answers| {
        let mut blocked = [false; CHUNK];
        cast(rays, &mut blocked);
        for at in 0..CHUNK { answers[at] = verdict(blocked[at], rays[at]); }
    }
}

pub fn measure(name: &str, triangles: &[Triangle]) -> Result<()> {
    heading(&format!("{name}, {} triangles", triangles.len()), &COLUMNS);
    let scattered = scenes::scattered_rays(triangles);
    let rays = [scattered.clone(), scattered, scenes::shadow_rays(triangles)];
    let mut contest = Contest { rays, expected: Default::default() };
    ours(&mut contest, triangles)?;
    match Embree::open(rayon::current_num_threads()) {
        Some(library) => embree(&mut contest, triangles, &library)?,
        None => println!("Embree 4 is absent; --embree may name its library."),
    }
    obvhs(&mut contest, triangles)
}

fn ours(contest: &mut Contest, triangles: &[Triangle]) -> Result<()> {
    for (name, builder) in [("Portcullis SAH", Builder::Sah), ("Portcullis LBVH", Builder::Lbvh)] {
        let (bvh, build) = time(|| TriangleBvh::build(triangles, builder));
        let bvh = bvh?;
        let closest = |rays: &[Ray], answers: &mut [f32]| {
            let mut hits = [None; CHUNK];
            bvh.closest_hits(rays, &mut hits, |_, _| true);
            for at in 0..CHUNK { answers[at] = hits[at].map_or(rays[at].reach, |hit| hit.distance); }
        };
        let any = verdicts(|rays, blocked| bvh.any_hits(rays, blocked, |_, _| true));
        let shadow = verdicts(|rays, blocked| bvh.any_hits_coherent(rays, blocked, |_, _| true));
        contest.enter(name, build, [Some(&closest), Some(&any), Some(&shadow)])?;
        if builder == Builder::Sah {
            let closest = each(|ray| bvh.closest_hit(ray).map_or(ray.reach, |hit| hit.distance));
            let any = each(|ray| verdict(bvh.any_hit(ray), ray));
            contest.enter("  one ray at a time", f64::NAN, [Some(&closest), Some(&any), Some(&any)])?;
        }
    }
    Ok(())
}

fn embree(contest: &mut Contest, triangles: &[Triangle], library: &Embree) -> Result<()> {
let padded = [triangles, &triangles[..1]].concat();
let indices = Vec::from_iter(0..3 * triangles.len() as u32);
    for (name, quality) in [("Embree medium", 1), ("Embree high", 2)] {
        let (scene, build) = time(|| library.build(&padded, &indices, quality));
        let scene = &scene;
        let [closest, any] = [false, true].map(|any| each(move |ray| scene.cast(ray, any)));
        contest.enter(name, build, [Some(&closest), Some(&any), Some(&any)])?;
        let [closest, any] = [false, true].map(|any| {
            move |rays: &[Ray], answers: &mut [f32]| {
                for (rays, answers) in rays.as_chunks().0.iter().zip(answers.as_chunks_mut().0) {
                    *answers = scene.cast16(rays, any);
                }
            }
        });
        contest.enter("  in packets of 16", f64::NAN, [Some(&closest), None, Some(&any)])?;
    }
    Ok(())
}

fn obvhs(contest: &mut Contest, triangles: &[Triangle]) -> Result<()> {
    let convert = |corners: &Triangle| {
        let [v0, v1, v2] = corners.map(|corner| corner.to_array().into());
        obvhs::triangle::Triangle { v0, v1, v2 }
    };
    let triangles: Vec<_> = triangles.iter().map(convert).collect();
    // Its two kinds of tree have like methods but no trait in common.
    macro_rules! enter {
        ($name:expr, $build:path, $preset:ident) => {
            let (bvh, build) = time(|| $build(&triangles, BvhBuildParams::$preset(), &mut Default::default()));
            let in_order = bvh.primitive_indices.iter().map(|&index| triangles[index as usize]);
            let prepared: Vec<_> = in_order.map(|one| RtTriangle::new(one.v0, one.v1, one.v2)).collect();
            let closest = each(|Ray { origin, direction, reach }| {
                let ray = obvhs::ray::Ray::new(origin.to_array().into(), direction.to_array().into(), 0.0, reach);
                let mut hit = RayHit::none();
                bvh.ray_traverse(ray, &mut hit, |ray, index| prepared[index].intersect(ray));
                hit.t
            });
            contest.enter($name, build, [Some(&closest), None, None])?;
        };
    }
    enter!("obvhs BVH2 fastest", obvhs::bvh2::builder::build_bvh2_from_tris, fastest_build);
    enter!("obvhs BVH2 slow", obvhs::bvh2::builder::build_bvh2_from_tris, slow_build);
    enter!("obvhs CWBVH medium", obvhs::cwbvh::builder::build_cwbvh_from_tris, medium_build);
    enter!("obvhs CWBVH slow", obvhs::cwbvh::builder::build_cwbvh_from_tris, slow_build);
    Ok(())
}
