//! IES LM-63 photometric files: how a lamp's intensity varies with direction.

use std::path::Path;

use glam::UVec2;

use super::{AssetReader, Result, words};
use crate::{base::picture::Grid, snapshot::Profile};

/// In each direction. Real files have a few hundred at most.
const MAX_ANGLES: usize = 10_000;

/// The photometric type whose poles are straight down and up, which nearly all building lights have.
const TYPE_C: f64 = 1.0;

pub fn load(path: &Path, reader: &AssetReader) -> Result<Profile> {
    let web = Web::parse(&reader.text(path)?)?;
    let degrees_per_texel = UVec2::new(180, 360).as_dvec2() / (Profile::SIZE - 1).as_dvec2();
    let candela = Grid::from_fn(Profile::SIZE, |x, y| {
        web.candela(f64::from(x) * degrees_per_texel.x, f64::from(y) * degrees_per_texel.y) as f32
    });
    Profile::new(candela).ok_or_else(|| "it gives no light in any direction".into())
}

/// The measurements. Angles are in degrees, and ascend.
struct Web {
    /// From straight down.
    vertical: Vec<f64>,
    horizontal: Vec<f64>,
    /// A row for each horizontal angle.
    candela: Vec<f64>,
}

/// The numbers after the `TILT` line, which may be broken into lines anywhere.
struct Numbers<'a>(Box<dyn Iterator<Item = (usize, &'a str)> + 'a>);

impl Numbers<'_> {
    fn take(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        for (line, word) in self.0.by_ref().take(count) {
            numbers.push(words::number(word).map_err(|cause| format!("on line {line}, among {what}, {cause}"))?);
        }
        if numbers.len() < count {
            let found = numbers.len();
            return Err(format!("it ends after {found} of the {count} numbers of {what}"));
        }
        Ok(numbers)
    }

    fn angles(&mut self, count: f64, what: &str, max: f64) -> Result<Vec<f64>> {
        let angles = self.take(checked_count(count, what)?, what)?;
        if !angles.is_sorted() || angles.iter().any(|angle| !(0.0..=max).contains(angle)) {
            return Err(format!("{what} must ascend, between 0 and {max} degrees"));
        }
        Ok(angles)
    }
}

fn checked_count(count: f64, what: &str) -> Result<usize> {
    if count.fract() != 0.0 || !(1.0..=MAX_ANGLES as f64).contains(&count) {
        return Err(format!(
            "the count of {what} is {count}, and must be from 1 to {MAX_ANGLES}"
        ));
    }
    Ok(count as usize)
}

impl Web {
    fn parse(text: &str) -> Result<Self> {
        let mut lines = (1..).zip(text.lines());
        let tilt_of = |(_, line): (usize, &str)| {
            let (key, value) = line.split_once('=')?;
            let is_tilt = key.trim().eq_ignore_ascii_case("TILT");
            is_tilt.then(|| value.trim().eq_ignore_ascii_case("INCLUDE"))
        };
        let includes_tilt = lines.find_map(tilt_of);
        let includes_tilt = includes_tilt.ok_or("it has no `TILT=` line, so it is not an IES file")?;
        let words = lines.flat_map(|(number, line)| {
            let words = line.split(|letter: char| letter.is_whitespace() || letter == ',');
            words.filter(|word| !word.is_empty()).map(move |word| (number, word))
        });
        let mut numbers = Numbers(Box::new(words));
        if includes_tilt {
            // Tilting scales a lamp's whole output, which the timeline's `intensity` replaces.
            let pairs = checked_count(numbers.take(2, "the tilt table")?[1], "tilt angles")?;
            numbers.take(2 * pairs, "the tilt table")?;
        }

        let header = numbers.take(13, "the header")?;
        if header[5] != TYPE_C {
            let found = header[5];
            return Err(format!(
                "its photometric type is {found}, and only type C (1) is supported"
            ));
        }
        let vertical = numbers.angles(header[3], "the vertical angles", 180.0)?;
        let horizontal = numbers.angles(header[4], "the horizontal angles", 360.0)?;
        let candela = numbers.take(vertical.len() * horizontal.len(), "the candela values")?;
        if let Some((line, _)) = numbers.0.find(|(_, word)| word.parse::<f64>().is_ok()) {
            return Err(format!(
                "on line {line}, it has more numbers than its header says; are there decimal commas?"
            ));
        }
        Ok(Self {
            vertical,
            horizontal,
            candela,
        })
    }

