//! Finds the parts of a human body in a skeleton, whatever its joints are called.

use super::skeleton::Skeleton;

/// The left side, and then the right.
pub const ROLES: [&str; 15] = [
    "left_upper_arm",
    "left_forearm",
    "left_hand",
    "left_thigh",
    "left_shin",
    "left_foot",
    "left_toe",
    "right_upper_arm",
    "right_forearm",
    "right_hand",
    "right_thigh",
    "right_shin",
    "right_foot",
    "right_toe",
    "head",
];
const A_SIDE: usize = 7;

/// How each side's joints' names end, with the likeliest first.
const ENDINGS: [&[&str]; A_SIDE] = [
    &["upperarm", "armupper", "uparm", "humerus", "arm", "shldr"],
    &["forearm", "lowerarm", "armlower", "loarm", "elbow", "radius"],
    &["hand", "wrist"],
    &["thigh", "upleg", "upperleg", "legupper", "femur"],
    &["shin", "calf", "lowerleg", "leglower", "loleg", "knee", "tibia", "leg"],
    &["foot", "ankle"],
    &["toebase", "toe", "toes", "ball"],
];
const FILLERS: [&str; 6] = ["joint", "jnt", "bone", "bind", "bend", "def"];

#[derive(Clone, Debug)]
pub struct Humanoid {
    /// From the hips to the chest.
    pub spine: Vec<usize>,
    /// From above the chest to the head.
    pub neck: Vec<usize>,
    /// Left and right. Each is the upper bone, the lower, and the hand or foot.
    pub arms: [[usize; 3]; 2],
    pub legs: [[usize; 3]; 2],
    pub toes: [Option<usize>; 2],
    /// Between the chest and each arm.
    pub collars: [Option<usize>; 2],
}

/// A name's side, if it has one, and its other words run together: `DEF-upper_arm.L` is 0 and `upperarm`.
fn parse(name: &str) -> (Option<usize>, String) {
    let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or_default().chars().collect();
    let mut spaced = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let after_lower = index > 0 && letters[index - 1].is_lowercase();
        if letter.is_uppercase() && (after_lower || letters.get(index + 1).is_some_and(|next| next.is_lowercase())) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() {
            letter.to_ascii_lowercase()
        } else {
            ' '
        });
    }
    let side_of = |word: &str| {
        ["l", "r", "left", "right"]
            .iter()
            .position(|side| *side == word)
            .map(|at| at % 2)
    };
    let rest: String = spaced
        .split_whitespace()
        .filter(|word| side_of(word).is_none() && !FILLERS.contains(word))
        .collect();
    if let Some(side) = spaced.split_whitespace().find_map(side_of) {
        return (Some(side), rest);
    }
    // As in `lfemur` and `LEFTHAND`.
    let joined = ["left", "right", "l", "r"].into_iter().find_map(|side| {
        let after = rest
            .strip_prefix(side)
            .filter(|after| ENDINGS.iter().any(|endings| endings.contains(after)))?;
        Some((side_of(side), after.to_owned()))
    });
    joined.unwrap_or((None, rest))
}

impl Humanoid {
    /// `bones` are preferred, and `given` holds a node for any of `ROLES`. An error says what is missing.
    pub fn find(skeleton: &Skeleton, bones: &[bool], given: &[Option<usize>; 15]) -> Result<Self, String> {
        let mut named: Vec<(usize, Option<usize>, String)> = (skeleton.order.iter())
            .map(|&node| (node, parse(&skeleton.joints[node].name)))
            .map(|(node, (side, key))| (node, side, key))
            .collect();
        named.sort_by_key(|(node, ..)| !bones[*node]);
        let ending = |side: Option<usize>, ending: &'static str| {
            named
                .iter()
                .filter(move |each| each.1 == side && each.2.ends_with(ending))
                .map(|each| each.0)
        };
        let parent = |node: usize| skeleton.joints[node].parent;
        let child = |node: usize| {
            named
                .iter()
                .map(|each| each.0)
                .find(|&other| parent(other) == Some(node))
        };

