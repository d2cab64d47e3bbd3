//! The other timelines that shots come from. Each is checked when the film loads, and then held only while it shows.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use super::{film::Film, sound::Sound, subtitles::SubtitleTrack};
use crate::{
    anim::frame_rate::FrameRate,
    base::{
        diagnostic::{Diagnostics, Source, read_source},
        digest::Digest,
        error::{Error, Result},
    },
    import::AssetReader,
    load::assets::Assets,
    sim,
    snapshot::panoramic::FrameLayout,
    timeline::{self, Text, values::FilePath},
};

/// A film, its reels, their sequences and their scenes.
const MAX_DEPTH: usize = 3;

/// Of the shots that one timeline takes from others and, below the top one, of those that all the rest do.
const MAX_NESTED_FILMS: usize = 2000;

/// What is known of one without loading it again.
pub struct NestedFilm {
    pub path: PathBuf,
    pub duration: f64,
    pub digest: Digest,
    pub has_sequences: bool,
    pub layout: FrameLayout,
    pub sounds: Vec<Sound>,
    pub subtitle_tracks: Vec<SubtitleTrack>,
    overrides: Vec<Arc<Source>>,
    depth: usize,
    held: Mutex<Option<Arc<Film>>>,
}

/// Opens the timelines that one film names.
pub struct Nesting<'a> {
    pub rate: FrameRate,
    pub assets: &'a mut Assets,
    /// How many timelines hold that film.
    pub depth: usize,
    /// Whether it names only one, which then need not be loaded twice.
    pub keeps_loaded: bool,
}

struct Opened {
    film: Option<Arc<NestedFilm>>,
    problems: Diagnostics,
    /// Itself and all that it holds.
    count: usize,
}

impl Nesting<'_> {
    pub fn open(&mut self, file: &FilePath, changes: &[Text], problems: &mut Diagnostics) -> Option<Arc<NestedFilm>> {
        if self.depth >= MAX_DEPTH {
            let message = format!("timelines hold one another past the limit of {MAX_DEPTH} deep, or in a circle");
            problems.error(&file.span, message);
            return None;
        }
        // One error is enough, where each further timeline could cost a load of its own.
        if self.assets.nested_films > MAX_NESTED_FILMS || self.depth > 0 && problems.has_errors() {
            return None;
        }
        let mut overrides: Vec<Arc<Source>> = changes.iter().map(timeline::override_in_file).collect();
        overrides.extend(timeline::overrides(
            [&format!("film.fps='{}'", self.rate)],
            "the film's fps",
            Path::new(""),
        ));
        let texts: Vec<&String> = overrides.iter().map(|source| &source.text).collect();
        let recipe = format!("{:?} {texts:?}", file.path);
        let [depth, count_so_far] = [self.depth + 1, self.assets.nested_films];
        let keeps_loaded = self.keeps_loaded;
        let opened = self.assets.get_or_make(recipe, |reader| {
            let mut assets = Assets::default();
            assets.nested_films = count_so_far;
            let mut problems = Diagnostics::default();
            let loaded = load(&file.path, &overrides, depth, &mut assets, reader, &mut problems);
            let film = loaded.unwrap_or_else(|cause| {
                problems.error(&file.span, cause.to_string());
                None
            });
            let film = film.map(|film| Arc::new(NestedFilm::new(film, &file.path, overrides, depth, keeps_loaded)));
            Arc::new(Opened {
                film,
                problems,
                count: assets.nested_films - count_so_far + 1,
            })
        });
        problems.include(&opened.problems);
        self.assets.nested_films += opened.count;
        if self.assets.nested_films > MAX_NESTED_FILMS {
            problems.error(
                &file.span,
                format!("the limit is {MAX_NESTED_FILMS} shots from other timelines"),
            );
        }
        let film = opened.film.clone()?;
        self.assets.contents.update(film.digest.as_bytes());
        self.assets.has_sequences |= film.has_sequences;
        Some(film)
    }
}

/// `None` if there are errors among the `problems`. The `watcher` learns of every file that it needs.
fn load(
    path: &Path,
    overrides: &[Arc<Source>],
    depth: usize,
    assets: &mut Assets,
    watcher: &AssetReader,
    problems: &mut Diagnostics,
) -> Result<Option<Film>> {
    let mut read = |path: &Path| {
        watcher.watch(path);
        read_source(path)
    };
    let loaded = timeline::load(path, overrides, &mut read, sim::formats(), problems)?;
    let film = loaded.map(|loaded| Film::nested(loaded, depth, assets, problems));
    assets.files().for_each(|(path, _)| watcher.watch(&path));
    let film = film.filter(|_| !problems.has_errors());
    film.iter().for_each(|film| super::underground::check(film, problems));
    Ok(film)
}

impl NestedFilm {
    fn new(film: Film, path: &Path, overrides: Vec<Arc<Source>>, depth: usize, keeps_loaded: bool) -> Self {
        Self {
            path: path.into(),
            duration: film.duration,
            digest: film.digest,
            has_sequences: film.has_sequences,
            layout: film.layout(),
            sounds: film.sounds.clone(),
            subtitle_tracks: film.subtitle_tracks.clone(),
            overrides,
            depth,
            held: Mutex::new(keeps_loaded.then(|| Arc::new(film))),
        }
    }

    fn held(&self) -> MutexGuard<'_, Option<Arc<Film>>> {
        self.held.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    /// It stays loaded until `release`.
    pub fn hold(&self) -> Result<Arc<Film>> {
        let mut held = self.held();
        if let Some(film) = &*held {
            return Ok(film.clone());
        }
        let mut problems = Diagnostics::default();
        let film = load(
            &self.path,
            &self.overrides,
            self.depth,
            &mut Assets::default(),
            &AssetReader::default(),
            &mut problems,
        )?;
        let film = film.ok_or_else(|| Error::diagnosed(problems))?;
        if film.digest != self.digest {
            return Err(Error::reading(
                &self.path,
                "it or one of its files has changed during this run; run it again",
            ));
        }
        Ok(held.insert(Arc::new(film)).clone())
    }

    pub fn release(&self) {
        *self.held() = None;
    }
}
