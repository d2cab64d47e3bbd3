//! `rushes adapters`.

use crate::{console, error::Result, render::Adapter};

pub fn run() -> Result<()> {
    Adapter::all()?.iter().try_for_each(|adapter| {
        let remark = if adapter.is_usable() { "" } else { " (unusable: it cannot blend 32-bit floats)" };
        console::print(format_args!("{}{remark}", adapter.describe()))
    })
}
