//! From an entry of `clips` to a cue that a model can play.

use std::sync::Arc;

use crate::{
    anim::{clip::Clip, cue::Cue, retarget, root_motion::RootMotion},
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    import::model::Model,
    load::{assets::Assets, rig::Rig},
    timeline::tables::ClipTable,
};

fn choose<'a>(table: &ClipTable, model: &'a Model, problems: &mut Diagnostics) -> Option<&'a Arc<Clip>> {
    let (clips, owner) = (
        &model.clips,
        if table.file.is_some() { "the file" } else { "the model" },
    );
    let loosely = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
    let (found, span, message) = match &table.name {
        Some(name) => {
            let exact = clips.iter().find(|clip| clip.name == name.value);
            let found = exact.or_else(|| clips.iter().find(|clip| loosely(&clip.name) == loosely(&name.value)));
            (found, &name.span, format!("{owner} has no clip `{}`", name.value))
        }
        None if !table.place.lacks(&["name"]) => return None,
        None => (
            clips.first().filter(|_| clips.len() == 1),
            &table.place.span,
            format!("`name` is missing, and {owner} has {} clips", clips.len()),
        ),
    };
    if found.is_none() {
        let wrong = table.name.as_ref().map_or("", |name| &name.value);
        problems
            .push(Diagnostic::error(span, message).help(suggest(wrong, clips.iter().map(|clip| clip.name.as_str()))));
    }
    found
}

/// `follows` if a path carries the object.
pub fn cue(
    table: &ClipTable,
    rig: &Rig,
    follows: bool,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Cue> {
    table.place.require(&["map"], &["file"], problems);
    let source = match &table.file {
        Some(file) => Rig::new(assets.model(file, None, problems)?, &table.map, problems),
        None if table.place.key("file").is_some() => return None,
        None => rig.clone(),
    };
    let mut clip = choose(table, &source.model, problems)?.clone();
    let (from, to) = (table.from, table.to.map_or(clip.duration, |to| to.min(clip.duration)));
    if from > to {
        problems.error(
            table.place.near("from"),
            format!("the clip would begin at {from} s, after its end at {to:.3} s"),
        );
        return None;
    }
    let skeleton = &rig.model.skeleton;
    if let Some(file) = &table.file {
        let twin = retarget::by_name(&clip, &source.model.skeleton, skeleton).filter(|_| table.map.0.is_empty());
        clip = Arc::new(twin.or_else(|| {
            let (theirs, ours) = (
                source.body(&file.span, "the file's skeleton", problems),
                rig.body(&file.span, "the object's model", problems),
            );
            Some(retarget::retarget(
                &clip,
                [from, to],
                theirs?,
                !source.model.has_meshes(),
                ours?,
            ))
        })?);
    }

    let (start, blend, speed, looping) = (table.start.0, table.blend, table.speed, table.r#loop);
    let mut cue = Cue {
        clip,
        start,
        blend,
        speed,
        from,
        to,
        looping,
        travel: None,
        pace: None,
    };
    if table.root_motion || follows && looping {
        let (travel, on_the_spot) = RootMotion::split(&cue.clip, skeleton, &rig.model.bones(), [from, to], looping);
        cue.clip = on_the_spot.into();
        if !follows {
            cue.travel = Some(travel);
        } else if looping && table.place.key("speed").is_none() {
            let height = skeleton
                .at_rest()
                .matrices()
                .iter()
                .map(|each| each.translation.y)
                .fold(1e-9, f64::max);
            cue.pace = Some(travel.speed()).filter(|pace| *pace > 0.1 * height);
        }
    }
    Some(cue)
}
