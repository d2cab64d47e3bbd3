//! `.cube` LUTs: Adobe's Cube LUT Specification 1.0, and Resolve's files that put a 1D shaper before a 3D table.

use std::path::Path;

use glam::Vec3;

use super::{AssetReader, Result, words};
use crate::snapshot::lut::{Lut, LutTable};

/// The specification's.
const MAX_CURVE_SIZE: u32 = 65_536;
const MAX_CUBE_SIZE: u32 = 256;

/// Far above any signal, and low enough that interpolating stays finite.
const MAX_VALUE: f64 = 1e30;

#[derive(Clone, Copy)]
struct Header {
    size: Option<u32>,
    domain: [Vec3; 2],
}

pub fn load(path: &Path, reader: &AssetReader) -> Result<Lut> {
    parse(reader.text(path)?)
}

pub fn parse(text: String) -> Result<Lut> {
    let mut headers = [Header {
        size: None,
        domain: [Vec3::ZERO, Vec3::ONE],
    }; 2];
    let mut entries = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let line = line.split('#').next().unwrap_or_default().trim();
        read_line(line, &mut headers, &mut entries).map_err(|cause| format!("on line {number}, {cause}"))?;
    }
    let [curves, cube] = headers;
    let curve_rows = curves.size.unwrap_or(0) as usize;
    let rows = curve_rows + cube.size.unwrap_or(0).pow(3) as usize;
    if rows == 0 {
        return Err("it has no `LUT_3D_SIZE` or `LUT_1D_SIZE`, so it is not a .cube LUT".into());
    }
    if entries.len() != rows {
        return Err(format!("its size calls for {rows} rows, and it has {}", entries.len()));
    }
    if headers
        .iter()
        .any(|header| header.domain[0].cmpge(header.domain[1]).any())
    {
        return Err("its domain must run from a lower number to a higher".into());
    }
    let table = |header: Header, entries: &[Vec3]| {
        Some(LutTable {
            size: header.size?,
            domain: header.domain,
            entries: entries.into(),
        })
    };
    Ok(Lut {
        curves: table(curves, &entries[..curve_rows]),
        cube: table(cube, &entries[curve_rows..]),
        digest: blake3::hash(text.as_bytes()).to_hex()[..32].into(),
        text,
    })
}

fn read_line(line: &str, [curves, cube]: &mut [Header; 2], entries: &mut Vec<Vec3>) -> Result<()> {
    let (keyword, rest) = words::split_keyword(line);
    let range = || Ok::<[Vec3; 2], String>(numbers::<2>(rest)?.map(Vec3::splat));
    match keyword.as_str() {
        // Resolve's hints of video levels describe the footage, which here is always full range.
        "" | "title" | "lut_in_video_range" | "lut_out_video_range" => {}
        "lut_1d_size" => curves.size = Some(size(rest, MAX_CURVE_SIZE)?),
        "lut_3d_size" => cube.size = Some(size(rest, MAX_CUBE_SIZE)?),
        "lut_1d_input_range" => curves.domain = range()?,
        "lut_3d_input_range" => cube.domain = range()?,
        "domain_min" | "domain_max" => {
            let end = usize::from(keyword == "domain_max");
            curves.domain[end] = numbers(rest)?.into();
            cube.domain[end] = curves.domain[end];
        }
        _ => entries.push(numbers(line)?.into()),
    }
    Ok(())
}

fn size(text: &str, max: u32) -> Result<u32> {
    let size = text.trim().parse().ok().filter(|size| (2..=max).contains(size));
    size.ok_or_else(|| format!("the size must be from 2 to {max}"))
}

fn numbers<const COUNT: usize>(text: &str) -> Result<[f32; COUNT]> {
    let numbers: [f64; COUNT] = words::numbers(text)?
        .try_into()
        .map_err(|found: Vec<f64>| format!("expected {COUNT} numbers, found {}", found.len()))?;
    Ok(numbers.map(|number| number.clamp(-MAX_VALUE, MAX_VALUE) as f32))
}
