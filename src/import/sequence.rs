//! Finds the files of a sequence, and reads one step of it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::Affine3A;

use super::{
    AssetReader, ModelOptions, Result,
    dataset::{self, Dataset, PolyData, Style},
    model::{Model, Piece},
    model_format::read_model,
};
use crate::{
    base::files,
    geometry::{
        mesh::{Mesh, Triangles, Vertex},
        normals,
    },
};

const MAX_STEPS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Step {
    /// A collection's own time, or else how many of the numbering's strides it comes after the first.
    pub time: f64,
    /// The parts of one whole.
    pub files: Vec<PathBuf>,
}

pub struct Listing {
    /// In order. It is not empty.
    pub steps: Vec<Step>,
    /// The first file that the numbering skips.
    pub gap: Option<PathBuf>,
}

pub fn is_collection(path: &Path) -> bool {
    files::extension(path) == "pvd"
}

/// A file that really has `#` in its name is not one.
pub fn is_sequence(path: &Path) -> bool {
    is_collection(path) || Pattern::of(path).is_some() && !path.exists()
}

/// Reads none of the steps, but watches them all.
pub fn list(path: &Path, reader: &AssetReader) -> Result<Listing> {
    let listing = match Pattern::of(path).filter(|_| !is_collection(path)) {
        Some(pattern) => pattern.list(files::folder_of(path), reader)?,
        None => Listing {
            steps: dataset::read_collection(path, reader)?,
            gap: None,
        },
    };
    if !(1..=MAX_STEPS).contains(&listing.steps.len()) {
        return Err(format!(
            "it has {} steps, and a sequence has from 1 to {MAX_STEPS}",
            listing.steps.len()
        ));
    }
    listing
        .steps
        .iter()
        .flat_map(|step| &step.files)
        .for_each(|file| reader.watch(file));
    Ok(listing)
}

/// A name with a run of `#`, which stands for a number.
struct Pattern<'a> {
    before: &'a str,
    after: &'a str,
}

impl<'a> Pattern<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let (before, after) = path.file_name()?.to_str()?.rsplit_once('#')?;
        let before = before.trim_end_matches('#');
        Some(Self { before, after })
    }

    fn digits_in<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (before, rest) = name.split_at_checked(self.before.len())?;
        let (digits, after) = rest.split_at_checked(rest.len().checked_sub(self.after.len())?)?;
        let matches = before.eq_ignore_ascii_case(self.before) && after.eq_ignore_ascii_case(self.after);
        (matches && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(digits)
    }

    fn list(&self, folder: &Path, reader: &AssetReader) -> Result<Listing> {
        // A folder's time changes when a file is added to it.
        let listed = Path::new(".").join(folder);
        reader.watch(&listed);
        let mut by_number: BTreeMap<u64, String> = BTreeMap::new();
        for entry in std::fs::read_dir(&listed).map_err(|cause| cause.to_string())?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if let Some(number) = self.digits_in(&name).and_then(|digits| digits.parse().ok())
                && let Some(other) = by_number.insert(number, name.clone())
            {
                let [first, second] = if name < other { [name, other] } else { [other, name] };
                return Err(format!("{first} and {second} have the same number"));
            }
        }
        let numbers: Vec<u64> = by_number.keys().copied().collect();
        let &first = numbers
            .first()
            .ok_or("no file has that name with a number in place of the `#`")?;
        // A solver may write only every tenth step.
        let mut strides: Vec<u64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
        strides.sort();
        let stride = strides.get(strides.len().saturating_sub(1) / 2).copied().unwrap_or(1);
        let before_gap = numbers
            .windows(2)
            .find(|pair| pair[1] - pair[0] > stride)
            .map(|pair| pair[0]);
        let missing_after = |number: u64| {
            let width = by_number[&number].len() - self.before.len() - self.after.len();
            folder.join(format!("{}{:0width$}{}", self.before, number + stride, self.after))
        };
        let step = |(number, name): (&u64, &String)| Step {
            time: (number - first) as f64 / stride as f64,
            files: vec![folder.join(name)],
        };
        Ok(Listing {
            steps: by_number.iter().map(step).collect(),
            gap: before_gap.map(missing_after),
        })
    }
}

impl Step {
    /// Before any style. An error names the file.
    pub fn read(&self, options: &ModelOptions, reader: &AssetReader) -> Result<Model> {
        let read = |file: &PathBuf| {
            read_model(file, options, reader).map_err(|cause| format!("cannot read {}: {cause}", file.display()))
        };
        let mut whole = read(&self.files[0])?;
        for file in &self.files[1..] {
            let part = read(file)?;
            let joined = whole
                .dataset
                .as_mut()
                .zip(part.dataset)
                .map(|(whole, part)| Dataset::append(whole, part));
            joined.ok_or_else(|| {
                format!(
                    "cannot join {} to its step: only scientific data has parts",
                    file.display()
                )
            })?;
            whole.warnings.extend(part.warnings);
        }
        Ok(whole)
    }

