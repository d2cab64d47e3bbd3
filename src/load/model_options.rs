//! What an object's keys ask of the reader of its model.

use crate::{
    base::diagnostic::Diagnostics,
    import::{
        ModelOptions,
        dataset::{ColorField, Style},
    },
    timeline::{
        Text,
        tables::{ColorScale, FieldColorsTable, ObjectTable},
    },
};

pub fn of_object(table: &ObjectTable, problems: &mut Diagnostics) -> ModelOptions {
    let value = |text: &Text| text.value.clone();
    let variants = table
        .variants
        .readable()
        .map(|(set, choice)| (value(set), value(choice)));
    ModelOptions {
        variant: table.variant.as_ref().map(value),
        variants: variants.collect(),
        subdivision: table.subdivision.unwrap_or(ModelOptions::USUAL_SUBDIVISION),
        style: Style {
            color_by: table.color_by.as_ref().map(|colors| color_field(colors, problems)),
            radius_by: table.radius_by.as_ref().map(value),
            line_radius: table.line_radius.map(|radius| radius as f32),
            smooth: table.smooth.map(|degrees| degrees as f32),
            id: table
                .sequence
                .as_ref()
                .and_then(|sequence| sequence.id.as_ref())
                .map(value),
        },
    }
}

fn color_field(table: &FieldColorsTable, problems: &mut Diagnostics) -> ColorField {
    let is_log = table.scale == ColorScale::Log;
    for key in table.range.iter().flat_map(|range| range.keys()) {
        if key.value.x == key.value.y {
            problems.error(table.place.near("range"), "the two ends of `range` must differ");
        } else if is_log && key.value.min_element() <= 0.0 {
            problems.error(
                table.place.near("range"),
                "on a log scale, both ends of `range` must be above 0",
            );
        }
    }
    let component = table.component.as_ref().and_then(|written| {
        let axis = ["x", "y", "z"]
            .iter()
            .position(|axis| written.0.eq_ignore_ascii_case(axis));
        let component = axis.or(written.0.parse().ok());
        if component.is_none() {
            problems.error(
                table.place.near("component"),
                "`component` is \"x\", \"y\", \"z\" or a number from 0",
            );
        }
        component
    });
    ColorField {
        name: table.field.value.clone(),
        component,
        is_log,
        range: table.range.as_ref().map(|range| range.keys()[0].value.into()),
    }
}
