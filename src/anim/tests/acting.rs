//! Root motion, paths, retargeting and inverse kinematics.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use crate::testing::{
    fixtures::{JointNames, USUAL_JOINTS, capture, elevation_model},
    *,
};

fn figure(keys: &str) -> Studio {
    Studio::new(&format!(
        "film.duration = 20\ncamera.main = {{}}\n[object.hero]\nmodel = 'builtin:humanoid'\n{keys}"
    ))
}

#[test]
fn root_motion_adds_up_over_loops_and_blends_its_speeds() {
    let mut gltf = Gltf::square();
    gltf.clip("Slow", 0, "LINEAR", &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    gltf.clip("Fast", 0, "LINEAR", &[0.0, 0.0, 0.0, 0.0, 0.0, 3.0]);
    let film = "film.duration = 9\nobject.model.rotation = [0, 90, 0]\nobject.model.scale = 2
        object.model.clips = [
            { name = 'Slow', loop = true, root_motion = true },
            { name = 'Fast', start = 2.5, blend = 2, loop = true, root_motion = true },
        ]";
    let trace = showing(&gltf, film).trace(["model", "model/Square"], times(8.0, 8.0), &[]);
    for (time, [object, node]) in times(8.0, 8.0).zip(trace) {
        // The speed ramps from 1 to 3.
        let ramp = (time - 2.5).clamp(0.0, 2.0);
        let distance = time + ramp * ramp / 2.0 + 2.0 * (time - 4.5).max(0.0);
        assert_close(object, DVec3::X * 2.0 * distance, 1e-4);
        assert_close(node, object, 1e-4);
    }
}

#[test]
fn a_planted_foot_stays_put_under_root_motion_and_on_a_path_at_any_speed() {
    let path = "\n[path.route]\npoints = [[0, 0, 0], [30, 0, 40]]";
    for keys in [
        "clips = [{ name = 'walk', loop = true, root_motion = true }]".into(),
        "clips = [{ name = 'run', loop = true, root_motion = true }]\nscale = 0.5".into(),
        format!(
            "clips = [{{ name = 'walk', loop = true }}]
            follow = {{ path = 'route', speed = [{{ t = 0, v = 0.6 }}, {{ t = 3, v = 2 }}] }}{path}"
        ),
        format!(
            "clips = [{{ name = 'run', loop = true }}]\nscale = 1.3\nfollow = {{ path = 'route', speed = 3.5 }}{path}"
        ),
    ] {
        let FootSlide { farthest, contacts } = FootSlide::measure(&figure(&keys), 4.0);
        assert!(farthest < 0.02 && contacts >= 4, "{farthest} in {contacts}: {keys}");
    }
}

#[test]
fn a_foot_on_the_floor_is_not_dragged_by_a_cross_fade() {
    for [from, to] in [["idle", "walk"], ["walk", "idle"], ["walk", "run"]] {
        let clip = |name: &str| format!("name = '{name}', loop = true, root_motion = true");
        let studio = figure(&format!(
            "clips = [{{ {} }}, {{ {}, start = 1.3, blend = 0.6 }}]",
            clip(from),
            clip(to)
        ));
        let FootSlide { farthest, .. } = FootSlide::measure(&studio, 2.5);
        assert!(farthest < 0.04, "{farthest} from {from} to {to}");
    }
}

#[test]
fn fingers_curl_as_a_captures_do_whichever_way_the_palms_lie() {
    // With fingers of three bones, whose knuckles lie along `across`.
    let with_fingers = |across: [f64; 2], curl: f64| {
        let joint = |name: &str, [x, y, z]: [f64; 3], inner: String| {
            format!("JOINT {name}\n{{\nOFFSET {x} {y} {z}\nCHANNELS 1 Zrotation\n{inner}}}\n")
        };
        let finger = |(name, side): (&str, f64)| {
            let tip = joint(
                &format!("L{name}3"),
                [1.0, 0.0, 0.0],
                "End Site\n{\nOFFSET 1 0 0\n}\n".into(),
            );
            let middle = joint(&format!("L{name}2"), [1.0, 0.0, 0.0], tip);
            joint(&format!("L{name}1"), [3.0, across[0] * side, across[1] * side], middle)
        };
        let fingers = [("Index", 1.0), ("Pinky", -1.0)].map(finger).concat();
        let text = capture(USUAL_JOINTS).replacen(
            "End Site\n{\nOFFSET 0 0 4\n}\n}\n}\n}\n",
            &format!("{fingers}}}\n}}\n}}\n"),
            1,
        );
        let (hierarchy, frames) = text.split_once("Frame Time: 0.1\n").unwrap();
        let with_curl = |line: &str| {
            let mut numbers: Vec<String> = line.split_whitespace().map(String::from).collect();
            numbers.splice(21..21, [0.0, curl, 0.0, 0.0, 0.0, 0.0].map(|angle| angle.to_string()));
            numbers.join(" ") + "\n"
        };
        format!(
            "{hierarchy}Frame Time: 0.1\n{}",
            frames.lines().map(with_curl).collect::<String>()
        )
    };
    let studio = figure("clips = [{ file = 'fist.bvh' }]");
    studio
        .write("fist.bvh", with_fingers([0.0, 1.0], -60.0))
        .write("hand.bvh", with_fingers([1.0, 0.0], 0.0));
    let names = ["hero/LIndex1", "hero/LIndex2", "hero/LIndex3", "hero/LPinky1"];
    let [knuckle, middle, tip, other] = studio.trace(names, [1.0], &["object.hero.model='hand.bvh'"])[0];
    assert_near((middle - knuckle).angle_between(tip - middle).to_degrees(), 60.0, 0.01);
    // About the line of the knuckles, toward the palm.
    let hinge = (middle - knuckle).cross(tip - middle).normalize();
    assert_close(hinge, (other - knuckle).normalize(), 1e-4);
}

#[test]
fn the_built_in_clips_join_with_no_jump_and_keep_above_the_floor() {
    let studio = figure(
        "clips = [
        { name = 'sit', loop = true }, { name = 'stand up', start = 4 }, { name = 'look_around', start = 5.5 },
        { name = 'run', start = 9.1, blend = 0.3, loop = true, root_motion = true },
        { name = 'vault', start = 9.78, root_motion = true }, { name = 'jump', start = 10.9, root_motion = true },
    ]",
    );
    let trace = studio.trace(
        ["hero/hips", "hero/left_toe", "hero/right_hand"],
        times(12.0, 120.0),
        &[],
    );
    for pair in trace.windows(2) {
        let [hips, toe, hand] = pair[0];
        let [next_hips, next_toe, next_hand] = pair[1];
        assert!(hips.distance(next_hips) < 0.06, "{pair:?}");
        assert!(toe.distance(next_toe) < 0.15, "{pair:?}");
        assert!(hand.distance(next_hand) < 0.15, "{pair:?}");
        assert!(toe.y > 0.02);
    }
    let [last_hips, ..] = trace[trace.len() - 1];
    assert!(last_hips.z > 10.0);
}

