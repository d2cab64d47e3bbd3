//! Plays one skeleton's clip on another. The parts turn as the source's do; the hips and the feet go where the source's
//! go, scaled by the length of the legs, and the knees bend to fit.

mod anatomy;
mod planting;

use anatomy::{Anatomy, Matrices, across, middle, planted, stands, up_axis};
use glam::{DAffine3, DQuat, DVec3};

use super::{
    clip::{Clip, Track, sampling_times},
    humanoid::Humanoid,
    ik::{self, arc},
    keys::smoothstep,
    root_motion::heading,
    skeleton::{Pose, Skeleton},
};

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub skeleton: &'a Skeleton,
    pub parts: &'a Humanoid,
}

/// The clip as it is, if the target has each joint that it moves, by name and at the same rest.
pub fn by_name(clip: &Clip, source: &Skeleton, target: &Skeleton) -> Option<Clip> {
    let twin = |track: &Track| {
        let joint = &source.joints[track.node];
        let node = target.find(&joint.name)?;
        let tolerance = 1e-3 * joint.rest.position.length().max(1.0);
        target.joints[node]
            .rest
            .matrix()
            .abs_diff_eq(joint.rest.matrix(), tolerance)
            .then(|| Track { node, ..track.clone() })
    };
    Some(Clip {
        pace: clip.pace,
        ..Clip::new(clip.name.clone(), clip.tracks.iter().map(twin).collect::<Option<_>>()?)
    })
}

fn leg_length(body: &Humanoid, pose: &Matrices) -> f64 {
    let bones = body.legs.iter().flat_map(|leg| leg.windows(2));
    bones
        .map(|bone| pose[bone[0]].translation.distance(pose[bone[1]].translation))
        .sum::<f64>()
        / 2.0
}

/// A capture starts anywhere, facing anywhere. This puts its start at the origin, going along +Z with +Y up.
fn staged(body: &Humanoid, rest: &Matrices, mut poses: Vec<Matrices>) -> Vec<Matrices> {
    let move_all =
        |poses: &mut [Matrices], by: DAffine3| poses.iter_mut().flatten().for_each(|each| *each = by * *each);
    // Only a body that is on its feet says which way is up.
    let up =
        Some(up_axis(body, poses.iter())).filter(|up| !stands(body, rest) || *up == up_axis(body, [rest].into_iter()));
    move_all(&mut poses, DAffine3::from_quat(arc(up.unwrap_or(DVec3::Y), DVec3::Y)));

    let [start, end] = [&poses[0], &poses[poses.len() - 1]].map(|pose| middle(pose, &body.legs, 0).with_y(0.0));
    let left = poses
        .iter()
        .take(60)
        .map(|pose| across(pose, &body.legs).with_y(0.0))
        .sum::<DVec3>();
    let of_travel = DVec3::Y.cross(end - start);
    let goes_ahead = of_travel.length() > 0.5 * leg_length(body, &poses[0]) && of_travel.angle_between(left) < 0.6;
    let turn = DAffine3::from_rotation_y(-heading(if goes_ahead { of_travel } else { left }));
    move_all(&mut poses, turn * DAffine3::from_translation(-start));
    poses
}

/// `is_capture` for a source with no mesh, whose rest pose and floor mean little.
pub fn retarget(clip: &Clip, span: [f64; 2], source: Body<'_>, is_capture: bool, target: Body<'_>) -> Clip {
    let (times, [theirs, ours]) = (
        sampling_times(span),
        [source, target].map(|body| body.skeleton.at_rest().matrices()),
    );
    let poses: Vec<Matrices> = times
        .iter()
        .map(|&time| clip.pose(source.skeleton, time).matrices())
        .collect();
    let poses = if is_capture {
        staged(source.parts, &theirs, poses)
    } else {
        poses
    };
    let fitting = Fitting {
        source: source.parts,
        target,
        seen: if is_capture {
            Anatomy::of_capture(source.parts, &theirs, &poses)
        } else {
            Anatomy::at_rest(source.parts, &theirs)
        },
        own: Anatomy::at_rest(target.parts, &ours),
        leg: leg_length(target.parts, &ours),
        scale: leg_length(target.parts, &ours) / leg_length(source.parts, &poses[0]).max(1e-12),
        rest: ours,
    };

    let flat = [0, 1].map(|side| {
        if is_capture {
            planted(source.parts, side, &poses)
        } else {
            vec![&theirs]
        }
    });
    let floors = [0, 1].map(|side| {
        flat[side]
            .iter()
            .map(|pose| pose[source.parts.legs[side][2]].translation.y)
            .sum::<f64>()
            / flat[side].len() as f64
    });
    let lift =
        DVec3::Y * (middle(&fitting.rest, &target.parts.legs, 2).y - fitting.scale * floors[0].midpoint(floors[1]));
    let hips: Vec<DVec3> = poses
        .iter()
        .map(|pose| middle(pose, &source.parts.legs, 0) * fitting.scale + lift)
        .collect();
    let step = is_capture.then(|| (times[1] - times[0]).max(1e-9));
    let [left, right] = [0, 1].map(|side| fitting.ankles(side, &poses, (flat[side][0], floors[side]), &hips, step));
    let fit = |index: usize| fitting.pose(&poses[index], hips[index], [left[index], right[index]]);
    let fitted: Vec<Pose<'_>> = (0..poses.len()).map(fit).collect();
    Clip {
        pace: clip.pace.map(|pace| pace * fitting.scale),
        ..Clip::of_poses(clip.name.clone(), &times, &fitted)
    }
}

struct Fitting<'a> {
    source: &'a Humanoid,
    target: Body<'a>,
    seen: Anatomy,
    own: Anatomy,
    /// These two are the target's.
    rest: Matrices,
    leg: f64,
    scale: f64,
}

