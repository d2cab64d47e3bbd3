//! Rasters as GDAL writes them, against what GDAL reads back.

use std::process::Command;

use glam::DVec2;
use serde_json::Value;

use crate::{
    import::{AssetReader, raster::Raster},
    testing::{fixtures::png, *},
};

fn gdal(studio: &Studio, line: &str) -> String {
    let words = shlex::split(line).unwrap();
    let mut command = Command::new(&words[0]);
    let output = command.args(&words[1..]).current_dir(studio.folder()).output();
    let output = output.expect("GDAL's programs are installed");
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Its sides are no multiple of a tile's, and its corner is black and transparent.
fn with_source() -> Studio {
    let studio = Studio::empty();
    let pixel = |x: u32, y: u32| match (x, y) {
        (..32, ..32) => [0; 4],
        _ => [(3 * x + y) as u8, (250 - 2 * y) as u8, (x + 40) as u8, 255],
    };
    studio.write("source.png", png(70, 45, pixel));
    studio
}

/// Compares every sample of the first `bands`, and whether it has data.
fn assert_reads_as_gdal_does(studio: &Studio, flags: &str, bands: usize, tolerance: f64) {
    assert_file_agrees(studio, "a.tif", flags, bands, tolerance);
}

fn assert_file_agrees(studio: &Studio, name: &str, flags: &str, bands: usize, tolerance: f64) {
    let _ = std::fs::remove_file(studio.path("a.tif.msk"));
    gdal(studio, &format!("gdal_translate -q {flags} source.png {name}"));
    let selected: String = (1..=bands).map(|band| format!("-b {band} ")).collect();
    let plain = "-of ENVI -ot Float64 -co INTERLEAVE=BSQ -mask none";
    gdal(
        studio,
        &format!("gdal_translate -q {plain} {selected} -b mask {name} expected.raw"),
    );
    let expected: Vec<f64> = bytemuck::pod_collect_to_vec(&studio.read("expected.raw"));
    let planes: Vec<&[f64]> = expected.chunks(70 * 45).collect();

    let mut found = Vec::new();
    let raster = Raster::open(&studio.path(name), &AssetReader::default());
    let read = raster.and_then(|raster| {
        raster.read(bands, |row| {
            found.extend_from_slice(row);
            Ok(())
        })
    });
    assert_eq!(read, Ok(()), "{flags}");
    assert_eq!(found.len(), 70 * 45 * bands);
    for (index, value) in found.into_iter().enumerate() {
        let pixel = index / bands;
        let expected = planes[index % bands][pixel];
        let agrees = if planes[bands][pixel] == 0.0 {
            value.is_nan()
        } else {
            (value - expected).abs() <= tolerance
        };
        assert!(agrees, "{flags}: pixel {pixel} is {value}, not {expected}");
    }
}

const TILED: &str = "-co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=32";
const RGB: &str = "-b 1 -b 2 -b 3 -mask none";

#[test]
fn heights_of_every_type_and_compression_agree() {
    let studio = with_source();
    let compressions = [
        "NONE",
        "LZW",
        "DEFLATE",
        "PACKBITS",
        "ZSTD",
        "LZMA",
        "LERC",
        "LERC_DEFLATE",
        "LERC_ZSTD",
    ];
    let types = [
        "-ot Byte",
        "-ot UInt16 -scale 0 255 0 60000 -co PREDICTOR=2",
        "-ot Int16 -scale 0 255 -9000 9000 -co ENDIANNESS=BIG -co PREDICTOR=2",
        "-ot UInt32 -scale 0 255 0 4e9 -co BIGTIFF=YES",
        "-ot Int32 -scale 0 255 -2e9 2e9 -a_nodata -2e9",
        "-ot Float32 -scale 0 255 -1.5 977 -co PREDICTOR=3",
        "-ot Float64 -scale 0 255 -1.5 977 -co PREDICTOR=2",
    ];
    for (row, compression) in compressions.into_iter().enumerate() {
        // Each compression meets a third of the types, and each type meets several compressions.
        for (column, kind) in types.into_iter().enumerate().skip(row % 3).step_by(3) {
            let layout = if column % 2 == 0 { TILED } else { "-co BLOCKYSIZE=7" };
            assert_reads_as_gdal_does(
                &studio,
                &format!("-b 1 -mask none {kind} {layout} -co COMPRESS={compression}"),
                1,
                0.0,
            );
        }
    }
    for flags in [
        "-co NBITS=1 -scale 0 255 0 1",
        "-ot UInt16 -co NBITS=12",
        "-ot Float32 -co NBITS=16",
    ] {
        assert_reads_as_gdal_does(&studio, &format!("-b 1 -mask none {flags}"), 1, 0.0);
    }
}

#[test]
fn sparse_tiles_and_masks_agree() {
    let studio = with_source();
    for flags in [
        format!("-mask none {TILED} -co SPARSE_OK=YES -a_nodata 0"),
        format!("-mask none {TILED} -co SPARSE_OK=YES"),
        "-mask 4 --config GDAL_TIFF_INTERNAL_MASK YES".into(),
        "-mask 4 --config GDAL_TIFF_INTERNAL_MASK NO".into(),
        "-mask 4 -of COG -co BLOCKSIZE=16".into(),
    ] {
        assert_reads_as_gdal_does(&studio, &format!("-b 1 {flags}"), 1, 0.0);
    }
}

#[test]
fn colour_images_agree() {
    let studio = with_source();
    let infrared = "-b 1 -b 2 -b 3 -b 1 -mask none -co PHOTOMETRIC=RGB -co ALPHA=UNSPECIFIED";
    // Decoders of lossy formats round and upsample in their own ways.
    for (flags, tolerance) in [
        (format!("{RGB} -co INTERLEAVE=BAND {TILED} -co COMPRESS=LZW"), 0.0),
        (format!("{RGB} -co COMPRESS=DEFLATE -co PREDICTOR=2 -ot UInt16"), 0.0),
        (format!("{RGB} -co COMPRESS=JPEG"), 2.0),
        (format!("{RGB} -co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR {TILED}"), 8.0),
        (format!("{RGB} -co COMPRESS=WEBP {TILED}"), 8.0),
        ("-co COMPRESS=WEBP -co WEBP_LOSSLESS=YES".into(), 0.0),
        (format!("-co COMPRESS=LERC {TILED}"), 0.0),
        (infrared.into(), 0.0),
        (format!("{infrared} -co COMPRESS=JPEG"), 2.0),
    ] {
        assert_reads_as_gdal_does(&studio, &flags, 3, tolerance);
    }
}

#[test]
fn feet_become_metres_however_they_are_stated() {
    let studio = with_source();
    let describe = |flags: &str| -> Value {
        gdal(
            &studio,
            &format!("gdal_translate -q -b 1 -mask none -a_ullr 0 450 700 0 {flags} source.png a.tif"),
        );
        studio.info("a.tif").json
    };
    let survey_foot = 1200.0 / 3937.0;
    for (flags, across, up) in [
        ("-a_srs EPSG:2232+6360", survey_foot, survey_foot),
        ("-a_srs EPSG:32613+8228", 1.0, 0.3048),
        ("-a_srs EPSG:2222+5703", 0.3048, 1.0),
        ("-a_srs EPSG:6428 -co GEOTIFF_VERSION=1.1", survey_foot, 1.0),
        ("-a_srs '+proj=utm +zone=13 +to_meter=0.2'", 0.2, 1.0),
    ] {
        let info = describe(flags);
        assert_near(number(&info["spacing"]), 10.0 * across, 1e-9);
        assert_near(number(&info["metres_per_unit"]), up, 1e-12);
    }
    gdal(
        &studio,
        "gdal_translate -q -b 1 -mask none -a_ullr 0 450 700 0 -a_srs EPSG:2232+6360 source.png a.jp2",
    );
    assert_near(
        number(&studio.info("a.jp2").json["metres_per_unit"]),
        survey_foot,
        1e-12,
    );

    gdal(&studio, "gdal_translate -q -of VRT -b 1 -mask none source.png a.vrt");
    studio.write(
        "a.vrt",
        studio
            .text("a.vrt")
            .replace("</VRTRasterBand>", "<UnitType>Feet</UnitType></VRTRasterBand>"),
    );
    // With the second, the unit goes into an .aux.xml file.
    for flags in ["", "-co PROFILE=BASELINE"] {
        gdal(&studio, &format!("gdal_translate -q {flags} a.vrt a.tif"));
        assert_eq!(studio.info("a.tif").json["metres_per_unit"], 0.3048);
    }
}

#[test]
fn degrees_on_any_of_the_earths_datums_have_a_scale() {
    let studio = with_source();
    for code in [4326, 6318, 7844] {
        let flags = format!("-a_srs EPSG:{code} -co GEOTIFF_VERSION=1.1 -a_ullr 0 0.045 0.07 0");
        gdal(&studio, &format!("gdal_translate -q {flags} source.png a.tif"));
        assert_contains(&studio.info("a.tif").text, &["111.319"]);
    }
}

#[test]
fn a_dim_image_of_16_bits_is_stretched_unless_it_has_a_range() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}terrain.t = {{ heights = 'flat.img', material.unlit = true }}"
    ));
    studio
        .write("flat.img", fixtures::elevation_model(9, |_, _| 0.0))
        .write("source.png", png(8, 8, |x, _| [if x < 4 { 40 } else { 200 }; 4]));
    gdal(
        &studio,
        "gdal_translate -q -b 1 -mask none -ot UInt16 -scale 0 1 0 10 source.png a.tif",
    );
    for (image, expected) in [
        ("'a.tif'", [0.1, 0.9]),
        ("{ file = 'a.tif', range = [0, 4000] }", [0.1, 0.5]),
    ] {
        let picture = studio.load(&[&format!("terrain.t.image={image}")]).png(0);
        assert_near(picture.at(8, 32).y, expected[0], 0.01);
        assert_near(picture.at(56, 32).y, expected[1], 0.01);
    }
}

