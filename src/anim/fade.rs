//! Linear fades at the two ends of a shot, a title or a sound.

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Fade {
    /// Seconds, as is `fade_out`.
    pub fade_in: f64,
    pub fade_out: f64,
}

impl Fade {
    /// From 0 to 1, for something that lasts from `start` to `end`.
    pub fn level(self, time: f64, start: f64, end: f64) -> f64 {
        let ramp = |elapsed: f64, length: f64| {
            if length > 0.0 {
                (elapsed / length).clamp(0.0, 1.0)
            } else {
                1.0
            }
        };
        ramp(time - start, self.fade_in) * ramp(end - time, self.fade_out)
    }
}
