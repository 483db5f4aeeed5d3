//! A whole game loop on `portcullis-runtime` alone: `cargo run -p portcullis-examples --bin game`.
//!
//! The player walks through a door, shoots a target and reaches the exit. So that it runs anywhere, a list of
//! waypoints stands in for the keyboard and `println!` for the GPU.

use portcullis_runtime::glam::{Vec2, Vec3};
use portcullis_runtime::*;

const LEVEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../formats/sample-1.cull");
const TICK: f32 = 1.0 / 60.0;
const WAYPOINTS: [[f32; 2]; 8] = [
    [590.0, 0.0],
    [590.0, 192.0],
    [220.0, 192.0],
    [220.0, 352.0],
    [130.0, 352.0],
    [48.0, 352.0],
    [48.0, 280.0],
    [48.0, 200.0],
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = LevelFile::open(LEVEL)?;
    let world = file.world();
    let mut game = Game::new(&world).ok_or("the level lacks a start, a door, an area portal or an exit")?;
    let mut frame = Frame::new(&world);
    println!("upload {} bytes of vertices and {} of indices", world.vertex_bytes().len(), world.index_bytes().len());

    let mut waypoints = WAYPOINTS.map(Vec2::from).into_iter().peekable();
    for tick in 0..3600 {
        let here = game.player.position.truncate();
        waypoints.next_if(|waypoint| waypoint.distance(here) < 16.0);
        let heading = waypoints.peek().map_or(Vec2::ZERO, |waypoint| (*waypoint - here).normalize());
        game.update(&world, Input { wish: heading.extend(0.0), jump: false });

        let camera = Camera {
            eye: game.controller.eye(&game.player),
            yaw: heading.to_angle().to_degrees(),
            ..Camera::default()
        };
        frame.cull(&world, &camera.view(16.0 / 9.0), &game.objects, &game.portals);
        if tick % 30 == 0 {
            draw(&world, &frame, &game.objects);
        }
        if game.is_at_exit(&world) && game.objects.get(game.target).is_none() {
            println!("won after {:.1} seconds", tick as f32 * TICK);
            return Ok(());
        }
    }
    Err("the player ran out of time".into())
}

struct Game {
    controller: Controller,
    player: Character,
    objects: Objects,
    portals: AreaPortals,
    door: ObjectId,
    /// How far the door has risen, in units.
    door_height: f32,
    door_portal: EntityId,
    target: ObjectId,
    exit: ModelId,
}

impl Game {
    fn new(world: &World) -> Option<Self> {
        let first = |class| world.entities_with("classname", class).next();
        let controller = Controller::default();
        let mut objects = Objects::from_entities(world);
        let door_model = first("func_door")?.model();
        let door = objects.iter().find(|(_, object)| object.model == door_model)?.0;
        let target = Object::prop(
            Aabb { min: Vec3::splat(-8.0), max: Vec3::splat(8.0) },
            Pose::at(Vec3::new(600.0, 340.0, 48.0)),
        );
        Some(Self {
            player: controller.spawn(&world.player_start()?),
            target: objects.insert(world, target),
            portals: AreaPortals::new(world),
            door_height: 0.0,
            door_portal: first("func_areaportal")?.id(),
            exit: first("trigger_changelevel")?.model()?,
            controller,
            objects,
            door,
        })
    }

    /// Objects move first, so that they can push and carry the player.
    fn update(&mut self, world: &World, input: Input) {
        let is_near =
            self.objects.get(self.door).is_some_and(|door| door.bounds.grown(96.0).contains(self.player.position));
        self.door_height = (self.door_height + if is_near { 300.0 } else { -300.0 } * TICK).clamp(0.0, 104.0);
        self.objects.set_pose(world, self.door, Pose::at(Vec3::Z * self.door_height));
        self.portals.set_open(world, self.door_portal, self.door_height > 0.0);

        self.controller.step(&mut self.player, world.with(&self.objects), input, TICK);

        // The PVS is the cheap test, and the ray the exact one.
        let eye = self.controller.eye(&self.player);
        if let Some(target) = self.objects.get(self.target).map(Object::world_bounds)
            && world.may_see(eye, target, &self.portals)
            && world.with(&self.objects).line_of_sight(eye, target.centre(), Contents::BLOCKS_SHOT)
        {
            println!("shoot the target from {eye:.0}");
            self.objects.remove(self.target);
        }
    }

    fn is_at_exit(&self, world: &World) -> bool {
        let pose = Pose::default();
        world.model_at(self.exit, &pose).overlap(self.controller.shape, self.player.position, Contents::all()).is_some()
    }
}

/// Each call listed here is where a renderer binds a material and draws a range of the index buffer.
fn draw(world: &World, frame: &Frame, objects: &Objects) {
    let describe = |batch: Batch| format!("{} {:?}", world.material_name(batch.material), batch.indices.range());
    let mut calls: Vec<_> = frame.batches().iter().copied().map(describe).collect();
    for blended in frame.blended() {
        match *blended {
            Blended::Face(face) => calls.extend(
                world.piece(face).map(|piece| describe(Batch { material: piece.material, indices: piece.indices })),
            ),
            Blended::Object(id) => match objects.get(id).and_then(|object| object.model) {
                Some(model) => calls.extend(world.model_batches(model).map(describe)),
                None => calls.push("the target".into()),
            },
        }
    }
    println!("draw {}", calls.join(", "));
}

#[test]
fn the_game_is_won() {
    main().unwrap();
}
