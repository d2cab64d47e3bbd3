//! Titles that track things.
//!
//! Each has a slot around its thing, and keeps it until an earlier label, another's dot or the frame's edge is in the way. It then glides
//! to another. The slots are worked out from the shot's first frame on, so they do not depend on what has been rendered.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use glam::{DVec2, DVec3, Vec2};

use super::{
    canvas::{Canvas, Style, disc, stroke},
    occlusion::Sightline,
    projector::Projector,
    title::Title,
};
use crate::{
    base::{diagnostic::Diagnostics, recent::Recent},
    scene::{eval::Evaluator, graph::Graph, viewing::FilmView},
    snapshot::{
        Instance,
        overlay::{Caption, Element, Graphic},
        sampling::Sample,
    },
};

const MAX_LABELS: usize = 500;

/// Four around the thing, and then four more a line farther out, and so on.
const SLOTS: usize = 48;

// In heights of the picture. A label goes back to its first slot only once that has room to spare.
const CLEARANCE: f32 = 0.012;
const CLEARANCE_TO_RETURN: f32 = 0.05;
const EDGE_FADE: f64 = 0.015;

// In seconds.
const GLIDE_TIME: f64 = 0.09;
const HIDING_TIME: f64 = 0.2;
const MAX_HIDING_FRAMES: u32 = 24;

// In ems.
const LINE_WIDTH: f32 = 0.06;
const DOT_RADIUS: f32 = 0.14;

pub struct Labels {
    titles: Vec<Title>,
    /// By shot.
    layouts: Mutex<HashMap<usize, ShotLayout>>,
    /// For each title, whether its thing is in sight, by shot and frame.
    sights: Recent<[usize; 2], Arc<[bool]>>,
}

struct ShotLayout {
    canvas: Canvas,
    /// From the first in which the shot has a label, and then by title.
    frames: Vec<Vec<Option<Motion>>>,
}

/// From a thing to its label's middle, in heights of the picture.
#[derive(Clone, Copy)]
struct Motion {
    slot: usize,
    /// It chases the slot, and `offset` chases it, so that a glide starts gently.
    goal: Vec2,
    offset: Vec2,
}

/// A label whose thing is in frame.
struct Shown {
    caption: Caption,
    extent: Vec2,
    /// Its thing's, in shares of the picture.
    point: DVec2,
}

#[derive(Clone, Copy)]
struct Rect {
    centre: Vec2,
    extent: Vec2,
}

impl Rect {
    /// Where a leader from a point meets the line under it.
    fn foot(self, point: Vec2) -> Vec2 {
        let half = self.extent / 2.0;
        self.centre + Vec2::new((point.x - self.centre.x).max(-half.x).min(half.x), half.y)
    }

    fn is_crossed(self, from: Vec2, to: Vec2) -> bool {
        let [low, high] = [-0.5, 0.5].map(|side| (self.centre + self.extent * side - from) / (to - from));
        low.min(high).max_element().max(0.0) < low.max(high).min_element().min(1.0)
    }
}

impl Labels {
    pub fn new(titles: Vec<Title>, problems: &mut Diagnostics) -> Self {
        if let Some(title) = titles.get(MAX_LABELS) {
            problems.error(
                title.table.place.near("track"),
                format!("the limit is {MAX_LABELS} titles that track"),
            );
        }
        Self {
            titles,
            layouts: Mutex::default(),
            sights: Recent::new(4 * MAX_HIDING_FRAMES as usize),
        }
    }

