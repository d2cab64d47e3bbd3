//! What rigs call their joints.

use super::ROLES_PER_SIDE;

/// For each role of one side, how its joint's name may end, with the likeliest first.
pub const SUFFIXES: [&[&str]; ROLES_PER_SIDE] = [
    &["upperarm", "armupper", "uparm", "humerus", "arm", "shldr"],
    &["forearm", "lowerarm", "armlower", "loarm", "elbow", "radius"],
    &["hand", "wrist"],
    &["thigh", "upleg", "upperleg", "legupper", "femur"],
    &["shin", "calf", "lowerleg", "leglower", "loleg", "knee", "tibia", "leg"],
    &["foot", "ankle"],
    &["toebase", "toe", "toes", "ball"],
];
/// Words that say nothing of which part a joint is.
const FILLERS: [&str; 6] = ["joint", "jnt", "bone", "bind", "bend", "def"];

/// `DEF-upper_arm.L` has the side 0 and the stem `upperarm`.
#[derive(Debug, PartialEq)]
pub struct JointName {
    pub side: Option<usize>,
    /// Its other words, run together in lower case.
    pub stem: String,
}

impl JointName {
    pub fn parse(name: &str) -> Self {
        let without_namespace = name.rsplit([':', '|']).next().unwrap_or_default();
        let spaced = separate_words(without_namespace);
        let words = spaced.split_whitespace();
        let side = words.clone().find_map(side_of);
        let stem: String = words
            .filter(|word| side_of(word).is_none() && !FILLERS.contains(word))
            .collect();
        if side.is_none() {
            // The side may be run into the part, as in `lfemur` and `LEFTHAND`.
            for prefix in ["left", "right", "l", "r"] {
                if let Some(part) = stem.strip_prefix(prefix)
                    && SUFFIXES.iter().any(|suffixes| suffixes.contains(&part))
                {
                    return Self {
                        side: side_of(prefix),
                        stem: part.into(),
                    };
                }
            }
        }
        Self { side, stem }
    }
}

fn side_of(word: &str) -> Option<usize> {
    match word {
        "l" | "left" => Some(0),
        "r" | "right" => Some(1),
        _ => None,
    }
}

/// In lower case, with a space in place of all but letters, and before each word of camel case.
fn separate_words(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let follows_lower = index > 0 && characters[index - 1].is_lowercase();
        let precedes_lower = characters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if character.is_uppercase() && (follows_lower || precedes_lower) {
            spaced.push(' ');
        }
        if character.is_alphabetic() {
            spaced.push(character.to_ascii_lowercase());
        } else {
            spaced.push(' ');
        }
    }
    spaced
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_many_rigs_give_a_side_and_a_part() {
        for (name, side, stem) in [
            ("mixamorig:LeftUpLeg", Some(0), "upleg"),
            ("DEF-upper_arm.R", Some(1), "upperarm"),
            ("Bip01 L Calf", Some(0), "bipcalf"),
            ("rForeArm", Some(1), "forearm"),
            ("LHipJoint", Some(0), "hip"),
            ("lfemur", Some(0), "femur"),
            ("RIGHTHAND", Some(1), "hand"),
            ("lowerback", None, "lowerback"),
        ] {
            let stem = stem.into();
            assert_eq!(JointName::parse(name), JointName { side, stem }, "{name}");
        }
    }
}