#[test]
fn cubes_pds4_products_and_ascii_grids_agree_in_samples_and_in_place() {
    let studio = with_source();
    let place = "-a_ullr 1000 2450 1700 2000 -a_srs '+proj=eqc +R=1737400 +lon_0=180'";
    let tiled = "-co TILED=YES -co BLOCKXSIZE=32 -co BLOCKYSIZE=16";
    for (name, flags, bands) in [
        ("a.cub", "-of ISIS3 -ot Float32".to_owned(), 3),
        ("b.cub", format!("-of ISIS3 -ot Int16 -scale 0 255 -900 900 {tiled}"), 2),
        (
            "c.lbl",
            "-of ISIS3 -ot Float32 -a_nodata 0 -co DATA_LOCATION=EXTERNAL".into(),
            1,
        ),
        (
            "d.xml",
            "-of PDS4 -ot Int16 -scale 0 255 -900 900 -a_nodata -900".into(),
            1,
        ),
        ("e.xml", "-of PDS4 -ot Float64 -co INTERLEAVE=BIP".into(), 3),
        ("h.xml", "-of PDS4 -ot Float32 -co INTERLEAVE=BIL".into(), 3),
        ("i.xml", "-of PDS4 -co INTERLEAVE=BSQ".into(), 3),
        ("f.xml", "-of PDS4 -ot UInt16 -co IMAGE_FORMAT=GEOTIFF".into(), 1),
        (
            "g.asc",
            "-of AAIGrid -ot Float32 -scale 0 255 0 63.75 -a_nodata 0".into(),
            1,
        ),
    ] {
        let selected: String = (1..=bands).map(|band| format!("-b {band} ")).collect();
        assert_file_agrees(
            &studio,
            name,
            &format!("{selected} -mask none {place} {flags}"),
            bands,
            0.0,
        );
        let raster = Raster::open(&studio.path(name), &AssetReader::default()).unwrap();
        let map = raster.georeference.transform().expect(name);
        assert_eq!(
            [map.spacing, map.origin.unwrap()],
            [[10.0, 10.0].into(), [1005.0, 2445.0].into()],
            "{name}"
        );
    }
    assert_eq!(studio.info("d.img").json, studio.info("d.xml").json);

    let in_feet = "-of AAIGrid -b 1 -a_ullr 0 450 700 0 -a_srs EPSG:2232+6360";
    gdal(&studio, &format!("gdal_translate -q {in_feet} source.png feet.asc"));
    assert_near(
        number(&studio.info("feet.asc").json["spacing"]),
        12_000.0 / 3937.0,
        1e-9,
    );
}