    pub fn at(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Vec<Graphic> {
        if !self
            .titles
            .iter()
            .any(|title| title.timing.level(view.now(frame)).is_some())
        {
            return Vec::new();
        }
        let motions = self.motions(
            view,
            frame,
            Canvas {
                opacity: 1.0,
                panoramic: None,
                ..canvas
            },
        );
        let visibilities = self.visibilities(view, frame);
        let graphic = |(index, shown): (usize, Option<Shown>)| {
            let mut shown = shown.filter(|_| visibilities[index] > 0.0)?;
            shown.caption.opacity *= visibilities[index];
            Some(shown.draw(&self.titles[index], motions[index]?.offset, canvas, view, frame))
        };
        self.shown(view, frame, canvas)
            .into_iter()
            .enumerate()
            .filter_map(graphic)
            .collect()
    }

    fn shown(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Vec<Option<Shown>> {
        let projector = Projector::new(view, frame);
        let mut evaluator = view.evaluator(frame);
        let show = |title: &Title| {
            let mut caption = title.caption(view, frame, canvas)?;
            let point = projector.project(target(title, &mut evaluator)?)?;
            let inside = Some(projector.distance_from_edge(point)).filter(|&distance| distance > 0.0)?;
            caption.opacity *= (inside / EDGE_FADE).min(1.0) as f32;
            Some(Shown {
                extent: canvas.extent_of(&caption),
                caption,
                point,
            })
        };
        self.titles.iter().map(show).collect()
    }

    fn motions(&self, view: &FilmView<'_>, frame: u32, canvas: Canvas) -> Vec<Option<Motion>> {
        let earliest = self
            .titles
            .iter()
            .map(|title| title.timing.start)
            .fold(f64::INFINITY, f64::min);
        let first = view
            .film
            .first_frame_from(earliest.max(view.shot(frame).start))
            .min(frame);
        let mut layouts = self.layouts.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || ShotLayout {
            canvas,
            frames: Vec::new(),
        };
        let layout = layouts.entry(view.shot_index(frame)).or_insert_with(fresh);
        if layout.canvas != canvas {
            *layout = fresh();
        }
        let glide = 1.0 - libm::exp(-view.film.rate.time_of(1) / GLIDE_TIME) as f32;
        for next in first + layout.frames.len() as u32..=frame {
            let before = layout
                .frames
                .last()
                .cloned()
                .unwrap_or_else(|| vec![None; self.titles.len()]);
            let shown = self.shown(view, next, canvas);
            let dot = |shown: &Shown| Rect {
                centre: canvas.in_heights(shown.point),
                extent: Vec2::ZERO,
            };
            let mut taken: Vec<Rect> = shown.iter().flatten().map(dot).collect();
            let labels = self.titles.iter().zip(shown).zip(before);
            let moved =
                labels.map(|((title, shown), before)| Some(shown?.step(title, before, glide, canvas, &mut taken)));
            layout.frames.push(moved.collect());
        }
        layout.frames[(frame - first) as usize].clone()
    }

    /// The share of the last few frames in which each thing was in sight.
    fn visibilities(&self, view: &FilmView<'_>, frame: u32) -> Vec<f32> {
        let reach = ((HIDING_TIME * view.film.rate.per_second()) as u32).min(MAX_HIDING_FRAMES);
        let first = frame
            .saturating_sub(reach)
            .max(view.film.first_frame_from(view.shot(frame).start))
            .min(frame);
        let mut counts = vec![0_u32; self.titles.len()];
        for past in first..=frame {
            let sights = self
                .sights
                .get_or_make([view.shot_index(frame), past as usize], || self.in_sight(view, past));
            for (count, &is_in_sight) in counts.iter_mut().zip(sights.iter()) {
                *count += u32::from(is_in_sight);
            }
        }
        counts
            .into_iter()
            .map(|count| count as f32 / (frame - first + 1) as f32)
            .collect()
    }

    /// A thing is in sight if the leader's point is, or the top of its bounds.
    fn in_sight(&self, view: &FilmView<'_>, frame: u32) -> Arc<[bool]> {
        let projector = Projector::new(view, frame);
        let mut evaluator = view.evaluator(frame);
        let graph = evaluator.graph;
        let sightlines_to = |title: &Title| -> Option<Vec<Sightline>> {
            let anchor = title.tracked?;
            let point = target(title, &mut evaluator).filter(|_| evaluator.world_state(anchor.entity).is_visible)?;
            let is_whole_thing = anchor.node.is_none() && graph.terrain(anchor.entity).is_none();
            let bounds = is_whole_thing
                .then(|| evaluator.bounds_of(anchor.entity))
                .filter(|bounds| !bounds.is_empty());
            let top = bounds.map(|bounds| bounds.centre().with_y(bounds.max.y));
            Some(
                [point]
                    .into_iter()
                    .chain(top)
                    .map(|to| Sightline {
                        from: projector.eye_for(to),
                        to,
                    })
                    .collect(),
            )
        };
        let sightlines: Vec<Vec<Sightline>> = self
            .titles
            .iter()
            .map(sightlines_to)
            .map(Option::unwrap_or_default)
            .collect();
        let mut snapshot = view.snapshot(frame, &Sample::CENTRE);
        snapshot.expand_crowds(false, |group| {
            sightlines
                .iter()
                .flatten()
                .any(|line| line.passes_within(group.sphere.radius, group.sphere.centre))
        });
        let is_in_sight = |(title, lines): (&Title, &Vec<Sightline>)| {
            // A label on one part of a model hides behind the model's other parts.
            let is_own = |instance: &Instance| {
                title.tracked.is_some_and(|anchor| match anchor.node {
                    Some(node) => {
                        graph
                            .object(anchor.entity)
                            .and_then(|object| object.model()?.labels.get(node))
                            == Some(&instance.label)
                    }
                    None => is_within(graph, instance, anchor.entity),
                })
            };
            lines.iter().any(|line| line.is_clear(&snapshot, is_own))
        };
        self.titles.iter().zip(&sightlines).map(is_in_sight).collect()
    }
}

/// Whether an entity or one of its descendants drew an instance.
fn is_within(graph: &Graph, instance: &Instance, entity: usize) -> bool {
    let name = instance.label.split('/').next().unwrap_or_default();
    let owner = graph.names.find(name).ok().flatten();
    std::iter::successors(owner, |each| graph.entities[each.entity].parent).any(|each| each.entity == entity)
}

/// Where the leader points, in the world.
fn target(title: &Title, evaluator: &mut Evaluator<'_>) -> Option<DVec3> {
    let origin = evaluator.world_from(title.tracked?).translation;
    let offset = title.table.track_offset.at(evaluator.now);
    Some(origin + evaluator.level_at(origin).map_or(offset, |level| level * offset))
}

impl Shown {
    fn slot_offset(&self, slot: usize, preferred: Vec2) -> Vec2 {
        let outward = Vec2::new(
            if preferred.x == 0.0 { 0.0 } else { preferred.x.signum() },
            if preferred.y > 0.0 { 1.0 } else { -1.0 },
        );
        let mirror = Vec2::new([1.0, -1.0][slot % 2], [1.0, -1.0][slot / 2 % 2]);
        let rows = (slot / 4) as f32 * (self.extent.y + 2.0 * CLEARANCE);
        (preferred + outward * Vec2::new(self.extent.x / 2.0, rows)) * mirror
    }

    /// Chooses a slot that is clear of those `taken`, adds it to them, and moves the share `glide` of the way there.
    fn step(&self, title: &Title, before: Option<Motion>, glide: f32, canvas: Canvas, taken: &mut Vec<Rect>) -> Motion {
        let preferred = (title.table.offset * canvas.scale).as_vec2();
        let frame_size = canvas.in_heights(DVec2::ONE);
        let rect_in = |slot: usize| Rect {
            centre: canvas.in_heights(self.point) + self.slot_offset(slot, preferred),
            extent: self.extent,
        };
        let is_free = |slot: usize, clearance: f32| {
            let Rect { centre, extent } = rect_in(slot);
            let is_inside = (centre.min(frame_size - centre) - extent / 2.0).min_element() >= clearance;
            let gap_to = |other: &Rect| ((centre - other.centre).abs() - (extent + other.extent) / 2.0).max_element();
            // Its own dot is in the way only as far as its `offset` asks.
            let mut others = taken
                .iter()
                .filter(|other| other.centre != canvas.in_heights(self.point));
            is_inside && others.all(|other| gap_to(other) >= clearance)
        };
        let held = before.map_or(0, |before| before.slot);
        let choices = [(0, CLEARANCE_TO_RETURN), (held, CLEARANCE)].into_iter();
        let choices = choices.chain((0..SLOTS).map(|slot| (slot, 1.5 * CLEARANCE)));
        let mut free = choices
            .filter(|&(slot, clearance)| is_free(slot, clearance))
            .map(|(slot, _)| slot);
        let point = canvas.in_heights(self.point);
        let has_clear_leader = |slot: &usize| {
            !taken
                .iter()
                .any(|other| other.is_crossed(point, rect_in(*slot).foot(point)))
        };
        let slot = free
            .clone()
            .find(has_clear_leader)
            .or_else(|| free.next())
            .unwrap_or(held);
        taken.push(rect_in(slot));

        let wanted = self.slot_offset(slot, preferred);
        let goal = before.map_or(wanted, |before| before.goal.lerp(wanted, glide));
        let offset = before.map_or(wanted, |before| before.offset.lerp(goal, glide));
        Motion { slot, goal, offset }
    }

    fn draw(mut self, title: &Title, offset: Vec2, canvas: Canvas, view: &FilmView<'_>, frame: u32) -> Graphic {
        let placed = canvas.place(self.point, &title.table.dome, view.now(frame));
        let point = canvas.in_heights(placed.position);
        let centre = point + offset;
        let mut elements = Vec::new();
        if title.table.leader {
            let Caption {
                font,
                size,
                color,
                opacity,
                shadow,
                ..
            } = self.caption.clone();
            let [left, right] = [-0.5, 0.5].map(|side| centre + self.extent * Vec2::new(side, 0.5));
            let foot = Rect {
                centre,
                extent: self.extent,
            }
            .foot(point);
            let lines = vec![
                disc(point, DOT_RADIUS * size),
                stroke(point, foot, LINE_WIDTH * size),
                stroke(left, right, LINE_WIDTH * size),
            ];
            elements.push(
                Style {
                    canvas,
                    font,
                    color,
                    opacity,
                    shadow,
                }
                .shape(lines),
            );
        }
        self.caption.position =
            canvas.in_shares(centre + Vec2::X * self.extent.x * (self.caption.align.fraction() - 0.5));
        elements.push(Element::Text(self.caption));
        Graphic {
            elements,
            on_dome: placed.on_dome,
        }
    }
}
