//! Covers ground with copies of a model, as far as the camera can see them.
//!
//! The ground is a quadtree of tiles, each of whose levels draws one level of the model's detail. Near tiles are
//! instances, and far ones are merged into one mesh. A tile and its children share a frame's samples out, so that they
//! cross-fade. Only the tiles that a frame draws are ever made.

mod corridor;
mod ground;
mod planting;
mod sight;
mod sway;
mod tile;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

pub use corridor::Corridors;
use glam::{DAffine3, DVec2, DVec3, I64Vec2, Vec3};
pub use ground::{Ground, MeshTop};
pub use planting::{Mask, Planting, Rules};
use rayon::prelude::*;
pub use sight::Outlook;
use tile::{Contents, Tile};

use crate::{
    base::{digest::Digest, profile},
    flora::{Part, Species},
    snapshot::{
        Instance, Snapshot, Visibility,
        crowd::{Crowd, Fade, Placement, Prototype},
        material::Material,
    },
};

/// Copies come in so many tints, each of which is one variant of the model.
const TINTS: usize = 4;

/// What each tint multiplies a colour by, less 1, for a `variation` of 1.
const TINT_OFFSETS: [Vec3; TINTS] = [
    Vec3::new(-0.6, -0.45, -0.3),
    Vec3::new(-0.2, -0.05, 0.15),
    Vec3::new(0.1, 0.15, -0.25),
    Vec3::new(0.95, 0.45, 0.1),
];

/// A tile's children fade in as its pixels shrink from their limit to this share of it.
const FADE_END: f64 = 0.75;

pub struct Scatter {
    pub species: Species,
    /// Its name in ID mattes.
    label: Arc<str>,
    tints: [Vec3; TINTS],
    latest: Mutex<Option<Arc<Frame>>>,
}

/// The tiles that one frame draws. The next frame takes over those that it needs too.
struct Frame {
    /// Of all that the tiles' contents depend on.
    ground: Digest,
    outlook: Outlook,
    drawn: Vec<DrawnTile>,
}

struct DrawnTile {
    tile: Tile,
    fade: Fade,
    contents: Arc<Contents>,
}

/// What may change from sample to sample.
pub struct Moment {
    /// The species', with any overrides.
    pub materials: Vec<Material>,
    pub visibility: Visibility,
    /// Scene time.
    pub time: f64,
    /// Metres a second along X and Z.
    pub wind: DVec2,
}

impl Scatter {
    pub fn new(species: Species, label: Arc<str>, variation: f32) -> Self {
        Self {
            species,
            label,
            tints: TINT_OFFSETS.map(|offset| 1.0 + offset * variation),
            latest: Mutex::default(),
        }
    }

    /// Adds one crowd. `outlook` is the frame's own.
    pub fn draw(&self, planting: &Planting<'_>, outlook: Outlook, moment: Moment, snapshot: &mut Snapshot) {
        let frame = self.frame(planting, outlook);
        // The plain materials come first, for merged tiles, and then each tint's.
        let first_material = snapshot.materials.len();
        for tint in [Vec3::ONE].into_iter().chain(self.tints) {
            snapshot
                .materials
                .extend(moment.materials.iter().map(|material| Material {
                    color: material.color * tint.extend(1.0),
                    ..material.clone()
                }));
        }
        let mut prototypes = Vec::new();
        let mut add_prototype = |parts: &[Part], material_set: usize| {
            let instance = |part: &Part| Instance {
                label: self.label.clone(),
                mesh: part.mesh.clone(),
                material: first_material + material_set * moment.materials.len() + part.material,
                world_from_mesh: DAffine3::IDENTITY,
                deform: None,
                // Tiles come and go, so rays should not merge them with what stands still.
                moves: true,
                visibility: moment.visibility,
            };
            prototypes.push(Prototype::new(
                parts.iter().map(instance).collect(),
                Vec::new(),
                DVec3::ZERO,
            ));
            prototypes.len() - 1
        };

        let mut shared = HashMap::new();
        let mut copies = Vec::new();
        for &DrawnTile {
            tile,
            fade,
            ref contents,
        } in &frame.drawn
        {
            match &**contents {
                Contents::Merged { origin, parts } => copies.push(Placement {
                    prototype: add_prototype(parts, 0),
                    matrix: DAffine3::from_translation(*origin),
                    fade,
                }),
                Contents::Copies(plants) => copies.extend(plants.iter().map(|plant| Placement {
                    prototype: *shared.entry((plant.tint, tile.level)).or_insert_with(|| {
                        add_prototype(self.species.parts(plant.tint, tile.level as usize), 1 + plant.tint)
                    }),
                    matrix: sway::bent(plant, self.species.flexibility, moment.wind, moment.time),
                    fade,
                })),
            }
        }
        if !copies.is_empty() {
            snapshot.crowds.push(Crowd::new(prototypes, copies));
        }
    }

