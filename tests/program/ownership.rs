//! What rushes may replace, what it must leave, and what it says of a folder's other frames.

use crate::{fixtures, studio::*};

const FILM: &str = "film.fps = 4\nrender.bounce = false\ncamera.main.position = [0, 0, 5]\nobject.box.shape = 'box'\n";

fn ffmpeg(studio: &Studio, line: &str) -> Run {
    Run::of(
        studio
            .program("ffmpeg")
            .args(["-v", "error", "-y"])
            .args(shlex::split(line).unwrap()),
    )
    .ok()
}

#[test]
fn textures_of_one_name_that_trade_folders_render_again() {
    let studio = Studio::new(&format!("{FILM}object.m.model = 'm.obj'"));
    let obj = "mtllib m.mtl\nv 0 0 1\nv 1 0 1\nv 0 1 1\nv -1 0 1\nusemtl a\nf 1 2 3\nusemtl b\nf 1 3 4\n";
    let [red, blue] = [[255, 0, 0, 255], [0, 0, 255, 255]].map(|color| fixtures::png(1, 1, |_, _| color));
    studio
        .write("m.obj", obj)
        .write("m.mtl", "newmtl a\nmap_Kd a/t.png\nnewmtl b\nmap_Kd b/t.png\n");
    studio.write("a/t.png", &red).write("b/t.png", &blue).render("");
    assert_eq!(
        studio.write("a/t.png", &blue).write("b/t.png", &red).render(""),
        [0, 1, 2, 3]
    );
}

#[test]
fn our_own_video_is_replaced_and_a_copy_that_keeps_its_tag_is_not() {
    let studio = Studio::new(FILM);
    studio.render("-o out");
    for extension in ["mp4", "webm", "mov", "gif"] {
        for _ in 0..2 {
            studio.run(&format!("encode out -o film.{extension}")).ok();
        }
        ffmpeg(
            &studio,
            &format!("-i film.{extension} -vf eq=gamma=2 graded.{extension}"),
        );
        studio
            .run(&format!("encode out -o graded.{extension}"))
            .ends(2, &["did not make"]);
    }
}

#[test]
fn a_video_with_only_the_tag_is_ours_if_all_else_fits_the_film() {
    let studio = Studio::new(FILM);
    studio.render("-o out --video film.mp4");
    for (change, status) in [
        ("-c copy", 0),
        ("-vf eq=gamma=2", 2),
        ("-c:v mpeg4", 2),
        ("-c copy -metadata title=Final", 2),
        ("-crf 16 -frames:v 3", 2),
        ("-crf 16 -vf scale=32:32", 2),
        ("-crf 16 -vf setpts=2*PTS -r 2", 2),
    ] {
        ffmpeg(
            &studio,
            &format!("-i film.mp4 {change} -metadata 'comment=made by rushes' old.mp4"),
        );
        assert_eq!(
            studio.run("encode out -o old.mp4 --quality 90").status,
            status,
            "{change}"
        );
    }
}

#[test]
fn stats_and_sheets_are_ours_only_as_we_wrote_them() {
    let studio = Studio::new(&format!("# made by rushes\n{FILM}"));
    studio
        .run("render film.toml --stats film.toml")
        .ends(2, &["film.toml is in the way"]);
    studio.render("");
    let mut stats = studio.json("stats.json");
    studio.write("stats.json", studio.text("stats.json").replace("load_s", "my_note"));
    studio
        .run("render film.toml --stats stats.json")
        .ends(2, &["as it now is"]);
    // As the first release wrote it.
    stats.as_object_mut().unwrap().shift_remove("checksum");
    studio.write("stats.json", format!("{stats:#}\n")).render("");

    for _ in 0..2 {
        studio.run("sheet film.toml --count 1 -o sheet.png").ok();
    }
    assert!(studio.picture("sheet.png").mean().x > 0.0);
    studio.write("sheet.png", [studio.read("sheet.png"), b"more".into()].concat());
    studio
        .run("sheet film.toml --count 1 -o sheet.png")
        .ends(2, &["as it now is"]);
}

