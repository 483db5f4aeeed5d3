//! An allocator that counts, and one use of every query. The benchmark shares this file.

use portcullis_runtime::glam::{Quat, Vec3};
use portcullis_runtime::*;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: it came from `System`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// How often `work` allocates on this thread.
pub fn allocations_in(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

/// Asks every question between the middles of the level's cells.
pub fn allocations_in_queries(world: &World) -> usize {
    let mut objects = Objects::from_entities(world);
    let mut portals = AreaPortals::new(world);
    let turned = Pose { position: Vec3::ONE, rotation: Quat::from_rotation_z(0.5) };
    objects.insert(world, Object::prop(Aabb::around([Vec3::ZERO, Vec3::ONE]), turned));
    let mut frame = Frame::new(world);
    let controller = Controller::default();
    // The first frame makes room for the objects.
    frame.cull(world, &Camera::default().view(1.0), &objects, &portals);
    let places: Vec<_> = world.level().tree.cells.iter().map(|cell| cell.bounds.centre()).collect();
    let shapes =
        [controller.shape, Shape::Sphere { radius: 8.0 }, Shape::Capsule { radius: 8.0, half_axis: Vec3::ONE }];

    allocations_in(|| {
        for (index, (&from, &to)) in places.iter().zip(places.iter().rev()).enumerate() {
            for space in [world.with(&objects), world.model_at(ModelId::WORLD, &turned)] {
                black_box(space.cast_ray(from, to, Contents::all()).map(|hit| hit.material()));
                black_box((space.contents(from), space.line_of_sight(from, to, Contents::OPAQUE)));
                black_box(shapes.map(|shape| space.sweep(shape, from, to, Contents::BLOCKS_PLAYER)));
                black_box(shapes.map(|shape| space.overlap(shape, from, Contents::BLOCKS_PLAYER)));
            }
            world.for_each_cell(Aabb::around([from, to]), |cell| _ = black_box(objects.in_cell(cell)));
            black_box(world.may_see(Sphere { centre: from, radius: 64.0 }, to, &portals));
            black_box(world.player_start().map(|start| (start.origin(), start.yaw())));
            black_box(world.model_batches(ModelId::WORLD).count());
            for (portal, _) in world.area_portals() {
                portals.set_open(world, portal, index % 2 == 0);
            }

            let mut character = Character::at(from);
            for step in 0..20 {
                controller.step(
                    &mut character,
                    world.with(&objects),
                    Input { wish: to - from, jump: step == 10 },
                    0.05,
                );
            }
            for culling in [Culling::Occlusion, Culling::Pvs, Culling::None] {
                let view = Camera { eye: from, yaw: index as f32 * 50.0, ..Camera::default() }.view(2.0);
                frame.cull(world, &View { culling, ..view }, &objects, &portals);
                black_box(frame.may_show(world, Aabb::around([from, to])));
            }
        }
    })
}
