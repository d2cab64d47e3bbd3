//! Small assets, made in code.

use std::{
    f32::consts::{PI, TAU},
    io::Cursor,
};

use glam::Vec3;

pub fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let picture = image::RgbaImage::from_fn(width, height, |x, y| pixel(x, y).into());
    encode(picture.into(), image::ImageFormat::Png)
}

pub fn encode(picture: image::DynamicImage, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// By the documented mapping: u = 0.5 + atan2(z, x) / 2π and v = acos(y) / π.
pub fn panorama(format: image::ImageFormat, radiance: impl Fn(Vec3) -> [f32; 3]) -> Vec<u8> {
    let pixel = |x: u32, y: u32| {
        let azimuth = ((x as f32 + 0.5) / 256.0 - 0.5) * TAU;
        let polar = (y as f32 + 0.5) / 128.0 * PI;
        let direction = Vec3::new(azimuth.cos() * polar.sin(), polar.cos(), azimuth.sin() * polar.sin());
        radiance(direction).into()
    };
    encode(image::Rgb32FImage::from_fn(256, 128, pixel).into(), format)
}

/// 16-bit PCM, with the same signal in every channel.
pub fn wav(rate: u32, channels: u16, seconds: f64, signal: impl Fn(f64) -> f64) -> Vec<u8> {
    const FORMAT_CHUNK_BYTES: u32 = 16;
    const PCM: u16 = 1;
    const BITS: u16 = 16;
    /// From `WAVE` to the first sample.
    const HEADER_BYTES: u32 = 36;

    let mut data = Vec::new();
    for index in 0..(seconds * f64::from(rate)) as u32 {
        let sample = (signal(f64::from(index) / f64::from(rate)) * 32767.0) as i16;
        data.extend(sample.to_le_bytes().repeat(channels.into()));
    }
    let data_bytes = data.len() as u32;
    let block_bytes = channels * BITS / 8;
    [
        &b"RIFF"[..],
        &(HEADER_BYTES + data_bytes).to_le_bytes(),
        b"WAVEfmt ",
        &FORMAT_CHUNK_BYTES.to_le_bytes(),
        &PCM.to_le_bytes(),
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(block_bytes)).to_le_bytes(),
        &block_bytes.to_le_bytes(),
        &BITS.to_le_bytes(),
        b"data",
        &data_bytes.to_le_bytes(),
        &data,
    ]
    .concat()
}

/// A PDS3 product with an attached label. `image` and `more` go inside the IMAGE object and after it.
pub fn pds3([width, height]: [u32; 2], image: &str, more: &str, data: &[u8]) -> Vec<u8> {
    let label = format!(
        "PDS_VERSION_ID = PDS3\r\nRECORD_BYTES = 512\r\n^IMAGE = 3\r\nOBJECT = IMAGE\r\nLINES = {height}\r\n\
         LINE_SAMPLES = {width}\r\n{image}\r\nEND_OBJECT = IMAGE\r\n{more}\r\nEND\r\n"
    );
    [format!("{label:1024}").as_bytes(), data].concat()
}

/// A PDS3 map projection, with the first sample's centre so many metres east and north.
pub fn projection(spacing: f64, [east, north]: [f64; 2]) -> String {
    format!(
        "OBJECT = IMAGE_MAP_PROJECTION MAP_SCALE = {spacing} <METERS/PIXEL> \
         SAMPLE_PROJECTION_OFFSET = {} LINE_PROJECTION_OFFSET = {} END_OBJECT",
        -east / spacing,
        north / spacing
    )
}

/// A square elevation model as HiRISE stores it, with samples a metre apart. `height` takes x and z, and NaN is a hole.
pub fn elevation_model(side: u32, height: impl Fn(f32, f32) -> f32) -> Vec<u8> {
    const MISSING: u32 = 0xff7f_fffb;
    let middle = (side - 1) as f32 / 2.0;
    let mut data = Vec::new();
    for row in 0..side {
        for column in 0..side {
            let sample = height(column as f32 - middle, row as f32 - middle);
            let bits = if sample.is_nan() { MISSING } else { sample.to_bits() };
            data.extend(bits.to_le_bytes());
        }
    }
    let image = "SAMPLE_TYPE = PC_REAL SAMPLE_BITS = 32 MISSING_CONSTANT = 16#FF7FFFFB#";
    pds3([side; 2], image, &projection(1.0, [5000.0, 9000.0]), &data)
}

/// As `numpy.save` writes it. `kind` and `shape` are in Python.
pub fn npy(kind: &str, shape: &str, numbers: &[f32]) -> Vec<u8> {
    let header = format!(
        "{:117}\n",
        format!("{{'descr': {kind}, 'fortran_order': False, 'shape': {shape}, }}")
    );
    let mut file = [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
    ]
    .concat();
    file.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    file
}

/// Each limb's joints from the body outward, without `Left` or `Right`.
#[derive(Clone, Copy)]
pub struct JointNames {
    pub arm: [&'static str; 3],
    pub leg: [&'static str; 3],
}

pub const USUAL_JOINTS: JointNames = JointNames {
    arm: ["Arm", "ForeArm", "Hand"],
    leg: ["UpLeg", "Leg", "Foot"],
};

/// A BVH file, in inches and in a T pose. Over two seconds it squats with its feet still, facing +X from far off,
/// and bends its left elbow to a right angle.
pub fn capture(names: JointNames) -> String {
    let joint = |name: String, offset: [f64; 3], inner: String| {
        let [x, y, z] = offset;
        format!("JOINT {name}\n{{\nOFFSET {x} {y} {z}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inner}}}\n")
    };
    let end = || "End Site\n{\nOFFSET 0 0 4\n}\n".to_owned();
    let limb = |side: &str, names: [&str; 3], root: [f64; 3], bone: [f64; 3]| {
        let [upper, lower, tip] = names.map(|name| format!("{side}{name}"));
        joint(upper, root, joint(lower, bone, joint(tip, bone, end())))
    };
    let sides = [("Left", 1.0), ("Right", -1.0)];
    let arms = sides
        .map(|(side, x)| limb(side, names.arm, [7.0 * x, 8.0, 0.0], [11.0 * x, 0.0, 0.0]))
        .concat();
    let legs = sides
        .map(|(side, x)| limb(side, names.leg, [4.0 * x, 0.0, 0.0], [0.0, -20.0, 0.0]))
        .concat();
    let trunk = joint(
        "Chest".into(),
        [0.0, 10.0, 0.0],
        joint("Head".into(), [0.0, 14.0, 0.0], end()) + &arms,
    );
    let frame = |frame: u32| {
        let bend = f64::from(frame) * 2.0;
        let height = 3.0 + 40.0 * bend.to_radians().cos();
        let leg = format!("0 {} 0 0 {} 0 0 {} 0", -bend, 2.0 * bend, -bend);
        format!(
            "500 {height} -300 0 0 90 0 0 0 0 0 0 0 0 0 0 0 {} 0 0 0 {}{leg} {leg}\n",
            -2.25 * bend,
            "0 ".repeat(9)
        )
    };
    format!(
        "HIERARCHY\nROOT Hips\n{{\nOFFSET 9 9 9\n\
         CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n\
         {trunk}{legs}}}\nMOTION\nFrames: 21\nFrame Time: 0.1\n{}",
        (0..21).map(frame).collect::<String>()
    )
}