/// Compares two far pixels' longitudes and latitudes with PROJ's, both ways.
fn assert_placed_as_gdal_does(
    studio: &Studio,
    name: &str,
    flags: &str,
    system: &str,
    corner: [f64; 2],
    geographic: &str,
) {
    let [west, north] = corner;
    let edges = format!("{west} {north} {} {}", west + 70.0 * 30.0, north - 45.0 * 30.0);
    gdal(
        studio,
        &format!("gdal_translate -q -b 1 {flags} -a_srs '{system}' -a_ullr {edges} source.png {name}"),
    );
    studio.write("pixels.txt", "0.5 0.5\n69.5 44.5\n");
    let expected = gdal(
        studio,
        &format!("sh -c \"gdaltransform -output_xy -t_srs '{geographic}' {name} < pixels.txt\""),
    );
    let grid = Raster::open(&studio.path(name), &AssetReader::default())
        .unwrap()
        .grid()
        .unwrap();
    assert_eq!(expected.lines().count(), 2);
    for (line, pixel) in expected.lines().zip([DVec2::ZERO, DVec2::new(69.0, 44.0)]) {
        let lon_lat = DVec2::from_slice(&crate::import::words::numbers(line).unwrap());
        let found = grid.pixel_at(lon_lat).unwrap_or(DVec2::NAN);
        assert!(found.distance(pixel) < 0.1, "{name}, {system}: {found} for {pixel}");
        let back = grid.pixel_at(grid.lon_lat(pixel).unwrap()).unwrap();
        assert!(back.distance(pixel) < 1e-3, "{name}, {system}: {back} for {pixel}");
    }
}

