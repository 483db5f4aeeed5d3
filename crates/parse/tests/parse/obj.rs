//! OBJ and MTL files.

use crate::describe;
use glam::{DVec2, Vec3};
use portcullis_format::stage::{Built, Error, Severity, Silent};
use portcullis_format::{Level, MaterialFlags, Scene};
use portcullis_geom::polygon;
use portcullis_parse::{Disk, Memory, Options, Up, parse};
use std::fmt::Write;

const HUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/meshes/hut.obj");
const TRIANGLE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

/// Reads `source` in its own axes and units, with `library` as `a.mtl`.
fn read(source: &str, library: &str) -> Result<Built<Scene<'static>>, Error> {
    let files = Memory::default().with("a.obj", source).with("a.mtl", library);
    parse("a.obj".as_ref(), &files, &Options { scale: Some(1.0), up: Some(Up::Z), ..Options::default() }, &Silent)
}

#[test]
fn hut() {
    let built = parse(HUT.as_ref(), &Disk, &Options::default(), &Silent).unwrap();
    Level { scene: built.value.clone(), ..Level::default() }.check().unwrap();
    insta::assert_snapshot!(describe::mesh(&built));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let [source, library] = [HUT, &HUT.replace(".obj", ".mtl")].map(|path| std::fs::read_to_string(path).unwrap());
    let source = source.replace("hut.mtl", "A.MTL");
    for end in ["\r\n", "\r", " \n"] {
        let [other, its_library] = [&source, &library].map(|text| format!("\u{feff}{}", text.replace('\n', end)));
        assert_eq!(read(&other, &its_library).unwrap().value, read(&source, &library).unwrap().value);
    }
}

#[test]
fn faults_are_named_with_their_line() {
    let faces =
        ["f 1 2 4", "f 1 2 -4", "f 0 1 2", "f 1 2", "f 1/1 2/1 3/1", "f 1 2 3x", "v 1,5 0 0", "", "v nan 0 0\nf 1 2 4"];
    let errors = faces.map(|face| format!("{}\n", read(&format!("{TRIANGLE}{face}"), "").unwrap_err()));
    insta::assert_snapshot!(errors.concat());
}

#[test]
fn a_missing_library_or_image_is_one_warning_and_a_placeholder() {
    let source = format!("mtllib a.mtl\nusemtl rock\n{TRIANGLE}f 1 2 3");
    let alone = parse("a.obj".as_ref(), &Memory::default().with("a.obj", &*source), &Options::default(), &Silent);
    for (built, name) in
        [(alone, "a.mtl"), (read(&source, "newmtl rock\nmap_Kd C:\\art\\old rock.png"), "old rock.png")]
    {
        let Built { value: scene, diagnostics } = built.unwrap();
        let warnings: Vec<_> = diagnostics.iter().filter(|found| found.severity == Severity::Warning).collect();
        assert!(matches!(warnings[..], [only] if only.message.contains(name)), "{warnings:?}");
        assert_eq!(scene.materials[0].flags, MaterialFlags::MISSING);
    }
}

#[test]
fn the_unit_follows_the_header_or_else_the_size() {
    let cases = [
        ("", 10.0, 320.0),
        ("", 2000.0, 640.0),
        ("# File units = inches", 100.0, 81.28),
        ("# obj file of Cube 2 level", 8.0, 32.0),
    ];
    for (header, size, expected) in cases {
        let files = Memory::default().with("a.obj", format!("{header}\nv 0 0 0\nv 1 0 0\nv 0 {size} 0\nf 1 2 3"));
        let scene = parse("a.obj".as_ref(), &files, &Options::default(), &Silent).unwrap().value;
        assert_eq!(scene.triangles[0].corners[2], Vec3::Z * expected);
    }
}

#[test]
fn concave_polygons_keep_their_area_and_facing() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let count = random.usize(4..30);
        let turn = glam::DQuat::from_scaled_axis([(); 3].map(|()| random.f64() * 4.0).into());
        let corner =
            |at| DVec2::from_angle(at as f64 * std::f64::consts::TAU / count as f64) * (5.0 + random.f64() * 95.0);
        let star: Vec<_> = (0..count).map(corner).map(|corner| turn * corner.extend(0.0)).collect();
        let mut source: String =
            star.iter().map(|corner| format!("v {} {} {}\n", corner.x, corner.y, corner.z)).collect();
        source = (1..=count).fold(source + "f", |source, index| format!("{source} {index}"));
        let scene = read(&source, "").unwrap().value;
        let areas =
            scene.triangles.iter().map(|triangle| polygon::area_vector(&triangle.corners.map(|at| at.as_dvec3())));
        let whole = polygon::area_vector(&star);
        assert!(areas.clone().all(|area| area.dot(whole) > 0.0));
        assert!((areas.map(|area| area.length()).sum::<f64>() - whole.length()).abs() < 0.05);
    }
}

/// The file is long enough to be read in several parts, and its indices reach back across them.
#[test]
fn corners_and_texture_coordinates_are_those_that_tobj_reads() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut source = String::new();
    for count in 1..6000 {
        let [x, y, z, u, v] = [(); 5].map(|()| random.f32() * 2.0 - 1.0);
        writeln!(source, "v {} {:.3} {:e}\nvt {u} {v}", x * 900.0, y * 900.0, z * 900.0).unwrap();
        if count > 100 {
            let index =
                |third| random.i32(1..=count / 3) + third * (count / 3) - if random.bool() { count + 1 } else { 0 };
            let [a, b, c] = [0, 1, 2].map(index);
            writeln!(source, "f {a}/{b} {b}/{c} {c}/{a}").unwrap();
        }
    }
    let no_library = |_: &_| Err(tobj::LoadError::OpenFileFailed);
    let expected = &tobj::load_obj_buf(&mut source.as_bytes(), &Default::default(), no_library).unwrap().0[0].mesh;
    let scene = read(&source, "").unwrap().value;
    assert_eq!(scene.triangles.len() * 3, expected.indices.len());
    for (index, triangle) in scene.triangles.iter().enumerate() {
        assert_eq!(triangle.source.line as usize, 203 + 3 * index);
        for (corner, uv) in describe::uvs(&scene, triangle).into_iter().enumerate() {
            let [position, texel] =
                [&expected.indices, &expected.texcoord_indices].map(|all| all[3 * index + corner] as usize);
            assert_eq!(triangle.corners[corner], Vec3::from_slice(&expected.positions[3 * position..]));
            let error =
                uv - DVec2::new(expected.texcoords[2 * texel].into(), (-expected.texcoords[2 * texel + 1]).into());
            assert!(error.abs_diff_eq(error.round(), 1e-3), "{error}");
        }
    }
}
