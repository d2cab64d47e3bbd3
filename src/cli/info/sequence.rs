//! What `info` says of a sequence, for which it reads every step in turn.

use std::path::Path;

use serde_json::json;

use super::{Description, fields};
use crate::{
    base::console::{self, Progress},
    geometry::bounds::Bounds,
    import::{
        self, AssetReader, ModelOptions,
        dataset::Summary,
        sequence::{self, Step},
    },
};

pub fn describe(path: &Path) -> import::Result<Description> {
    let listing = sequence::list(path, &AssetReader::default())?;
    if let Some(missing) = &listing.gap {
        console::warn(format!("{} is missing from the sequence", missing.display()));
    }
    let steps = &listing.steps;
    let mut json = json!({ "kind": "sequence", "steps": steps.len(), "fields": {} });
    let mut lines = vec![format!("a sequence of {}", console::count(steps.len(), "step"))];
    if sequence::is_collection(path) {
        json["times"] = steps.iter().map(|step| step.time).collect();
        lines.push(format!(
            "times: from {} to {}",
            steps[0].time,
            steps[steps.len() - 1].time
        ));
    }
    if !import::is_model(&steps[0].files[0]) {
        return Ok(Description::new(json, &lines));
    }
    let mut progress = Progress::new("reading", steps.len());
    let mut whole = summary_of(&steps[0])?;
    let mut fewest = whole.points;
    for step in &steps[1..] {
        progress.advance();
        let own = summary_of(step)?;
        fewest = fewest.min(own.points);
        whole.include(own);
    }
    let Bounds { min, max } = whole.bounds;
    if whole.points > 0 {
        lines.push(format!("points: from {fewest} to {}", whole.points));
    }
    lines.push(format!("size: {:.3} m, from {min:.3} to {max:.3}", max - min));
    for (key, value) in [
        ("points", json!(whole.points)),
        ("size", json!(max - min)),
        ("min", json!(min)),
        ("max", json!(max)),
    ] {
        json[key] = value;
    }
    fields::describe(&whole.fields, &mut json, &mut lines);
    Ok(Description::new(json, &lines))
}

fn summary_of(step: &Step) -> import::Result<Summary> {
    let model = step.read(&ModelOptions::default(), &AssetReader::default())?;
    if let Some(dataset) = &model.dataset {
        return Ok(dataset.summary());
    }
    let instances = model.instances(&model.skeleton.at_rest().matrices());
    Ok(Summary {
        bounds: Bounds::around(instances.iter().flat_map(|instance| instance.world_positions())),
        points: 0,
        cells: 0,
        fields: Vec::new(),
    })
}