#[test]
fn timelines_of_one_name_get_folders_of_their_own() {
    let studio = Studio::new(FILM);
    let film = studio.text("film.toml").replace("defaults.toml", "../defaults.toml");
    studio
        .write("sh010/film.toml", &film)
        .write("sh020/film.toml", film.replace("'box'", "'sphere'"));
    let job_of = |shot: &str| studio.run(&format!("farm {shot}/film.toml --for slurm")).ok().out;
    assert_contains(&job_of("sh010"), &["output/film.mp4"]);
    assert_contains(&job_of("sh020"), &["output/sh020-film.mp4"]);
    let folder_of = |shot: &str| studio.run(&format!("render {shot}/film.toml")).ok().out;
    for _ in 0..2 {
        assert_eq!(folder_of("sh010"), "output/film\n");
        assert_eq!(folder_of("sh020"), "output/sh020-film\n");
    }
    studio
        .run("render sh020/film.toml -o output/film")
        .ends(0, &["sh010/film.toml", "replacing", "0-3"]);
}

#[test]
fn frames_past_the_end_are_named_and_pruned_unless_they_are_anothers() {
    let studio = Studio::new(FILM);
    studio.render("-o out");
    studio.write("out/frame_00009.png", fixtures::png(1, 1, |_, _| [0; 4]));
    let shorter = "render film.toml -o out --set film.duration=0.5";
    studio.run(shorter).ends(0, &["frames 2-3", "--prune"]);
    assert_eq!(studio.files("out").len(), 6);
    studio.run(&format!("{shorter} --prune")).ok();
    let left: Vec<String> = studio.files("out").into_keys().collect();
    assert_eq!(
        left,
        ["frame_00000.png", "frame_00001.png", "frame_00009.png", "rushes.json"]
    );
}

#[test]
fn a_damaged_stamp_or_manifest_can_be_set_aside() {
    let studio = Studio::new(FILM);
    studio.render("-o out");
    for (name, rendered) in [("frame_00002.png", vec![2]), ("rushes.json", vec![])] {
        let path = format!("out/{name}");
        let mut damaged = studio.read(&path);
        damaged[..200].fill(0);
        studio.write(&path, &damaged);
        studio
            .run("render film.toml -o out")
            .ends(2, &[name, "may be damaged", "--set-aside"]);
        assert_eq!(studio.render("-o out --set-aside"), rendered);
        assert_eq!(studio.read(&format!("out/set-aside/{name}")), damaged);
    }
}

#[test]
fn an_edit_between_two_tasks_fails_the_last_and_one_between_two_jobs_fails_none() {
    let studio = Studio::new(FILM);
    let task = |chunk: u32, size: u32| {
        studio.render(&format!("-o out --chunk {chunk}/2 --set object.box.size={size}"));
        studio.run("encode out -o film.mp4 --when-complete")
    };
    task(0, 1).ok();
    task(1, 2).ends(2, &["stale", "0-1"]);
    task(0, 2).ok();
    let first = studio.read("film.mp4");
    task(1, 3).ends(0, &["still to come"]);
    task(0, 3).ok();
    assert_ne!(studio.read("film.mp4"), first);
}

#[test]
fn ffmpeg_reads_every_row_of_an_exr_with_many_mattes() {
    let objects: String = (0..30)
        .map(|index| format!("object.thing{index}.shape = 'box'\n"))
        .collect();
    let studio = Studio::new(&format!("{FILM}sky.color = [0.5, 0.5, 0.5]\n{objects}"));
    studio.render("-o plain --frames 0 --format exr");
    ffmpeg(&studio, "-i plain/frame_00000.exr plain.png");
    assert_near(studio.picture("plain.png").at(0, 0).y, 0.5, 0.01);
    studio.render("-o out --frames 0 --passes id");
    ffmpeg(&studio, "-i out/frame_00000.exr read.png");
    assert_near(studio.picture("read.png").at(0, 0).y, 0.5, 0.01);
    let (name, manifest) = studio.files("out/cryptomatte").pop_first().unwrap();
    assert_contains(&String::from_utf8(manifest).unwrap(), &["thing29"]);
    assert_contains(
        &String::from_utf8_lossy(&studio.read("out/frame_00000.exr")),
        &["manif_file", &name],
    );
}