        let mut found = *given;
        for side in 0..2 {
            let find = |role: usize, fits: &dyn Fn(usize) -> bool| {
                let mut candidates = ENDINGS[role].iter().flat_map(|each| ending(Some(side), each));
                given[side * A_SIDE + role].or_else(|| candidates.find(|&node| fits(node)))
            };
            for (first, limb) in [(0, "arm"), (3, "leg")] {
                // Some rigs only number a limb's joints.
                let numbered: Vec<usize> = ending(Some(side), limb).collect();
                // A plain "leg" is a shin only below another part of the leg.
                let is_second = |node: usize| {
                    let is_called = |node: usize, endings: &[&'static str]| {
                        endings
                            .iter()
                            .any(|each| ending(Some(side), each).any(|other| other == node))
                    };
                    !is_called(node, &["leg"])
                        || is_called(node, &["lowerleg"])
                        || skeleton
                            .lineage(node)
                            .skip(1)
                            .any(|above| is_called(above, &["leg", "thigh"]))
                };
                let lower = find(first + 1, &is_second).or(numbered.get(1).copied().filter(|_| numbered.len() > 2));
                let lower = lower.or_else(|| parent(given[side * A_SIDE + first + 2]?));
                let Some(lower) = lower else { continue };
                let upper = find(first, &|node| skeleton.descends_from(lower, node)).or(parent(lower));
                let end = find(first + 2, &|node| skeleton.descends_from(node, lower))
                    .or(find(first + 2, &|_| first == 3))
                    .or(child(lower));
                found[side * A_SIDE + first..][..3].copy_from_slice(&[upper, Some(lower), end]);
            }
            let foot = found[side * A_SIDE + 5];
            let toe = find(6, &|node| foot.is_some_and(|foot| skeleton.descends_from(node, foot)));
            found[side * A_SIDE + 6] = toe.or(foot.and_then(child).filter(|&node| bones[node]));
        }
        found[14] = found[14]
            .or(ending(None, "head").next())
            .or(ending(None, "neck").next_back());
        Self::of_roles(skeleton, found)
    }

    fn of_roles(skeleton: &Skeleton, found: [Option<usize>; 15]) -> Result<Self, String> {
        let is_needed = |(role, node): &(&str, Option<usize>)| node.is_none() && !role.ends_with("toe");
        let missing: Vec<&str> = ROLES
            .into_iter()
            .zip(found)
            .filter(is_needed)
            .map(|(role, _)| role)
            .collect();
        if !missing.is_empty() {
            return Err(format!("no joint is known for {}", missing.join(", ")));
        }
        let limbs =
            |first: usize| [0, A_SIDE].map(|side| [0, 1, 2].map(|joint| found[side + first + joint].unwrap_or(0)));
        let (arms, legs, head) = (limbs(0), limbs(3), found[14].unwrap_or(0));
        let rest = skeleton.at_rest();
        let is_limb = |[upper, lower, end]: &[usize; 3]| {
            let lengths = [upper, end].map(|joint| rest.position(*joint).distance(rest.position(*lower)));
            skeleton.descends_from(*lower, *upper) && lengths.iter().all(|length| length.is_normal())
        };
        if !arms.iter().chain(&legs).all(is_limb) {
            return Err("a limb's joints lie at one point, or its lower bone does not hang from its upper one".into());
        }
        let join =
            |nodes: [usize; 3]| skeleton.common_ancestor(skeleton.common_ancestor(nodes[0], nodes[1])?, nodes[2]);
        let chest = join([arms[0][0], arms[1][0], head]).filter(|chest| *chest != head);
        let hips = chest.and_then(|chest| join([legs[0][0], legs[1][0], chest]));
        let (chest, hips) = chest
            .zip(hips)
            .ok_or("the head, the arms and the legs do not hang from one trunk")?;
        let between = |top: usize, bottom: usize| {
            let mut chain: Vec<usize> = skeleton.lineage(top).take_while(|&node| node != bottom).collect();
            chain.reverse();
            chain
        };
        let collars = arms.map(|[upper, ..]| skeleton.joints[upper].parent.filter(|&node| node != chest));
        let spine = [hips].into_iter().chain(between(chest, hips)).collect();
        Ok(Self {
            spine,
            neck: between(head, chest),
            arms,
            legs,
            toes: [found[6], found[13]],
            collars,
        })
    }

    pub fn hips(&self) -> usize {
        self.spine[0]
    }

    pub fn chest(&self) -> usize {
        self.spine[self.spine.len() - 1]
    }

    pub fn head(&self) -> usize {
        self.neck[self.neck.len() - 1]
    }

    /// Each of `ROLES` that it has, with the hips and the chest.
    pub fn roles(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let side = |side: usize| {
            self.arms[side]
                .into_iter()
                .chain(self.legs[side])
                .map(Some)
                .chain([self.toes[side]])
        };
        let nodes = side(0)
            .chain(side(1))
            .chain([self.head(), self.hips(), self.chest()].map(Some));
        ROLES
            .into_iter()
            .chain(["hips", "chest"])
            .zip(nodes)
            .filter_map(|(role, node)| Some((role, node?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_many_rigs_give_a_side_and_a_part() {
        for (name, side, key) in [
            ("mixamorig:LeftUpLeg", Some(0), "upleg"),
            ("DEF-upper_arm.R", Some(1), "upperarm"),
            ("Bip01 L Calf", Some(0), "bipcalf"),
            ("rForeArm", Some(1), "forearm"),
            ("LHipJoint", Some(0), "hip"),
            ("lfemur", Some(0), "femur"),
            ("RIGHTHAND", Some(1), "hand"),
            ("lowerback", None, "lowerback"),
        ] {
            assert_eq!(parse(name), (side, key.into()), "{name}");
        }
    }
}
