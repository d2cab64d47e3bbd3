//! `rushes adapters`.

use crate::{
    base::{console, error::Result},
    render::Adapter,
};

pub fn run() -> Result<()> {
    Adapter::all()?.iter().try_for_each(console::print)
}
