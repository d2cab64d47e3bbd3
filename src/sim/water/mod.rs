//! Water that fills a terrain to a level, and ripples.

mod ripples;
mod sheet;
mod table;

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec2, DVec3, Vec3, Vec3Swizzles};
use ripples::{Basin, Ripples, Surface};
use serde_json::{Value, json};
use sheet::Sheet;
use table::WaterTable;

use super::{
    BuildContext, Placed, Simulation, SimulationKind, Surroundings,
    per_frame::PerFrame,
    stepper::{Between, Stepper},
};
use crate::{
    anim::clock::Now,
    base::{digest, picture::Grid},
    geometry::bounds::Bounds,
    snapshot::{
        Instance, Snapshot,
        material::{Liquid, Material, TextureSlot},
        water::Lake,
    },
    timeline::SimulationInputs,
};

/// Of red, green and blue, over that of green.
pub const ABSORPTION: Vec3 = Vec3::new(2.6, 1.0, 0.75);
/// Metres from its middle that water on an endless terrain reaches.
const HORIZON: f64 = 200_000.0;
/// Cells that a wave may cross in a second. The work grows with it.
const QUICKEST: f64 = 3000.0;

pub struct Water {
    table: Arc<WaterTable>,
    label: Arc<str>,
    terrain: usize,
    simulation: OnceLock<(Arc<Basin>, Stepper<Ripples>)>,
    sheets: PerFrame<(Sheet, Arc<Grid<f32>>)>,
}

impl SimulationKind for Water {
    type Table = WaterTable;

    const KEY: &'static str = "water";
    const INPUTS: SimulationInputs = SimulationInputs::Environment;

    fn build(name: &str, table: WaterTable, context: &mut BuildContext<'_>) -> Option<Self> {
        let terrain = context.terrain(table.terrain.as_ref(), &table.place)?;
        let field = context.fields.get(&terrain)?;
        let (middle, size) = (
            table.center.unwrap_or(field.position.xz()),
            table.size.unwrap_or(field.size()),
        );
        if table.wave_speed * f64::from(table.resolution) / size.max_element() > QUICKEST {
            let message = format!(
                "a wave would cross more than the limit of {QUICKEST} cells a second; lower `resolution` or `wave_speed`"
            );
            context.problems.error(table.place.near("wave_speed"), message);
        }
        for drop in table
            .drops
            .iter()
            .filter(|drop| (drop.position - middle).abs().cmpgt(size / 2.0).any())
        {
            context.problems.warning(
                drop.place.near("position"),
                "this drop lies outside the region that ripples",
            );
        }
        Some(Self {
            table: table.into(),
            label: name.into(),
            terrain,
            simulation: OnceLock::new(),
            sheets: PerFrame::default(),
        })
    }
}

impl Water {
    fn steps(&self, time: f64, around: &dyn Surroundings) -> (&Basin, Between<Surface>) {
        // Built outside the lock, as it uses every thread.
        let built = self.simulation.get().is_none().then(|| {
            Arc::new(Basin::new(
                self.table.clone(),
                self.terrain,
                &around.terrain(self.terrain, 0.0),
            ))
        });
        let (basin, stepper) = self.simulation.get_or_init(|| {
            let basin = built.expect("it was built just now");
            (basin.clone(), Stepper::new(Ripples::START, Ripples::new(basin)))
        });
        (basin, stepper.around(time, around))
    }

    fn extent(&self, time: f64, around: &dyn Surroundings) -> [DVec2; 2] {
        let field = around.terrain(self.terrain, time);
        let half = if field.land.is_endless() {
            DVec2::splat(HORIZON)
        } else {
            field.size() / 2.0
        };
        [field.position.xz() - half, field.position.xz() + half]
    }
}

impl Simulation for Water {
    fn place(&self, _: Option<usize>, now: Now, around: &dyn Surroundings) -> DAffine3 {
        let middle = self
            .table
            .center
            .unwrap_or(around.terrain(self.terrain, 0.0).position.xz());
        DAffine3::from_translation(DVec3::new(middle.x, self.table.level.at(now), middle.y))
    }

    /// The ripples are those of the frame's own time.
    fn draw(&self, _: &Placed, now: Now, around: &dyn Surroundings, snapshot: &mut Snapshot) {
        let (table, time, level) = (&self.table, now.scene.frame, self.table.level.at(now));
        let ((basin, steps), extent) = (self.steps(time, around), self.extent(time, around));
        let (sheet, heights) = self.sheets.get(time, || {
            let (before, after, share) = (&steps.before.heights, &steps.after.heights, steps.share(time) as f32);
            let heights = Grid::from_fn(before.size, |x, y| {
                before.at(x, y) + (after.at(x, y) - before.at(x, y)) * share
            });
            (Sheet::new(basin, &heights, extent), heights.into())
        });
        let (color, absorption) = (
            table.color.at(now).0.as_vec3(),
            ABSORPTION / table.clarity.at(now) as f32,
        );
        let mut material = Material::water(
            color,
            absorption,
            Liquid {
                slope: table.breeze.at(now) as f32,
                time: now.scene.instant as f32,
            },
        );
        if let Some((map, steepest)) = sheet.slopes {
            material.normal_scale = steepest;
            material.maps.set(TextureSlot::Normal, map);
        }
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh: sheet.mesh,
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_translation(DVec3::new(basin.corner.x, level, basin.corner.y)),
            deform: None,
            moves: true,
        });
        snapshot.materials.push(material);

        let (surface, eye) = (
            Bounds::around(extent.map(|corner| DVec3::new(corner.x, level, corner.y))),
            snapshot.camera.position,
        );
        let ripple = f64::from(heights.bilinear(basin.place_of(eye).as_vec2() + 0.5));
        snapshot.lakes.push(Lake {
            surface,
            absorption,
            color,
            holds_camera: eye.y < level + ripple && surface.holds(eye.with_y(level)),
        });
    }

    fn report(&self, _: &Placed, now: Now, around: &dyn Surroundings) -> Value {
        let (basin, steps) = self.steps(now.scene.instant, around);
        let Surface { heights, energy } = &*steps.before;
        let crest = (0..heights.pixels.len())
            .max_by(|&a, &b| heights.pixels[a].total_cmp(&heights.pixels[b]))
            .unwrap_or(0);
        let place = basin.corner
            + DVec2::new(
                (crest % heights.size.x as usize) as f64,
                (crest / heights.size.x as usize) as f64,
            ) * basin.cell;
        json!({
            "level": self.table.level.at(now),
            "energy": energy,
            "crest": [place.x, heights.pixels[crest], place.y],
            "hash": digest::of_parts(&[bytemuck::cast_slice(&heights.pixels)]).to_string(),
        })
    }

    fn liquid_level(&self, terrain: usize, time: f64) -> Option<f64> {
        (terrain == self.terrain).then(|| self.table.level.at(Now::both(time)))
    }
}
