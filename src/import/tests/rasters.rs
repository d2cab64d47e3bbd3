//! Raster files, made in code.

use std::io::Cursor;

use serde_json::{Value, json};
use tiff::{
    encoder::{
        TiffEncoder,
        colortype::{Gray32Float, RGB8},
    },
    tags::Tag,
};

use crate::testing::{fixtures::*, *};

fn statistics(studio: &Studio, name: &str) -> Value {
    let info = studio.info(name).json;
    ["min", "max", "mean", "missing"].map(|key| number(&info[key])).into()
}

#[test]
fn every_pointer_form_finds_the_same_image() {
    let studio = Studio::empty();
    // Each line has a byte before it and two after.
    let data = [9, 1, 2, 9, 9, 9, 3, 255, 9, 9];
    let image = "OBJECT = IMAGE LINES = 2 LINE_SAMPLES = 2 SAMPLE_TYPE = \"UNSIGNED INTEGER\" SAMPLE_BITS = 8
        LINE_PREFIX_BYTES = 1 LINE_SUFFIX_BYTES = 2 SCALING_FACTOR = 0.5 OFFSET = 10 MISSING_CONSTANT = 16#FF# END_OBJECT";
    let label = |pointer: &str| {
        format!(
            "{:500}",
            format!("PDS_VERSION_ID = PDS3\nRECORD_BYTES = 100\n^IMAGE = {pointer}\n{image}\nEND\n")
        )
    };
    let expected = json!([10.5, 11.5, 11.0, 1.0]);
    for pointer in ["6", "501 <BYTES>"] {
        studio.write("one.img", [label(pointer).as_bytes(), &data].concat());
        assert_eq!(statistics(&studio, "one.img"), expected);
    }
    for (pointer, skipped) in [
        ("\"TWO.IMG\"", 0),
        ("(\"TWO.IMG\")", 0),
        ("(\"TWO.IMG\", 3)", 200),
        ("(TWO.IMG, 8 <bytes>)", 7),
    ] {
        studio
            .write("two.LBL", label(pointer))
            .write("two.img", [vec![9; skipped], data.into()].concat());
        assert_eq!(statistics(&studio, "two.LBL"), expected);
        assert_eq!(statistics(&studio, "two.img"), expected);
    }
    studio
        .write("two.img", &data[..9])
        .assert_asset_refused("two.LBL", &["truncated", "9 of the 17 bytes"]);
    studio
        .write(
            "huge.img",
            pds3([900_000; 2], "SAMPLE_TYPE = PC_REAL SAMPLE_BITS = 32", "", &[0; 8]),
        )
        .assert_asset_refused("huge.img", &["truncated"]);
}

#[test]
fn a_colour_image_is_draped_as_it_is_from_every_storage() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}terrain.t = {{ heights = 'flat.img', material.unlit = true }}"
    ));
    studio.write("flat.img", elevation_model(9, |_, _| 0.0));
    let colors = [[200, 100, 50], [10, 20, 250]];
    let pixel = |index: usize| colors[usize::from(index % 4 >= 2)];
    // `order` gives the pixel and the band that each byte holds.
    let stored = |order: &dyn Fn(usize) -> (usize, usize)| {
        (0..24)
            .map(order)
            .map(|(index, band)| pixel(index)[band])
            .collect::<Vec<u8>>()
    };
    let banded = |storage: &str, data: Vec<u8>| {
        pds3(
            [4, 2],
            &format!("SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8 BANDS = 3 BAND_STORAGE_TYPE = {storage}"),
            "",
            &data,
        )
    };
    let interleaved = stored(&|at| (at / 3, at % 3));
    let mut tiff = Cursor::new(Vec::new());
    TiffEncoder::new(&mut tiff)
        .unwrap()
        .write_image::<RGB8>(4, 2, &interleaved)
        .unwrap();
    for bytes in [
        banded("BAND_SEQUENTIAL", stored(&|at| (at % 8, at / 8))),
        banded("LINE_INTERLEAVED", stored(&|at| (at % 4, at / 4 % 3))),
        banded("SAMPLE_INTERLEAVED", interleaved.clone()),
        tiff.into_inner(),
        encode(
            image::RgbImage::from_raw(4, 2, interleaved.clone()).unwrap().into(),
            image::ImageFormat::Bmp,
        ),
    ] {
        studio.write("image", bytes);
        let picture = studio.load(&["terrain.t.image=image"]).png(0);
        for (x, color) in [(8, colors[0]), (56, colors[1])] {
            for (band, expected) in color.into_iter().enumerate() {
                assert_near(picture.at(x, 32)[band] * 255.0, expected.into(), 0.6);
            }
        }
    }
}

/// Three by three, rising 10 m a sample to the east and 100 m to the south, about 60° north.
fn geotiff_in_degrees(keys: &[u16]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut tiff = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = tiff.new_image::<Gray32Float>(3, 3).unwrap();
    image
        .encoder()
        .write_tag(Tag::ModelPixelScaleTag, &[0.001, 0.001, 0.0][..])
        .unwrap();
    image
        .encoder()
        .write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, 10.0, 60.0015, 0.0][..])
        .unwrap();
    image.encoder().write_tag(Tag::GeoKeyDirectoryTag, keys).unwrap();
    image
        .write_data(&[0.0, 10.0, 20.0, 100.0, 110.0, 120.0, 200.0, 210.0, 220.0])
        .unwrap();
    bytes.into_inner()
}