    /// The lock is not held while tiles are made, so that no thread waits for another's frame.
    fn frame(&self, planting: &Planting<'_>, outlook: Outlook) -> Arc<Frame> {
        let latest = || self.latest.lock().expect("nothing panics under the lock");
        let ground = planting.digest();
        let earlier = latest().clone().filter(|frame| frame.ground == ground);
        if let Some(same) = earlier.as_ref().filter(|frame| frame.outlook == outlook) {
            return same.clone();
        }
        let kept: HashMap<Tile, &Arc<Contents>> = earlier
            .iter()
            .flat_map(|frame| &frame.drawn)
            .map(|drawn| (drawn.tile, &drawn.contents))
            .collect();
        let fill = |(tile, fade): (Tile, Fade)| DrawnTile {
            tile,
            fade,
            contents: match kept.get(&tile) {
                Some(&contents) => contents.clone(),
                None => Contents::new(self, planting, tile).into(),
            },
        };
        let choose_and_fill = || {
            self.choose_tiles(planting, &outlook)
                .into_par_iter()
                .map(fill)
                .collect()
        };
        let frame = Arc::new(Frame {
            ground,
            outlook,
            drawn: profile::stage("scatter", choose_and_fill),
        });
        *latest() = Some(frame.clone());
        frame
    }

    /// Metres that a pixel spans where a level gives way to the next.
    fn pixel_limit(&self, level: u32, rules: &Rules) -> f64 {
        self.species.finest_pixel * rules.mean_scale() * f64::from(1 << level)
    }

    fn choose_tiles(&self, planting: &Planting<'_>, outlook: &Outlook) -> Vec<(Tile, Fade)> {
        let rules = planting.rules;
        let extents = self.species.bounds().size() * rules.mean_scale();
        let size = extents.max_element();
        // What is flat is seen by its height from the side, and by its width from above.
        let seen_size = extents.y.midpoint(size);
        let top = (0..30).find(|&level| self.pixel_limit(level, rules) * self.species.min_pixels >= seen_size);
        let top = top.unwrap_or(0);
        // The share of the samples in which a tile is near enough for a level.
        let share_at = |tile: Tile, level: u32| {
            let side = tile.side(self, rules);
            let Some(centre) = planting.ground.near(tile.corner(self, rules), side) else {
                return 0.0;
            };
            let pixel = outlook.pixel_at(centre + DVec3::Y * extents.y / 2.0, side * 0.55 + size / 4.0);
            ((1.0 - pixel / self.pixel_limit(level, rules)) / (1.0 - FADE_END)).clamp(0.0, 1.0) as f32
        };

        let origin = Tile {
            level: top,
            index: I64Vec2::ZERO,
        };
        let area = outlook.area_within(self.pixel_limit(top, rules));
        let [first, last] = area.map(|corner| (corner / origin.side(self, rules)).floor().as_i64vec2());
        let mut pending = Vec::new();
        for z in first.y..=last.y {
            for x in first.x..=last.x {
                let tile = Tile {
                    index: I64Vec2::new(x, z),
                    ..origin
                };
                pending.push((tile, share_at(tile, top)));
            }
        }
        let mut chosen = Vec::new();
        while let Some((tile, to)) = pending.pop() {
            if to == 0.0 {
                continue;
            }
            let from = tile
                .level
                .checked_sub(1)
                .map_or(0.0, |finer| share_at(tile, finer).min(to));
            if from < to {
                chosen.push((tile, Fade { from, to }));
            }
            if from > 0.0 {
                pending.extend(tile.children().map(|child| (child, from)));
            }
        }
        chosen
    }
}
