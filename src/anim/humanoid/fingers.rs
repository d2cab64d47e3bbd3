//! A hand's fingers, by their joints' names.

use crate::anim::skeleton::Skeleton;

/// From the thumb to the little finger, each with up to three joints from the knuckle on. One that is absent has none.
pub type Fingers = [Vec<usize>; 5];

const JOINTS_PER_FINGER: usize = 3;

/// 3ds Max's Biped numbers them.
const WORDS: [&[&str]; 5] = [
    &["thumb", "finger0"],
    &["index", "point", "finger1"],
    &["middle", "mid", "finger2"],
    &["ring", "finger3"],
    &["pinky", "pinkie", "little", "small", "finger4"],
];

/// These lie within the palm, or only mark a tip.
const NOT_PHALANGES: [&str; 6] = ["carpal", "palm", "_end", "nub", "tip", "scale"];

pub fn find(skeleton: &Skeleton, hand: usize) -> Fingers {
    let mut fingers = Fingers::default();
    for &joint in skeleton
        .order
        .iter()
        .filter(|&&joint| skeleton.descends_from(joint, hand))
    {
        let whole_name = skeleton.joints[joint].name.to_lowercase();
        let name = whole_name.rsplit([':', '|']).next().unwrap_or_default();
        let Some(kind) = WORDS
            .iter()
            .position(|words| words.iter().any(|word| name.contains(word)))
        else {
            continue;
        };
        let finger = &mut fingers[kind];
        // A thumb's first joint is its metacarpal.
        let is_other = NOT_PHALANGES[usize::from(kind == 0)..]
            .iter()
            .any(|word| name.contains(word));
        let follows = finger.last().is_none_or(|&last| skeleton.descends_from(joint, last));
        if !is_other && follows && finger.len() < JOINTS_PER_FINGER {
            finger.push(joint);
        }
    }
    fingers
}
