//! Follows light with rays, on the CPU: all that a shadow map cannot tell.
//!
//! A frame's light depends on that frame alone. What is kept between frames is kept under a digest of all that made it.
//! Imports run down this list:
//! - `gather` finds the light on a view's rough `points`: `diffuse`, `specular`, `catcher`, `glass_shadows` and `contact`.
//! - `smooth_sum` adds up that of its smooth ones, and `denoise` serves them all, with a `kernel` over `planes`, in `regions`.
//! - `paths` follows light from surface to surface, a `wave` at a time, and ends each path in a `cell` of the
//!   `irradiance_cache`.
//! - `scatter` asks the shaders how a surface scatters light, so that no BRDF is written twice.
//! - `scene` and `lights` are one instant, as rays see it, with the `portals` that `portal_search` finds.
//! - The rest find where a ray hits, and what is there.

mod bvh;
mod catcher;
mod cell;
mod contact;
mod denoise;
mod diffuse;
mod distribution;
mod gather;
mod geometry;
mod glass_shadows;
mod group;
mod guide;
mod hit;
mod irradiance_cache;
mod kernel;
mod light_tree;
mod lights;
mod matt;
mod outliers;
mod panes;
mod part;
mod paths;
mod planes;
mod points;
mod portal_search;
mod portals;
mod ray;
mod receiver;
mod regions;
mod sampler;
mod scatter;
mod scene;
mod simd;
mod sky;
mod smooth_sum;
mod specular;
mod sphere_bvh;
mod strata;
mod surface;
mod texture;
mod triangle_bvh;
mod wave;

pub use bvh::{Aabb, Bvh, Node as BvhNode};
pub use cell::CellSizes;
pub use denoise::Lobe;
pub use gather::{GatherSettings, Gathered, GatheredView};
pub use irradiance_cache::IrradianceCache;
pub use light_tree::{Contents as LightNodeContents, Emitter, LightTree, Node as LightNode};
pub use lights::{Lamp, Lights, Sun};
pub use part::{Part, Prop};
pub use paths::{SmoothSample, Tracer};
pub use portal_search::MAX_PORTALS;
pub use portals::Portal;
pub use receiver::Receiver;
pub use scatter::{Lobes, Query, Response, Scatterer};
pub use scene::{Scene, SceneCache, SceneSubsets, StillScene};
pub use sky::SkyMap;
pub use smooth_sum::{Patch, SmoothSum};
pub use surface::{Finish, PackedLayers, PackedSurface, pack_direction};