#[test]
fn a_path_is_ridden_by_length_with_the_right_end_forward() {
    let points: Vec<[f64; 3]> = (0..24)
        .map(|step| f64::from(step) / 24.0 * TAU)
        .map(|angle| [5.0 * angle.cos(), 0.0, 5.0 * angle.sin()])
        .collect();
    let studio = Studio::new(&format!(
        "film.duration = 20\npath.ring = {{ points = {points:?}, closed = true }}
        path.uneven.points = [[0, 0, 0], [0.1, 0, 0], [7, 0, 0], [7.5, 0, 0], [20, 0, 0]]
        object.cart.follow = {{ path = 'ring', speed = 4, start = 1 }}
        object.nose = {{ parent = 'cart', position = [0, 0, 1] }}
        time.speed = 0.5
        camera.main.follow = {{ path = 'uneven', speed = 3 }}"
    ));
    for time in [0.0, 2.0, 5.0, 19.0] {
        let state = studio.probe(time, &[]);
        let angle = 4.0 * (time / 2.0 - 1.0).max(0.0) / 5.0;
        let cart = position(&state, "cart");
        let nose = position(&state, "nose");
        assert_close(cart, [5.0 * angle.cos(), 0.0, 5.0 * angle.sin()], 0.005);
        assert_close(nose - cart, [-angle.sin(), 0.0, angle.cos()], 0.005);
        assert_at(&state["camera"]["position"], [(3.0 * time).min(20.0), 0.0, 0.0]);
        assert_at(&state["camera"]["forward"], [1.0, 0.0, 0.0]);
    }
    studio.assert_refused(&["object.cart.follow.path=nose"], &["`nose` is not a path", "`ring`"]);
    studio.assert_refused(&["path.ring.points=[[1,1,1],[1,1,1]]"], &["two different"]);
}

