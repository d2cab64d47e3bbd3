//! What is laid over a land's own colours: a colour map of some field, and then tinted polygons.

use glam::{DVec2, Vec4};

use super::{
    color_map::ColorMap,
    height_pyramid::HeightPyramid,
    land::texel_uv,
    mosaic::{
        Mosaic,
        lazy::Fault,
        placement::{Placement, Region, Warp},
    },
    polygon::Polygon,
    texels::{GroundTexel, SIZE},
};
use crate::base::picture::Grid;

pub enum Field {
    /// Metres.
    Height,
    /// Degrees.
    Slope,
    Raster(Mosaic<HeightPyramid>),
}

pub struct ColorBy {
    pub field: Field,
    pub map: ColorMap,
    /// The values at the map's two ends.
    pub range: [f64; 2],
}

pub struct Tint {
    pub areas: Vec<Area>,
    /// Linear, and premultiplied by its alpha.
    pub color: Vec4,
}

pub struct Area {
    pub polygon: Polygon,
    pub placement: Placement,
}

#[derive(Default)]
pub struct Overlay {
    pub color_by: Option<ColorBy>,
    pub tints: Vec<Tint>,
}

impl Overlay {
    pub fn is_empty(&self) -> bool {
        self.color_by.is_none() && self.tints.is_empty()
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.raster()?.fault()
    }

    fn raster(&self) -> Option<&Mosaic<HeightPyramid>> {
        match &self.color_by.as_ref()?.field {
            Field::Raster(mosaic) => Some(mosaic),
            _ => None,
        }
    }

    /// Whether it may have edges in a region, which smaller texels would show more sharply.
    pub fn has_edges_in(&self, region: &Region<'_>) -> bool {
        let mut areas = self.tints.iter().flat_map(|tint| &tint.areas);
        self.raster().is_some() || areas.any(|area| area.placement.distance_to(region) == 0.0)
    }

    /// Linear and premultiplied, for a tile whose texels are `texel` metres apart. `None` if it is all clear.
    /// A colour map takes the place of what lies `beneath`.
    pub fn texture(
        &self,
        region: &Region<'_>,
        texel: f64,
        ground: &Grid<GroundTexel>,
        beneath: Option<Grid<Vec4>>,
    ) -> Option<Grid<Vec4>> {
        let mut texture = self
            .color_by
            .as_ref()
            .map(|color_by| color_by.texture(region, texel, ground))
            .or(beneath);
        for tint in &self.tints {
            let warps: Vec<(&Area, Warp<'_>)> = tint
                .areas
                .iter()
                .filter_map(|area| Some((area, area.placement.warp(region, 0.0, texel)?)))
                .collect();
            if warps.is_empty() {
                continue;
            }
            let holds = |uv: DVec2| {
                warps
                    .iter()
                    .any(|(area, warp)| warp.pixel(uv).is_some_and(|pixel| area.polygon.holds(pixel)))
            };
            let under = texture.unwrap_or_else(|| Grid::filled(SIZE, Vec4::ZERO));
            texture = Some(Grid::from_fn(SIZE, |x, y| {
                let color = if holds(texel_uv(x, y)) { tint.color } else { Vec4::ZERO };
                color + under.at(x, y) * (1.0 - color.w)
            }));
        }
        texture
    }
}

impl ColorBy {
    fn texture(&self, region: &Region<'_>, texel: f64, ground: &Grid<GroundTexel>) -> Grid<Vec4> {
        let [low, high] = self.range;
        let color = |value: f64| self.map.color((value - low) / (high - low)).extend(1.0);
        match &self.field {
            Field::Height => Grid::from_fn(SIZE, |x, y| color(ground.at(x, y).height.into())),
            Field::Slope => Grid::from_fn(SIZE, |x, y| {
                color(libm::atan(ground.at(x, y).slope.into()).to_degrees())
            }),
            Field::Raster(mosaic) => {
                let window = mosaic.window(region, texel);
                Grid::from_fn(SIZE, |x, y| window.value(texel_uv(x, y)).map_or(Vec4::ZERO, color))
            }
        }
    }
}
