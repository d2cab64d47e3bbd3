//! What the tests inside the crate share.
