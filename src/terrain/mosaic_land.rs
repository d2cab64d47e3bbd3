//! The height function of a mosaic or a planet: its rasters, invented detail below their spacing, and its sea.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3, Vec3Swizzles};

pub use super::continents::Continents;
use super::{
    chart::{Chart, Patch, Site, half_face},
    detail::{Detail, Relief},
    height_pyramid::HeightPyramid,
    mosaic::{Elevation, Mosaic, Setting, Use, Window, placement::Region},
    solid_detail::{Band, Bumps, SHORTEST, SolidDetail},
    spectrum::Spectrum,
    tile::{MIN_SURROUND_METRES, TEXELS, Tile},
};
use crate::{
    anim::keys::smoothstep,
    geo::{body::Body, globe::Globe},
};

/// Metres. Beyond all data, invented hills are up to so wide.
const INVENTED_SPACING: f64 = 20_000.0;
const INVENTED_RUGGEDNESS: f64 = 0.1;
/// Metres. A raster that is not read yet is taken to rise no more than this above those that are.
const UNREAD_RELIEF: f64 = 9000.0;
/// Metres. A flat mosaic ends this far from its middle, as few projections mean anything farther out.
const MAX_FLAT_REACH: f64 = 2e7;
/// Metres, of the ground that counts as a planet's middle when no raster does.
const DEFAULT_SIZE: f64 = 2000.0;

/// Stones and grit fade out over so many metres toward a cube's edges, across which they do not match.
const SEAM_WIDTH: f64 = 4.0;

/// What shapes it besides its rasters.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Options {
    pub continents: Option<Continents>,
    pub detail: f64,
    pub surround: bool,
    pub sea_level: Option<f64>,
    pub exaggeration: f64,
}

#[derive(Clone)]
pub struct MosaicLand {
    pub chart: Chart,
    pub rasters: Arc<Mosaic<HeightPyramid>>,
    pub options: Options,
    /// Before exaggeration, of the primary rasters.
    pub lowest: f64,
    pub highest: f64,
    setting: Setting,
    /// Metres, of the square that each root tile covers.
    root_side: f64,
    solid_detail: SolidDetail,
}

/// The ground at one site.
#[derive(Clone, Copy)]
pub struct Ground {
    /// Before exaggeration. A sea's is its surface's.
    pub height: f64,
    pub grain: f32,
    /// Metres of sea over it, which are negative on land.
    pub depth: f64,
}

impl MosaicLand {
    pub fn new(chart: Chart, rasters: Mosaic<HeightPyramid>, options: Options) -> Self {
        let widest = rasters.primaries().last().and_then(|source| source.data.get());
        let relief = options.continents.map_or(0.0, |continents| continents.height / 2.0);
        let [lowest, highest] = rasters.range().unwrap_or([-relief, relief]);
        let sea_level = options.sea_level.unwrap_or(f64::NEG_INFINITY);
        // A sphere with only a radius is taken to be like the Moon, and flat land like the Earth.
        let body = chart
            .globe()
            .map_or(Body::Earth, |globe| globe.body.unwrap_or(Body::Moon));
        let beyond = Elevation {
            height: widest.map_or(0.0, HeightPyramid::mean),
            spacing: INVENTED_SPACING,
            ruggedness: INVENTED_RUGGEDNESS,
            coverage: 0.0,
        };
        Self {
            lowest: lowest.max(sea_level),
            highest: highest.max(sea_level),
            setting: Setting {
                beyond,
                spectrum: Spectrum::of(body),
            },
            root_side: 2.0
                * chart
                    .globe()
                    .map_or_else(|| flat_reach(&chart, &rasters, options), half_face),
            solid_detail: SolidDetail::new(options.continents.map_or(0, |continents| continents.seed), body),
            rasters: rasters.into(),
            chart,
            options,
        }
    }

    pub fn is_endless(&self) -> bool {
        self.options.surround || self.chart.globe().is_some()
    }

    pub fn has_invented_relief(&self) -> bool {
        self.options.detail > 0.0 || self.options.surround
    }

    pub fn patch(&self, tile: Tile) -> Patch {
        let metres_per_sample = self.root_side / f64::from(TEXELS);
        Patch {
            corner: Site {
                face: tile.face,
                offset: tile.corner() * metres_per_sample - self.root_side / 2.0,
            },
            size: DVec2::splat(tile.side() * metres_per_sample),
        }
    }

