//! The command line, with one file for each command.
//!
//! The doc comments on clap's structs and their fields are the text of `--help`.

mod adapters;
mod check;
mod deliver;
mod diff;
mod encode;
mod export;
mod farm;
pub mod info;
mod new;
pub mod options;
mod preview;
pub mod probe;
pub mod render;
mod sheet;
mod test;

use std::{path::PathBuf, process::ExitCode};

use clap::{CommandFactory, Parser};

use crate::{
    base::{
        console,
        error::{Error, Result},
    },
    sim, timeline,
};

/// An offline cinematic renderer: a TOML timeline in, frames and video out.
#[derive(Parser)]
#[command(name = "rushes", version = crate::base::VERSION)]
struct CommandLine {
    /// Work as if started in this folder
    #[arg(short = 'C', long, value_name = "DIR")]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Render a timeline to numbered frames, and to a video if asked
    Render(render::RenderOptions),
    /// Check that a folder's frames are all there and whole, then make the video
    Encode(encode::Arguments),
    /// Load a timeline and its assets, and report every problem
    Check(options::Timeline),
    /// Print the scene's state at given times, as a JSON object a line
    Probe(probe::Arguments),
    /// Write the camera and chosen nodes as glTF, with a key for each frame
    Export(export::Arguments),
    /// Describe a timeline, a model, a sequence, a track or a raster
    Info(info::Arguments),
    /// Render a labelled contact sheet
    Sheet(sheet::Arguments),
    /// Watch and direct a film in a window
    Preview(preview::Arguments),
    /// Compare a suite's frames with their golden images
    Test(test::Arguments),
    /// Compare two pictures, or two folders of them
    Diff(diff::Arguments),
    /// Print a job that renders a film on a farm
    Farm(farm::Arguments),
    /// Make a folder with a starter film
    New(new::Arguments),
    /// Print the JSON Schema of a timeline
    Schema,
    /// List the GPUs and software drivers, the default first
    Adapters,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

/// The whole `rushes` program. It sets up the process, so call it first and only from `main`.
pub fn run_command_line() -> ExitCode {
    let command_line = CommandLine::parse();
    #[cfg(unix)]
    prepare_process();
    match run(command_line) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error.print();
            error.exit_status().into()
        }
    }
}

fn run(CommandLine { directory, command }: CommandLine) -> Result<()> {
    if let Some(directory) = directory {
        std::env::set_current_dir(&directory).map_err(|cause| Error::reading(&directory, cause))?;
    }
    match command {
        Command::Render(options) => render::render(&options),
        Command::Encode(arguments) => encode::run(&arguments),
        Command::Check(timeline) => check::run(&timeline),
        Command::Probe(arguments) => probe::run(&arguments),
        Command::Export(arguments) => export::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Sheet(arguments) => sheet::run(&arguments),
        Command::Preview(arguments) => preview::run(arguments),
        Command::Test(arguments) => test::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Farm(arguments) => farm::run(&arguments),
        Command::New(arguments) => new::run(&arguments),
        Command::Schema => console::print(format_args!("{:#}", timeline::schema(sim::formats()))),
        Command::Adapters => adapters::run(),
        Command::Completions { shell } => print_completions(shell),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut CommandLine::command(), "rushes", &mut script);
    console::print(String::from_utf8_lossy(&script))
}

#[cfg(unix)]
fn prepare_process() {
    // Mesa's device-selection layer looks for a display, and prints an error where there is none.
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    handle_signals();
}

/// On an interrupt, deletes the half-written files and exits.
#[cfg(unix)]
fn handle_signals() {
    use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

    /// By the shell's convention, a process that a signal ends has this status plus the signal's number.
    const SIGNAL_EXIT_STATUS: i32 = 128;

    // Catching SIGXFSZ turns a file size limit into an ordinary failed write.
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGXFSZ]) else {
        return;
    };
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|signal| *signal != SIGXFSZ) {
            // The guard is held until the exit, so that no other thread starts a new file.
            let _no_new_drafts = crate::base::atomic_file::abandon_drafts();
            console::say("\ninterrupted; the same command goes on from here");
            // This skips the exit handlers, since a graphics driver's would race its own threads.
            // Finished files are already whole, so nothing is lost.
            signal_hook::low_level::exit(SIGNAL_EXIT_STATUS + signal);
        }
    });
}
