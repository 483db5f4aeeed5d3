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

const REACH: usize = 8;
const ALL_ONES: f32 = f32::from_bits(u32::MAX);

pub struct Embree {
    /// Never unloaded, since its threads outlive the device.
    library: ManuallyDrop<Library>,
    device: Handle,
}

pub struct Scene<'a> {
    embree: &'a Embree,
    handle: Handle,
    intersect: unsafe extern "C" fn(Handle, *mut RayHit<1>, Handle),
    occluded: unsafe extern "C" fn(Handle, *mut RayHit<1>, Handle),
    intersect16: Packet,
    occluded16: Packet,
}

type Packet = unsafe extern "C" fn(*const Valid, Handle, *mut RayHit<16>, Handle);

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

    /// `quality` is 0 for low, 1 for medium and 2 for high. The scene borrows the triangles, which must be followed
    /// by four readable bytes, and the indices.
    pub fn build<'a>(&'a self, triangles: &'a [Triangle], indices: &'a [u32], quality: u32) -> Scene<'a> {
        assert!(triangles.len() * 3 > indices.len());
        // SAFETY: signatures and constants are those of the headers, and the buffers outlive the scene.
        unsafe {
            let handle = call!(self, rtcNewScene(self.device => Handle) -> Handle);
            let mesh = call!(self, rtcNewGeometry(self.device => Handle, 0 => u32) -> Handle);
            let buffers = [
                (0, 0x5003, indices.as_ptr().cast(), indices.len() / 3),
                (1, 0x9003, triangles.as_ptr().cast(), indices.len()),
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
        for (lane, &Ray { origin: from, direction: to, reach }) in rays.iter().enumerate() {
            for (row, word) in [from.x, from.y, from.z, 0.0, to.x, to.y, to.z, 0.0, reach].into_iter().enumerate() {
                rows[row][lane] = word;
            }
            rows[11][lane] = 0.0;
        }
        Self(rows)
    }
}

impl Scene<'_> {
    /// Each ray's reach afterwards: the distance of the closest hit, or for `any` minus infinity if there is a hit.
    pub fn cast(&self, ray: Ray, any: bool) -> f32 {
        let mut query = RayHit::new(&[ray]);
        // SAFETY: the query has the layout and alignment of the header's.
        unsafe { (if any { self.occluded } else { self.intersect })(self.handle, &mut query, std::ptr::null_mut()) };
        query.0[REACH][0]
    }

    /// The same for a packet.
    pub fn cast16(&self, rays: &[Ray; 16], any: bool) -> [f32; 16] {
let mut query = RayHit::new(rays);
let function = if any { self.occluded16 } else { self.intersect16 };
        // SAFETY: as in `cast`.
        unsafe { function(&Valid([-1; 16]), self.handle, &mut query, std::ptr::null_mut()) };
        query.0[REACH]
    }
}