    /// Metres along X and Z, of its finest layer.
    pub fn size(&self) -> DVec2 {
        let Some(finest) = self.rasters.sources.first() else {
            return DVec2::splat(DEFAULT_SIZE);
        };
        match self.chart {
            Chart::Plane(_) => 2.0 * reach_of(&self.chart, self.rasters.finest_layer()),
            Chart::Cube(_) => finest.placement.extent(),
        }
    }

    /// A plane's heights are stretched about the lowest, and a planet's about its reference surface.
    pub fn exaggerated(&self, height: f64) -> f64 {
        let pivot = if self.chart.globe().is_some() { 0.0 } else { self.lowest };
        pivot + (height - pivot) * self.options.exaggeration
    }

    /// No ground is higher, as far as can be known without reading more.
    pub fn ceiling(&self) -> f64 {
        let has_unread = self.rasters.sources.len() > self.rasters.primaries().count();
        let invented = 0.2 * (self.highest - self.lowest) + 500.0 * self.options.detail.max(1.0);
        self.exaggerated(self.highest + invented + if has_unread { UNREAD_RELIEF } else { 0.0 })
    }

    /// In the world, at an exaggerated height.
    pub fn position(&self, site: Site, height: f64) -> DVec3 {
        match self.chart.globe() {
            Some(globe) => globe.in_world(globe.ellipsoid.point(site.up(globe), height)),
            None => site.offset.extend(height).xzy(),
        }
    }

    /// `world_from_patch`, with no scale: Y is up at its middle, and X and Z run about along its sides.
    pub fn frame(&self, patch: Patch) -> DAffine3 {
        let position = |x: f64, y: f64| self.position(patch.site(DVec2::new(x, y)), 0.0);
        let middle = patch.site(DVec2::splat(0.5));
        let up = self
            .chart
            .globe()
            .map_or(DVec3::Y, |globe| globe.world_from_body * middle.up(globe));
        let right = (position(1.0, 0.5) - position(0.0, 0.5))
            .reject_from_normalized(up)
            .normalize();
        DAffine3::from_mat3_translation(DMat3::from_cols(right, up, right.cross(up)), position(0.5, 0.5))
    }

    pub fn sampler(&self, patch: Patch, footprint: f64, purpose: Use) -> Sampler<'_> {
        Sampler {
            land: self,
            window: self.rasters.window(&Region::new(&self.chart, patch), footprint),
            patch,
            footprint,
            purpose,
        }
    }

    /// Exaggerated. `footprint` is in metres.
    pub fn height(&self, site: Site, footprint: f64) -> f64 {
        let sampler = self.sampler(Patch::at(site), footprint, Use::Shape);
        self.exaggerated(sampler.ground(DVec2::ZERO).height)
    }

    pub fn exists_at(&self, offset: DVec2) -> bool {
        self.is_endless()
            || self
                .sampler(Patch::at(Site::on_plane(offset)), 0.0, Use::Shape)
                .exists(DVec2::ZERO)
    }

    /// The world's y on the ground, at its x and z. On a planet, that is on the side where the origin is.
    pub fn surface(&self, offset: DVec2, footprint: f64) -> f64 {
        const MAX_ITERATIONS: usize = 8;
        const TOLERANCE: f64 = 1e-4;
        let Some(globe) = self.chart.globe() else {
            return self.height(Site::on_plane(offset), footprint);
        };
        let mut point = offset.extend(self.exaggerated(self.lowest)).xzy();
        for _ in 0..MAX_ITERATIONS {
            let rise = globe.up(point).y;
            let step = -self.height_above(globe, point, footprint) / rise.max(0.2);
            point.y = (point.y + step).max(globe.centre.y);
            // The place below changes only by the lean of the vertical.
            if step.abs() * (1.0 - rise * rise).max(0.0).sqrt() < TOLERANCE {
                break;
            }
        }
        point.y
    }

    /// Of a point of the world, along the planet's vertical.
    pub fn height_above(&self, globe: &Globe, point: DVec3, footprint: f64) -> f64 {
        let body_fixed = globe.body_fixed(point);
        let up = globe.ellipsoid.up_at(body_fixed);
        let altitude = (body_fixed - globe.ellipsoid.point(up, 0.0)).dot(up);
        altitude - self.height(Site::on_cube(globe, up), footprint)
    }
}

