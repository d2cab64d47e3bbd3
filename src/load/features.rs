//! Chooses among a route file's features by a `where` table.

use indexmap::IndexSet;

use crate::{
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    import::route::{Feature, Route},
    timeline::{Named, values::Scalar},
};

/// `None` if no feature is left, which is reported.
pub fn select<'a>(
    route: &'a Route,
    conditions: &Named<Scalar>,
    problems: &mut Diagnostics,
) -> Option<Vec<&'a Feature>> {
    let mut features: Vec<&Feature> = route.features.iter().collect();
    for (name, Scalar(wanted)) in conditions.readable() {
        let values: IndexSet<&str> = features
            .iter()
            .filter_map(|feature| feature.property(&name.value))
            .collect();
        if values.is_empty() {
            let properties = features.iter().flat_map(|feature| &feature.properties);
            let names: IndexSet<&str> = properties.map(|property| property.name.as_str()).collect();
            let error = Diagnostic::error(&name.span, format!("no feature has the property `{}`", name.value));
            problems.push(error.help(suggest(&name.value, names)));
            return None;
        }
        features.retain(|feature| {
            feature
                .property(&name.value)
                .is_some_and(|value| is_same(value, wanted))
        });
        if features.is_empty() {
            let error = Diagnostic::error(&name.span, format!("no feature's `{}` is `{wanted}`", name.value));
            problems.push(error.help(suggest(wanted, values)));
            return None;
        }
    }
    Some(features)
}

/// As numbers where both are, so that 25 matches 25.0.
fn is_same(value: &str, wanted: &str) -> bool {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    value.trim().to_lowercase() == wanted.trim().to_lowercase()
        || number(value).is_some_and(|own| number(wanted) == Some(own))
}
