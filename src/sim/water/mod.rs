//! Water that fills a terrain to a level, and ripples.

mod basin;
mod foam;
mod ripples;
mod surface_mesh;
mod table;
mod waves;

use std::sync::{Arc, Mutex, OnceLock};

use basin::Basin;
use glam::{DAffine3, DVec2, DVec3, Vec3, Vec3Swizzles};
use ripples::{Ripples, Surface};
use serde_json::{Value, json};
use surface_mesh::{Sea, SurfaceMesh};
use table::WaterTable;
use waves::Waves;

use super::{
    BuildContext, CheckpointStore, Placed, Simulation, SimulationKind, Surroundings,
    frame_cache::FrameCache,
    stepper::{StepPair, Stepper},
};
use crate::{
    anim::clock::Now,
    base::{diagnostic::Diagnostics, digest, picture::Grid},
    geometry::bounds::Bounds,
    snapshot::{
        HeightField, Instance, Snapshot, Visibility,
        material::{Liquid, Material, TextureSlot},
        water::Lake,
    },
    timeline::SimulationInputs,
};

/// How strongly water absorbs red, green and blue light, relative to green.
pub const RELATIVE_ABSORPTION: Vec3 = Vec3::new(2.6, 1.0, 0.75);

/// Metres from its middle that water on an endless terrain reaches.
const HORIZON: f64 = 200_000.0;

/// The most cells that a wave may cross in a second. The number of substeps grows with it.
const MAX_CELLS_PER_SECOND: f64 = 3000.0;

/// The sea's finest cells, as a share of its waves' height, or of the camera's if that gives more.
const FINEST_CELL: f64 = 0.1;
const CELL_PER_HEIGHT: f64 = 0.012;

/// Of the wavelets on waves of a metre or more.
const CHOP_SLOPE: f32 = 0.09;

pub struct Water {
    table: Arc<WaterTable>,
    label: Arc<str>,
    terrain: usize,
    /// Made on first use, so that checking a film stays quick.
    solver: OnceLock<Solver>,
    /// For the solver, when that is made.
    store: Mutex<Option<CheckpointStore>>,
    /// By the frame's time and, with wind waves, where they are seen from.
    frames: FrameCache<FrameSurface, (f64, Option<DVec3>)>,
}

struct Solver {
    basin: Arc<Basin>,
    stepper: Stepper<Ripples>,
}

/// The ripples at a frame's own time. They are costly to mesh, so all of its samples share them.
#[derive(Clone)]
struct FrameSurface {
    mesh: SurfaceMesh,
    heights: Arc<Grid<f32>>,
}

impl SimulationKind for Water {
    type Table = WaterTable;

    const KEY: &'static str = "water";
    const INPUTS: SimulationInputs = SimulationInputs::Environment;

    fn build(name: &str, table: WaterTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let terrain = context.terrain_or_only(table.terrain.as_ref(), &table.place)?;
        check(&table, context.fields.get(&terrain)?, context.problems);
        Some(Self {
            table: table.into(),
            label: name.into(),
            terrain,
            solver: OnceLock::new(),
            store: Mutex::default(),
            frames: FrameCache::default(),
        })
    }
}

fn check(table: &WaterTable, field: &HeightField, problems: &mut Diagnostics) {
    let centre = table.center.unwrap_or(field.position.xz());
    let size = table.size.unwrap_or(field.size());
    if table.wave_speed * f64::from(table.resolution) / size.max_element() > MAX_CELLS_PER_SECOND {
        let message = format!(
            "a wave would cross more than the limit of {MAX_CELLS_PER_SECOND} cells a second; lower `resolution` or `wave_speed`"
        );
        problems.error(table.place.near("wave_speed"), message);
    }
    for drop in &table.drops {
        if (drop.position - centre).abs().cmpgt(size / 2.0).any() {
            let span = drop.place.near("position");
            problems.warning(span, "this drop lies outside the region that ripples");
        }
    }
}

impl Water {
    fn solver(&self, surroundings: &dyn Surroundings) -> &Solver {
        if let Some(solver) = self.solver.get() {
            return solver;
        }
        // Built outside the lock, as it uses every thread.
        let field = surroundings.terrain(self.terrain, 0.0);
        let basin = Arc::new(Basin::new(self.table.clone(), self.terrain, &field));
        let stepper = Stepper::new(Ripples::START, Ripples::new(basin.clone()));
        stepper.set_store(self.store.lock().expect("nothing panics under the lock").clone());
        self.solver.get_or_init(|| Solver { stepper, basin })
    }

    fn sea(&self, now: Now, surroundings: &dyn Surroundings) -> Option<Sea> {
        let height = Some(self.table.waves.at(now)).filter(|&height| height > 0.0)?;
        let peak = self
            .table
            .waves
            .keys()
            .iter()
            .map(|key| key.value)
            .fold(height, f64::max);
        let eye = surroundings.frame_eye()?;
        Some(Sea {
            waves: Waves::new(height, peak, surroundings.wind(0.0), now.scene.instant),
            eye: eye.xz(),
            finest_cell: (peak * FINEST_CELL).max((eye.y - self.table.level.at(now)).abs() * CELL_PER_HEIGHT),
            foam: self.table.foam.at(now) as f32,
        })
    }

