//! Runs a library that may panic on a damaged file, so that the panic is only that file's error.

use std::{panic, sync::Once, thread};

const THREAD_NAME: &str = "contained";

/// The error is the panic's message, which is not printed.
pub fn run<T: Send>(stack_bytes: usize, work: impl FnOnce() -> T + Send) -> Result<T, String> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if thread::current().name() != Some(THREAD_NAME) {
                print(info);
            }
        }));
    });
    thread::scope(|scope| {
        let builder = thread::Builder::new().name(THREAD_NAME.into()).stack_size(stack_bytes);
        let handle = builder.spawn_scoped(scope, work).map_err(|cause| cause.to_string())?;
        handle.join().map_err(|payload| {
            let fixed = payload.downcast_ref::<&str>().map(|message| message.to_string());
            fixed.or(payload.downcast_ref::<String>().cloned()).unwrap_or_default()
        })
    })
}