#[test]
fn degrees_are_converted_at_their_latitude_or_refused() {
    let studio = Studio::new(
        "camera.main = {}\nterrain.t.heights = 'a.tif'\nobject.a = { above = 't', position = [27.83, 0, 27.83] }",
    );
    // After a header of four numbers come the keys: 1024 = 2 says that the model is geographic, and 2048 names WGS 84.
    // A thousandth of a degree is 111.32 m of a meridian, and half that of the 60th parallel.
    studio.write(
        "a.tif",
        geotiff_in_degrees(&[1, 1, 0, 2, 1024, 0, 1, 2, 2048, 0, 1, 4326]),
    );
    assert_near(studio.locate("a", 0.0, &[]).y, 110.0 + 5.0 + 25.0, 0.01);
    assert!(studio.info("a.tif").json.to_string().contains("\"spacing\":null"));
    studio
        .write("a.tif", geotiff_in_degrees(&[1, 1, 0, 1, 1024, 0, 1, 2]))
        .assert_refused(&[], &["in degrees", "`spacing`"]);
}

#[test]
fn a_plain_picture_needs_a_scale_and_keeps_its_16_bits() {
    let studio = Studio::new("camera.main = {}\nterrain.t.heights = 'a.png'\nobject.a.above = 't'");
    studio.write(
        "a.png",
        encode(
            image::DynamicImage::ImageLuma16(image::ImageBuffer::from_pixel(4, 4, [1000].into())),
            image::ImageFormat::Png,
        ),
    );
    studio.assert_refused(&[], &["`spacing`"]);
    studio.assert_refused(&["terrain.t.spacing=2"], &["`height_range`"]);
    let state = studio.probe(0.0, &["terrain.t.spacing=2", "terrain.t.height_range=[5,6558.5]"]);
    assert_at(&state["nodes"]["a"]["position"], [0.0, 105.0, 0.0]);
}

#[test]
fn no_data_may_be_declared_in_a_group_outside_the_image() {
    let studio = Studio::empty();
    let group = "GROUP = MEX:DTM MEX:DTM_MISSING_DN = -32768 END_GROUP = MEX:DTM";
    let samples = [-32768i16, 10, 20, 30].map(i16::to_be_bytes);
    studio.write(
        "a.img",
        pds3(
            [2, 2],
            "SAMPLE_TYPE = MSB_INTEGER SAMPLE_BITS = 16",
            group,
            samples.as_flattened(),
        ),
    );
    assert_eq!(statistics(&studio, "a.img"), json!([10.0, 30.0, 20.0, 1.0]));
}

#[test]
fn heights_that_are_radii_keep_their_millimetres() {
    let studio = Studio::new("camera.main = {}\nterrain.t = { heights = 'a.img', spacing = 1 }\nobject.a.above = 't'");
    let image = "SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8 SCALING_FACTOR = 0.001 OFFSET = 1737400";
    studio.write("a.img", pds3([2, 2], image, "", &[10, 20, 30, 40]));
    assert_near(studio.locate("a", 0.0, &[]).y, 1_737_400.025, 1e-6);
    studio.assert_refused(
        &["terrain.t.spacing=0.001", "terrain.t.height_range=[0,1e7]"],
        &["limit is 100"],
    );
}

#[test]
fn an_srtm_tile_is_placed_by_its_name_zipped_or_not() {
    let studio = Studio::empty();
    let mut tile = 700i16.to_be_bytes().repeat(1201 * 1201);
    tile[..2].copy_from_slice(&i16::MIN.to_be_bytes());
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("s61w071.hgt", zip::write::SimpleFileOptions::default())
        .unwrap();
    std::io::Write::write_all(&mut archive, &tile).unwrap();
    studio
        .write("S61W071.HGT", &tile)
        .write("download.zip", archive.finish().unwrap().into_inner());
    for name in ["S61W071.HGT", "download.zip"] {
        assert_eq!(statistics(&studio, name), json!([700.0, 700.0, 700.0, 1.0]));
        // Three seconds of a meridian, and that times the cosine of 60.5°.
        assert_contains(&studio.info(name).text, &["45.680", "92.766"]);
    }
    studio
        .write("tile.hgt", &tile)
        .assert_asset_refused("tile.hgt", &["N27E086"]);
    studio
        .write("N00E000.hgt", &tile[2..])
        .assert_asset_refused("N00E000.hgt", &["cut short"]);
}

#[test]
fn an_ascii_grid_is_read_however_it_was_saved() {
    let studio = Studio::empty();
    let clean = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 2.5\nNODATA_value -9999\n1.5 2 3\n4 4.5 -9999\n";
    let expected = studio.write("a.asc", clean).info("a.asc").json;
    assert_eq!(statistics(&studio, "a.asc"), json!([1.5, 4.5, 3.0, 1.0]));
    assert_eq!(expected["spacing"], 2.5);
    for saved in [
        format!("\u{feff}{}", clean.to_uppercase().replace('\n', "\r\n")),
        format!("My survey\n\n{}", clean.replace(' ', "\t").replace('\n', "\r\r")),
        clean.replace('.', ",").replace("llcorner", "llcenter"),
        clean.replace("2 3\n4", "2\n3 4").replace("4.5 -9999", "4.5 nan"),
    ] {
        assert_eq!(studio.write("a.asc", &saved).info("a.asc").json, expected, "{saved}");
    }
    for (from, to, cause) in [
        ("4 4.5", "4", "1 of its 2 rows"),
        ("4.5", "4.5 6", "line 8"),
        ("2 3", "2 x", "line 7"),
    ] {
        studio
            .write("a.asc", clean.replace(from, to))
            .assert_asset_refused("a.asc", &[cause]);
    }
}
