//! Embree 4, loaded at run time from the file that `EMBREE` names or from the system's library path.

use crate::scenes::Triangle;
use libloading::Library;
use portcullis_spatial::Ray;
use std::ffi::{CString, c_char, c_void};
use std::mem::ManuallyDrop;

type Handle = *mut c_void;

/// An `RTCRayHit` with `N` lanes, as rows of 32-bit words.
#[repr(align(64))]
struct RayHit<const N: usize>([[f32; N]; 24]);

/// The row of a [`RayHit`] that is `tfar`.
const REACH_ROW: usize = 8;
/// The row that holds the ray's flags.
const FLAGS_ROW: usize = 11;
/// As a mask it lets every hit through, and as a geometry's number it means no hit.
const ALL_ONES: f32 = f32::from_bits(u32::MAX);

// The values of Embree's enums.
const GEOMETRY_TYPE_TRIANGLE: u32 = 0;
const BUFFER_TYPE_INDEX: u32 = 0;
const BUFFER_TYPE_VERTEX: u32 = 1;
const FORMAT_UINT3: u32 = 0x5003;
const FORMAT_FLOAT3: u32 = 0x9003;

/// An `RTCBuildQuality`.
#[derive(Clone, Copy)]
pub enum Quality {
    Medium = 1,
    High = 2,
}

/// What is asked of a ray.
#[derive(Clone, Copy)]
pub enum Query {
    /// The answer is the distance of the closest hit, or the ray's reach.
    Closest,
    /// The answer is minus infinity if there is a hit, or the ray's reach.
    Any,
}

pub struct Embree {
    /// Never unloaded, since its threads outlive the device.
    library: ManuallyDrop<Library>,
    device: Handle,
}

pub struct Scene<'a> {
    embree: &'a Embree,
    handle: Handle,
    intersect: CastOne,
    occluded: CastOne,
    intersect16: CastPacket,
    occluded16: CastPacket,
}

type CastOne = unsafe extern "C" fn(Handle, *mut RayHit<1>, Handle);
type CastPacket = unsafe extern "C" fn(*const Valid, Handle, *mut RayHit<16>, Handle);

/// Which lanes of a packet hold a ray: -1 for each that does.
#[repr(align(64))]
struct Valid(#[expect(dead_code, reason = "Embree reads it")] [i32; 16]);

// SAFETY: Embree allows queries on a committed scene from any thread.
unsafe impl Sync for Scene<'_> {}

/// Calls a function of the library, whose parameter types are those of the arguments.
macro_rules! call {
    ($embree:expr, $name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        $embree.function::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name))($($argument),*)
    };
}

impl Embree {
    pub fn open(threads: usize) -> Option<Self> {
        let name = std::env::var_os("EMBREE").unwrap_or_else(|| libloading::library_filename("embree4"));
        let settings = CString::new(format!("threads={threads}")).ok()?;
        // SAFETY: the library is Embree 4, and the signature is that of its header.
        unsafe {
            let mut embree =
                Self { library: ManuallyDrop::new(Library::new(name).ok()?), device: std::ptr::null_mut() };
            embree.device = call!(embree, rtcNewDevice(settings.as_ptr() => *const c_char) -> Handle);
            (!embree.device.is_null()).then_some(embree)
        }
    }

    unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: the caller gives the function's type.
        unsafe { *self.library.get(name.as_bytes()).expect("Embree 4 has this function") }
    }

    /// The scene borrows the triangles, which must be followed by four readable bytes, and the indices.
    pub fn build<'a>(&'a self, triangles: &'a [Triangle], indices: &'a [u32], quality: Quality) -> Scene<'a> {
        let quality = quality as u32;
        assert!(triangles.len() * 3 > indices.len());
        // SAFETY: signatures and constants are those of the headers, and the buffers outlive the scene.
        unsafe {
            let handle = call!(self, rtcNewScene(self.device => Handle) -> Handle);
            let mesh = call!(self, rtcNewGeometry(self.device => Handle, GEOMETRY_TYPE_TRIANGLE => u32) -> Handle);
            let buffers = [
                (BUFFER_TYPE_INDEX, FORMAT_UINT3, indices.as_ptr().cast(), indices.len() / 3),
                (BUFFER_TYPE_VERTEX, FORMAT_FLOAT3, triangles.as_ptr().cast(), indices.len()),
            ];
            for (kind, format, data, count) in buffers {
                call!(self, rtcSetSharedGeometryBuffer(mesh => Handle, kind => u32, 0 => u32, format => u32,
                    data => *const u8, 0 => usize, 12 => usize, count => usize));
            }
            call!(self, rtcSetGeometryBuildQuality(mesh => Handle, quality => u32));
            call!(self, rtcSetSceneBuildQuality(handle => Handle, quality => u32));
            call!(self, rtcCommitGeometry(mesh => Handle));
            call!(self, rtcAttachGeometry(handle => Handle, mesh => Handle) -> u32);
            call!(self, rtcReleaseGeometry(mesh => Handle));
            call!(self, rtcCommitScene(handle => Handle));
            let intersect = self.function("rtcIntersect1");
            let occluded = self.function("rtcOccluded1");
            let intersect16 = self.function("rtcIntersect16");
            let occluded16 = self.function("rtcOccluded16");
            Scene { embree: self, handle, intersect, occluded, intersect16, occluded16 }
        }
    }
}

impl Drop for Embree {
    fn drop(&mut self) {
        // SAFETY: every scene borrowed it, and so is gone.
        unsafe { call!(self, rtcReleaseDevice(self.device => Handle)) }
    }
}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { call!(self.embree, rtcReleaseScene(self.handle => Handle)) }
    }
}

impl<const N: usize> RayHit<N> {
    fn new(rays: &[Ray; N]) -> Self {
        let mut rows = [[ALL_ONES; N]; 24];
        for (lane, &Ray { origin, direction, reach }) in rays.iter().enumerate() {
            // The origin is followed by where the ray starts, and the direction by its time.
            let words = [origin.extend(0.0).to_array(), direction.extend(0.0).to_array()];
            for (row, &word) in words.as_flattened().iter().enumerate() {
                rows[row][lane] = word;
            }
            rows[REACH_ROW][lane] = reach;
            rows[FLAGS_ROW][lane] = 0.0;
        }
        Self(rows)
    }
}

impl Scene<'_> {
    pub fn cast(&self, ray: Ray, query: Query) -> f32 {
        let function = match query {
            Query::Closest => self.intersect,
            Query::Any => self.occluded,
        };
        let mut record = RayHit::new(&[ray]);
        // SAFETY: the record has the layout and alignment of the header's.
        unsafe { function(self.handle, &mut record, std::ptr::null_mut()) };
        record.0[REACH_ROW][0]
    }

    /// Casts sixteen rays as one packet.
    pub fn cast16(&self, rays: &[Ray; 16], query: Query) -> [f32; 16] {
        let function = match query {
            Query::Closest => self.intersect16,
            Query::Any => self.occluded16,
        };
        let mut record = RayHit::new(rays);
        // SAFETY: as in `cast`.
        unsafe { function(&Valid([-1; 16]), self.handle, &mut record, std::ptr::null_mut()) };
        record.0[REACH_ROW]
    }
}
