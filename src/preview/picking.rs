//! What a click in the viewport lands on.

use glam::{DVec2, DVec3};

use crate::{
    base::error::Result,
    export::exposing,
    render::{Aov, Renderer},
    scene::{composite::Composite, viewing::FilmView},
    snapshot::Pane,
};

/// A name in the document. Glass that is already `selected` lets the click through to what is behind it.
pub fn entity_at(
    renderer: &mut Renderer,
    view: &FilmView<'_>,
    frame: u32,
    point: DVec2,
    selected: Option<usize>,
) -> Result<Option<String>> {
    let composite = Composite::new(view, frame)?;
    let layer = composite.main_layer();
    let shown = layer.view();
    if !std::ptr::eq(shown.film, view.film) {
        return Ok(None);
    }
    let aovs = exposing::render_aovs(renderer, layer, &[Aov::Depth, Aov::Id])?;
    let (depths, mattes) = aovs.depth.zip(aovs.mattes).expect("both were asked for");
    let pixel = (point * depths.size.as_dvec2()).as_uvec2().min(depths.size - 1);
    if shown.layout(frame).is_plain()
        && let Some(glass) = glass_at(&shown, frame, point, depths[pixel].into(), selected)
    {
        return Ok(Some(view.film.graph.names.name(glass).into()));
    }
    let largest = Some(mattes.ranks[pixel][0]).filter(|rank| rank.coverage > 0.0);
    // A part of an entity is labelled "entity/part".
    Ok(largest.and_then(|rank| mattes.names[rank.name as usize].split('/').next().map(String::from)))
}

/// Panes are in no matte, so the ray is tested against each. Only those nearer than `depth` count.
fn glass_at(view: &FilmView<'_>, frame: u32, point: DVec2, depth: f64, selected: Option<usize>) -> Option<usize> {
    let camera = view.viewpoint(frame);
    let [origin, direction] = camera.ray(point, view.aspect());
    let mut evaluator = view.evaluator(frame);
    let graph = evaluator.graph;
    let mut nearest = None;
    let mut reach = depth / direction.dot(camera.rotation * DVec3::NEG_Z);
    for entity in graph
        .indices()
        .filter(|&entity| graph.simulation(entity).is_some() && Some(entity) != selected)
    {
        for distance in evaluator
            .panes_of(entity)
            .iter()
            .flat_map(|pane| crossings(pane, origin, direction))
        {
            if distance > 0.0 && distance < reach {
                reach = distance;
                nearest = Some(entity);
            }
        }
    }
    nearest
}

/// How far along a ray it meets the pane, or each of its shards, which count as balls of about the same area.
fn crossings(pane: &Pane, origin: DVec3, direction: DVec3) -> Vec<f64> {
    if let Some(broken) = pane.broken() {
        let shards = broken.shards.iter().zip(&broken.fracture.cells);
        let hit = shards
            .filter(|(shard, cell)| (shard.position - origin).cross(direction).length_squared() < cell.area / 2.0);
        return hit.map(|(shard, _)| (shard.position - origin).dot(direction)).collect();
    }
    let [origin, direction] = [origin - pane.position, direction].map(|vector| pane.rotation.inverse() * vector);
    let distance = -origin.z / direction.z;
    let is_within = (origin + direction * distance)
        .truncate()
        .abs()
        .cmple(pane.size / 2.0)
        .all();
    is_within.then_some(distance).into_iter().collect()
}
