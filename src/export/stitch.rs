//! Makes one frame of the faces of a panorama or a stereo pair.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec4};
use indexmap::IndexSet;

use crate::{
    base::picture::{Grid, Picture},
    render::{Aovs, Mattes, SKY_DEPTH},
    snapshot::{
        faces::{Face, blend_weight},
        panoramic::{FrameLayout, Panoramic},
    },
};

/// A face is finer than the frame toward its corners, so each pixel is the mean of these points within it.
const SUBSAMPLES: [[f64; 2]; 4] = [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

pub struct Stitcher<'a> {
    faces: &'a [Face],
    /// Of each face, in the camera's view space.
    axes: Vec<DVec3>,
    panoramic: Option<Panoramic>,
    size: UVec2,
    eye_size: DVec2,
    eye_corners: Vec<UVec2>,
}

/// A pixel of one face.
#[derive(Clone, Copy)]
struct Source {
    face: usize,
    pixel: UVec2,
}

impl<'a> Stitcher<'a> {
    pub fn new(faces: &'a [Face], layout: FrameLayout, size: UVec2) -> Self {
        let axis = |face: &Face| {
            face.in_panorama()
                .map_or(DVec3::NEG_Z, |turned| turned.rotation * DVec3::NEG_Z)
        };
        Self {
            faces,
            axes: faces.iter().map(axis).collect(),
            panoramic: layout.panoramic,
            size,
            eye_size: layout.eye_size(size).as_dvec2(),
            eye_corners: layout.eye_corners(size),
        }
    }

    /// The eye that a pixel belongs to, and the pixel within that eye's picture.
    fn in_eye(&self, pixel: UVec2) -> (usize, UVec2) {
        let eye = self
            .eye_corners
            .iter()
            .rposition(|&corner| pixel.cmpge(corner).all())
            .unwrap_or(0);
        (eye, pixel - self.eye_corners[eye])
    }

    fn eye_aspect(&self) -> f64 {
        self.eye_size.x / self.eye_size.y
    }

    /// Through a place in an eye's picture, in pixels.
    fn direction(&self, panoramic: Panoramic, place: DVec2) -> DVec3 {
        panoramic.direction(place / self.eye_size, self.eye_aspect())
    }

    /// Each of an eye's faces, with the cosine of its axis and a direction.
    fn cosines(&self, eye: usize, direction: DVec3) -> impl Iterator<Item = (usize, f64)> {
        let own = (0..self.faces.len()).filter(move |&face| self.faces[face].eye == eye);
        own.map(move |face| (face, self.axes[face].dot(direction)))
    }

    fn nearest_face(&self, eye: usize, direction: DVec3) -> (usize, f64) {
        self.cosines(eye, direction)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("each eye has a face")
    }

    /// In that face's pixels.
    fn on_face(&self, face: usize, direction: DVec3) -> Vec2 {
        let size = self.faces[face].size.as_dvec2();
        let turned = self.faces[face].in_panorama().expect("the layout is a panorama");
        (turned.on_picture(turned.in_view_space(direction), size.x / size.y) * size).as_vec2()
    }

    /// From a picture for each face.
    pub fn light(&self, pictures: &[Picture]) -> Picture {
        Grid::from_fn(self.size, |x, y| {
            let (eye, pixel) = self.in_eye(UVec2::new(x, y));
            let Some(panoramic) = self.panoramic else {
                return pictures[eye][pixel];
            };
            let directions = SUBSAMPLES.map(|offset| self.direction(panoramic, pixel.as_dvec2() + DVec2::from(offset)));
            let (_, nearest) = self.nearest_face(eye, directions[0]);
            let mut sum = Vec4::ZERO;
            let mut total = 0.0;
            for (face, cosine) in self.cosines(eye, directions[0]) {
                let weight = blend_weight(cosine, nearest) as f32;
                for &direction in directions.iter().filter(|_| weight > 0.0) {
                    sum += pictures[face].bilinear(self.on_face(face, direction)) * weight;
                    total += weight;
                }
            }
            sum / total
        })
    }