#[test]
fn a_capture_is_fitted_across_names_rest_poses_units_and_proportions() {
    let anatomical = JointNames {
        arm: ["Shoulder", "Elbow", "Wrist"],
        leg: ["Hip", "Knee", "Ankle"],
    };
    let odd = JointNames {
        arm: ["A", "B", "C"],
        leg: ["D", "E", "F"],
    };
    let map = "map = { left_hand = 'LeftC', right_hand = 'RightC', left_foot = 'LeftF', right_foot = 'RightF' }";
    let parts = [
        "hero/left_thigh",
        "hero/left_foot",
        "hero/left_upper_arm",
        "hero/left_forearm",
        "hero/left_hand",
    ];
    for (joints, more) in [(USUAL_JOINTS, ""), (anatomical, ""), (odd, map), (odd, "")] {
        let studio = figure(&format!("[[object.hero.clips]]\nfile = 'squat.bvh'\n{more}"));
        studio.write("squat.bvh", capture(joints));
        let trace = studio.trace(parts, times(2.0, 2.0), &[]);
        for (time, [thigh, foot, shoulder, elbow, hand]) in times(2.0, 2.0).zip(trace) {
            // Its legs are 0.845 m long, and its ankles 0.085 m high.
            let hip_height = 0.085 + 0.845 * (20.0 * time).to_radians().cos();
            assert_close(thigh, [0.09, hip_height, 0.0], 0.006);
            assert_close(foot, [0.0845, 0.085, 0.0], 0.002);
            assert_close((elbow - shoulder).normalize(), DVec3::X, 0.01);
            let bend = DQuat::from_rotation_y((-45.0 * time).to_radians());
            assert_close((hand - elbow).normalize(), bend * DVec3::X, 0.01);
        }
    }
    let studio = figure("clips = [{ file = 'squat.bvh' }]");
    // With legs of two lengths, its shape does not tell either.
    studio.write("squat.bvh", capture(odd).replacen("OFFSET 0 -20 0", "OFFSET 0 -5 0", 1));
    studio.assert_refused(&[], &["left_hand", "`map`"]);
}

#[test]
fn limbs_reach_their_targets_by_their_weights_and_keep_their_lengths() {
    let keys = "position = [10, 0, 0]\nrotation = [0, 90, 0]\nscale = 2\nclips = [{ name = 'idle' }]
        [[object.hero.reach]]
        node = 'right_hand'
        target = 'cup'
        weight = [{ t = 0, v = 0, ease = 'linear' }, { t = 2, v = 1 }]
        pole = [10, 9, 0]
        [object.cup]
        position = [{ t = 2, v = [10.7, 2.6, 0.2] }, { t = 3, v = [50, 2.6, 0] }]";
    let studio = figure(keys);
    let arm = ["hero/right_upper_arm", "hero/right_forearm", "hero/right_hand"];
    let free = studio.trace(arm, times(3.0, 1.0), &["object.hero.reach=[]"]);
    let held = studio.trace(arm, times(3.0, 1.0), &[]);
    let cup = DVec3::new(10.7, 2.6, 0.2);
    for second in 0..3 {
        let [.., hand] = held[second];
        let [.., free_hand] = free[second];
        assert_close(hand, free_hand.lerp(cup, second as f64 / 2.0), 1e-5);
    }
    let [shoulder, elbow, _] = held[2];
    assert!(elbow.y > shoulder.y, "the elbow points at the pole");
    // By now the cup is out of reach.
    let [shoulder, _, hand] = held[3];
    assert_close((hand - shoulder).normalize(), DVec3::X, 0.02);
    let length = |[shoulder, elbow, hand]: [DVec3; 3]| shoulder.distance(elbow) + elbow.distance(hand);
    for (held, free) in held.into_iter().zip(free) {
        assert_near(length(held), length(free), 1e-6);
    }
}

#[test]
fn two_figures_can_look_at_each_other() {
    let studio = figure(
        "look.target = 'other/head'\n[object.nose]\nparent = 'hero/head'\nposition = [0, 0, 1]
        [object.other]\nmodel = 'builtin:humanoid'\nposition = [8, 3, 4]\nlook.target = 'hero/head'",
    );
    let [head, nose, other] = studio.trace(["hero/head", "nose", "other/head"], [0.0], &[])[0];
    assert_close(nose - head, (other - head).normalize(), 0.01);
}

