//! Curves that fit scene light into a display's range. Each takes and gives linear BT.709.

use glam::{Mat3, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToneMap {
    Agx,
    Neutral,
    Aces,
    None,
}

impl ToneMap {
    pub fn apply(self, light: Vec3) -> Vec3 {
        // Every curve is white long before this, and squares of it stay finite.
        let light = light.min(Vec3::splat(1e12));
        match self {
            Self::Agx => agx(light),
            Self::Neutral => neutral(light),
            Self::Aces => aces(light),
            Self::None => light,
        }
    }
}

fn from_rows(rows: [[f32; 3]; 3]) -> Mat3 {
    Mat3::from_cols_array_2d(&rows).transpose()
}

/// Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its contrast curve. Drawing the primaries in toward
/// grey first makes bright colours fade to white, as on film, without a shift of hue.
fn agx(light: Vec3) -> Vec3 {
    // The log encoding runs from 10 stops below middle grey, which is log2(0.18) - 10, to 6.5 stops above it.
    const MIN_STOP: f32 = -12.473_93;
    const STOPS: f32 = 16.5;
    // Coefficients, from that of x⁶ down.
    const CONTRAST_CURVE: [f32; 7] = [15.5, -40.14, 31.96, -6.868, 0.4298, 0.1191, -0.00232];
    const DISPLAY_GAMMA: f32 = 2.2;
    let inset = from_rows([
        [0.842_479, 0.078_433_6, 0.079_223_7],
        [0.042_328_2, 0.878_468_6, 0.079_166_1],
        [0.042_375_7, 0.078_433_6, 0.879_143],
    ]);
    let outset = from_rows([
        [1.196_879, -0.098_020_9, -0.099_029_7],
        [-0.052_896_9, 1.151_903_1, -0.098_961_2],
        [-0.052_971_6, -0.098_043_5, 1.151_073_7],
    ]);
    let stops = (inset * light).max(Vec3::splat(1e-10)).map(f32::log2);
    let log_encoded = ((stops - MIN_STOP) / STOPS).clamp(Vec3::ZERO, Vec3::ONE);
    let signal = CONTRAST_CURVE
        .into_iter()
        .fold(Vec3::ZERO, |sum, coefficient| sum * log_encoded + coefficient);
    (outset * signal).max(Vec3::ZERO).powf(DISPLAY_GAMMA)
}

/// Khronos PBR Neutral, which shows base colours as they are up to a brightness of 0.8. The constants are its
/// specification's.
fn neutral(light: Vec3) -> Vec3 {
    // A dielectric's reflectance head-on. It is taken off, so that a glossy surface shows its base colour.
    const F0: f32 = 0.04;
    const KNEE: f32 = 0.8 - F0;
    const DESATURATION: f32 = 0.15;
    let darkest = light.min_element();
    let offset = if darkest < 2.0 * F0 {
        darkest - darkest * darkest / (4.0 * F0)
    } else {
        F0
    };
    let color = light - offset;
    let peak = color.max_element();
    if peak <= KNEE {
        return color;
    }
    let compressed_peak = 1.0 - (1.0 - KNEE).powi(2) / (peak + 1.0 - 2.0 * KNEE);
    let compressed = color * compressed_peak / peak;
    let saturation = 1.0 / (DESATURATION * (peak - compressed_peak) + 1.0);
    Vec3::splat(compressed_peak).lerp(compressed, saturation)
}

/// Stephen Hill's fit to the ACES 1 reference rendering and sRGB output transforms.
fn aces(light: Vec3) -> Vec3 {
    // These go between BT.709 and ACES's AP1 primaries, with each transform's change of saturation folded in.
    let input_matrix = from_rows([
        [0.59719, 0.35458, 0.04823],
        [0.076, 0.90834, 0.01566],
        [0.0284, 0.13383, 0.83777],
    ]);
    let output_matrix = from_rows([
        [1.60475, -0.53108, -0.07367],
        [-0.10208, 1.10813, -0.00605],
        [-0.00327, -0.07276, 1.07602],
    ]);
    let ap1 = input_matrix * light;
    let numerator = ap1 * (ap1 + 0.024_578_6) - 0.000_090_537;
    let denominator = ap1 * (0.983_729 * ap1 + 0.432_951) + 0.238_081;
    output_matrix * (numerator / denominator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greys_stay_grey_and_rise_from_black_to_white() {
        for map in [ToneMap::Agx, ToneMap::Neutral, ToneMap::Aces] {
            let shown = |light: f32| map.apply(Vec3::splat(light)).clamp(Vec3::ZERO, Vec3::ONE);
            let ramp: Vec<Vec3> = (-60..30).map(|step| shown((step as f32 / 4.0).exp2())).collect();
            assert!(ramp.windows(2).all(|pair| pair[1].y >= pair[0].y), "{map:?}");
            assert!(
                ramp.iter().all(|grey| grey.max_element() - grey.min_element() < 1e-3),
                "{map:?}"
            );
            assert!(shown(0.0) == Vec3::ZERO && shown(1e30).y > 0.99, "{map:?}");
        }
    }

    #[test]
    fn each_meets_its_published_anchor() {
        // AgX puts middle grey at half the signal, ACES at a tenth of the peak, and Neutral takes off the 4% gloss.
        assert!((ToneMap::Agx.apply(Vec3::splat(0.18)).y.powf(1.0 / 2.2) - 0.5).abs() < 0.005);
        assert!((ToneMap::Aces.apply(Vec3::splat(0.18)).y - 0.104).abs() < 0.005);
        assert!(
            ToneMap::Neutral
                .apply(Vec3::new(0.74, 0.34, 0.14))
                .abs_diff_eq(Vec3::new(0.7, 0.3, 0.1), 1e-6)
        );
    }
}