    /// The level rectangle that it covers, in the world.
    fn extent(&self, level: f64, time: f64, surroundings: &dyn Surroundings) -> Bounds {
        let field = surroundings.terrain(self.terrain, time);
        if field.land.globe().is_some() {
            // A level sheet would rise off a curved planet, so there it ends with its ripples.
            let half = self.table.size.unwrap_or(field.size()) / 2.0;
            let centre = self.table.center.unwrap_or_default();
            return Bounds::around([at_level(centre - half, level), at_level(centre + half, level)]);
        }
        let half = if field.land.is_endless() {
            DVec2::splat(HORIZON)
        } else {
            field.size() / 2.0
        };
        let centre = field.position.xz();
        Bounds::around([at_level(centre - half, level), at_level(centre + half, level)])
    }
}

fn at_level(xz: DVec2, level: f64) -> DVec3 {
    DVec3::new(xz.x, level, xz.y)
}

fn interpolate_heights(steps: &StepPair<Surface>, time: f64) -> Grid<f32> {
    let before = &steps.before.heights;
    let after = &steps.after.heights;
    let fraction = steps.fraction(time) as f32;
    Grid::from_fn(before.size, |x, y| {
        before.at(x, y) + (after.at(x, y) - before.at(x, y)) * fraction
    })
}

impl Simulation for Water {
    fn place(&self, _: Option<usize>, now: Now, surroundings: &dyn Surroundings) -> DAffine3 {
        let terrain_middle = surroundings.terrain(self.terrain, 0.0).position.xz();
        let centre = self.table.center.unwrap_or(terrain_middle);
        DAffine3::from_translation(at_level(centre, self.table.level.at(now)))
    }

    fn draw(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings, snapshot: &mut Snapshot) {
        let time = now.scene.frame;
        let level = self.table.level.at(now);
        let Solver { basin, stepper } = self.solver(surroundings);
        let steps = stepper.steps_around(time, surroundings);
        let extent = self.extent(level, time, surroundings);
        let sea = self.sea(now.of_frame(), surroundings);
        let eye = sea.as_ref().map(|sea| sea.eye.extend(sea.finest_cell));
        let surface = self.frames.get_or_build((time, eye), || {
            let heights = interpolate_heights(&steps, time);
            let hulls_at = |time: f64| surroundings.disturbances(self.terrain, time, time);
            let mut wakes = foam::wakes(basin, heights.size, time, hulls_at);
            let gain = 2.0 * self.table.foam.at(now.of_frame()) as f32;
            for foam in &mut wakes.pixels {
                *foam = (*foam * gain).min(1.0);
            }
            FrameSurface {
                mesh: SurfaceMesh::new(basin, &heights, &wakes, sea.as_ref(), extent),
                heights: heights.into(),
            }
        });
        let SurfaceMesh { mesh, normal_map } = surface.mesh;

        let color = self.table.color.at(now).0.as_vec3();
        let absorption = RELATIVE_ABSORPTION / self.table.clarity.at(now) as f32;
        // Wind that raises waves roughens them too.
        let chop = CHOP_SLOPE * self.table.waves.at(now).min(1.0).sqrt() as f32;
        let liquid = Liquid {
            slope: self.table.breeze.at(now) as f32 + chop,
            far_wave_slope: 2.0 * chop,
            foam: self.table.foam.at(now) as f32,
            rain: surroundings.rainfall(self.terrain, time) as f32,
            time: now.scene.instant as f32,
        };
        let mut material = Material::water(color, absorption, liquid);
        if let Some(normal_map) = normal_map {
            material.normal_scale = normal_map.scale;
            material.maps.set(TextureSlot::Normal, normal_map.map);
        }
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh,
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_translation(at_level(basin.corner, level)),
            deform: None,
            moves: true,
            visibility: Visibility::default(),
        });
        snapshot.materials.push(material);

        let eye = snapshot.camera.position;
        let wave = sea.map_or(0.0, |sea| sea.waves.at(eye.xz(), sea.finest_cell).offset.y);
        let ripple = surface
            .heights
            .bilinear(basin.grid_from_world(eye.xz()).as_vec2() + 0.5);
        snapshot.lakes.push(Lake {
            surface: extent,
            absorption,
            color,
            caustics: self.table.caustics.at(now) as f32,
            time: liquid.time,
            swell: self.table.waves.at(now) as f32,
            holds_camera: eye.y < level + wave + f64::from(ripple) && extent.holds(eye.with_y(level)),
        });
    }

    fn set_checkpoint_store(&self, store: Option<CheckpointStore>) {
        self.store
            .lock()
            .expect("nothing panics under the lock")
            .clone_from(&store);
        if let Some(solver) = self.solver.get() {
            solver.stepper.set_store(store);
        }
    }

    fn report(&self, _: &Placed, now: Now, surroundings: &dyn Surroundings) -> Value {
        let Solver { basin, stepper } = self.solver(surroundings);
        let surface = stepper.steps_around(now.scene.instant, surroundings).before;
        let heights = &surface.heights.pixels;
        let width = surface.heights.size.x as usize;
        let highest = (0..heights.len()).max_by(|&a, &b| heights[a].total_cmp(&heights[b]));
        let crest = highest.unwrap_or(0);
        let cell = DVec2::new((crest % width) as f64, (crest / width) as f64);
        let position = basin.corner + cell * basin.cell_size;
        json!({
            "level": self.table.level.at(now),
            "energy": surface.energy,
            "crest": [position.x, heights[crest], position.y],
            "hash": digest::of_parts(&[bytemuck::cast_slice(heights)]).to_string(),
        })
    }

    fn needs_eye(&self) -> bool {
        self.table.waves.keys().iter().any(|key| key.value > 0.0)
    }

    fn liquid_level(&self, terrain: usize, time: f64) -> Option<f64> {
        (terrain == self.terrain).then(|| self.table.level.at(Now::both(time)))
    }
}