#[test]
fn feet_rest_on_a_slope_and_on_a_step() {
    let keys = "above = 'land'\nground = ['land', 'step']\nclips = [{ name = 'idle' }]
        [terrain.land]\nheights = 'land.img'
        [object.step]\nshape = 'box'\nsize = [1, 0.6, 3]\nposition = [0.51, 0, 0]\nvisible = false";
    let studio = figure(keys);
    studio.write("land.img", elevation_model(17, |x, _| 0.5 * x));
    let feet = |overrides: &[&str]| studio.trace(["hero/left_foot", "hero/right_foot"], [0.0], overrides)[0];
    for foot in feet(&[]) {
        assert_near(foot.y - 0.5 * foot.x, 0.085, 0.003);
    }
    let [left, right] = feet(&["object.step.visible=true"]);
    assert_near(left.y, 0.385, 0.003);
    assert_near(right.y - 0.5 * right.x, 0.085, 0.003);
}

#[test]
fn inner_nodes_take_keys_and_wrong_names_list_the_right_ones() {
    let studio = figure(
        "nodes.left_thigh.turn = [{ t = 0, v = [0, 0, 0] }, { t = 1, v = [-90, 0, 0] }]
        nodes.hips.position = [0, 2, 0]",
    );
    assert_close(studio.locate("hero/left_foot", 1.0, &[]), [0.09, 1.95, 0.845], 1e-6);
    for (key, words) in [
        ("nodes.left_thygh.visible=false", "did you mean `left_thigh`"),
        ("materials.coat.color=[0,0,0]", "`jacket`"),
        ("morphs.smile=1", "no morph target"),
        ("variant=red", "no variant"),
        ("clips=[{}]", "`walk`"),
        ("map.left_paw=head", "not a part of the body"),
        ("ground=main", "takes terrains and objects"),
    ] {
        studio.assert_refused(&[&format!("object.hero.{key}")], &[words]);
    }
}

#[test]
fn a_figure_that_is_a_child_of_its_ground_does_not_stand_on_itself() {
    let studio = Studio::new(
        "camera.main = {}
        object.deck = { shape = 'plane', size = 10 }
        object.hero = { model = 'builtin:humanoid', ground = 'deck', clips = [{ name = 'idle' }] }",
    );
    let foot = |overrides: &[&str]| studio.locate("hero/left_foot", 0.5, overrides);
    assert_close(foot(&["object.hero.parent=deck"]), foot(&[]), 1e-9);
}

#[test]
fn a_clip_ends_at_its_end_whatever_to_says() {
    let studio = Studio::new("camera.main = {}\nobject.hero.model = 'builtin:humanoid'");
    let hand = |more: &str| {
        let clips = format!("object.hero.clips=[{{name='run',loop=true,root_motion=true{more}}}]");
        studio.locate("hero/left_hand", 2.3, &[&clips])
    };
    assert_close(hand(",to=1e6"), hand(""), 1e-9);
}

#[test]
fn smpls_ankle_is_the_foot_and_its_foot_is_the_toe() {
    let smpl = JointNames {
        arm: ["_shoulder", "_elbow", "_wrist"],
        leg: ["_hip", "_knee", "_ankle"],
    };
    let mut take = capture(smpl);
    for side in ["Left", "Right"] {
        let ankle = take.find(&format!("{side}_ankle")).unwrap();
        let end = ankle + take[ankle..].find("End Site").unwrap();
        take.replace_range(end..end + "End Site".len(), &format!("JOINT {side}_foot"));
    }
    let info = Studio::empty().write("a.bvh", take).info("a.bvh").json;
    assert_eq!(info["humanoid"]["left_foot"], "Left_ankle");
    assert_eq!(info["humanoid"]["right_toe"], "Right_foot");
}

#[test]
fn a_take_whose_motion_has_z_up_is_turned_upright() {
    let upright = capture(USUAL_JOINTS);
    let turn = |line: &str| match line.strip_prefix("500 ") {
        Some(rest) => format!("500 300 {}\n", rest.replacen("-300 0 0 90", "0 90 90", 1)),
        None => format!("{line}\n"),
    };
    let turned: String = upright.lines().map(turn).collect();
    let head = |take: &str, more: &str| {
        let studio = figure(&format!("[[object.hero.clips]]\nfile = 'a.bvh'\n{more}"));
        studio.write("a.bvh", take).locate("hero/head", 1.0, &[])
    };
    let expected = head(&upright, "");
    assert_close(head(&turned, ""), expected, 1e-4);
    assert_close(head(&turned, "up = 'z'"), expected, 1e-4);
    assert!(head(&turned, "up = 'y'").y < expected.y / 2.0);
}
