//! Rendered frames, and measures of them.

use std::{collections::HashMap, io::Cursor, path::Path};

use exr::prelude::{AttributeValue, ReadChannels, ReadLayers};
use glam::Vec4;
use serde_json::Value;

#[derive(PartialEq)]
pub struct Picture(pub image::Rgba32FImage);

/// Of the green channel, along the picture's x axis.
#[derive(Clone, Copy)]
pub struct Moments {
    /// For white on black, the area in pixels.
    pub total: f64,
    /// In pixels from the left edge.
    pub centroid: f64,
    pub variance: f64,
}

impl Picture {
    pub fn open(path: &Path) -> Self {
        Self(image::open(path).unwrap().into_rgba32f())
    }

    pub fn decode(file: &[u8]) -> Self {
        Self(image::load_from_memory(file).unwrap().into_rgba32f())
    }

    pub fn at(&self, x: u32, y: u32) -> Vec4 {
        self.0.get_pixel(x, y).0.into()
    }

    pub fn centre(&self) -> Vec4 {
        self.at(self.0.width() / 2, self.0.height() / 2)
    }

    pub fn mean(&self) -> Vec4 {
        self.pixels().sum::<Vec4>() / self.pixels().count() as f32
    }

    pub fn pixels(&self) -> impl Iterator<Item = Vec4> {
        self.0.pixels().map(|pixel| pixel.0.into())
    }

    /// The mean absolute difference, over all pixels and the three colours.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        let pairs = self.pixels().zip(other.pixels());
        let sum: f32 = pairs.map(|(a, b)| (a - b).truncate().abs().element_sum()).sum();
        f64::from(sum) / 3.0 / self.pixels().count() as f64
    }

    /// The green channel of one row.
    pub fn row(&self, y: u32) -> Vec<f64> {
        (0..self.0.width()).map(|x| self.at(x, y).y.into()).collect()
    }

    pub fn moments(&self) -> Moments {
        let raw_moment = |power: i32| -> f64 {
            let pixels = self.0.enumerate_pixels();
            pixels
                .map(|(x, _, pixel)| f64::from(pixel[1]) * (f64::from(x) + 0.5).powi(power))
                .sum()
        };
        let total = raw_moment(0);
        let centroid = raw_moment(1) / total;
        let variance = raw_moment(2) / total - centroid.powi(2);
        Moments {
            total,
            centroid,
            variance,
        }
    }

    /// Every pixel's green is within `tolerance` of `expected`.
    #[track_caller]
    pub fn assert_uniform(&self, expected: f64, tolerance: f64) {
        for pixel in self.pixels() {
            super::assert_near(pixel.y, expected, tolerance);
        }
    }
}

/// Every channel of an EXR frame.
pub struct Layers {
    width: usize,
    pub channels: HashMap<String, Vec<f32>>,
    /// The Cryptomatte's ids by name, or null where it has none.
    pub manifest: Value,
}

impl Layers {
    /// Cryptomatte keys a layer's metadata by a hash of its name, which is `CryptoObject`.
    const MANIFEST_KEY: &[u8] = b"cryptomatte/3ae39a5/manifest";

    pub fn decode(file: &[u8]) -> Self {
        let reader = exr::prelude::read()
            .no_deep_data()
            .largest_resolution_level()
            .all_channels()
            .first_valid_layer()
            .all_attributes();
        let layer = reader.from_buffered(Cursor::new(file)).unwrap().layer_data;
        let manifest = match layer.attributes.other.get(Self::MANIFEST_KEY) {
            Some(AttributeValue::Text(text)) => serde_json::from_slice(text.as_slice()).unwrap(),
            _ => Value::Null,
        };
        let mut channels = HashMap::new();
        for channel in &layer.channel_data.list {
            channels.insert(channel.name.to_string(), channel.sample_data.values_as_f32().collect());
        }
        Self {
            width: layer.size.width(),
            channels,
            manifest,
        }
    }

    pub fn at(&self, channel: &str, x: usize, y: usize) -> f32 {
        self.channels[channel][y * self.width + x]
    }
}
