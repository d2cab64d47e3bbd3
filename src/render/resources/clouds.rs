//! One frame's clouds, marched: as an atlas for clouds.wgsl, and as a sky for all that lights and reflects.

use glam::{DMat3, DVec3, Mat3, UVec2, Vec2, Vec3, Vec4};

use crate::{
    base::{color::luminance, picture::Grid},
    render::{gpu::layout::shader_struct, view::View},
    sky::clouds::{Marcher, PANORAMA_SIZE, ShadowMap, Texel, clouded, march_panorama},
    snapshot::{
        Clouds, Environment, RenderSettings, Snapshot,
        panorama::{direction_of, solid_angle},
        sampling::{Sample, tolerance},
    },
};

/// Rays for each pixel of the picture's side, in a draft and at the usual number of samples.
const DRAFT_RESOLUTION: f64 = 0.4;
const USUAL_RESOLUTION: f64 = 0.6;

/// Small pictures have a ray for each pixel, up to so many rows. No picture has more than the second.
const ROWS: [f64; 2] = [200.0, 1800.0];

/// The marched view is this much wider than the picture, for a camera that turns within the shutter.
const VIEW_MARGIN: f64 = 1.06;

/// Distances are stored by their fourth roots, which keeps any within a half float's range and precision.
const DISTANCE_POWER: f32 = 0.25;

shader_struct! {
    /// `Clouds` in clouds.wgsl.
    pub struct CloudUniforms {
        /// Its rows give x and y, which are ±1 at the marched view's edges once they are divided by z.
        view_from_world: [Vec4; 3],
        shadow_axes: [Vec4; 2],
        shade: Vec3,
        scale: f32,
        view_size: Vec2,
        base: f32,
        thickness: f32,
        dither: f32,
        _padding: Vec3,
    }
}

pub struct FrameClouds {
    /// From the top: the view's colours beside its distances, the panorama's likewise, and the shadow map.
    pub atlas: Grid<Vec4>,
    clouds: Clouds,
    view_from_world: Mat3,
    view_size: UVec2,
    shadows: ShadowMap,
    /// Nits for a texel of 1.
    scale: f32,
    /// What air in their shade scatters, as the mean radiance around it.
    shade: Vec3,
    light: Environment,
    /// The share of the first sun that reaches the camera's surroundings.
    sunlight: f32,
}

impl FrameClouds {
    /// `snapshot` is the middle of the shutter.
    pub fn new(snapshot: &Snapshot, settings: &RenderSettings) -> Option<Self> {
        let clouds = snapshot.clouds?;
        let sky = &snapshot.sky;
        let view = View::new(&snapshot.camera, settings.size, &Sample::CENTRE);
        let marcher = Marcher::new(&clouds, view.eye, hemisphere_means(&sky.light));

        let view_size = marched_size(settings);
        let half_height = view.footprint.per_depth.max(1e-6) * f64::from(settings.size.y) / 2.0 * VIEW_MARGIN;
        let half_width = half_height * f64::from(settings.size.x) / f64::from(settings.size.y);
        let down = view.forward.cross(view.right);
        let world_from_view = DMat3::from_cols(view.right * half_width, down * half_height, view.forward);
        let pixel_angle = 2.0 * half_height / f64::from(view_size.y);
        let seen = Grid::from_fn(view_size, |x, y| {
            let place = (UVec2::new(x, y).as_dvec2() + 0.5) / view_size.as_dvec2() * 2.0 - 1.0;
            marcher.march(view.eye, (world_from_view * place.extend(1.0)).normalize(), pixel_angle)
        });
        let panorama = march_panorama(&marcher, view.eye);
        let shadows = ShadowMap::new(&marcher, view.eye);

        let light = clouded(&sky.light, sky, &panorama, 1.0 - clouds.cover.powi(2));
        let [above, below] = hemisphere_means(&light);
        let altitude = clouds
            .globe
            .map_or(view.eye.y, |globe| globe.geodetic(view.eye).altitude);
        let share_overhead = (1.0 - (altitude - clouds.base) / clouds.thickness).clamp(0.0, 1.0) as f32;
        let scale = (luminance(clouds.illuminance) + luminance(above)).max(1e-12);
        Some(Self {
            atlas: atlas([&seen, &panorama], &shadows, scale),
            view_from_world: world_from_view.inverse().as_mat3(),
            sunlight: 1.0 + (shadows.at(view.eye) - 1.0) * share_overhead,
            shade: above * 0.8 + below * 0.2,
            clouds,
            view_size,
            shadows,
            scale,
            light,
        })
    }

