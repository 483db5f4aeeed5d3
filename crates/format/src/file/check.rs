//! The rules that tie the tables together, on which the stages and the runtime rely.
//!
//! Rules are joined with `&` and not `&&`: without branches, a table is tested about as fast as it is read.
//! Nothing here unpacks a table: of one that is still packed, only the number of records is tested.

use crate::level::section_name;
use crate::table::AnyTable;
use crate::*;
use glam::Vec3;
use portcullis_geom::Plane;

type Checked = Result<(), OpenError>;

/// Fails, naming the section and the record, unless every record of a table obeys a rule.
macro_rules! require {
    ($level:ident.$group:ident.$table:ident, $rule:expr) => {
        each(section_name!($group.$table), $level.$group.$table.records_at_hand().unwrap_or_default(), $rule)?
    };
    ($level:ident.$group:ident.$table:ident has none or $count:expr) => {
        if $level.$group.$table.record_count() > 0 {
            require!($level.$group.$table has $count);
        }
    };
    ($level:ident.$group:ident.$table:ident has $count:expr) => {
        if $level.$group.$table.record_count() != $count {
            return Err(OpenError::damaged(section_name!($group.$table), "has the wrong number of records"));
        }
    };
}

#[inline]
fn each<T>(section: &str, table: &[T], rule: impl Fn(&T) -> bool) -> Checked {
    if table.iter().fold(true, |so_far, record| so_far & rule(record)) {
        return Ok(());
    }
    let index = table.iter().take_while(|record| rule(record)).count();
    Err(OpenError::damaged(section, format!("has a reference or value out of range in record {index}")))
}

#[inline]
fn has(table: &impl AnyTable, index: u32) -> bool {
    index < table.record_count().min(u32::MAX as usize) as u32
}

#[inline]
fn may_have(table: &impl AnyTable, index: u32) -> bool {
    has(table, index) | (index == u32::MAX)
}

#[inline]
fn holds(table: &impl AnyTable, run: Run) -> bool {
    u64::from(run.first) + u64::from(run.count) <= table.record_count() as u64
}

/// Whether no coordinate is NaN, or far past anything that a stage writes.
#[inline]
fn is_near(point: Vec3) -> bool {
    point.abs().cmple(Vec3::splat(16.0 * COORDINATE_LIMIT as f32)).all()
}

#[inline]
fn is_plane(plane: Plane) -> bool {
    ((plane.normal.length_squared() - 1.0).abs() < 1e-3) & plane.distance.is_finite()
}

#[inline]
fn is_finite(placement: Placement) -> bool {
    placement.0.iter().all(|column| column.is_finite())
}

/// Whether `runs` cover a table of `count` records from first to last.
fn follow_each_other(mut runs: impl Iterator<Item = Run>, count: usize) -> bool {
    runs.try_fold(0, |end, run| (run.first == end).then(|| end.checked_add(run.count))?) == Some(count as u32)
}

/// The `runs` must share out `gaps`, and each must ascend.
fn check_gaps(section: &str, gaps: &[u32], mut runs: impl Iterator<Item = Run> + Clone) -> Checked {
    if follow_each_other(runs.clone(), gaps.len()) && runs.all(|run| run.of(gaps).is_sorted_by(|a, b| a < b)) {
        return Ok(());
    }
    Err(OpenError::damaged(section, "is not in order"))
}

