//! Binds each entry of an object's `clips` to its model: finds the clip, retargets it, and extracts its root motion.

use std::sync::Arc;

use crate::{
    anim::{clip::Clip, cue::Cue, retarget, root_motion::RootMotion, skeleton::Skeleton},
    base::diagnostic::{Diagnostic, Diagnostics, Span, suggest},
    import::model::Model,
    load::{assets::Assets, rig::Rig},
    timeline::tables::{ClipTable, ObjectTable, UpAxis},
};

/// A looping clip that travels slower than this, in heights of the skeleton a second, is not a gait.
const MIN_GAIT_SPEED: f64 = 0.1;

/// In order of start. A clip with an error is left out.
pub fn bind_all(table: &ObjectTable, rig: &Rig, assets: &mut Assets, problems: &mut Diagnostics) -> Vec<Cue> {
    let is_on_path = table.follow.is_some();
    let mut cues: Vec<Cue> = table
        .clips
        .iter()
        .filter_map(|clip| bind(clip, rig, is_on_path, assets, problems))
        .collect();
    cues.sort_by(|a, b| a.start.total_cmp(&b.start));
    cues
}

fn bind(
    table: &ClipTable,
    rig: &Rig,
    is_on_path: bool,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Cue> {
    table.place.require(&["map", "up"], &["file"], problems);
    let source = match &table.file {
        Some(file) => Rig::new(assets.model(file, problems)?, &table.map, problems),
        // The key was written, but could not be read.
        None if table.place.key("file").is_some() => return None,
        None => rig.clone(),
    };
    let clip = find_clip(table, &source.model, problems)?;
    let from = table.from;
    let to = table.to.map_or(clip.duration, |to| to.min(clip.duration));
    if from > to {
        let message = format!("the clip would begin at {from} s, after its end at {to:.3} s");
        problems.error(table.place.near("from"), message);
        return None;
    }

    let mut cue = Cue {
        clip: clip.clone(),
        start: table.start.0,
        blend: table.blend,
        speed: table.speed,
        from,
        to,
        looping: table.r#loop,
        travel: None,
        pace: None,
    };
    if let Some(file) = &table.file {
        let by_name = retarget::by_name(clip, &source.model.skeleton, &rig.model.skeleton);
        cue.clip = Arc::new(match by_name {
            Some(clip) if table.map.0.is_empty() && table.up.is_none() => clip,
            _ => retarget_humanoid(&cue, table.up, &source, rig, &file.span, problems)?,
        });
    }
    if table.root_motion || (is_on_path && cue.looping) {
        extract_root_motion(&mut cue, table, &rig.model, is_on_path);
    }
    Some(cue)
}

/// The clip that `name` gives, or else the model's only one.
fn find_clip<'a>(table: &ClipTable, model: &'a Model, problems: &mut Diagnostics) -> Option<&'a Arc<Clip>> {
    let clips = &model.clips;
    let owner = if table.file.is_some() { "the file" } else { "the model" };
    let error = match &table.name {
        Some(name) => {
            let exact = clips.iter().find(|clip| clip.name == name.value);
            let loose = || {
                clips
                    .iter()
                    .find(|clip| normalized(&clip.name) == normalized(&name.value))
            };
            if let Some(clip) = exact.or_else(loose) {
                return Some(clip);
            }
            Diagnostic::error(&name.span, format!("{owner} has no clip `{}`", name.value))
        }
        // The key may have been written, and has then been reported.
        None if !table.place.lacks(&["name"]) => return None,
        None if clips.len() == 1 => return clips.first(),
        None => {
            let message = format!("`name` is missing, and {owner} has {} clips", clips.len());
            Diagnostic::error(&table.place.span, message)
        }
    };
    let written = table.name.as_ref().map_or("", |name| &name.value);
    problems.push(error.help(suggest(written, clips.iter().map(|clip| clip.name.as_str()))));
    None
}

fn normalized(name: &str) -> String {
    name.to_lowercase().replace([' ', '-'], "_")
}

/// Reports at `span` each of the two rigs that is not a humanoid.
fn retarget_humanoid(
    cue: &Cue,
    up: Option<UpAxis>,
    source: &Rig,
    target: &Rig,
    span: &Span,
    problems: &mut Diagnostics,
) -> Option<Clip> {
    let source_body = source.body(span, "the file's skeleton", problems);
    let target_body = target.body(span, "the object's model", problems);
    let is_bare_skeleton = !source.model.has_meshes();
    let source_body = source_body?;
    let range = [cue.from, cue.to];
    let mut up = up.map(UpAxis::direction);
    if up.is_none()
        && is_bare_skeleton
        && let Some(found) = retarget::wrong_up_axis(&cue.clip, range, source_body)
    {
        let sign = if found.min_element() < 0.0 { "-" } else { "" };
        let axis = ["x", "y", "z"][found.abs().max_position()];
        let message =
            format!("the take's up axis seems to be {sign}{axis}, unlike its rest pose's, so it is turned upright");
        problems.push(Diagnostic::warning(span, message).help(format!(
            "give the clip `up = \"{sign}{axis}\"`, or another axis if that is wrong"
        )));
        up = Some(found);
    }
    Some(retarget::retarget(
        &cue.clip,
        range,
        source_body,
        is_bare_skeleton,
        up,
        target_body?,
    ))
}

/// Leaves the clip playing in place. Its travel then carries the object or, on a path, keeps its feet from sliding.
fn extract_root_motion(cue: &mut Cue, table: &ClipTable, model: &Model, is_on_path: bool) {
    let range = [cue.from, cue.to];
    let (travel, in_place) = RootMotion::split(&cue.clip, &model.skeleton, &model.bones(), range, cue.looping);
    cue.clip = Arc::new(in_place);
    if !is_on_path {
        cue.travel = Some(travel);
    } else if cue.looping && table.place.key("speed").is_none() {
        let speed = travel.speed();
        let is_gait = speed > MIN_GAIT_SPEED * rest_height(&model.skeleton);
        cue.pace = is_gait.then_some(speed);
    }
}

/// Of the highest joint. It is always positive.
fn rest_height(skeleton: &Skeleton) -> f64 {
    let joints = skeleton.at_rest().matrices();
    joints.iter().map(|joint| joint.translation.y).fold(1e-9, f64::max)
}
