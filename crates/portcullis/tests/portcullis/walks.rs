//! Pictures painted by walking a node tree, against those drawn with a depth buffer.

use crate::levels::{Compiled, showcase_path};
use portcullis::runtime::{Camera, World};
use portcullis::tree::{Cutting, NodeTree, Order};
use portcullis::viewer::{Renderer, Shot, Walk};

#[test]
fn either_walk_gives_the_picture_of_the_depth_buffer() {
    let world = World::new(Compiled::file(&showcase_path()).level);
    let mut renderer = Renderer::new(&world);
    let start = Shot::from_start(&world);
    for yaw in [30.0, 100.0, 250.0] {
        let shot = Shot { size: [96, 54], samples: 1, camera: Camera { yaw, ..start.camera }, ..start };
        let wanted = renderer.render(&shot).image;
        let mut walk = |order, is_nearest_first| {
            let (picture, painted) = renderer.walk(&shot, |triangles| {
                let tree = NodeTree::of_polygons(triangles, &Cutting::default());
                let parts = tree.walk(shot.camera.eye.as_dvec3(), order).map(|part| (part.source, part.points.clone()));
                Walk { parts: parts.collect(), is_nearest_first }
            });
            (picture.image.iter().zip(wanted.iter()).filter(|(a, b)| a.abs_diff(**b) > 2).count(), painted)
        };
        let over = walk(Order::BackToFront, false);
        let once = walk(Order::FrontToBack, true);
        assert_eq!((over.0, once.0), (0, 0));
        assert!(once.1 < over.1);
        // Only the moat is seen through, and this last view faces away from it.
        assert!(yaw != 250.0 || once.1 == 96 * 54, "{once:?}");
        assert!(walk(Order::FrontToBack, false).0 > 100);
    }
}
