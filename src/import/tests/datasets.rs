//! PLY, STL, VTK, NumPy and CSV.

use std::io::Write;

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use super::posing::instances;
use crate::testing::{fixtures::npy, *};

fn info_of(name: &str, contents: impl AsRef<[u8]>) -> Value {
    Studio::empty().write(name, contents).info(name).json
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, words: &[&str]) {
    Studio::empty().write(name, contents).assert_asset_refused(name, words);
}

/// Of the three points (0, 0, 0), (2, 0, 0) and (0, 3, 1.5), whose `heat` is 10, 20 and 40.
#[track_caller]
fn assert_is_the_triple(info: &Value) {
    assert_eq!(info["points"], 3);
    assert_at(&info["min"], [0.0; 3]);
    assert_at(&info["max"], [2.0, 3.0, 1.5]);
    assert_eq!(info["fields"]["heat"]["range"], json!([10.0, 40.0]));
}

const TRIPLE: [[f32; 4]; 3] = [[0.0, 0.0, 0.0, 10.0], [2.0, 0.0, 0.0, 20.0], [0.0, 3.0, 1.5, 40.0]];

fn ply_header(format: &str) -> String {
    format!(
        "ply\nformat {format} 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
         property float heat\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )
}

fn binary_ply(format: &str, bytes: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = ply_header(format).into_bytes();
    file.extend(TRIPLE.as_flattened().iter().flat_map(|number| bytes(number.to_bits())));
    file.push(3);
    file.extend([0, 1, 2].into_iter().flat_map(bytes));
    file
}

#[test]
fn ply_is_the_same_in_each_of_its_forms() {
    let text = ply_header("ascii") + "0 0 0 10\n2 0 0 20\n0 3 1.5 40\n3 0 1 2\n";
    for file in [
        text.clone().into_bytes(),
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n").replace(' ', "\t")).into_bytes(),
        binary_ply("binary_little_endian", u32::to_le_bytes),
        binary_ply("binary_big_endian", u32::to_be_bytes),
    ] {
        let info = info_of("a.PLY", file);
        assert_is_the_triple(&info);
        assert_eq!(info["triangles"], 1);
    }
    assert_refused("a.ply", text.replace("1.5", "1,5"), &["line 13", "comma"]);
    assert_refused("a.ply", text.replace("0 1 2", "0 1 7"), &["cell 0", "point 7"]);
    assert_refused("a.ply", text.replace("vertex 3", "vertex 4000000000"), &["ends early"]);
}

#[test]
fn stl_joins_its_corners_whether_it_is_text_or_binary_with_a_title_like_text() {
    let facet = |z: u32| {
        format!("facet normal 0 0 0\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 {z}\nendloop\nendfacet\n")
    };
    let text = format!(
        "solid vertex\n{}endsolid\nSOLID b\n{}ENDSOLID b",
        facet(0),
        facet(2).to_uppercase()
    );
    let mut binary = format!("{:80}", "solid from CAD").into_bytes();
    binary.extend(2u32.to_le_bytes());
    for z in [0.0f32, 2.0] {
        binary.extend(
            [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, z]
                .map(f32::to_le_bytes)
                .as_flattened(),
        );
        binary.extend([0; 2]);
    }
    for file in [text.as_bytes(), &binary] {
        let info = info_of("a.stl", file);
        assert_eq!([&info["points"], &info["triangles"]], [4, 2]);
        assert_at(&info["max"], [1.0, 1.0, 2.0]);
        assert_refused("a.stl", &file[..file.len() - 30], &["ends early"]);
    }
}

#[test]
fn a_table_of_points_is_the_same_in_any_locale() {
    for text in [
        "x,y,z,heat\n0,0,0,10\n2,0,0,20\n0,3,1.5,40\n",
        "\u{feff}Run 7\r\n\r\nname;X [m];Y [m];Z [m];heat\r\na;0;0;0;10\r\n;;;;\r\nb;2;0;0;20\r\nc;0;3;1,5;40",
        "\"heat\",\"Points:0\",\"Points:1\",\"Points:2\"\n10,0,0,0\n20,2,0,0\n40,0,3,\"1,5\"\n",
        "# x y z heat\n0e0  0 0 1e1\n2 0 0 20\n# A note.\n0 3 1.5 40\n",
    ] {
        assert_is_the_triple(&info_of("a.tsv", text));
    }
    let bare = info_of("a.xyz", "0 0 0 7\n1 2 3 nan\n");
    assert_eq!(bare["fields"]["column3"]["range"], json!([7.0, 7.0]));
    assert_refused("a.tsv", "x,y,z\n0,0,0\n1,#N/A,0", &["line 3", "`y`", "#N/A"]);
    assert_refused("a.tsv", "x,y,z\n0,0,0\n1,5,0,0", &["line 3", "more cells"]);
    assert_refused("a.tsv", "a,b,c\n0,0,0", &["no columns `x`", "a, b, c"]);
}

