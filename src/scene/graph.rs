//! The scene graph: every named thing, and what each depends on.

use super::{
    assets::Assets,
    camera::Camera,
    lighting::Lighting,
    names::{Anchor, Contents, Names},
    object::Object,
    terrain::Terrain,
};
use crate::{
    diagnostic::{Diagnostic, Diagnostics},
    timeline::{
        Named, Text,
        tables::{CameraTable, LightTable, ObjectTable, SkyTable, TerrainTable},
    },
};

/// Placing a thing recurses through what it depends on, so this bounds the stack.
const LONGEST_CHAIN: usize = 256;

pub struct Graph {
    pub names: Names,
    /// In the order of `names`.
    pub things: Vec<Thing>,
    pub lighting: Lighting,
}

pub struct Thing {
    pub parent: Option<Anchor>,
    /// The terrain that its y counts from.
    pub above: Option<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Object(Box<Object>),
    Camera(Box<Camera>),
    Terrain(Box<Terrain>),
    /// An index into the lighting's suns.
    Sun(usize),
    /// Holds the place of a table with a problem, while the others are checked.
    Unreadable,
}

pub struct Tables {
    pub objects: Named<ObjectTable>,
    pub cameras: Named<CameraTable>,
    pub lights: Named<LightTable>,
    pub terrains: Named<TerrainTable>,
    pub sky: Option<SkyTable>,
}

impl Graph {
    pub fn new(tables: Tables, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let (mut names, has_terrain) = (Names::default(), !tables.terrains.0.is_empty());
        let mut declared: Vec<([Option<Text>; 2], Kind)> = Vec::new();
        for (name, table) in tables.objects.0 {
            let carriers = table.as_ref().map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let object = table.and_then(|table| Object::new(&name.value, table, assets, problems));
            let contents = object.as_ref().map_or(Contents::Unreadable, Object::contents);
            if names.declare(&name, contents, problems) {
                declared.push((carriers, object.map_or(Kind::Unreadable, |object| Kind::Object(object.into()))));
            }
        }
        for (name, table) in tables.terrains.0 {
            let terrain = table.and_then(|table| Terrain::new(&name.value, table, assets, problems));
            if names.declare(&name, Contents::Nothing, problems) {
                declared
                    .push(([None, None], terrain.map_or(Kind::Unreadable, |terrain| Kind::Terrain(terrain.into()))));
            }
        }
        let mut suns = Vec::new();
        for (name, table) in tables.lights.0 {
            if names.declare(&name, Contents::Nothing, problems) {
                declared.push(([None, None], if table.is_some() { Kind::Sun(suns.len()) } else { Kind::Unreadable }));
                suns.extend(table);
            }
        }
        // A camera may name any other, so all are declared before one is built.
        let mut cameras = tables.cameras.0;
        cameras.retain(|(name, _)| names.declare(name, Contents::Nothing, problems));
        for (_, table) in cameras {
            let carriers = table.as_ref().map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let camera = table.and_then(|table| Camera::new(table, &names, problems));
            declared.push((carriers, camera.map_or(Kind::Unreadable, |camera| Kind::Camera(camera.into()))));
        }
        let may_be_terrain: Vec<bool> =
            declared.iter().map(|(_, kind)| matches!(kind, Kind::Terrain(_) | Kind::Unreadable)).collect();
        let thing = |([parent, above], kind): ([Option<Text>; 2], Kind)| {
            let above = above.and_then(|name| {
                let thing = names.resolve(&name, problems)?.thing;
                may_be_terrain[thing].then_some(thing).or_else(|| {
                    problems.error(&name.span, format!("`{}` is not a terrain", name.value));
                    None
                })
            });
            Thing { parent: parent.and_then(|name| names.resolve(&name, problems)), above, kind }
        };
        let things = declared.into_iter().map(thing).collect();
        let graph = Self { names, things, lighting: Lighting::new(tables.sky, suns, assets, problems) };
        graph.check_dependencies(problems);
        for camera in (0..graph.things.len()).filter_map(|thing| graph.camera(thing)).filter(|_| !has_terrain) {
            camera.clearance_key().inspect(|span| problems.error(span, "`clearance` means nothing without a terrain"));
        }
        graph
    }

    pub fn terrain(&self, thing: usize) -> Option<&Terrain> {
        match &self.things[thing].kind {
            Kind::Terrain(terrain) => Some(terrain),
            _ => None,
        }
    }

    pub fn terrains(&self) -> impl Iterator<Item = &Terrain> {
        (0..self.things.len()).filter_map(|thing| self.terrain(thing))
    }

    pub fn camera(&self, thing: usize) -> Option<&Camera> {
        match &self.things[thing].kind {
            Kind::Camera(camera) => Some(camera),
            _ => None,
        }
    }

    /// The things that must be placed before this one can be.
    fn dependencies(&self, thing: usize) -> Vec<usize> {
        let followed = self.camera(thing).into_iter().flat_map(Camera::follows);
        self.things[thing].parent.into_iter().chain(followed).map(|anchor| anchor.thing).collect()
    }

    /// Places things in dependency order (Kahn, 1962). What is left over leads into a cycle.
    fn check_dependencies(&self, problems: &mut Diagnostics) {
        let count = self.things.len();
        let needs: Vec<Vec<usize>> = (0..count).map(|thing| self.dependencies(thing)).collect();
        let mut needed_by = vec![Vec::new(); count];
        for (thing, needs) in needs.iter().enumerate() {
            needs.iter().for_each(|&need| needed_by[need].push(thing));
        }
        let mut waiting: Vec<usize> = needs.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..count).filter(|&thing| waiting[thing] == 0).collect();
        let (mut chain, mut lags) = (vec![1; count], vec![false; count]);
        while let Some(thing) = ready.pop() {
            let (name, span) = (self.names.name(thing), self.names.span(thing));
            if chain[thing] == LONGEST_CHAIN + 1 {
                problems.error(span, format!("`{name}` is nested deeper than the limit of {LONGEST_CHAIN}"));
            }
            if self.camera(thing).is_some_and(Camera::lags) && std::mem::replace(&mut lags[thing], true) {
                problems.error(span, format!("`{name}` has a `lag`, so it cannot follow another camera that has one"));
            }
            for &next in &needed_by[thing] {
                chain[next] = chain[next].max(chain[thing] + 1);
                lags[next] |= lags[thing];
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(next));
            }
        }
        let mut visited = vec![false; count];
        for start in (0..count).filter(|&thing| waiting[thing] > 0) {
            let (mut walk, mut thing) = (Vec::new(), start);
            while !std::mem::replace(&mut visited[thing], true) {
                walk.push(thing);
                thing = needs[thing].iter().copied().find(|&need| waiting[need] > 0).unwrap_or(thing);
            }
            if let Some(first) = walk.iter().position(|&earlier| earlier == thing) {
                let cycle: Vec<&str> =
                    walk[first..].iter().chain([&thing]).map(|&thing| self.names.name(thing)).collect();
                let error = Diagnostic::error(self.names.span(thing), format!("`{}` depends on itself", cycle[0]));
                problems
                    .push(error.help(format!("`parent`, `look_at` and `node` make the cycle {}", cycle.join(" → "))));
            }
        }
    }
}
