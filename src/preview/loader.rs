//! The thread that loads the film, keeps what has not changed, and watches the files.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    time::Duration,
};

use super::{News, Post, document::Files};
use crate::{
    base::{diagnostic::Diagnostics, error::Error, files::Stamp},
    load::assets::Assets,
    render::Shaders,
    scene::film::Film,
    sim,
};

/// Stamps are polled, which sees a save by rename, a new folder and a network disk alike.
const POLL: Duration = Duration::from_millis(30);

pub struct Request {
    pub files: Files,
    pub revision: u64,
    /// Whether simulations must start again even if their inputs have not changed.
    pub restarts: bool,
}

pub struct Outcome {
    pub revision: u64,
    pub film: Option<Arc<Film>>,
    pub shaders: Option<Arc<Shaders>>,
    pub errors: String,
    pub warnings: String,
}

struct Loader {
    assets: Assets,
    shader_folder: Option<PathBuf>,
    last: Option<Arc<Film>>,
    watched: BTreeMap<PathBuf, Stamp>,
}

pub fn start(shader_folder: Option<PathBuf>, post: Post) -> mpsc::Sender<Request> {
    let (sender, requests) = mpsc::channel::<Request>();
    let mut loader = Loader {
        assets: Assets::default(),
        shader_folder,
        last: None,
        watched: BTreeMap::new(),
    };
    let mut polled = BTreeMap::new();
    std::thread::spawn(move || {
        loop {
            match requests.recv_timeout(POLL) {
                Ok(first) => {
                    let merged = |older: Request, newer: Request| Request {
                        restarts: older.restarts || newer.restarts,
                        ..newer
                    };
                    post.send(News::Loaded(loader.load(requests.try_iter().fold(first, merged))));
                }
                Err(RecvTimeoutError::Timeout) => {
                    let now: BTreeMap<_, _> = loader
                        .watched
                        .keys()
                        .map(|path| (path.clone(), Stamp::of(path)))
                        .collect();
                    // An editor may save in several writes, so a change counts once it has stood for one poll.
                    if now != loader.watched && now == polled {
                        loader.watched = now.clone();
                        post.send(News::FilesChanged);
                    }
                    polled = now;
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    sender
}

impl Loader {
    fn load(
        &mut self,
        Request {
            files,
            revision,
            restarts,
        }: Request,
    ) -> Outcome {
        let (mut problems, mut watched) = (Diagnostics::default(), BTreeMap::new());
        let mut watch = |path: &std::path::Path| _ = watched.insert(path.to_path_buf(), Stamp::of(path));
        let shaders = match &self.shader_folder {
            Some(folder) => Shaders::in_folder(folder, &mut watch),
            None => Ok(Shaders::default()),
        };
        let mut read = |path: &std::path::Path| {
            watch(path);
            files.read(path)
        };
        self.assets.begin_film();
        let film = crate::timeline::load(&files.main, &files.overrides, &mut read, sim::formats(), &mut problems)
            .map(|loaded| loaded.map(|loaded| Film::new(loaded, &mut self.assets, &mut problems)));
        let (film, warnings) = match film {
            Ok(Some(mut film)) if !problems.has_errors() => {
                self.last
                    .as_ref()
                    .filter(|_| !restarts)
                    .inspect(|last| film.take_over_simulations(last));
                self.assets.drop_unused();
                (Ok(self.last.insert(Arc::new(film)).clone()), problems.to_string())
            }
            other => (Err(other.err().unwrap_or(Error::diagnosed(problems))), String::new()),
        };
        watched.extend(self.assets.files());
        self.watched = watched;
        let errors: Vec<String> = [film.as_ref().err(), shaders.as_ref().err()]
            .into_iter()
            .flatten()
            .map(Error::to_string)
            .collect();
        let (errors, warnings) = (errors.join("\n").trim().into(), warnings.trim().into());
        Outcome {
            revision,
            film: film.ok(),
            shaders: shaders.ok().map(Arc::new),
            errors,
            warnings,
        }
    }
}