    fn candela(&self, vertical: f64, horizontal: f64) -> f64 {
        let count = self.vertical.len();
        if vertical < self.vertical[0] || vertical > self.vertical[count - 1] {
            return 0.0;
        }
        let in_row = |row: usize| interpolate(&self.vertical, vertical, |index| self.candela[row * count + index]);
        let horizontal = self.folded(horizontal);
        let last = self.horizontal.len() - 1;
        if horizontal > self.horizontal[last] {
            // It goes all the way round, and leaves out 360.
            let share = (horizontal - self.horizontal[last]) / (360.0 - self.horizontal[last]);
            return in_row(last) * (1.0 - share) + in_row(0) * share;
        }
        interpolate(&self.horizontal, horizontal, in_row)
    }

    /// The first and the last horizontal angle say which symmetry fills in the rest.
    fn folded(&self, angle: f64) -> f64 {
        let in_half = 180.0 - (180.0 - angle).abs();
        match self.horizontal[..] {
            [only] => only,
            [90.0, .., 270.0] if angle < 90.0 => 180.0 - angle,
            [90.0, .., 270.0] if angle > 270.0 => 540.0 - angle,
            [.., 90.0] => 90.0 - (90.0 - in_half).abs(),
            [.., 180.0] => in_half,
            _ => angle,
        }
    }
}

/// Linearly, between the values at the two nearest of `angles`.
fn interpolate(angles: &[f64], angle: f64, value: impl Fn(usize) -> f64) -> f64 {
    let after = angles.partition_point(|&each| each < angle).min(angles.len() - 1);
    let Some(before) = after.checked_sub(1) else {
        return value(0);
    };
    let share = (angle - angles[before]) / (angles[after] - angles[before]);
    value(before) * (1.0 - share) + value(after) * share
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(horizontal: &[u32], rows: &str) -> String {
        let angles: Vec<String> = horizontal.iter().map(u32::to_string).collect();
        format!(
            "IESNA:LM-63-2002\n[TEST] none\nTILT=NONE\n1 1000 1 2 {} 1 2 0 0 0\n1 1 10\n0 90\n{}\n{rows}\n",
            angles.len(),
            angles.join(" ")
        )
    }

    fn around(text: &str) -> Vec<f64> {
        let web = Web::parse(text).unwrap();
        (0..8)
            .map(|eighth| web.candela(90.0, f64::from(eighth) * 45.0))
            .collect()
    }

    #[test]
    fn each_symmetry_of_the_standard_fills_the_circle() {
        assert_eq!(around(&file(&[0], "9 4")), [4.0; 8]);
        assert_eq!(around(&file(&[0, 90], "9 0 9 2")), [0., 1., 2., 1., 0., 1., 2., 1.]);
        assert_eq!(around(&file(&[0, 180], "9 0 9 4")), [0., 1., 2., 3., 4., 3., 2., 1.]);
        assert_eq!(around(&file(&[90, 270], "9 0 9 4")), [2., 1., 0., 1., 2., 3., 4., 3.]);
        assert_eq!(around(&file(&[0, 360], "9 0 9 8")), [0., 1., 2., 3., 4., 5., 6., 7.]);
        assert_eq!(around(&file(&[0, 270], "9 0 9 6")), [0., 1., 2., 3., 4., 5., 6., 3.]);
    }

    #[test]
    fn it_is_dark_past_its_last_vertical_angle() {
        let web = Web::parse(&file(&[0], "10 4")).unwrap();
        assert_eq!([0.0, 45.0, 91.0].map(|angle| web.candela(angle, 0.0)), [10.0, 7.0, 0.0]);
    }

    #[test]
    fn commas_case_and_a_tilt_table_change_nothing() {
        let clean = file(&[0, 90], "9 0\n9 2");
        let tilted = clean.replace("TILT=NONE", "TILT=INCLUDE\n1\n2\n0 90\n1 0.9");
        for text in [
            clean.replace(' ', ", "),
            clean.to_lowercase(),
            tilted,
            format!("{clean}END\u{1a}"),
        ] {
            assert_eq!(around(&text), around(&clean), "{text}");
        }
    }

    #[test]
    fn a_wrong_file_is_told_what_is_wrong_and_where() {
        let clean = file(&[0], "9 4");
        for (text, words) in [
            ("hello".into(), "no `TILT=`"),
            (clean.replace("9 4", "9"), "1 of the 2 numbers of the candela"),
            (clean.replace("9 4", "9 x"), "on line 8"),
            (clean.replace("9 4", "9,5 4,5"), "decimal commas"),
            (clean.replace("0 90", "90 0"), "must ascend"),
            (clean.replace("2 1 1 2", "2 1 2 2"), "type C"),
            (clean.replace("1 2 1 1", "1 2e9 1 1"), "from 1 to"),
        ] {
            let error = Web::parse(&text).err().unwrap();
            assert!(error.contains(words), "{error}");
        }
    }
}
