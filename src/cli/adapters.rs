//! `rushes adapters`.

use crate::{
    base::{console, error::Result},
    render::Adapter,
};

pub fn run() -> Result<()> {
    for adapter in &Adapter::all()? {
        console::print(adapter)?;
    }
    Ok(())
}
