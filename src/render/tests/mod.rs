//! Tests of this layer through whole timelines.
