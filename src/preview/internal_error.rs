//! Turns a panic into a message, so that a bug costs the user neither the window nor their unsaved edits.

use std::panic::{self, AssertUnwindSafe};

/// Runs `work`, and returns the message to show if it panics. The panic is still printed to stderr, with its place.
///
/// The caller must discard whatever `work` may have left half changed.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        // `panic!` gives a `&str` for a literal message, and a `String` for a formatted one.
        let literal = payload.downcast_ref::<&str>().copied();
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let message = literal.or(formatted).unwrap_or("a panic with no message");
        format!("internal error in rushes: {message}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_keeps_its_message() {
        let message_of = |work: fn()| catch(work).unwrap_err();
        assert_eq!(message_of(|| panic!("literal")), "internal error in rushes: literal");
        assert_eq!(
            message_of(|| panic::panic_any(String::from("owned"))),
            "internal error in rushes: owned"
        );
        assert_eq!(
            message_of(|| panic::panic_any(7)),
            "internal error in rushes: a panic with no message"
        );
        assert_eq!(catch(|| 7), Ok(7));
    }
}
