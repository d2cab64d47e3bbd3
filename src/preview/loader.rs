//! The thread that loads the film, reuses what has not changed, and watches the files for changes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use super::{
    event::{EventSender, WorkerEvent},
    internal_error,
    source_files::SourceFiles,
};
use crate::{
    base::{
        diagnostic::Diagnostics,
        error::{Error, Result},
        files::Stamp,
    },
    load::assets::Assets,
    render::Shaders,
    scene::film::Film,
    sim, timeline,
};

/// Files are polled, because that notices a save by rename, a new folder and a change on a network disk alike.
const POLL_INTERVAL: Duration = Duration::from_millis(30);

pub struct LoadRequest {
    pub files: SourceFiles,
    /// The document's revision that `files` is a copy of.
    pub revision: u64,
    /// Whether simulations must start again even if their inputs have not changed.
    pub restart_simulations: bool,
}

pub struct LoadResult {
    pub revision: u64,
    /// The film and the shaders load separately. Each is `None` if it has errors.
    pub film: Option<Arc<Film>>,
    pub shaders: Option<Arc<Shaders>>,
    pub errors: String,
    pub warnings: String,
}

/// Starts the thread. It ends when the sender is dropped.
pub fn start(shader_folder: Option<PathBuf>, events: EventSender) -> mpsc::Sender<LoadRequest> {
    let (sender, requests) = mpsc::channel();
    let mut loader = Loader {
        assets: Assets::default(),
        shader_folder,
        last_film: None,
        watcher: FileWatcher::default(),
    };
    std::thread::spawn(move || loader.run(&requests, &events));
    sender
}

struct Loader {
    assets: Assets,
    shader_folder: Option<PathBuf>,
    /// The last that loaded without errors. The next film takes over its simulations.
    last_film: Option<Arc<Film>>,
    watcher: FileWatcher,
}

impl Loader {
    fn run(&mut self, requests: &mpsc::Receiver<LoadRequest>, events: &EventSender) {
        loop {
            match requests.recv_timeout(POLL_INTERVAL) {
                Ok(mut request) => {
                    // Only the newest request is loaded, but a restart that a skipped one asked for still happens.
                    for mut newer in requests.try_iter() {
                        newer.restart_simulations |= request.restart_simulations;
                        request = newer;
                    }
                    events.send(WorkerEvent::Loaded(self.load(&request)));
                }
                Err(RecvTimeoutError::Timeout) => {
                    if self.watcher.poll() {
                        events.send(WorkerEvent::FilesChanged);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn load(&mut self, request: &LoadRequest) -> LoadResult {
        self.watcher.stamps.clear();
        let shaders = match &self.shader_folder {
            Some(folder) => Shaders::in_folder(folder, &mut |path: &Path| self.watcher.watch(path)),
            None => Ok(Shaders::default()),
        };
        let film = internal_error::catch(|| self.load_film(request));
        self.watcher.stamps.extend(self.assets.files());

        let mut result = LoadResult {
            revision: request.revision,
            film: None,
            shaders: None,
            errors: String::new(),
            warnings: String::new(),
        };
        let mut errors = Vec::new();
        match film {
            Ok(Ok((film, warnings))) => {
                result.film = Some(film);
                result.warnings = warnings.to_string().trim().into();
            }
            Ok(Err(error)) => errors.push(error.to_string()),
            Err(panic_message) => {
                errors.push(panic_message);
                // One of them may be half loaded.
                self.assets = Assets::default();
            }
        }
        match shaders {
            Ok(shaders) => result.shaders = Some(Arc::new(shaders)),
            Err(error) => errors.push(error.to_string()),
        }
        result.errors = errors.join("\n").trim().into();
        result
    }

    /// Returns the film with its warnings.
    fn load_film(&mut self, request: &LoadRequest) -> Result<(Arc<Film>, Diagnostics)> {
        let files = &request.files;
        let mut problems = Diagnostics::default();
        let mut read = |path: &Path| {
            self.watcher.watch(path);
            files.read(path)
        };
        self.assets.begin_film();
        let Some(loaded) = timeline::load(&files.main, &files.overrides, &mut read, sim::formats(), &mut problems)?
        else {
            return Err(Error::diagnosed(problems));
        };
        let mut film = Film::new(loaded, &mut self.assets, &mut problems);
        if problems.has_errors() {
            return Err(Error::diagnosed(problems));
        }

        if !request.restart_simulations
            && let Some(last_film) = &self.last_film
        {
            film.take_over_simulations(last_film);
        }
        self.assets.drop_unused();
        let film = Arc::new(film);
        self.last_film = Some(film.clone());
        Ok((film, problems))
    }
}

#[derive(Default)]
struct FileWatcher {
    /// Each watched file, as it was when it was read or its change was reported.
    stamps: BTreeMap<PathBuf, Stamp>,
    last_poll: BTreeMap<PathBuf, Stamp>,
}

impl FileWatcher {
    fn watch(&mut self, path: &Path) {
        self.stamps.insert(path.to_path_buf(), Stamp::of(path));
    }

    /// Whether a file has changed. An editor may save in several writes, so a change counts once two polls agree on it.
    fn poll(&mut self) -> bool {
        let current: BTreeMap<_, _> = self.stamps.keys().map(|path| (path.clone(), Stamp::of(path))).collect();
        let has_changed = current != self.stamps && current == self.last_poll;
        if has_changed {
            self.stamps = current.clone();
        }
        self.last_poll = current;
        has_changed
    }
}
