//! Places on a planet: its shape, its maps, and where its sun stands.
//!
//! Angles are in degrees. A `lon_lat` has the longitude first, as maps have x first, and longitude is positive east.

pub mod body;
pub mod crs;
pub mod date;
pub mod globe;
pub mod map_grid;
pub mod sun;
