//! Why a command stopped, and the exit status that says so.

use std::{fmt, io, path::Path};

use super::{console, diagnostic::Diagnostics};

pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a message written for the person who runs the program.
#[derive(Debug)]
pub struct Error(Cause);

#[derive(Debug)]
enum Cause {
    /// Mistakes in text that the user wrote, each with its place.
    Diagnosed(Diagnostics),
    /// Any other mistake of the user's.
    Input(String),
    /// The disk, the driver or ffmpeg failed.
    Machine(String),
    /// Pictures that were compared differ.
    Difference(String),
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self(Cause::Input(message.into()))
    }

    pub(crate) fn machine(message: impl Into<String>) -> Self {
        Self(Cause::Machine(message.into()))
    }

    pub(crate) fn difference(message: impl Into<String>) -> Self {
        Self(Cause::Difference(message.into()))
    }

    pub(crate) fn diagnosed(diagnostics: Diagnostics) -> Self {
        Self(Cause::Diagnosed(diagnostics))
    }

    pub(crate) fn reading(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    /// A path that can never be written is the user's mistake; anything else is the disk's.
    pub(crate) fn writing(path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
        let message = format!("cannot write {}: {cause}", path.display());
        match cause.kind() {
            AlreadyExists | InvalidFilename | IsADirectory | NotADirectory => Self::input(message),
            _ => Self::machine(message),
        }
    }

    /// The status that the `rushes` program exits with: 2 for wrong input, 3 when the machine failed.
    pub fn exit_status(&self) -> u8 {
        match &self.0 {
            Cause::Difference(_) => 1,
            Cause::Diagnosed(diagnostics) if diagnostics.blames_machine() => 3,
            Cause::Diagnosed(_) | Cause::Input(_) => 2,
            Cause::Machine(_) => 3,
        }
    }

    /// Whether the user must change something, as opposed to the machine having failed.
    pub(crate) fn is_input(&self) -> bool {
        self.exit_status() == 2
    }

    pub(crate) fn print(&self) {
        match &self.0 {
            Cause::Diagnosed(diagnostics) => diagnostics.print(),
            _ => console::say(format_args!("error: {self}")),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Diagnosed(diagnostics) => diagnostics.fmt(f),
            Cause::Input(message) | Cause::Machine(message) | Cause::Difference(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
