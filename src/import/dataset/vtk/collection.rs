//! ParaView's `.pvd`: the files of each time step.

use std::path::Path;

use crate::{
    base::files,
    import::{AssetReader, Result, sequence::Step, words},
};

/// In order of time.
pub fn read(path: &Path, reader: &AssetReader) -> Result<Vec<Step>> {
    let text = reader.text(path)?;
    let document = super::xml::parse(&text)?;
    let mut parts = Vec::new();
    for element in document.descendants().filter(|each| each.has_tag_name("DataSet")) {
        let read = || -> Result<Step> {
            let file = element.attribute("file").ok_or("a <DataSet> names no file")?;
            Ok(Step {
                time: words::number(element.attribute("timestep").unwrap_or("0").trim())?,
                files: vec![files::beside_model(files::folder_of(path), file)],
            })
        };
        let line = || document.text_pos_at(element.range().start).row;
        parts.push(read().map_err(|cause| format!("on line {}, {cause}", line()))?);
    }
    parts.sort_by(|a, b| a.time.total_cmp(&b.time));
    let join = |same: &[Step]| Step {
        time: same[0].time,
        files: same.iter().flat_map(|part| part.files.clone()).collect(),
    };
    Ok(parts.chunk_by(|a, b| a.time == b.time).map(join).collect())
}