#[test]
fn numpy_gives_columns_members_or_named_arrays() {
    let numbers = TRIPLE.as_flattened();
    let structured = npy("[('pos', '<f4', (3,)), ('heat', '<f4')]", "(3,)", numbers);
    assert_is_the_triple(&info_of("a.npy", &structured));
    assert_refused("a.npy", &structured[..structured.len() - 1], &["ends early"]);
    assert_refused(
        "a.npy",
        npy("'<f4'", "(1, 3, 4)", numbers),
        &["[1, 3, 4]", "one step a file"],
    );

    let by_columns: Vec<f32> = (0..12).map(|index| TRIPLE[index % 3][index / 3]).collect();
    let mut fortran = npy("'<f4'", "(3, 4)", &by_columns);
    let order = fortran.windows(5).position(|word| word == b"False").unwrap();
    fortran[order..][..5].copy_from_slice(b" True");
    assert_eq!(
        info_of("a.npy", fortran),
        info_of("a.npy", npy("'<f4'", "(3, 4)", numbers))
    );

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, shape, numbers) in [
        ("time", "()", vec![0.5]),
        (
            "positions",
            "(3, 3)",
            TRIPLE.iter().flat_map(|row| &row[..3]).copied().collect(),
        ),
        ("heat", "(3,)", TRIPLE.map(|row| row[3]).into()),
    ] {
        archive
            .start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(&npy("'<f4'", shape, &numbers)).unwrap();
    }
    assert_is_the_triple(&info_of("a.npz", archive.finish().unwrap().into_inner()));
}

fn vtp(attributes: &str, points: &str, heat: &str, appended: &[u8]) -> Vec<u8> {
    let text = format!(
        "<VTKFile type='PolyData' {attributes}><PolyData><Piece NumberOfPoints='3'>
        <PointData><DataArray type='Float32' Name='heat' {heat}</DataArray></PointData>
        <Points><DataArray type='Float32' NumberOfComponents='3' {points}</DataArray></Points>
        </Piece></PolyData>"
    );
    [text.as_bytes(), appended, b"</VTKFile>"].concat()
}

#[test]
fn vtks_arrays_are_the_same_however_they_are_stored() {
    let points: Vec<u8> = TRIPLE
        .iter()
        .flat_map(|row| &row[..3])
        .flat_map(|each| each.to_le_bytes())
        .collect();
    let heat: Vec<u8> = TRIPLE.iter().flat_map(|row| row[3].to_le_bytes()).collect();
    let sizes = |sizes: &[usize]| {
        sizes
            .iter()
            .flat_map(|&size| (size as u64).to_le_bytes())
            .collect::<Vec<u8>>()
    };
    let raw = |bytes: &[u8]| [&sizes(&[bytes.len()]), bytes].concat();
    let packed = |bytes: &[u8]| {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bytes).unwrap();
        let block = encoder.finish().unwrap();
        STANDARD.encode(sizes(&[1, 32_768, bytes.len(), block.len()])) + &STANDARD.encode(block)
    };
    let wide = "header_type='UInt64'";
    let inline = |text: String| format!("format='binary'>\n {text}\n");
    let appended = [
        b"<AppendedData encoding='raw'>\n _",
        &raw(&heat)[..],
        &raw(&points),
        b"</AppendedData>",
    ]
    .concat();
    for file in [
        vtp("", ">0 0 0 2 0 0\n0 3 1.5", "format='ascii'>10 20 40", b""),
        vtp(
            wide,
            &inline(STANDARD.encode(raw(&points))),
            &inline(STANDARD.encode(raw(&heat))),
            b"",
        ),
        vtp(
            &format!("{wide} compressor='vtkZLibDataCompressor'"),
            &inline(packed(&points)),
            &inline(packed(&heat)),
            b"",
        ),
        vtp(
            wide,
            "format='appended' offset='20'>",
            "format='appended' offset='0'>",
            &appended,
        ),
    ] {
        assert_is_the_triple(&info_of("a.vtp", &file));
        assert_refused("a.vtp", &file[..file.len() - 40], &["ends early"]);
    }
    assert_refused(
        "a.vtp",
        vtp("", ">0 0 0 2 0 0 0 3 1", ">1 2", b""),
        &["`heat` has 2 values for 3 points"],
    );
}

