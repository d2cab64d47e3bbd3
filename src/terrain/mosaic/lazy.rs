//! A raster's samples, which are decoded when they are first needed.

use std::sync::OnceLock;

/// Why they could not be.
#[derive(Clone)]
pub enum Fault {
    File(String),
    /// The machine failed, and the file may be sound.
    Cache(String),
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::File(cause)
    }
}

type Decoder<T> = Box<dyn Fn() -> Result<T, Fault> + Send + Sync>;

pub struct Lazy<T> {
    decode: Decoder<T>,
    value: OnceLock<Result<T, Fault>>,
}

impl<T> Lazy<T> {
    /// If it has been tried, and failed.
    pub fn fault(&self) -> Option<&Fault> {
        self.value.get()?.as_ref().err()
    }
}

impl<T: Send + Sync> Lazy<T> {
    pub fn new(decode: impl Fn() -> Result<T, Fault> + Send + Sync + 'static) -> Self {
        Self {
            decode: Box::new(decode),
            value: OnceLock::new(),
        }
    }

    /// `None` if there is a fault.
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.value.get_or_init(|| self.decode_apart()).as_ref().ok()
    }

    /// On threads of its own. One of the shared pool would take up other work while it waited for its helpers, and
    /// that work could ask for this same raster, and wait for ever.
    fn decode_apart(&self) -> Result<T, Fault> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        let pool = pool.build().map_err(|cause| Fault::Cache(cause.to_string()))?;
        let joined = std::thread::scope(|scope| scope.spawn(|| pool.install(&self.decode)).join());
        joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
