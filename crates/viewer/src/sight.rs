//! All that one picture draws: the camera's draw list, and below it those of the mirrors in view.

use crate::Props;
use crate::draws::DrawList;
use portcullis_runtime::{
    AreaPortals, Culling, Frame, MIRROR_DEPTH, MIRRORS_IN_VIEW, Objects, Reflection, View, World,
};

/// One view's draws.
#[derive(Default)]
pub(crate) struct Sight {
    pub list: DrawList,
    pub mirrors: Vec<(Reflection, Sight)>,
}

/// What is in a level besides its world.
pub(crate) struct Contents<'a> {
    pub world: &'a World<'a>,
    pub objects: &'a Objects,
    pub portals: &'a AreaPortals,
    pub props: &'a mut Props,
}

/// The camera's frame, and one for each depth of mirror.
#[derive(Clone, Default)]
pub(crate) struct Frames([Frame; 1 + MIRROR_DEPTH]);

impl Frames {
    /// The camera's own.
    pub fn first(&self) -> &Frame {
        &self.0[0]
    }

    pub fn cull(&mut self, contents: &mut Contents, view: &View) -> Sight {
        let sight = gather(&mut self.0, contents, view, None);
        if !sight.mirrors.is_empty() {
            // The props' counts are to be the camera's.
            contents.props.cull(contents.world, &self.0[0], view);
        }
        sight
    }
}

fn gather(frames: &mut [Frame], contents: &mut Contents, view: &View, within: Option<Reflection>) -> Sight {
    let Some((frame, deeper)) = frames.split_first_mut() else { return Sight::default() };
    let Contents { world, objects, portals, .. } = *contents;
    let mut cull = |view: View| {
        match within {
            Some(reflection) => frame.cull_reflection(world, &Reflection { view, ..reflection }, objects, portals),
            None => frame.cull(world, &view, objects, portals),
        }
        frame.reflections().to_vec()
    };
    let mut reflections = cull(*view);
    // With less culling, hidden mirrors could take the places of those that show, and change the picture.
    let most_culling = if within.is_some() { Culling::Pvs } else { Culling::Occlusion };
    if reflections.len() == MIRRORS_IN_VIEW && view.culling < most_culling {
        reflections = cull(View { culling: most_culling, ..*view });
        cull(*view);
    }

    let mut sight = Sight::default();
    sight.list.fill(world, frame, objects);
    contents.props.cull(world, frame, view);
    contents.props.add_draws(world, &mut sight.list);
    for reflection in reflections {
        let view = View { culling: view.culling.min(Culling::Pvs), ..reflection.view };
        sight.mirrors.push((reflection, gather(deeper, contents, &view, Some(reflection))));
    }
    sight
}
