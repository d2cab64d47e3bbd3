use glam::{DVec2, DVec3};

use super::{BRIGHTNESS, FRACTION, LENGTH, SECONDS};
use crate::{
    anim::keys::Keys,
    geometry::primitives::Shape,
    timeline::{
        Text,
        declare::{table, words},
        values::{Color, Extents, FilePath, Time},
    },
};

words!(Shape {
    "plane" => Plane, "box" => Box, "sphere" => Sphere, "cylinder" => Cylinder, "cone" => Cone, "capsule" => Capsule,
});

table! {
    /// A shape, a model or, with neither, a group that carries its children. Keys here are on scene time.
    pub struct ObjectTable on Scene {
        /// A plane lies in XZ and faces +Y. The axis of a cylinder, a cone or a capsule is Y.
        shape: Option<Shape>;
        /// A shape's full extents in metres, centred: X and Z for a plane, X, Y and Z for a solid.
        size: Keys<Extents> = "1", in 0.0..=*LENGTH.end();
        /// A `.glb` or `.gltf` file. Without `clips` it stands in its rest pose.
        model: Option<FilePath>;
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz. Keys blend angle by angle, so 0 to 720 turns twice.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// Scales the object and its children. A negative number mirrors them.
        scale: Keys<Extents> = "1", in -1e6..=1e6;
        /// What carries the object: a name, or a node inside a model such as `"hero/Head"`.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Whether the object and its children are drawn and cast shadows.
        visible: Keys<bool> = "true";
        /// Multiplies the lights that a model brings with it. 0 turns them off.
        light_strength: Keys<f64> = "1", in BRIGHTNESS;
        material: Option<MaterialTable>;
        clips: Vec<ClipTable>;
    }
}

table! {
    /// A shape's surface. On a model, each key given replaces that property in all of the model's materials.
    pub struct MaterialTable {
        /// The base colour, which multiplies the texture. A shape's default is 0.8 grey, or white with a texture.
        color: Option<Keys<Color>>, in FRACTION;
        /// From a mirror finish to matt. A shape's default is 0.5.
        roughness: Option<Keys<f64>>, in FRACTION;
        /// 1 for a metal. A shape's default is 0.
        metallic: Option<Keys<f64>>, in FRACTION;
        /// Scales a non-metal's reflection. The default of 1 reflects 4% head-on, and 0 is purely diffuse.
        specular: Option<Keys<f64>>, in FRACTION;
        /// Light that the surface gives off, in nits. A shape's default is none.
        emission: Option<Keys<Color>>;
        /// Multiplies the emission.
        emission_strength: Keys<f64> = "1", in BRIGHTNESS;
        /// A PNG, JPEG, BMP or TGA picture for the base colour. It is cut out where its alpha is below a half.
        texture: Option<FilePath>;
        /// How many times the textures repeat across and down.
        texture_repeat: Keys<DVec2> = "[1, 1]", in -1e6..=1e6;
        /// Shows the base colour as it is, whatever the light.
        unlit: Option<Keys<bool>>;
    }
}

table! {
    /// One of a model's animations. It holds its first pose before it starts, and its last after it ends.
    pub struct ClipTable {
        /// As `rushes info` lists it.
        name: Text;
        /// Scene time.
        start: Time = "0";
        /// Seconds over which it takes over from the pose before, linearly.
        blend: f64 = "0", in SECONDS;
        /// Whether it repeats.
        r#loop: bool = "false";
        /// Clip seconds per scene second.
        speed: f64 = "1", in 0.0..=1000.0;
        /// Where in the clip to begin, in seconds.
        from: f64 = "0", in SECONDS;
        /// Where in the clip to end. The default is its last key.
        to: Option<f64>, in SECONDS;
    }
}
