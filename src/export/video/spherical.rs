//! Tells players that a video is 360° or stereo, by Google's Spherical Video RFC in both its versions.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use super::mp4::{HEADER, box_at, boxed, children, descend, insert, inside};
use crate::{
    base::files,
    snapshot::panoramic::{FrameLayout, Panoramic, StereoLayout},
};

/// Names version 1's box.
const UUID: [u8; 16] = 0xffcc8263_f855_4a93_8814_587a02521fdd_u128.to_be_bytes();

/// What comes before the boxes within `stsd`, and within a visual sample entry.
const STSD_FIELDS: usize = 8;
const SAMPLE_ENTRY_FIELDS: usize = 78;

fn is_spherical(layout: FrameLayout) -> bool {
    layout.panoramic == Some(Panoramic::Equirectangular)
}

fn xml(layout: FrameLayout) -> String {
    let stereo = match layout.stereo {
        None => "mono",
        Some(StereoLayout::SideBySide) => "left-right",
        Some(StereoLayout::TopBottom) => "top-bottom",
    };
    let fields = [
        ("Spherical", "true"),
        ("Stitched", "true"),
        ("StitchingSoftware", "rushes"),
        ("ProjectionType", "equirectangular"),
        ("StereoMode", stereo),
    ];
    let elements = fields
        .map(|(name, value)| format!("<GSpherical:{name}>{value}</GSpherical:{name}>"))
        .concat();
    let namespaces = r#"xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/""#;
    format!(r#"<?xml version="1.0"?><rdf:SphericalVideo {namespaces}>{elements}</rdf:SphericalVideo>"#)
}

pub fn matroska_arguments(layout: FrameLayout) -> Vec<String> {
    let sphere = is_spherical(layout).then(|| format!("spherical-video={}", xml(layout)));
    let stereo = layout.stereo.map(|stereo| match stereo {
        StereoLayout::SideBySide => "stereo_mode=left_right".into(),
        StereoLayout::TopBottom => "stereo_mode=top_bottom".into(),
    });
    sphere
        .into_iter()
        .chain(stereo)
        .flat_map(|tag| ["-metadata:s:v:0".into(), tag])
        .collect()
}

/// Version 2's. Each full box starts with four bytes of version and flags, and all the angles and crops are 0.
fn sample_entry_boxes(layout: FrameLayout) -> Vec<u8> {
    let mode = match layout.stereo {
        None => 0,
        Some(StereoLayout::TopBottom) => 1,
        Some(StereoLayout::SideBySide) => 2,
    };
    let mut boxes = boxed(b"st3d", &[&[0, 0, 0, 0, mode]]);
    if is_spherical(layout) {
        let projection = boxed(b"proj", &[&boxed(b"prhd", &[&[0; 16]]), &boxed(b"equi", &[&[0; 20]])]);
        boxes.extend(boxed(b"sv3d", &[&boxed(b"svhd", &[&[0; 4], b"rushes\0"]), &projection]));
    }
    boxes
}

/// Ffmpeg cannot be told to write these boxes. It has put the index first and the video's track first in that.
pub fn mark_mp4(path: &Path, layout: FrameLayout) -> io::Result<()> {
    if !is_spherical(layout) && layout.stereo.is_none() {
        return Ok(());
    }
    let unexpected = || io::Error::other("ffmpeg did not lay the video out as expected");
    let mut file = File::options().read(true).write(true).open(path)?;
    let start = read_header(&mut file)?;
    file.seek(SeekFrom::Start(start))?;
    let mut index = vec![0; read_header(&mut file)? as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut index)?;
    let marked = marked_index(index, layout).ok_or_else(unexpected)?;

    let mut media = tempfile::tempfile_in(files::folder_of(path))?;
    io::copy(&mut file, &mut media)?;
    media.rewind()?;
    file.seek(SeekFrom::Start(start))?;
    file.write_all(&marked)?;
    io::copy(&mut media, &mut file).map(drop)
}

/// Returns the box's length.
fn read_header(file: &mut File) -> io::Result<u64> {
    let mut length = [0; 4];
    file.read_exact(&mut length)?;
    Ok(u32::from_be_bytes(length).into())
}

fn marked_index(mut index: Vec<u8>, layout: FrameLayout) -> Option<Vec<u8>> {
    let in_entry = sample_entry_boxes(layout);
    let in_track = if is_spherical(layout) {
        boxed(b"uuid", &[&UUID, xml(layout).as_bytes()])
    } else {
        Vec::new()
    };
    let movie = children(&index, 0..index.len(), b"moov").next()?;
    for track in children(&index, inside(&movie), b"trak").collect::<Vec<_>>() {
        let table = descend(&index, track, &[b"mdia", b"minf", b"stbl"])?.pop()?;
        delay_chunks(&mut index, &table, (in_entry.len() + in_track.len()) as u64)?;
    }
    let mut lineage = descend(&index, movie, &[b"trak", b"mdia", b"minf", b"stbl", b"stsd"])?;
    let entry = box_at(&index, lineage.last()?.start + HEADER + STSD_FIELDS)?;
    // They belong after the codec's own box, and before the optional ones. ProRes has no such box.
    let first = box_at(&index, entry.start + HEADER + SAMPLE_ENTRY_FIELDS)?;
    let track_end = lineage[1].end;
    lineage.push(entry);
    // The later one first, so that the earlier one's place still holds.
    insert(&mut index, &lineage[..2], track_end, &in_track);
    insert(&mut index, &lineage, first.end, &in_entry);
    Some(index)
}

/// The media follow the index, so each chunk's offset grows as that does.
fn delay_chunks(bytes: &mut [u8], sample_table: &Range<usize>, delay: u64) -> Option<()> {
    // After the version, the flags and the count.
    let offsets = |kind: &[u8; 4]| {
        children(bytes, inside(sample_table), kind)
            .next()
            .map(|each| each.start + HEADER + 8..each.end)
    };
    let [short, long] = [offsets(b"stco"), offsets(b"co64")].map(Option::unwrap_or_default);
    for offset in bytes.get_mut(short)?.as_chunks_mut().0 {
        *offset = u32::from_be_bytes(*offset).checked_add(delay as u32)?.to_be_bytes();
    }
    for offset in bytes.get_mut(long)?.as_chunks_mut().0 {
        *offset = (u64::from_be_bytes(*offset) + delay).to_be_bytes();
    }
    Some(())
}
