//! Loads a studio's files in this process. Each call loads them afresh, as a run of the program would.

use serde_json::Value;

use super::{Picture, Studio, assert_contains, film::LoadedFilm};
use crate::{
    base::error::{Error, Result},
    cli::info,
    scene::film::Film,
    timeline,
};

/// The exit status for wrong input.
const BAD_INPUT: u8 = 2;

/// What `rushes info` prints, with `--json` and without.
pub struct AssetInfo {
    pub json: Value,
    pub text: String,
}

impl Studio {
    /// Loads `film.toml`.
    #[track_caller]
    pub fn load(&self, overrides: &[&str]) -> LoadedFilm {
        self.load_file("film.toml", overrides)
    }

    /// `name` is relative to the studio, or absolute.
    #[track_caller]
    pub fn load_file(&self, name: &str, overrides: &[&str]) -> LoadedFilm {
        match self.try_load(name, overrides) {
            Ok(film) => LoadedFilm::new(film),
            Err(error) => panic!("{error}"),
        }
    }

    /// `film.toml` is wrong input, with all of `words` in the message, which is returned.
    #[track_caller]
    pub fn assert_refused(&self, overrides: &[&str], words: &[&str]) -> String {
        match self.try_load("film.toml", overrides) {
            Ok(_) => panic!("the film loaded, and should have been refused with {words:?}"),
            Err(error) => self.assert_bad_input(&error, words),
        }
    }

    #[track_caller]
    pub fn info(&self, name: &str) -> AssetInfo {
        self.try_describe(name).unwrap()
    }

    #[track_caller]
    pub fn assert_asset_refused(&self, name: &str, words: &[&str]) {
        match self.try_describe(name) {
            Ok(_) => panic!("{name} was read, and should have been refused with {words:?}"),
            Err(error) => self.assert_bad_input(&error, words),
        };
    }

    /// One frame's linear light.
    #[track_caller]
    pub fn light(&self, frame: u32, overrides: &[&str]) -> Picture {
        self.load(overrides).light(frame)
    }

    /// What `rushes probe` prints for each time.
    #[track_caller]
    pub fn states(&self, times: impl IntoIterator<Item = f64>, nodes: &[&str], overrides: &[&str]) -> Vec<Value> {
        self.load(overrides).states(times, nodes)
    }

    /// A simulation's state depends on the time, and not on the frame rate, the order of seeking or the thread count.
    #[track_caller]
    pub fn assert_repeatable(&self, name: &str, time: f64) {
        let last_hash = |times: &[f64], overrides: &[&str]| {
            let reports = self.reports(name, times.to_vec(), overrides);
            reports.last().unwrap()["hash"].clone()
        };
        let expected = last_hash(&[time], &[]);
        assert_ne!(expected, last_hash(&[time / 2.0], &[]));
        let seeks = [1.7 * time, 0.3 * time, 1.1 * time, time];
        assert_eq!(expected, last_hash(&seeks, &["film.fps=59.94"]));
        for threads in [1, 5] {
            assert_eq!(expected, on_threads(threads, || last_hash(&[time], &[])));
        }
    }

    fn try_load(&self, name: &str, overrides: &[&str]) -> Result<Film> {
        let assignments: Vec<String> = overrides.iter().map(|&text| text.to_owned()).collect();
        let film = Film::load(
            &self.path(name),
            &timeline::overrides(&assignments, "--set", self.folder()),
        )?;
        // Two runs that shared checkpoints would agree whatever their steps did.
        for simulation in film.graph.simulations() {
            simulation.set_checkpoint_store(None);
        }
        Ok(film)
    }

    fn try_describe(&self, name: &str) -> Result<AssetInfo> {
        let path = self.path(name);
        let info::Description { json, text } = info::describe(&path).map_err(|cause| Error::reading(&path, cause))?;
        Ok(AssetInfo { json, text })
    }

    #[track_caller]
    fn assert_bad_input(&self, error: &Error, words: &[&str]) -> String {
        // The folder's name is random, so it could hold one of the words by chance.
        let message = error.to_string().replace(self.folder().to_str().unwrap(), ".");
        assert_eq!(error.exit_status(), BAD_INPUT, "{message}");
        assert_contains(&message, words);
        message
    }
}

/// Runs `work` as `RAYON_NUM_THREADS` would.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(work)
}