impl<'a> Fitting<'a> {
    /// The foot turns about its ball, which goes where the source's does. With a time `step`, it is planted too.
    fn ankles(
        &self,
        side: usize,
        poses: &[Matrices],
        (flat, floor): (&Matrices, f64),
        hips: &[DVec3],
        step: Option<f64>,
    ) -> Vec<DVec3> {
        let to_ball = |body: &Humanoid, anatomy: &Anatomy, pose: &Matrices| {
            let foot = body.legs[side][2];
            Some(anatomy.frame(foot, pose).inverse() * (pose[body.toes[side]?].translation - pose[foot].translation))
        };
        let theirs = to_ball(self.source, &self.seen, flat).map(|ball| ball * self.scale);
        let ours = to_ball(self.target.parts, &self.own, &self.rest)
            .or(theirs)
            .unwrap_or(DVec3::new(0.0, -0.06, 0.16) * self.leg);
        let (foot, height) = (
            self.source.legs[side][2],
            self.rest[self.target.parts.legs[side][2]].translation.y,
        );
        let turns: Vec<DQuat> = poses.iter().map(|pose| self.seen.frame(foot, pose)).collect();
        let ball = |(pose, turn): (&Matrices, &DQuat)| {
            let (ankle, theirs) = (
                (pose[foot].translation - DVec3::Y * floor) * self.scale + DVec3::Y * height,
                theirs.unwrap_or(ours),
            );
            (ankle + *turn * theirs + DQuat::from_rotation_y(heading(*turn * DVec3::X)) * (ours - theirs)) / self.leg
        };
        let mut balls: Vec<DVec3> = poses.iter().zip(&turns).map(ball).collect();
        if let Some(step) = step {
            let floors: Vec<f64> = turns
                .iter()
                .map(|turn| (height + ours.y.max((*turn * ours).y)) / self.leg)
                .collect();
            planting::plant(
                &mut balls,
                &floors,
                &hips.iter().map(|hips| *hips / self.leg).collect::<Vec<_>>(),
                step,
            );
        }
        balls
            .into_iter()
            .zip(turns)
            .map(|(ball, turn)| ball * self.leg - turn * ours)
            .collect()
    }

    fn pose(&self, seen: &Matrices, hips: DVec3, ankles: [DVec3; 2]) -> Pose<'a> {
        let (source, Body { skeleton, parts }) = (self.source, self.target);
        let mut pose = skeleton.at_rest();
        let set = |pose: &mut Pose<'_>, joint: usize, frame: DQuat| {
            pose.orient(
                joint,
                &self.rest[joint],
                frame * self.own.frame(joint, &self.rest).inverse(),
            );
        };
        for (index, &joint) in parts.spine.iter().enumerate() {
            set(
                &mut pose,
                joint,
                self.seen.along(
                    &source.spine,
                    index as f64 / (parts.spine.len() - 1).max(1) as f64,
                    seen,
                ),
            );
        }
        let from_chest = [&[source.chest()], &source.neck[..]].concat();
        for (index, &joint) in parts.neck.iter().enumerate() {
            set(
                &mut pose,
                joint,
                self.seen
                    .along(&from_chest, (index + 1) as f64 / parts.neck.len() as f64, seen),
            );
        }
        for side in 0..2 {
            let collars = parts.collars[side].zip(source.collars[side]);
            let limbs = parts.arms[side]
                .into_iter()
                .zip(source.arms[side])
                .chain(parts.legs[side].into_iter().zip(source.legs[side]));
            collars
                .into_iter()
                .chain(limbs)
                .for_each(|(ours, theirs)| set(&mut pose, ours, self.seen.frame(theirs, seen)));
        }

        let roots = parts.legs.map(|[thigh, ..]| pose.position(thigh));
        let shift = hips - roots[0].midpoint(roots[1]);
        // The hips come down to a foot that is out of reach and near the ground.
        let sag = |side: usize| {
            let (down, height) = (
                roots[side] + shift - ankles[side],
                ankles[side].y - self.rest[parts.legs[side][2]].translation.y,
            );
            let allowed = ((0.995 * self.leg).powi(2) - down.with_y(0.0).length_squared())
                .max(0.0)
                .sqrt();
            (down.y - allowed).clamp(0.0, 0.1 * self.leg) * smoothstep(2.0 - height / self.leg / 0.15)
        };
        pose.move_to(
            parts.hips(),
            pose.position(parts.hips()) + shift - DVec3::Y * sag(0).max(sag(1)),
        );

        for (side, leg @ [_, shin, foot]) in parts.legs.into_iter().enumerate() {
            let is_loose = !skeleton.descends_from(foot, shin);
            let on_shin = |pose: &Pose<'_>| {
                (pose.matrix(shin) * self.rest[shin].inverse()).transform_point3(self.rest[foot].translation)
            };
            if is_loose {
                pose.move_to(foot, on_shin(&pose));
            } else {
                ik::reach(
                    &mut pose,
                    leg,
                    ankles[side],
                    self.seen.frame(source.legs[side][0], seen) * DVec3::NEG_Z,
                );
            }
            let turn = self.seen.frame(source.legs[side][2], seen);
            set(&mut pose, foot, turn);
            if let Some(toe) = parts.toes[side] {
                // Toes lie flat until the foot leaves the ground.
                let height = (pose.position(toe).y - self.rest[toe].translation.y) / self.leg;
                let pitch = (-(turn * DVec3::Z).y).atan2((turn * DVec3::Y).y).clamp(0.0, 1.0);
                pose.turn(
                    toe,
                    DQuat::from_axis_angle(turn * DVec3::X, -pitch * smoothstep(1.0 - height / 0.1)),
                );
            }
        }
        pose
    }
}