/// Two unit cubes side by side, as cells of one type.
fn two_cubes(cells: &str, types: &str) -> String {
    let points: String = (0..12)
        .map(|index| format!("{} {} {}\n", index / 4, index % 2, index / 2 % 2))
        .collect();
    format!(
        "# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 12 double\n{points}{cells}\n\
         CELL_TYPES 2\n{types}\nCELL_DATA 2\nSCALARS wall%20stress float\nLOOKUP_TABLE default\n1 5\n"
    )
}

#[test]
fn of_solid_cells_only_the_outside_is_drawn_and_it_faces_outward() {
    let polyhedron = |first: u32| {
        let faces = [
            [0, 2, 3, 1],
            [4, 5, 7, 6],
            [0, 1, 5, 4],
            [2, 6, 7, 3],
            [0, 4, 6, 2],
            [1, 3, 7, 5],
        ];
        let face = |face: [u32; 4]| format!(" 4 {}", face.map(|point| (point + first).to_string()).join(" "));
        format!("31 6{}\n", faces.map(face).concat())
    };
    let grid = "# vtk DataFile Version 3.0\ngrid\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 3 2 2\nCELL_DATA 2\n\
                FIELD f 1\nwall%20stress 1 2 int\n1 5";
    for file in [
        two_cubes("CELLS 2 18\n8 0 1 3 2 4 5 7 6\n8 4 5 7 6 8 9 11 10", "12 12"),
        two_cubes(
            "CELLS 3 16\nOFFSETS vtktypeint64\n0 8 16\nCONNECTIVITY vtktypeint64\n0 1 2 3 4 5 6 7 4 5 6 7 8 9 10 11",
            "11 11",
        ),
        two_cubes(&format!("CELLS 2 64\n{}{}", polyhedron(0), polyhedron(4)), "42 42"),
        grid.into(),
    ] {
        let studio = Studio::empty();
        let info = studio.write("a.vtk", &file).info("a.vtk").json;
        assert_eq!(
            info["fields"]["wall stress"],
            json!({ "on": "cells", "components": 1, "range": [1.0, 5.0] })
        );
        let mesh = instances(&studio.path("a.vtk"), "smooth = 180", 0.0).remove(0).mesh;
        assert_near(mesh.area, 10.0, 1e-6);
        assert!(mesh.triangles.is_solid(), "{file}");
    }
}

#[test]
fn smoothing_joins_only_the_faces_that_meet_at_less_than_its_angle() {
    // A roof whose two sides meet at 53°.
    let obj = "v 0 1 0\nv 0 1 1\nv 2 0 0\nv -2 0 0\nf 1 2 3\nf 2 1 4";
    let ply = ply_header("ascii")
        .replace("vertex 3", "vertex 4")
        .replace("face 1", "face 2")
        + "0 1 0 0\n0 1 1 0\n2 0 0 0\n-2 0 0 0\n3 0 1 2\n3 1 0 3";
    for (name, text) in [("a.obj", obj), ("a.ply", &ply)] {
        let studio = Studio::empty();
        studio.write(name, text);
        for (keys, up) in [
            ("", 0.8f64.sqrt()),
            ("smooth = 50", 0.8f64.sqrt()),
            ("smooth = 55", 1.0),
        ] {
            let mesh = instances(&studio.path(name), keys, 0.0).remove(0).mesh;
            assert_near(mesh.triangles.vertices[0].normal.y, up, 1e-6);
        }
    }
}

#[test]
fn keys_that_the_data_has_nothing_for_are_refused() {
    let studio = Studio::new("camera.main = {}\nobject.it.model = 'a.csv'");
    studio
        .write("a.csv", "x,y,z,heat,vx,vy,vz\n0,0,0,1,1,2,2\n")
        .write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    assert_eq!(studio.info("a.csv").json["fields"]["v"]["range"], json!([3.0, 3.0]));
    for (keys, words) in [
        (&["color_by.field='heet'"][..], "did you mean `heat`"),
        (&["color_by={field='heat',component='y'}"], "no such component"),
        (&["color_by={field='v',scale='log',range=[0,1]}"], "above 0"),
        (&["line_radius=1"], "has no lines"),
        (&["sequence.rate=1"], "no `#`"),
        (&["model='a.obj'", "point_radius=1"], "no points"),
        (&["model='a.obj'", "color_by.field='x'"], "only PLY"),
    ] {
        let overrides: Vec<String> = keys.iter().map(|key| format!("object.it.{key}")).collect();
        studio.assert_refused(&overrides.iter().map(String::as_str).collect::<Vec<_>>(), &[words]);
    }
}