    /// Puts them in the light of one of the frame's snapshots.
    pub fn shade(&self, snapshot: &mut Snapshot) {
        snapshot.sky.light = self.light.clone();
        if let Some(sun) = snapshot.suns.first_mut() {
            sun.transmittance *= self.sunlight;
        }
    }

    pub fn uniforms(&self, eye: DVec3, sample: &Sample) -> CloudUniforms {
        let shadow_axis = |axis: DVec3| axis.extend(axis.dot(eye - self.shadows.centre)).as_vec4();
        let floor = self.clouds.air.map_or(0.0, |air| air.floor);
        // As the shader counts heights: from the air's solid sphere on a planet, and else from the eye.
        let zero = if self.clouds.globe.is_some() { floor } else { eye.y };
        CloudUniforms {
            view_from_world: [0, 1, 2].map(|column| self.view_from_world.col(column).extend(0.0)),
            shadow_axes: self.shadows.axes.map(shadow_axis),
            shade: self.shade,
            scale: self.scale,
            view_size: self.view_size.as_vec2(),
            base: (self.clouds.base - zero) as f32,
            thickness: self.clouds.thickness as f32,
            dither: sample.dither.fog as f32,
            _padding: Vec3::ZERO,
        }
    }
}

fn marched_size(settings: &RenderSettings) -> UVec2 {
    let resolution = if settings.samples == 1 {
        DRAFT_RESOLUTION
    } else {
        (USUAL_RESOLUTION / tolerance(settings.samples)).min(1.0)
    };
    let size = settings.size.as_dvec2();
    let rows = (size.y * resolution).clamp(ROWS[0].min(size.y), ROWS[1]);
    (size * rows / size.y)
        .as_uvec2()
        .clamp(UVec2::splat(2), UVec2::splat(4000))
}

/// The mean radiance from above, and from below.
fn hemisphere_means(environment: &Environment) -> [Vec3; 2] {
    const SIZE: UVec2 = UVec2::new(32, 16);
    let mut sums = [Vec3::ZERO; 2];
    for y in 0..SIZE.y {
        for x in 0..SIZE.x {
            sums[usize::from(2 * y >= SIZE.y)] += environment.toward(direction_of(SIZE, x, y)) * solid_angle(SIZE, y);
        }
    }
    sums.map(|sum| sum / std::f32::consts::TAU)
}

fn atlas(pictures: [&Grid<Texel>; 2], shadows: &ShadowMap, scale: f32) -> Grid<Vec4> {
    let shadows = &shadows.transmittance;
    let width = 2 * pictures[0].size.x.max(PANORAMA_SIZE.x);
    let height = pictures[0].size.y + PANORAMA_SIZE.y + shadows.size.y;
    let mut atlas = Grid::filled(UVec2::new(width, height), Vec4::ZERO);
    let mut top = 0;
    for picture in pictures {
        let convert =
            |encode: &(dyn Fn(Texel) -> Vec4 + Sync)| Grid::from_fn(picture.size, |x, y| encode(picture.at(x, y)));
        let colors = convert(&|texel| (texel.color.truncate() / scale).extend(texel.color.w));
        // Weighted by opacity, so that clear texels do not pull their neighbours' distances in.
        let distances = convert(&|texel| texel.distances.powf(DISTANCE_POWER) * texel.color.w);
        atlas.paste(&colors, UVec2::new(0, top));
        atlas.paste(&distances, UVec2::new(picture.size.x, top));
        top += picture.size.y;
    }
    let shares = Grid::from_fn(shadows.size, |x, y| Vec4::splat(shadows.at(x, y)));
    atlas.paste(&shares, UVec2::new(0, top));
    atlas
}
