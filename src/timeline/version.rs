//! The `version` key, which timelines and suites share.

use super::{
    document::Value,
    field::{Field, Limits},
    reader::Reader,
};
use crate::base::diagnostic::{Diagnostic, Diagnostics};

const FORMAT_VERSION: u32 = 1;

/// Whether this program can read a file of that version. If not, it reports why.
pub fn check_version(value: &Value, problems: &mut Diagnostics) -> bool {
    let Some(version) = u32::read(value, Limits::ANY.at_least(1.0), &mut Reader::new(problems)) else {
        return false;
    };
    if version > FORMAT_VERSION {
        let message = format!("this file is version {version}, and this program reads up to version {FORMAT_VERSION}");
        problems.push(Diagnostic::error(&value.span, message).help("install a newer rushes"));
        return false;
    }
    true
}
