//! A colour bar for a `color_by`, with round numbers beside it. Its proportions are chosen by eye.

use glam::Vec2;

use super::{
    Surroundings,
    canvas::{Style, round_number, stroke},
    overlay::Slot,
    values::format_number,
};
use crate::{
    anim::clock::Now,
    scene::graph::{Graph, Kind},
    snapshot::overlay::Element,
    terrain::color_map::ColorMap,
    text::Align,
    timeline::{Text, tables::ColorScale},
};

const COLORS: u32 = 256;
const MAX_TICKS: usize = 8;

/// As a share of the legend's height.
const TEXT_SIZE: f32 = 0.075;

// In ems.
const BAR_WIDTH: f32 = 0.9;
const TICK_END: f32 = 1.2;
const NUMBER_START: f32 = 1.5;
const HEADING_HEIGHT: f32 = 1.5;

pub struct Legend {
    entity: usize,
    heading: Option<String>,
}

struct Scale {
    map: ColorMap,
    range: [f64; 2],
    is_log: bool,
}

struct Tick {
    /// From the low end of the map.
    share: f32,
    text: String,
}

impl Legend {
    pub fn new(name: &Text, heading: Option<&Text>, around: &mut Surroundings<'_>) -> Option<Self> {
        let entity = around.graph.names.resolve(name, around.problems)?.entity;
        let may_have_error =
            matches!(around.graph.entities[entity].kind, Kind::Unreadable) || around.problems.has_errors();
        if Scale::of(around.graph, entity, Now::both(0.0)).is_none() && !may_have_error {
            around
                .problems
                .error(&name.span, format!("`{}` has no `color_by`", name.value));
        }
        Some(Self {
            entity,
            heading: heading.map(|text| text.value.clone()),
        })
    }

    pub fn draw(&self, graph: &Graph, now: Now, slot: Slot, style: &Style) -> Option<Vec<Element>> {
        let scale = Scale::of(graph, self.entity, now)?;
        let ticks = scale.ticks();
        let em = TEXT_SIZE * slot.height;
        let widths = ticks
            .iter()
            .map(|tick| NUMBER_START * em + style.width_of(&tick.text, em));
        let widths = widths.chain(self.heading.iter().map(|heading| style.width_of(heading, em)));
        let corner = slot.corner(widths.fold(BAR_WIDTH * em, f32::max));
        let top = em * (0.5 + self.heading.as_ref().map_or(0.0, |_| HEADING_HEIGHT));
        let extent = Vec2::new(BAR_WIDTH * em, slot.height - top - em / 2.0);
        let beside = |tick: &Tick, ems: f32| corner + Vec2::new(ems * em, top + extent.y * (1.0 - tick.share));

        let marks = ticks
            .iter()
            .map(|tick| stroke(beside(tick, BAR_WIDTH), beside(tick, TICK_END), 0.06 * em));
        let bar = Element::Gradient {
            corner: corner + Vec2::Y * top,
            extent,
            colors: (0..COLORS)
                .map(|step| scale.map.color(f64::from(step) / f64::from(COLORS - 1)))
                .collect(),
            opacity: style.opacity,
        };
        let numbers = ticks
            .iter()
            .map(|tick| style.caption(&tick.text, em, beside(tick, NUMBER_START), Align::Left));
        let heading = self
            .heading
            .iter()
            .map(|text| style.caption(text, em, corner + Vec2::Y * em / 2.0, Align::Left));
        // The bar goes last, so that no shadow changes its colours.
        let texts = numbers.chain(heading).map(Element::Text);
        Some(texts.chain([style.shape(marks.collect()), bar]).collect())
    }
}

impl Scale {
    fn of(graph: &Graph, entity: usize, now: Now) -> Option<Self> {
        if let Some(terrain) = graph.terrain(entity) {
            let land = terrain.land(now);
            let color_by = land.overlay.color_by.as_ref()?;
            return Some(Self {
                map: color_by.map,
                range: color_by.range,
                is_log: false,
            });
        }
        let colors = graph.object(entity)?.field_colors.as_ref()?;
        Some(Self {
            map: colors.table.map,
            range: colors.range(now),
            is_log: colors.table.scale == ColorScale::Log,
        })
    }

    fn share_of(&self, value: f64) -> f32 {
        let [low, high, value] =
            [self.range[0], self.range[1], value].map(|each| if self.is_log { libm::log10(each) } else { each });
        ((value - low) / (high - low)) as f32
    }

    fn ticks(&self) -> Vec<Tick> {
        let low = self.range[0].min(self.range[1]);
        let high = self.range[0].max(self.range[1]);
        let multiples = |low: f64, high: f64, step: f64| {
            let first = (low / step - 1e-6).ceil();
            let all = (0..=MAX_TICKS as u32).map(move |index| (first + f64::from(index)) * step);
            all.take_while(move |&value| value <= high + 1e-6 * step)
        };
        let tick = |value: f64, step: f64| Tick {
            share: self.share_of(value),
            text: number_text(value, step),
        };
        let powers = [low, high].map(libm::log10);
        if low == high {
            vec![Tick {
                share: 0.0,
                text: number_text(low, low.abs() / 100.0),
            }]
        } else if self.is_log && powers[1] - powers[0] >= 2.0 {
            let step = ((powers[1] - powers[0]) / (MAX_TICKS - 1) as f64).ceil();
            multiples(powers[0], powers[1], step)
                .map(|power| libm::pow(10.0, power))
                .map(|value| tick(value, value))
                .collect()
        } else {
            let step = round_number((high - low) / 3.0);
            multiples(low, high, step).map(|value| tick(value, step)).collect()
        }
    }
}

/// With as many digits as tell it from a number that is `step` away.
fn number_text(value: f64, step: f64) -> String {
    let power_of = |number: f64| (libm::log10(number.abs()) + 1e-9).floor();
    if value == 0.0 {
        "0".into()
    } else if (-4.0..6.0).contains(&power_of(step)) {
        format_number(value, -power_of(step).min(0.0) as usize, "")
    } else {
        let digits = (power_of(value) - power_of(step)).clamp(0.0, 12.0) as usize;
        format!("{value:.digits$e}").replace('-', "−")
    }
}
