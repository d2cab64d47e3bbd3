//! The keys of a simulation's table that can be performed live in the preview, and recorded as a take.

pub struct Control {
    pub key: &'static str,
    pub input: ControlInput,
    pub range: ControlRange,
}

/// What drives a control. The preview binds keyboard keys to each.
#[derive(Clone, Copy)]
pub enum ControlInput {
    /// From -1 for back to 1 for forward.
    Forward,
    /// From -1 for left to 1 for right.
    Right,
    /// 0 or 1.
    Brake,
    /// 0 or 1.
    Emit,
}

/// The values that a control takes.
#[derive(Clone, Copy)]
pub enum ControlRange {
    /// The input itself. It is 0 where the table leaves the key out.
    Unit,
    /// True while the input is held. It is false where the table leaves the key out.
    Switch,
    /// From 0 up to the highest value that the table gives the key, or up to the key's `default` if none is positive.
    UpToPeak { default: f64 },
}
