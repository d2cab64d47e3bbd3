//! Where the sun stands over a body at a date. It is the geometric sun, which no air has lifted.

use glam::DVec2;

use super::body::Body;

/// The epoch J2000, in seconds after 1970.
const J2000: f64 = 946_728_000.0;
const DAY: f64 = 86_400.0;
const CENTURY_DAYS: f64 = 36_525.0;

/// How many seconds Terrestrial Time is ahead of UTC, by years after 2000. A second turns a planet by 0.004°.
const TIME_OFFSETS: [DVec2; 4] = [
    DVec2::new(-28.0, 42.184),
    DVec2::new(-1.0, 64.184),
    DVec2::new(6.0, 64.184),
    DVec2::new(17.0, 69.184),
];

pub struct Subsolar {
    /// Where the sun is overhead.
    pub lon_lat: DVec2,
    /// In astronomical units.
    pub distance: f64,
}

/// `date` is in seconds after 1970, in UTC.
pub fn subsolar_point(body: Body, date: f64) -> Subsolar {
    let utc_days = (date - J2000) / DAY;
    let days = utc_days + time_offset(utc_days * 100.0 / CENTURY_DAYS) / DAY;
    match body {
        Body::Earth => over_earth(days, utc_days),
        Body::Mars => over_mars(days),
        Body::Moon => over_moon(days),
    }
}

fn time_offset(years: f64) -> f64 {
    let rise =
        |pair: &[DVec2]| ((years - pair[0].x) / (pair[1].x - pair[0].x)).clamp(0.0, 1.0) * (pair[1].y - pair[0].y);
    TIME_OFFSETS[0].y + TIME_OFFSETS.windows(2).map(rise).sum::<f64>()
}

/// The sun from the Earth, to 0.01° (Meeus, Astronomical Algorithms, chapter 25).
struct Ecliptic {
    longitude: f64,
    distance: f64,
    /// The longitude of the Moon's ascending node.
    node: f64,
}

impl Ecliptic {
    fn new(centuries: f64) -> Self {
        const ABERRATION: f64 = 0.00569;
        let mean_longitude = 280.46646 + 36_000.769_83 * centuries;
        let anomaly = 357.52911 + 35_999.050_29 * centuries;
        let centre = (1.914602 - 0.004817 * centuries) * sin(anomaly)
            + 0.019993 * sin(2.0 * anomaly)
            + 0.000289 * sin(3.0 * anomaly);
        Self {
            longitude: mean_longitude + centre - ABERRATION,
            distance: 1.00014 - 0.01671 * cos(anomaly),
            node: 125.04452 - 1934.136261 * centuries,
        }
    }
}

/// Nutation moves the sun and the sidereal time alike, and is left out of both.
fn over_earth(days: f64, utc_days: f64) -> Subsolar {
    let centuries = days / CENTURY_DAYS;
    let sun = Ecliptic::new(centuries);
    let obliquity = 23.439291 - 0.013004 * centuries + 0.00256 * cos(sun.node);
    let right_ascension = atan2(cos(obliquity) * sin(sun.longitude), cos(sun.longitude));
    let sidereal_time = 280.460_618_37 + 360.985_647_366_29 * utc_days;
    Subsolar {
        lon_lat: DVec2::new(
            right_ascension - sidereal_time,
            asin(sin(obliquity) * sin(sun.longitude)),
        ),
        distance: sun.distance,
    }
}

/// The Mars24 algorithm (Allison and McEwen, 2000).
fn over_mars(days: f64) -> Subsolar {
    // The other planets' pulls: an amplitude, a period in years and a phase.
    const PERTURBERS: [[f64; 3]; 7] = [
        [0.0071, 2.2353, 49.409],
        [0.0057, 2.7543, 168.173],
        [0.0039, 1.1177, 191.837],
        [0.0037, 15.7866, 21.736],
        [0.0021, 2.1354, 15.704],
        [0.0020, 2.4694, 95.528],
        [0.0018, 32.8493, 49.095],
    ];
    let anomaly = 19.3871 + 0.524_020_73 * days;
    let pull = |[amplitude, period, phase]: [f64; 3]| amplitude * cos(0.985626 * days / period + phase);
    let harmonics = [10.691 + 3e-7 * days, 0.623, 0.050, 0.005, 0.0005];
    let harmonic = |(order, amplitude): (i32, f64)| amplitude * sin(f64::from(order) * anomaly);
    let centre = (1..)
        .zip(harmonics)
        .map(harmonic)
        .chain(PERTURBERS.map(pull))
        .sum::<f64>();
    let season = 270.3871 + 0.524_038_496 * days + centre;
    let equation_of_time = 2.861 * sin(2.0 * season) - 0.071 * sin(4.0 * season) + 0.002 * sin(6.0 * season) - centre;
    let sols = (days - 4.5) / 1.027_491_251_7 - 0.000_962_6;
    let west = 360.0 * sols + equation_of_time + 180.0;
    Subsolar {
        lon_lat: DVec2::new(-west, asin(0.42565 * sin(season)) + 0.25 * sin(season)),
        distance: 1.523_679_34 * (1.00436 - 0.09309 * cos(anomaly) - 0.004336 * cos(2.0 * anomaly)),
    }
}

/// Meeus, chapter 53, without the physical libration, which is under 0.05°.
fn over_moon(days: f64) -> Subsolar {
    const INCLINATION: f64 = 1.54242;
    // The Moon's distance over the sun's.
    const PARALLAX: f64 = 0.00257;
    let centuries = days / CENTURY_DAYS;
    let sun = Ecliptic::new(centuries);
    let from_node = 93.272_095 + 483_202.017_523_3 * centuries;
    let anomaly = 134.963_396_4 + 477_198.867_505_5 * centuries;
    let moon_longitude = from_node + sun.node + 6.289 * sin(anomaly);
    let heliocentric = sun.longitude + 180.0 + PARALLAX.to_degrees() * sin(sun.longitude - moon_longitude);
    let angle = heliocentric - sun.node;
    let lon = atan2(sin(angle) * cos(INCLINATION), cos(angle)) - from_node;
    Subsolar {
        lon_lat: DVec2::new(lon, asin(-sin(angle) * sin(INCLINATION))),
        distance: sun.distance,
    }
}

fn sin(degrees: f64) -> f64 {
    libm::sin(degrees.to_radians())
}

fn cos(degrees: f64) -> f64 {
    libm::cos(degrees.to_radians())
}

fn asin(sine: f64) -> f64 {
    libm::asin(sine).to_degrees()
}

fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x).to_degrees()
}
