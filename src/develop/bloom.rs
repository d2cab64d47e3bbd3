//! The glow of a lens: a share of all light, spread over every scale from a few pixels to much of the picture.

use glam::{UVec2, Vec2, Vec4};

use crate::base::picture::{Grid, Picture};

/// The widest and the narrowest scale, as the number of cells up the picture. They do not depend on its size, so a
/// small draft glows as the final frame does.
const COARSEST: u32 = 6;
const FINEST: u32 = 192;

pub fn apply(picture: &mut Picture, share: f32) {
    let aspect = picture.size.x as f32 / picture.size.y as f32;
    let mut levels: Vec<Picture> = Vec::new();
    for rows in std::iter::successors(Some(FINEST), |rows| (*rows > COARSEST).then_some(rows / 2)) {
        let size = UVec2::new((rows as f32 * aspect).ceil() as u32, rows).min(picture.size);
        levels.push(soften(&levels.last().unwrap_or(picture).shrunk(
            size,
            |pixel| pixel,
            |pixel| pixel,
        )));
    }
    let count = levels.len() as f32;
    let add_coarser = |coarse: Picture, fine: Picture| {
        soften(&Grid::from_fn(fine.size, |x, y| {
            fine.at(x, y) + enlarge(&coarse, fine.size, x, y)
        }))
    };
    let glow = levels.into_iter().rev().reduce(add_coarser).expect("there are levels");
    *picture = Grid::from_fn(picture.size, |x, y| {
        picture.at(x, y).lerp(enlarge(&glow, picture.size, x, y) / count, share)
    });
}

/// The binomial filter [1, 2, 1], both ways.
fn soften(picture: &Picture) -> Picture {
    Grid::from_fn(picture.size, |x, y| {
        let (x, y) = (x as i32, y as i32);
        let row = |y: i32| picture.clamped(x - 1, y) + picture.clamped(x, y) * 2.0 + picture.clamped(x + 1, y);
        (row(y - 1) + row(y) * 2.0 + row(y + 1)) / 16.0
    })
}

/// One pixel of `picture` stretched to `size`.
fn enlarge(picture: &Picture, size: UVec2, x: u32, y: u32) -> Vec4 {
    picture.bilinear((Vec2::new(x as f32, y as f32) + 0.5) / size.as_vec2() * picture.size.as_vec2())
}
