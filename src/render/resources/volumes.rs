//! What is worked out once a frame, of all that hangs in the air.

use super::{clouds::FrameClouds, smoke_shadows::SmokeShadows};
use crate::{
    base::profile,
    snapshot::{RenderSettings, Snapshot},
};

#[derive(Default)]
pub struct Volumes {
    pub clouds: Option<FrameClouds>,
    pub smoke_shadows: Option<SmokeShadows>,
}

impl Volumes {
    /// `snapshot` is the middle of the shutter.
    pub fn new(snapshot: &Snapshot, settings: &RenderSettings) -> Self {
        Self {
            clouds: profile::stage("clouds", || FrameClouds::new(snapshot, settings)),
            smoke_shadows: profile::stage("smoke shadows", || SmokeShadows::new(snapshot)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.clouds.is_none() && self.smoke_shadows.is_none()
    }

    /// Puts clouds and fog in the light that rays find, in one of the frame's snapshots.
    pub fn shade(&self, mut snapshot: Snapshot) -> Snapshot {
        if let Some(clouds) = &self.clouds {
            clouds.shade(&mut snapshot);
        }
        snapshot.dim_suns_in_fog();
        snapshot
    }
}
