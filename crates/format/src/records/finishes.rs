//! What a mesh's materials and corners have besides a picture: samplers, emission and vertex colours.

use crate::{ImageId, MaterialId, Scene, TriangleId};
use glam::{DVec2, U16Vec4, Vec2, Vec3, Vec4};

/// Linear red, green, blue and alpha in 65,535ths, which multiply a material's picture.
pub type VertexColour = [u16; 4];

/// The vertex colour that changes nothing.
pub const WHITE: VertexColour = [u16::MAX; 4];

/// From 0 to 1.
#[inline]
pub fn unpack_colour(colour: VertexColour) -> Vec4 {
    U16Vec4::from(colour).as_vec4() / f32::from(u16::MAX)
}

/// What is outside 0 to 1 is cut off.
#[inline]
pub fn pack_colour(colour: Vec4) -> VertexColour {
    (colour * f32::from(u16::MAX) + 0.5).as_u16vec4().into()
}

flags! {
    /// How a picture is read. With no flag it repeats, and its texels show as squares.
    pub struct Sampler {
        /// Its left and right edges stretch outward.
        const CLAMP_ACROSS = 1;
        /// Its top and bottom edges stretch outward.
        const CLAMP_DOWN = 1 << 1;
        /// Every other repeat across is turned over.
        const MIRROR_ACROSS = 1 << 2;
        /// Every other repeat down is turned over.
        const MIRROR_DOWN = 1 << 3;
        /// It is filtered bilinearly when it is magnified.
        const SMOOTH = 1 << 4;
    }
}

/// What a picture shows past its edges, along one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// Itself again.
    Repeat,
    /// Itself, turned over each time.
    Mirror,
    /// Its edge.
    Clamp,
}

impl Wrap {
    /// The place from 0 to 1 that shows at `at`, in picture sizes.
    #[inline]
    pub fn place(self, at: f32) -> f32 {
        match self {
            Self::Repeat => at - at.floor(),
            Self::Mirror => (at - 2.0 * (at / 2.0).round()).abs(),
            Self::Clamp => at.clamp(0.0, 1.0),
        }
    }
}

impl Sampler {
    /// Across, and down.
    #[inline]
    pub fn wraps(self) -> [Wrap; 2] {
        [(Self::CLAMP_ACROSS, Self::MIRROR_ACROSS), (Self::CLAMP_DOWN, Self::MIRROR_DOWN)].map(|(clamp, mirror)| {
            if self.contains(clamp) {
                Wrap::Clamp
            } else if self.contains(mirror) {
                Wrap::Mirror
            } else {
                Wrap::Repeat
            }
        })
    }

    /// The place in the picture, from 0 to 1, that shows at `uv`.
    #[inline]
    pub fn place(self, uv: Vec2) -> Vec2 {
        let [across, down] = self.wraps();
        Vec2::new(across.place(uv.x), down.place(uv.y))
    }

    /// The greatest shift up to `uv` that changes nothing in how the picture shows.
    pub fn whole_repeats(self, uv: DVec2) -> DVec2 {
        let wraps = self.wraps();
        DVec2::from([0, 1].map(|axis| match wraps[axis] {
            Wrap::Repeat => uv[axis].floor(),
            Wrap::Mirror => 2.0 * (uv[axis] / 2.0).floor(),
            Wrap::Clamp => 0.0,
        }))
    }
}

record! {
    /// How a material's picture is read, and the light that it gives off.
    pub struct Finish {
        /// For its picture.
        pub sampler: Sampler,
        /// Linear red, green and blue: glTF's emissive factor times its strength.
        pub emission: Vec3,
        /// The sRGB picture that multiplies the emission, or `NONE`.
        pub emission_image: ImageId,
        /// For that picture.
        pub emission_sampler: Sampler,
    }
}

impl Finish {
    /// That of every texture in a map.
    pub const PLAIN: Self = Self {
        sampler: Sampler::empty(),
        emission: Vec3::ZERO,
        emission_image: ImageId::NONE,
        emission_sampler: Sampler::empty(),
    };
}

impl Scene<'_> {
    /// The sampler and the emission of `material`.
    #[inline]
    pub fn finish(&self, material: MaterialId) -> Finish {
        self.finishes.get(material.index()).copied().unwrap_or(Finish::PLAIN)
    }

    /// As [`texels`](Self::texels), for the picture that multiplies a material's emission; `None` if it has none.
    pub fn emission_texels(&self, material: MaterialId) -> Option<([u32; 2], Vec<[u8; 4]>)> {
        self.image_texels(self.finish(material).emission_image, false)
    }

    /// The linear vertex colour at `point` on a triangle; `None` in a scene without any.
    pub fn colour_at(&self, triangle: TriangleId, point: Vec3) -> Option<Vec4> {
        let colours = self.colours.get(triangle.index())?.map(unpack_colour);
        let [a, b, c] = self.triangles.get(triangle.index())?.weights_at(point);
        Some(colours[0] * a + colours[1] * b + colours[2] * c)
    }

    /// Where `point` on a triangle is in its emission's picture; `None` if that is where it is in its own.
    pub fn emission_uv_at(&self, triangle: TriangleId, point: Vec3) -> Option<Vec2> {
        let uvs = self.emission_uvs.get(triangle.index())?;
        let [a, b, c] = self.triangles.get(triangle.index())?.weights_at(point);
        Some(uvs[0] * a + uvs[1] * b + uvs[2] * c)
    }
}