#[test]
fn the_earths_projections_agree_with_proj_within_a_tenth_of_a_sample() {
    let studio = with_source();
    for (system, corner) in [
        ("EPSG:32645", [490_000.0, 3_100_000.0]),
        ("EPSG:32718", [300_000.0, 8_500_000.0]),
        ("EPSG:3857", [-13_600_000.0, 4_500_000.0]),
        ("EPSG:3031", [300_000.0, -1_300_000.0]),
        ("EPSG:3413", [-200_000.0, -2_200_000.0]),
        ("EPSG:5070", [-800_000.0, 1_900_000.0]),
        ("EPSG:3035", [4_100_000.0, 2_600_000.0]),
        // State planes, in survey feet and in metres.
        ("EPSG:2263", [990_000.0, 210_000.0]),
        ("EPSG:26949", [210_000.0, 270_000.0]),
        ("+proj=sinu +R=6371007.181", [7_000_000.0, 3_000_000.0]),
        (
            "+proj=tmerc +lon_0=21 +k=0.9999 +x_0=250000 +datum=WGS84",
            [260_000.0, 5_000_000.0],
        ),
    ] {
        // PROJ shifts NAD 83 by a metre or so, where a datum's own definition does not.
        let geographic = if system.ends_with("2263") {
            "EPSG:4269"
        } else {
            "EPSG:4326"
        };
        for (name, flags) in [("a.tif", ""), ("a.asc", "-of AAIGrid")] {
            assert_placed_as_gdal_does(&studio, name, flags, system, corner, geographic);
        }
    }
}

#[test]
fn a_planets_projections_agree_with_proj_in_every_format() {
    let studio = with_source();
    for (projection, corner) in [
        ("+proj=eqc +lat_ts=15 +lon_0=180", [-5_800_000.0, 1_090_000.0]),
        ("+proj=stere +lat_0=90 +lon_0=0", [1_143_000.0, 280_000.0]),
        ("+proj=stere +lat_0=-90 +lon_0=20", [-900.0, 600.0]),
        ("+proj=sinu +lon_0=137", [25_000.0, -270_000.0]),
    ] {
        let system = format!("{projection} +R=3396190");
        for (name, flags) in [
            ("a.tif", ""),
            ("a.cub", "-of ISIS3"),
            ("a.xml", "-of PDS4"),
            ("a.asc", "-of AAIGrid"),
        ] {
            assert_placed_as_gdal_does(&studio, name, flags, &system, corner, "+proj=longlat +R=3396190");
        }
    }
}
