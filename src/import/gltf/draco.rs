//! Primitives compressed by Draco.

use draco_core::{DecoderBuffer, MeshDecoder};

use crate::import::Result;

pub struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut mesh = draco_core::Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(bytes), &mut mesh)
            .map_err(|cause| format!("the Draco data is damaged: {cause}"))?;
        Ok(Self(mesh))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// As stored, before any normalising.
    pub fn attribute(&self, id: u32, components: usize) -> Result<Vec<f32>> {
        let Some(attribute) = self.0.attribute_by_unique_id(id) else {
            return Err(format!("the Draco data has no attribute {id}"));
        };
        Ok(attribute.read_f32s(self.0.num_points(), components))
    }
}