impl Level<'_> {
    /// Tests that every index is in range, every hierarchy is a tree, and the numbers that stages work on are finite.
    /// It unpacks every table.
    ///
    /// # Errors
    /// The first rule broken, with the section that breaks it.
    pub fn check(&self) -> Checked {
        self.unpack()?;
        self.check_at_hand()
    }

    pub(super) fn check_at_hand(&self) -> Checked {
        if !(self.units_per_metre > 0.0 && self.units_per_metre.is_finite()) {
            return Err(OpenError::damaged("the header", "has no usable number of units per metre"));
        }
        self.check_scene()?;
        self.check_textures()?;
        self.check_finishes()?;
        self.check_source()?;
        self.check_prototypes()?;
        self.check_tree()?;
        self.check_nodes()?;
        self.check_mesh()?;
        self.check_collision()?;
        self.check_occlusion()?;
        self.check_mirrors()?;
        self.check_areas()?;
        self.check_light()?;
        let fits = self.visibility.check(self.tree.cells.len());
        fits.map_err(|problem| OpenError::damaged("visibility", format!("is unusable, as {problem}")))
    }

    fn check_scene(&self) -> Checked {
        let Scene { text, files, entities, properties, sides, surfaces, materials, .. } = &self.scene;
        let models = entities.iter().filter_map(|entity| entity.model.some()).filter(|&model| model != ModelId::WORLD);
        let last_model = ModelId::new(models.count());
        require!(self.scene.files, |&name| holds(text, name));
        require!(self.scene.entities, |entity| {
            holds(properties, entity.properties)
                & entity.model.some().is_none_or(|model| model <= last_model)
                & has(files, entity.source.file.0)
        });
        require!(self.scene.properties, |property| holds(text, property.key) & holds(text, property.value));
        require!(self.scene.occupants, |occupant| occupant.position.is_finite() & has(entities, occupant.entity.0));
        require!(self.scene.brushes, |brush| {
            holds(sides, brush.sides)
                & (brush.model <= last_model)
                & has(entities, brush.entity.0)
                & has(files, brush.source.file.0)
        });
        if !self.scene.brushes.is_sorted_by_key(|brush| brush.model) {
            return Err(OpenError::damaged(section_name!(scene.brushes), "is not sorted by model"));
        }
        require!(self.scene.sides, |side| side.points.iter().sum::<glam::DVec3>().is_finite()
            & has(surfaces, side.surface.0));
        require!(self.scene.triangles has self.scene.triangles.count().min(SCENE_TRIANGLE_LIMIT));
        require!(self.scene.triangles, |triangle| {
            triangle.corners.iter().all(|corner| corner.abs().cmple(Vec3::splat(COORDINATE_LIMIT as f32)).all())
                & has(surfaces, triangle.surface.0)
                & (triangle.model <= last_model)
                & has(files, triangle.source.file.0)
        });
        require!(self.scene.surfaces, |surface| {
            surface.axes.iter().all(|axis| axis.axis.is_finite() & axis.offset.is_finite())
                & has(materials, surface.material.0)
                & has(entities, surface.keys.0)
        });
        Ok(())
    }

    fn check_textures(&self) -> Checked {
        let Scene { text, materials, images, pixels, palettes, .. } = &self.scene;
        require!(self.scene.materials, |material| {
            holds(text, material.name) & has(images, material.image.0) & may_have(materials, material.next_frame.0)
        });
        require!(self.scene.images, |image| {
            let texel = if image.palette == PaletteId::NONE { 4 } else { 1 };
            let side = |full: u32, level: u32| u128::from((full >> level).max(1));
            let bytes = |level| side(image.width, level) * side(image.height, level) * texel;
            (image.width.min(image.height) > 0 && (1..=32).contains(&image.levels))
                && (0..image.levels).map(bytes).sum::<u128>() == image.pixels.count.into()
                && holds(pixels, image.pixels)
                && may_have(palettes, image.palette.0)
        });
        require!(self.scene.pictures, |picture| {
            has(images, picture.image.0)
                & holds(&self.scene.picture_files, picture.colours)
                & holds(&self.scene.picture_files, picture.mask)
        });
        Ok(())
    }

    fn check_finishes(&self) -> Checked {
        require!(self.scene.finishes has none or self.scene.materials.len());
        require!(self.scene.finishes, |finish| {
            finish.emission.is_finite() & may_have(&self.scene.images, finish.emission_image.0)
        });
        require!(self.scene.colours has none or self.scene.triangles.count());
        require!(self.scene.emission_uvs has none or self.scene.triangles.count());
        require!(self.mesh.colours has none or self.mesh.vertices.count());
        require!(self.mesh.emission_uvs has none or self.mesh.vertices.count());
        Ok(())
    }

    fn check_source(&self) -> Checked {
        let scene = &self.scene;
        let Scene { source_bytes: bytes, source_nodes: nodes, source_attributes: attributes, .. } = scene;
        let model_count = scene.model_count();
        require!(self.scene.instances, |instance| {
            is_finite(instance.placement)
                & has(&scene.source_meshes, instance.mesh)
                & (instance.model.index() < model_count)
                & holds(&scene.triangles, instance.triangles)
        });
        require!(self.scene.source_triangles has if scene.instances.is_empty() { 0 } else { scene.triangles.count() });
        require!(self.scene.source_roots, |root| {
            let follows_parent = |(node, number): (&SourceNode, u32)| node.parent < number || node.parent == u32::MAX;
            is_finite(root.placement)
                & holds(bytes, root.json)
                & holds(nodes, root.nodes)
                & root.nodes.of(nodes).iter().zip(0..).all(follows_parent)
        });
        require!(self.scene.source_nodes, |node| {
            holds(bytes, node.json)
                & may_have(&scene.entities, node.entity.0)
                & holds(&scene.instances, node.instances)
                & holds(attributes, node.attributes)
        });
        require!(self.scene.source_meshes, |mesh| {
            holds(bytes, mesh.json) & holds(&scene.source_primitives, mesh.primitives)
        });
        require!(self.scene.source_attributes, |attribute| {
            holds(bytes, attribute.name)
                & (1..=4).contains(&attribute.width)
                & holds(&scene.source_numbers, attribute.numbers)
        });
        require!(self.scene.source_primitives, |primitive| {
            let own = primitive.attributes.of(attributes);
            let vertex_count = own.iter().map(|attribute| attribute.numbers.count / attribute.width).min().unwrap_or(0);
            holds(bytes, primitive.json)
                & has(&scene.materials, primitive.material.0)
                & own.first().is_some_and(|positions| positions.width == 3)
                & holds(&scene.source_indices, primitive.indices)
                & primitive.indices.count.is_multiple_of(3)
                & primitive.indices.of(&scene.source_indices).iter().all(|&index| index < vertex_count)
        });
        require!(self.scene.source_materials has none or scene.materials.len());
        require!(self.scene.source_materials, |material| {
            holds(bytes, material.json) & holds(&scene.source_images, material.images)
        });
        require!(self.scene.source_images, |image| holds(bytes, image.json) & holds(bytes, image.file));
        Ok(())
    }

    fn check_prototypes(&self) -> Checked {
        let scene = &self.scene;
        let Scene { prototype_parts: parts, prototype_indices: indices, prototype_vertices: vertices, .. } = scene;
        require!(self.scene.prototype_vertices, |vertex| vertex.position.is_finite());
        require!(self.scene.prototype_colours has none or vertices.len());
        require!(self.scene.prototype_emission_uvs has none or vertices.len());
        if !follow_each_other(parts.iter().map(|part| part.indices), indices.len()) {
            return Err(OpenError::damaged(section_name!(scene.prototype_parts), "does not share out the indices"));
        }
        require!(self.scene.prototype_parts, |part| {
            let highest = part.indices.of(indices).iter().copied().max().unwrap_or(0);
            part.indices.count.is_multiple_of(3)
                & has(vertices, part.first_vertex.saturating_add(highest.into()))
                & has(&scene.materials, part.material.0)
        });
        require!(self.scene.prototypes, |prototype| holds(parts, prototype.parts) & (prototype.parts.count > 0));

        let gaps = scene.prototype_instances.iter().map(|instance| instance.gaps);
        check_gaps(section_name!(scene.prototype_gaps), &scene.prototype_gaps, gaps)?;

        let index_count = |prototype: &Prototype| {
            let own = prototype.parts.of(parts);
            own[own.len() - 1].indices.range().end - own[0].indices.range().start
        };
        let model_count = scene.model_count();
        require!(self.scene.prototype_instances, |instance| {
            let index_count = scene.prototypes.get(instance.prototype.index()).map(index_count);
            is_finite(instance.placement)
                & (index_count.map(|count| count / 3)
                    == Some(instance.triangles.range().len() + instance.gaps.range().len()))
                & (instance.model.index() < model_count)
                & (self.stripped | holds(&scene.triangles, instance.triangles))
        });
        let is_in_order =
            |[first, next]: &[PrototypeInstance; 2]| first.triangles.range().end <= next.triangles.range().start;
        if !scene.prototype_instances.array_windows().all(is_in_order) {
            return Err(OpenError::damaged(section_name!(scene.prototype_instances), "is not in order"));
        }
        Ok(())
    }

    fn check_tree(&self) -> Checked {
        let Scene { entities, sides, surfaces, .. } = &self.scene;
        let Tree { models, nodes, leaves, leaf_faces, cells, portal_points, faces, corners, vertices, .. } = &self.tree;
        if self.has_tree() {
            require!(self.scene.entities, |entity| may_have(models, entity.model.0));
        }
        require!(self.tree.models, |model| has(entities, model.entity.0) & holds(faces, model.faces));
        require!(self.tree.nodes, |node| is_plane(node.plane) & holds(faces, node.faces));
        require!(self.tree.node_bounds has nodes.len());
        require!(self.tree.leaves, |leaf| may_have(cells, leaf.cell.0) & holds(leaf_faces, leaf.faces));
        require!(self.tree.leaf_faces, |face| has(faces, face.0));
        require!(self.tree.cells, |cell| holds(leaves, cell.leaves));
        require!(self.tree.portals, |&Portal { plane, cells: [front, back], points }| {
            is_plane(plane)
                & has(cells, front.0)
                & has(cells, back.0)
                & holds(portal_points, points)
                & (points.count > 2)
        });
        require!(self.tree.portal_points, |&point| is_near(point));
        require!(self.tree.faces, |face| {
            is_plane(face.plane)
                & holds(corners, face.corners)
                & (face.corners.count > 2)
                & has(surfaces, face.surface.0)
                & (self.stripped | has(sides, face.side.0) ^ has(&self.scene.triangles, face.triangle.0))
        });
        require!(self.tree.corners, |corner| has(vertices, corner.0));
        require!(self.tree.vertices, |&vertex| is_near(vertex));
        require!(self.tree.leak_path, |point| point.is_finite());
        Ok(())
    }

    /// Every node must have one parent, which comes before it.
    fn check_nodes(&self) -> Checked {
        let Tree { models, nodes, leaves, .. } = &self.tree;
        // The spare slot takes what is not a node, so that the loop needs no branch.
        let mut taken = vec![false; nodes.len() + 1];
        let mut adopt = |child: Child, lowest: usize| {
            let node = child.0 as usize;
            let leaf = child.0 ^ Child::from(LeafId(0)).0;
            let was_taken = std::mem::replace(&mut taken[node.min(nodes.len())], true);
            has(leaves, leaf) | (node >= lowest) & (node < nodes.len()) & !was_taken
        };
        if !models.iter().all(|model| adopt(model.root, 0)) {
            return Err(OpenError::damaged(section_name!(tree.models), "has a root that is shared or out of range"));
        }
        let is_tree = nodes.iter().enumerate().fold(true, |so_far, (index, node)| {
            so_far & adopt(node.children[0], index + 1) & adopt(node.children[1], index + 1)
        });
        if is_tree { Ok(()) } else { Err(OpenError::damaged(section_name!(tree.nodes), "is not a tree")) }
    }

    fn check_mesh(&self) -> Checked {
        let Mesh { vertices, indices, pieces, .. } = &self.mesh;
        let Tree { models, faces, .. } = &self.tree;
        if self.mesh == Mesh::default() {
            return Ok(());
        }
        require!(self.mesh.indices, |&index| has(vertices, index));
        require!(self.mesh.pieces, |piece| {
            holds(indices, piece.indices)
                & piece.indices.count.is_multiple_of(3)
                & has(&self.scene.materials, piece.material.0)
                & has(faces, piece.face.0)
        });
        require!(self.mesh.model_pieces has models.len());
        require!(self.mesh.model_pieces, |&run| holds(pieces, run));
        require!(self.mesh.face_pieces has faces.count());
        require!(self.mesh.face_pieces, |piece| has(pieces, piece.0));
        Ok(())
    }

    fn check_collision(&self) -> Checked {
        let Collision { nodes, solids, more_planes, points, triangles, instances, .. } = &self.collision;
        if self.collision == Collision::default() {
            return Ok(());
        }
        require!(self.collision.roots has self.tree.models.len());
        require!(self.collision.roots, |&root| has(nodes, root));
        require!(self.collision.planes has solids.len());
        require!(self.collision.solids, |solid| {
            holds(more_planes, solid.more_planes)
                & (solid.more_sides <= solid.more_planes.count)
                & holds(points, solid.points)
                & (self.stripped
                    | has(&self.scene.brushes, solid.brush.0) ^ has(&self.scene.triangles, solid.triangle.0))
        });
        require!(self.collision.triangles, |triangle| {
            let [a, b, c] = triangle.corners;
            has(points, a.max(b).max(c))
        });
        require!(self.collision.instances, |instance| {
            has(nodes, instance.root) & instance.inverse.is_finite() & is_finite(instance.placement)
        });
        require!(self.collision.nodes, |node| {
            let are_triangles = |child: u32| BoxNode::triangles(child).is_some_and(|run| holds(triangles, run));
            let exists = |child: u32| {
                has(nodes, child)
                    | has(solids, child ^ BoxNode::SOLID)
                    | has(instances, child ^ BoxNode::INSTANCE)
                    | are_triangles(child)
            };
            (0..LANES)
                .fold(true, |so_far, lane| so_far & (node.contents[lane].is_empty() | exists(node.children[lane])))
        });

        let mut depths = vec![0; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            let is_node = |lane: &usize| !node.contents[*lane].is_empty() & has(nodes, node.children[*lane]);
            for child in (0..LANES).filter(is_node).map(|lane| node.children[lane] as usize) {
                if child <= index || depths[child] != 0 || depths[index] + 1 == BOX_DEPTH_LIMIT {
                    return Err(OpenError::damaged(section_name!(collision.nodes), "is not a tree, or is too deep"));
                }
                depths[child] = depths[index] + 1;
            }
        }
        self.check_collision_triangles()
    }

    /// Collision must name only triangles that the scene has, and there must be nothing else below an instance.
    fn check_collision_triangles(&self) -> Checked {
        let Collision { nodes, triangles, instances, gaps, .. } = &self.collision;
        check_gaps(section_name!(collision.gaps), gaps, instances.iter().map(|instance| instance.gaps))?;
        if triangles.is_empty() && instances.is_empty() {
            return Ok(());
        }
        // For each node, a number past those of all the triangles below it, and whether it has anything else.
        let mut ends = vec![0; nodes.len()];
        let mut has_others = vec![false; nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            for lane in (0..LANES).filter(|&lane| !node.contents[lane].is_empty()) {
                let child = node.children[lane];
                if let Some(run) = BoxNode::triangles(child) {
                    let own = run.of(triangles).iter().map(|triangle| triangle.triangle.0.saturating_add(1));
                    ends[index] = own.fold(ends[index], u32::max);
                } else {
                    ends[index] = ends[index].max(ends.get(child as usize).copied().unwrap_or(0));
                    has_others[index] |= has_others.get(child as usize).copied().unwrap_or(true);
                }
            }
        }
        let are_in_scene = |first, count| self.stripped | holds(&self.scene.triangles, Run { first, count });
        require!(self.collision.roots, |&root| are_in_scene(0, ends[root as usize]));
        require!(self.collision.instances, |instance| {
            let end = ends[instance.root as usize];
            let left_out = instance.gaps.of(gaps).partition_point(|&gap| gap < end) as u32;
            !has_others[instance.root as usize] & are_in_scene(instance.first_triangle.0, end - left_out)
        });
        Ok(())
    }

    fn check_occlusion(&self) -> Checked {
        let Occlusion { nodes, faces, occluders, edges, .. } = &self.occlusion;
        if self.occlusion == Occlusion::default() {
            return Ok(());
        }
        require!(self.occlusion.nodes, |node| {
            (0..LANES).fold(true, |so_far, lane| {
                so_far & may_have(nodes, node.children[lane]) & holds(faces, node.faces[lane])
            })
        });
        require!(self.occlusion.faces, |face| {
            has(&self.tree.faces, face.face.0)
                & has(&self.mesh.pieces, face.piece.0)
                & may_have(occluders, face.occluder)
        });
        require!(self.occlusion.occluders, |occluder| {
            is_plane(occluder.plane)
                & holds(edges, occluder.groups())
                & (occluder.edge_count as usize <= OCCLUDER_EDGE_LIMIT)
        });
        require!(self.occlusion.model_occluders has self.tree.models.len());
        require!(self.occlusion.model_occluders, |&run| holds(occluders, run));
        require!(self.occlusion.edges, |group| group.neighbours.iter().all(|&other| may_have(occluders, other)));

        let at_hand = nodes.at_hand().unwrap_or_default();
        let mut has_parent = vec![false; at_hand.len()];
        for (index, node) in at_hand.iter().enumerate() {
            for child in node.children.into_iter().filter(|&child| has(nodes, child)).map(|child| child as usize) {
                if child <= index || std::mem::replace(&mut has_parent[child], true) {
                    return Err(OpenError::damaged(section_name!(occlusion.nodes), "is not a tree"));
                }
            }
        }
        Ok(())
    }

    fn check_mirrors(&self) -> Checked {
        let Mirrors { mirrors, faces, cells } = &self.mirrors;
        require!(self.mirrors.mirrors has mirrors.len().min(MIRROR_LIMIT));
        require!(self.mirrors.mirrors, |mirror| {
            is_plane(mirror.plane) & holds(faces, mirror.faces) & holds(cells, mirror.cells)
        });
        require!(self.mirrors.faces, |face| has(&self.tree.faces, face.0));
        require!(self.mirrors.cells, |cell| has(&self.tree.cells, cell.0));
        Ok(())
    }

    fn check_light(&self) -> Checked {
        if self.light == Lighting::default() {
            return Ok(());
        }
        require!(self.light.bake has 1);
        require!(self.light.bake, |bake| {
            let [width, height] = bake.atlas_size.map(u64::from);
            (width * height == self.light.atlas.len() as u64)
                & (width * height > 0)
                & is_near(bake.probe_origin)
                & (bake.probe_spacing.is_finite() & (bake.probe_spacing > 0.0))
        });
        require!(self.light.vertices has self.mesh.vertices.count());
        require!(self.light.probes has self.light.probe_places.len());
        require!(self.light.exposure has none or 1);
        require!(self.light.exposure, |exposure| {
            exposure.white.is_finite() & (exposure.white > 0.0) & exposure.sky.is_finite()
        });
        require!(self.light.hdr_atlas has self.light.exposure.len() * self.light.atlas.len());
        require!(self.light.hdr_probes has self.light.exposure.len() * self.light.probes.len());
        Ok(())
    }

    fn check_areas(&self) -> Checked {
        let Areas { areas, neighbours, .. } = &self.areas;
        require!(self.areas.areas, |area| {
            may_have(&self.scene.entities, area.portal.0) & holds(neighbours, area.neighbours)
        });
        require!(self.areas.neighbours, |area| has(areas, area.0));
        require!(self.areas.cell_areas has if areas.is_empty() { 0 } else { self.tree.cells.len() });
        require!(self.areas.cell_areas, |area| has(areas, area.0));
        Ok(())
    }
}