    pub fn load(&self, options: &ModelOptions) -> Result<LoadedStep> {
        let reader = AssetReader::default();
        let mut model = self.read(options, &reader)?;
        let contents = match model.dataset.take() {
            Some(dataset) => dataset
                .styled(&options.style, &reader)
                .map(|data| Contents::Data(Box::new(data))),
            None => model
                .apply_style(&options.style, &reader)
                .map(|()| Contents::Meshes(pieces_of(&model))),
        };
        Ok(LoadedStep {
            contents: contents.map_err(|cause| format!("cannot read {}: {cause}", self.files[0].display()))?,
            warnings: model.warnings.into_iter().collect(),
        })
    }
}

pub struct LoadedStep {
    contents: Contents,
    pub warnings: Vec<String>,
}

enum Contents {
    Data(Box<PolyData>),
    /// They are rigid.
    Meshes(Vec<Piece>),
}

/// A step's neighbour, as `PolyData::toward` takes it.
#[derive(Clone, Copy)]
pub struct Toward<'a> {
    pub other: &'a LoadedStep,
    pub share: f32,
    pub direction: Option<f32>,
}

impl LoadedStep {
    /// What cannot be matched in the neighbour stays as it is.
    pub fn pieces(&self, toward: Option<Toward<'_>>, style: &Style) -> Vec<Piece> {
        match (&self.contents, toward.map(|toward| (toward, &toward.other.contents))) {
            (Contents::Data(own), Some((toward, Contents::Data(other)))) => {
                let between = own.toward(other, toward.share, toward.direction);
                between.as_ref().unwrap_or(own).pieces(style, Mesh::transient)
            }
            (Contents::Data(own), _) => own.pieces(style, Mesh::transient),
            (Contents::Meshes(own), Some((toward, Contents::Meshes(other)))) if own.len() == other.len() => {
                let between = |(own, other): (&Piece, &Piece)| piece_between(own, other, toward).unwrap_or(own.clone());
                own.iter().zip(other).map(between).collect()
            }
            (Contents::Meshes(own), _) => own.clone(),
        }
    }
}

/// As it stands at rest.
fn pieces_of(model: &Model) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for instance in model.instances(&model.skeleton.at_rest().matrices()) {
        let mut mesh = instance.mesh;
        if mesh.cloud.is_none() {
            let own = &mesh.triangles;
            let posed = |index: usize| {
                instance
                    .deform
                    .as_ref()
                    .map_or(own.vertices[index], |deform| deform.apply(own, index))
            };
            mesh = Arc::new(Mesh::transient(Triangles {
                vertices: (0..own.vertices.len()).map(posed).collect(),
                attributes: own.attributes.clone(),
                indices: own.indices.clone(),
                ..Triangles::default()
            }));
        }
        pieces.push(Piece {
            mesh,
            material: model.materials[instance.material].clone(),
            model_from_mesh: instance.world_from_mesh,
        });
    }
    pieces
}

/// `None` unless their triangles join up in the same way.
fn piece_between(own: &Piece, other: &Piece, toward: Toward<'_>) -> Option<Piece> {
    let [from, to] = [own, other].map(|piece| &piece.mesh.triangles);
    // Loose triangles have the same indices however they lie.
    let has_same_vertices = from.indices == to.indices && from.vertices.len() < from.indices.len();
    let has_same_faces = || from.indices.len() == to.indices.len() && normals::joined(from).1 == normals::joined(to).1;
    let own_from_other: Affine3A = (own.model_from_mesh.inverse() * other.model_from_mesh).as_affine3a();
    if from.indices.is_empty() || !own_from_other.is_finite() || !has_same_vertices && !has_same_faces() {
        return None;
    }
    let [mut between, to] = [from, to].map(|each| {
        if has_same_vertices {
            each.clone()
        } else {
            each.unwelded()
        }
    });
    let mut velocities = Vec::new();
    for (vertex, there) in between.vertices.iter_mut().zip(to.transformed(own_from_other).vertices) {
        let moved = there.position - vertex.position;
        let turned = there.normal - vertex.normal;
        vertex.position += moved * toward.share;
        vertex.normal = (vertex.normal + turned * toward.share).normalize_or_zero();
        velocities.extend(toward.direction.map(|sign| Vertex {
            position: moved * sign,
            normal: turned * sign,
            ..Vertex::default()
        }));
    }
    between
        .morphs
        .extend((velocities.len() == between.vertices.len()).then_some(velocities));
    Some(Piece {
        mesh: Arc::new(Mesh::transient(between)),
        ..own.clone()
    })
}
