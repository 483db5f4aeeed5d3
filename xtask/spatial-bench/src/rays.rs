//! Building over triangles, and casting rays.

use crate::embree::{Embree, Quality, Query};
use crate::scenes::{self, Triangle};
use crate::timing::{heading, row, seconds, time};
use anyhow::{Context, Result, ensure};
use obvhs::{BvhBuildParams, ray::RayHit, rt_triangle::RtTriangle};
use portcullis_spatial::{Builder, Ray, TriangleBvh};
use rayon::prelude::*;

const COLUMNS: [&str; 4] = ["Build, ms", "Closest, M/s", "Any, M/s", "Shadow, M/s"];
/// Rays given to a thread at a time.
const CHUNK: usize = 1024;

/// Writes an answer for each ray: the distance of a hit, or the ray's reach.
type Cast<'a> = &'a (dyn Fn(&[Ray], &mut [f32]) + Sync);

/// The ways in which a library casts rays; `None` for a column that it does not enter.
#[derive(Default)]
struct Casts<'a> {
    closest: Option<Cast<'a>>,
    any: Option<Cast<'a>>,
    shadow: Option<Cast<'a>>,
}

/// The rays of one column.
struct Trial {
    rays: Vec<Ray>,
    /// The first library's answers, which the others must match.
    expected: Option<Vec<f32>>,
}

impl Trial {
    /// Millions of rays a second. It fails if the answers differ from the first library's.
    fn run(&mut self, cast: Cast) -> Result<f64> {
        let rays = &self.rays;
        let mut answers = vec![0.0; rays.len()];
        let seconds = seconds(|| {
            rays.par_chunks(CHUNK).zip(answers.par_chunks_mut(CHUNK)).for_each(|(rays, answers)| cast(rays, answers));
        });
        let expected = self.expected.get_or_insert_with(|| answers.clone());
        let differing = answers.iter().zip(expected.iter()).filter(|&(&a, &b)| !is_same_answer(a, b)).count();
        ensure!(differing < rays.len() / 5000, "{differing} answers differ");
        Ok(rays.len() as f64 / seconds / 1e6)
    }
}

fn is_same_answer(a: f32, b: f32) -> bool {
    a == b || (a - b).abs() < 0.01 * a.min(b).max(1.0)
}

/// One table: a trial for each column after the first.
struct Contest([Trial; 3]);

impl Contest {
    /// Prints one library's row.
    fn enter(&mut self, name: &str, build_seconds: f64, Casts { closest, any, shadow }: Casts) -> Result<()> {
        let mut figures = vec![build_seconds * 1e3];
        for (trial, cast) in self.0.iter_mut().zip([closest, any, shadow]) {
            let figure = cast.map_or(Ok(f64::NAN), |cast| trial.run(cast));
            figures.push(figure.with_context(|| format!("{name} fails in {}", COLUMNS[figures.len()]))?);
        }
        row(name, &COLUMNS, &figures);
        Ok(())
    }
}

/// A [`Cast`] made of a function that takes one ray.
fn one_at_a_time(cast: impl Fn(Ray) -> f32 + Sync) -> impl Fn(&[Ray], &mut [f32]) + Sync {
    move |rays, answers| {
        for (answer, &ray) in answers.iter_mut().zip(rays) {
            *answer = cast(ray);
        }
    }
}

/// An any-hit answer as Embree gives it.
fn any_hit_answer(is_blocked: bool, ray: Ray) -> f32 {
    if is_blocked { f32::NEG_INFINITY } else { ray.reach }
}

/// A [`Cast`] made of a function that says which rays are blocked.
fn any_hit_answers(cast: impl Fn(&[Ray], &mut [bool]) + Sync) -> impl Fn(&[Ray], &mut [f32]) + Sync {
    move |rays, answers| {
        let mut is_blocked = [false; CHUNK];
        cast(rays, &mut is_blocked);
        for at in 0..CHUNK {
            answers[at] = any_hit_answer(is_blocked[at], rays[at]);
        }
    }
}

pub fn measure(name: &str, triangles: &[Triangle]) -> Result<()> {
    heading(&format!("{name}, {} triangles", triangles.len()), &COLUMNS);
    let scattered = scenes::scattered_rays(triangles);
    let rays = [scattered.clone(), scattered, scenes::shadow_rays(triangles)];
    let mut contest = Contest(rays.map(|rays| Trial { rays, expected: None }));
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
            for at in 0..CHUNK {
                answers[at] = hits[at].map_or(rays[at].reach, |hit| hit.distance);
            }
        };
        let any = any_hit_answers(|rays, blocked| bvh.any_hits(rays, blocked, |_, _| true));
        let shadow = any_hit_answers(|rays, blocked| bvh.any_hits_coherent(rays, blocked, |_, _| true));
        contest.enter(name, build, Casts { closest: Some(&closest), any: Some(&any), shadow: Some(&shadow) })?;
        if builder == Builder::Sah {
            let closest = one_at_a_time(|ray| bvh.closest_hit(ray).map_or(ray.reach, |hit| hit.distance));
            let any = one_at_a_time(|ray| any_hit_answer(bvh.any_hit(ray), ray));
            contest.enter(
                "  one ray at a time",
                f64::NAN,
                Casts { closest: Some(&closest), any: Some(&any), shadow: Some(&any) },
            )?;
        }
    }
    Ok(())
}

fn embree(contest: &mut Contest, triangles: &[Triangle], library: &Embree) -> Result<()> {
    // Embree reads a little past the last corner.
    let padded = [triangles, &triangles[..1]].concat();
    let indices = Vec::from_iter(0..3 * triangles.len() as u32);
    for (name, quality) in [("Embree medium", Quality::Medium), ("Embree high", Quality::High)] {
        let (scene, build) = time(|| library.build(&padded, &indices, quality));
        let scene = &scene;
        let [closest, any] = [Query::Closest, Query::Any].map(|query| one_at_a_time(move |ray| scene.cast(ray, query)));
        contest.enter(name, build, Casts { closest: Some(&closest), any: Some(&any), shadow: Some(&any) })?;
        let [closest, any] = [Query::Closest, Query::Any].map(|query| {
            move |rays: &[Ray], answers: &mut [f32]| {
                for (rays, answers) in rays.as_chunks().0.iter().zip(answers.as_chunks_mut().0) {
                    *answers = scene.cast16(rays, query);
                }
            }
        });
        contest.enter(
            "  in packets of 16",
            f64::NAN,
            Casts { closest: Some(&closest), any: None, shadow: Some(&any) },
        )?;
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
            let closest = one_at_a_time(|Ray { origin, direction, reach }| {
                let ray = obvhs::ray::Ray::new(origin.to_array().into(), direction.to_array().into(), 0.0, reach);
                let mut hit = RayHit::none();
                bvh.ray_traverse(ray, &mut hit, |ray, index| prepared[index].intersect(ray));
                hit.t
            });
            contest.enter($name, build, Casts { closest: Some(&closest), ..Casts::default() })?;
        };
    }
    enter!("obvhs BVH2 fastest", obvhs::bvh2::builder::build_bvh2_from_tris, fastest_build);
    enter!("obvhs BVH2 slow", obvhs::bvh2::builder::build_bvh2_from_tris, slow_build);
    enter!("obvhs CWBVH medium", obvhs::cwbvh::builder::build_cwbvh_from_tris, medium_build);
    enter!("obvhs CWBVH slow", obvhs::cwbvh::builder::build_cwbvh_from_tris, slow_build);
    Ok(())
}
