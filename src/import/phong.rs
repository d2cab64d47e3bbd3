//! Turns the terms of a Phong material, as OBJ and COLLADA give them, into physically based ones.

use glam::Vec3;

/// The roughness whose highlight is as wide as a Blinn-Phong exponent's. The matching microfacet width is
/// √(2 / (exponent + 2)) (Walter and others, 2007), and roughness is the square root of that.
pub fn roughness(exponent: f64) -> f32 {
    libm::pow(2.0 / (exponent.max(0.0) + 2.0), 0.25) as f32
}

/// Exporters write 0.5 for an ordinary dielectric, which is a factor of 1 here.
pub fn specular_factor(specular_color: Vec3) -> f32 {
    (2.0 * specular_color.max_element()).min(1.0)
}