fn flat_reach(chart: &Chart, rasters: &Mosaic<HeightPyramid>, options: Options) -> f64 {
    let data = reach_of(chart, &rasters.sources).max_element();
    let surround = if options.surround {
        (8.0 * data).max(MIN_SURROUND_METRES)
    } else {
        data
    };
    surround.clamp(1e-3, MAX_FLAT_REACH)
}

/// How far some rasters reach from a plane's middle, along X and along Z.
fn reach_of(chart: &Chart, sources: &[super::mosaic::Source<HeightPyramid>]) -> DVec2 {
    let mut reach = DVec2::ZERO;
    for grid in sources.iter().map(|source| &source.placement.grid) {
        for point in grid.lattice().filter_map(|pixel| chart.point_of(grid, pixel)) {
            reach = reach.max(point.xz().abs());
        }
    }
    reach
}

/// The land over one patch. Its `uv` run from 0 to 1 over that.
pub struct Sampler<'a> {
    land: &'a MosaicLand,
    pub window: Window<'a, HeightPyramid>,
    patch: Patch,
    footprint: f64,
    purpose: Use,
}

impl Sampler<'_> {
    pub fn exists(&self, uv: DVec2) -> bool {
        self.land.is_endless() || self.window.covers(uv)
    }

    pub fn ground(&self, uv: DVec2) -> Ground {
        let data = self.data(uv);
        self.finish(uv, data, self.bumps(uv, data, Band::down_to(self.footprint)))
    }

    pub fn data(&self, uv: DVec2) -> Elevation {
        match &self.land.options.continents {
            Some(continents) => {
                continents.elevation(self.land.chart.point(self.patch.site(uv)), &self.land.setting.spectrum)
            }
            None => self.window.elevation(uv, self.purpose, &self.land.setting),
        }
    }

    /// Before their strength is applied.
    pub fn bumps(&self, uv: DVec2, data: Elevation, band: Band) -> Bumps {
        if self.strength(data) == 0.0 || band.longest_below(data.spacing).is_none() {
            return Bumps::default();
        }
        let point = self.land.chart.point(self.patch.site(uv));
        let up = self
            .land
            .chart
            .globe()
            .map_or(Vec3::Y, |globe| (point / globe.ellipsoid.radius).as_vec3());
        self.land
            .solid_detail
            .at(point, up, data, &self.land.setting.spectrum, band)
    }

    /// Adds the stones, and lets in the sea.
    pub fn finish(&self, uv: DVec2, data: Elevation, bumps: Bumps) -> Ground {
        let options = &self.land.options;
        let stones = self.stones(uv, data);
        let mut relief = bumps.height * self.strength(data) + f64::from(stones.height);
        let mut grain = bumps.grain * self.strength(data).min(1.5) as f32 + stones.grain;
        let Some(sea_level) = options.sea_level else {
            grain += options
                .continents
                .map_or(0.0, |continents| continents.brightness(data.height));
            return Ground {
                height: data.height + relief,
                grain,
                depth: f64::NEG_INFINITY,
            };
        };
        // Relief dies down toward the sea's level, so that it moves a coast only a little, and raises no islands on a
        // sea that the data has flat.
        let above_sea = (data.height - sea_level).abs();
        relief *= above_sea / (above_sea + 0.6 * relief.abs()).max(1e-9);
        let height = data.height + relief;
        Ground {
            height: height.max(sea_level),
            grain,
            depth: sea_level - height,
        }
    }

    fn strength(&self, data: Elevation) -> f64 {
        let Options { detail, surround, .. } = self.land.options;
        let beyond = if surround { detail.max(1.0) } else { detail };
        beyond + (detail - beyond) * data.coverage.clamp(0.0, 1.0)
    }

    fn stones(&self, uv: DVec2, data: Elevation) -> Relief {
        let coarsest = SHORTEST / 3.0;
        if self.footprint >= SHORTEST / 2.0 {
            return Relief::default();
        }
        let offset = self.patch.site(uv).offset;
        let from_seam = self.land.root_side / 2.0 - offset.abs().max_element();
        // Data that is finer than the stones would show them itself.
        let fade = smoothstep(from_seam / SEAM_WIDTH) * smoothstep(2.0 * data.spacing / coarsest);
        let detail = Detail {
            strength: (self.strength(data) * fade) as f32,
            seed: self.land.solid_detail.seed,
            coarsest,
        };
        detail.at(offset, self.footprint, false)
    }
}