    fn source(&self, pixel: UVec2) -> Source {
        let (eye, pixel) = self.in_eye(pixel);
        let Some(panoramic) = self.panoramic else {
            return Source { face: eye, pixel };
        };
        let direction = self.direction(panoramic, pixel.as_dvec2() + 0.5);
        let (face, _) = self.nearest_face(eye, direction);
        Source {
            face,
            pixel: self.on_face(face, direction).as_uvec2().min(self.faces[face].size - 1),
        }
    }

    /// Through a place in a face, in its pixels. `None` unless it is part of a panorama.
    fn ray_of(&self, face: usize, place: Vec2) -> Option<DVec3> {
        let size = self.faces[face].size.as_dvec2();
        Some(
            self.faces[face]
                .in_panorama()?
                .ray(place.as_dvec2() / size, size.x / size.y)[1],
        )
    }

    /// A panorama has no one view axis, so its depth is the distance.
    fn depth(&self, Source { face, pixel }: Source, depth: f32) -> f32 {
        let cosine = self
            .ray_of(face, pixel.as_vec2() + 0.5)
            .map_or(1.0, |ray| ray.dot(self.axes[face]));
        (depth / cosine as f32).min(depth.max(SKY_DEPTH))
    }

    fn motion(&self, Source { face, pixel }: Source, motion: Vec2) -> Vec2 {
        let point = |offset: Vec2| {
            Some(
                self.panoramic?
                    .point(self.ray_of(face, pixel.as_vec2() + 0.5 + offset)?, self.eye_aspect()),
            )
        };
        let Some((from, to)) = point(Vec2::ZERO).zip(point(motion)) else {
            return motion;
        };
        // The shorter way, across a 360° picture's edge.
        let change = to - from;
        (change.with_x(change.x - change.x.round()) * self.eye_size).as_vec2()
    }

    /// From those of each face. They are not blended: a pixel takes its nearest face's.
    pub fn aovs(&self, faces: &[Aovs]) -> Aovs {
        let sources = Grid::from_fn(self.size, |x, y| self.source(UVec2::new(x, y)));
        let depths: Option<Vec<_>> = faces.iter().map(|aovs| aovs.depth.as_ref()).collect();
        let normals: Option<Vec<_>> = faces.iter().map(|aovs| aovs.normal.as_ref()).collect();
        let motions: Option<Vec<_>> = faces.iter().map(|aovs| aovs.motion.as_ref()).collect();
        let mattes: Option<Vec<_>> = faces.iter().map(|aovs| aovs.mattes.as_ref()).collect();
        Aovs {
            depth: depths.map(|all| gather(&sources, |from| self.depth(from, all[from.face][from.pixel]))),
            normal: normals.map(|all| gather(&sources, |from| all[from.face][from.pixel])),
            motion: motions.map(|all| gather(&sources, |from| self.motion(from, all[from.face][from.pixel]))),
            mattes: mattes.map(|all| join_mattes(&sources, &all)),
        }
    }
}

fn gather<T: Copy + Send + Sync>(sources: &Grid<Source>, value: impl Fn(Source) -> T + Sync) -> Grid<T> {
    Grid::from_fn(sources.size, |x, y| value(sources.at(x, y)))
}

fn join_mattes(sources: &Grid<Source>, faces: &[&Mattes]) -> Mattes {
    let mut names = IndexSet::new();
    let renumber = |mattes: &&Mattes| {
        mattes
            .names
            .iter()
            .map(|name| names.insert_full(name.clone()).0 as u32)
            .collect()
    };
    let numbers: Vec<Vec<u32>> = faces.iter().map(renumber).collect();
    let ranks = gather(sources, |Source { face, pixel }| {
        let mut ranks = faces[face].ranks[pixel];
        for rank in ranks.iter_mut().filter(|rank| rank.coverage > 0.0) {
            rank.name = numbers[face][rank.name as usize];
        }
        ranks
    });
    Mattes { names, ranks }
}
