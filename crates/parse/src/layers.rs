//! TrenchBroom's layers: what its export step would leave out.

use crate::Options;
use crate::map::{Entity, Map};
use rustc_hash::FxHashMap;

/// Removes all that is in a layer marked "omit from export", however deep in groups, and what `_omitbrushes` or the
/// options name.
pub fn drop_omitted(map: &Map, entities: &mut Vec<Entity>, options: &Options) {
    let is_marked =
        |entity: &Entity| !options.keep_omitted && map.switch(entity, "_tb_layer_omit_from_export") == Some(true);
    let is_layer = |entity: &Entity| map.value(entity, "_tb_type") == Some(b"_tb_layer");
    let mut omitted = vec![false; entities.len()];
    let mut pending: Vec<_> = (0..entities.len()).filter(|&index| is_marked(&entities[index])).collect();

    if !pending.is_empty() {
        // A layer and a group may have the same id.
        let key = |entity: &Entity| if is_layer(entity) { "_tb_layer" } else { "_tb_group" };
        let mut containers: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, entity) in entities.iter().enumerate() {
            if let Some(id) = map.value(entity, "_tb_id") {
                containers.entry((key(entity), id)).or_default().push(index);
            }
        }
        // The world stands for the default layer, which holds whatever names no other.
        let mut members = vec![Vec::new(); entities.len()];
        for (index, entity) in entities.iter().enumerate().skip(1).filter(|(_, entity)| !is_layer(entity)) {
            let named = |key| containers.get(&(key, map.value(entity, key)?));
            let candidates = named("_tb_group").or_else(|| named("_tb_layer")).map_or(&[0][..], Vec::as_slice);
            // Pasted text can repeat an id too. A container is written before its members.
            let nearest = candidates.partition_point(|&container| container < index).saturating_sub(1);
            members[candidates[nearest]].push(index);
        }
        while let Some(index) = pending.pop() {
            omitted[index] = true;
            pending.append(&mut members[index]);
        }
    }

    for (entity, &omitted) in entities.iter_mut().zip(&omitted) {
        let is_left_out = options.detail.omitted.iter().any(|class| map.is_class(entity, class));
        if omitted || is_left_out || map.switch(entity, "_omitbrushes") == Some(true) {
            entity.brushes.clear();
            entity.patches.clear();
        }
    }
    omitted[0] = false;
    let mut omitted = omitted.into_iter();
    entities.retain(|_| omitted.next() == Some(false));
}
