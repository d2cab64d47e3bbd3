//! FBX, as text.

use super::posing::{assert_spans, vertices};
use crate::testing::*;

/// One second, in FBX's ticks.
const SECOND: u64 = 46_186_158_000;

/// In centimetres with Z up: a triangle a metre across, whose take lifts it by 2 m from its second second to its third.
fn lifted() -> String {
    let [from, to] = [SECOND, 2 * SECOND];
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
FBXVersion: 7400
}}
GlobalSettings: {{
Properties70: {{
P: "UpAxis", "int", "Integer", "",2
P: "UpAxisSign", "int", "Integer", "",1
P: "CoordAxis", "int", "Integer", "",0
P: "CoordAxisSign", "int", "Integer", "",1
P: "FrontAxis", "int", "Integer", "",1
P: "FrontAxisSign", "int", "Integer", "",-1
P: "UnitScaleFactor", "double", "Number", "",1
}}
}}
Objects: {{
Geometry: 1, "Geometry::", "Mesh" {{
Vertices: *9 {{ a: 0,0,0,100,0,0,0,100,0 }}
PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
}}
Model: 2, "Model::Sail", "Mesh" {{
}}
AnimationStack: 3, "AnimStack::Rig|Hoist", "" {{
Properties70: {{
P: "LocalStart", "KTime", "Time", "",{from}
P: "LocalStop", "KTime", "Time", "",{to}
}}
}}
AnimationStack: 7, "AnimStack::Take 001", "" {{
}}
AnimationLayer: 4, "AnimLayer::", "" {{
}}
AnimationCurveNode: 5, "AnimCurveNode::T", "" {{
}}
AnimationCurve: 6, "AnimCurve::", "" {{
KeyTime: *2 {{ a: {from},{to} }}
KeyValueFloat: *2 {{ a: 0,200 }}
KeyAttrFlags: *1 {{ a: 4 }}
KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}
KeyAttrRefCount: *1 {{ a: 2 }}
}}
}}
Connections: {{
C: "OO",2,0
C: "OO",1,2
C: "OO",4,3
C: "OO",5,4
C: "OP",5,2, "Lcl Translation"
C: "OP",6,5, "d|Z"
}}
"#
    )
}

#[test]
fn a_take_starts_at_zero_in_metres_with_y_up_and_an_empty_one_is_left_out() {
    let studio = Studio::empty();
    studio.write("a.fbx", lifted());
    assert_eq!(
        studio.info("a.fbx").json["clips"],
        serde_json::json!([{ "name": "Hoist", "duration": 1.0 }])
    );
    let points = vertices(&studio.path("a.fbx"), "clips = [{}]", 0.25);
    assert_spans(&points, [0.0, 0.5, -1.0], [1.0, 0.5, 0.0], 1e-6);
}

#[test]
fn what_is_not_fbx_is_refused() {
    Studio::empty()
        .write("a.fbx", "Kaydara FBX Binary  \0\x1a\0")
        .assert_asset_refused("a.fbx", &["a.fbx", "ends early"]);
    Studio::empty()
        .write("a.fbx", "hello")
        .assert_asset_refused("a.fbx", &["a.fbx"]);
}
