//! The boxes that MP4 and QuickTime files are made of (ISO/IEC 14496-12).

use std::ops::Range;

/// A box's length and its type.
pub const HEADER: usize = 8;

pub fn boxed(kind: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&((HEADER + body.len()) as u32).to_be_bytes()[..], kind, &body].concat()
}

pub fn box_at(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let length = u32::from_be_bytes(*bytes.get(start..)?.first_chunk()?) as usize;
    (length >= HEADER && start + length <= bytes.len()).then_some(start..start + length)
}

pub fn inside(outer: &Range<usize>) -> Range<usize> {
    outer.start + HEADER..outer.end
}

pub fn children(bytes: &[u8], within: Range<usize>, kind: &[u8; 4]) -> impl Iterator<Item = Range<usize>> {
    let all = std::iter::successors(box_at(bytes, within.start), |previous| box_at(bytes, previous.end));
    all.take_while(move |each| each.end <= within.end)
        .filter(move |each| &bytes[each.start + 4..][..4] == kind)
}

/// `outer`, and the first box of each kind within the one before.
pub fn descend(bytes: &[u8], outer: Range<usize>, kinds: &[&[u8; 4]]) -> Option<Vec<Range<usize>>> {
    let mut lineage = vec![outer];
    for kind in kinds {
        lineage.push(children(bytes, inside(lineage.last()?), kind).next()?);
    }
    Some(lineage)
}

pub fn insert(bytes: &mut Vec<u8>, ancestors: &[Range<usize>], place: usize, added: &[u8]) {
    for ancestor in ancestors {
        let length = bytes[ancestor.start..].first_chunk_mut().expect("it has a header");
        *length = (u32::from_be_bytes(*length) + added.len() as u32).to_be_bytes();
    }
    bytes.splice(place..place, added.iter().copied());
}
