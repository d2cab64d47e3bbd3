use std::sync::Arc;

use glam::Vec2;
use zeno::Command;

use super::*;

/// With a font from Debian's packages, which `make test` installs.
fn with_installed(file: &str) -> Arc<Font> {
    let bytes = std::fs::read(format!("/usr/share/fonts/truetype/{file}")).expect(file);
    Font::new(vec![Arc::new(Face::new(bytes).unwrap())])
}

fn set(font: &Font, text: &str, width: f32) -> Vec<Line> {
    let setting = Setting {
        size: 1.0,
        tracking: 0.0,
        width,
        align: Align::Left,
        anchor: Vec2::ZERO,
    };
    font.set(text, setting)
}

/// Where each contour starts, in hundredths of an em, from the left.
fn contour_starts(line: &Line) -> Vec<[i32; 2]> {
    let mut starts = Vec::new();
    for command in &line.outline {
        if let Command::MoveTo(start) = command {
            starts.push([start.x, start.y].map(|length| (length * 100.0).round() as i32));
        }
    }
    starts.sort();
    starts
}

#[test]
fn the_built_in_fonts_have_latin_and_emoji_and_keep_empty_lines() {
    let font = Font::built_in();
    assert_eq!(font.first_missing("Launch 🚀\n\nÜber"), None);
    assert_eq!(font.first_missing("Mars 火星"), Some('火'));
    assert_eq!(set(&font, "a\n\nb", 99.0).len(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn digits_and_latin_read_left_to_right_within_hebrew() {
    let font = with_installed("dejavu/DejaVuSans.ttf");
    let starts = |text: &str| contour_starts(&set(&font, text, 99.0)[0]);
    for word in ["2024", "NASA"] {
        // The word comes last, so it lies on the left, just as it would alone.
        assert!(starts(&format!("שלום {word}")).starts_with(&starts(word)), "{word}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn chinese_and_thai_wrap_with_no_spaces() {
    let chinese = set(&with_installed("wqy/wqy-microhei.ttc"), &"火星".repeat(10), 5.5);
    assert_eq!(chinese.len(), 4);
    let thai = set(&with_installed("tlwg/Loma.ttf"), &"ภาษาไทย".repeat(10), 9.0);
    assert!(thai.len() > 3);
    for line in &thai {
        assert!(contour_starts(line).last().unwrap()[0] < 900);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_colour_emoji_follows_a_word_from_the_next_font() {
    let lines = set(&with_installed("noto/NotoColorEmoji.ttf"), "Go 1🚀", 99.0);
    let [rocket] = &lines[0].bitmaps[..] else {
        panic!("there is one emoji")
    };
    assert!(!lines[0].outline.is_empty());
    assert!((1.8..2.3).contains(&rocket.top_left.x) && (1.0..1.4).contains(&rocket.size.y));
}
