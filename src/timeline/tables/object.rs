//! `[object.NAME]`, with its `material` and `grid`.

use glam::{DVec2, DVec3};

use super::{
    BRIGHTNESS, ClipTable, FRACTION, FieldColorsTable, FollowTable, Geo, LENGTH, LookTable, NodeTable, ReachTable,
    SECONDS, SequenceTable,
};
use crate::{
    anim::keys::Keys,
    geometry::primitives::Shape,
    presets::Preset,
    snapshot::material::Wrap,
    text::Align,
    timeline::{
        Named, Text,
        declare::{table, words},
        values::{Color, Extents, FilePath, OneOrMore, Time},
    },
};

words!(Shape {
    "plane" => Plane, "box" => Box, "sphere" => Sphere, "cylinder" => Cylinder, "cone" => Cone, "capsule" => Capsule,
});

words!(Preset {
    "concrete" => Concrete, "plaster" => Plaster, "wood" => Wood, "brick" => Brick, "tile" => Tile, "carpet" => Carpet,
    "asphalt" => Asphalt, "brushed-metal" => BrushedMetal, "painted-metal" => PaintedMetal,
});

words!(Wrap { "repeat" => Repeat, "mirror" => Mirror, "clamp" => Clamp });

table! {
    /// A shape, a model, solid text, a copy or, with none of them, a group that carries its children. Keys here are on scene time.
    pub struct ObjectTable on Scene {
        /// A plane lies in XZ and faces +Y. The axis of a cylinder, a cone or a capsule is Y.
        shape: Option<Shape>;
        /// A shape's full extents in metres, centred: X and Z for a plane, X, Y and Z for a solid. For text, the
        /// size of the font.
        size: Keys<Extents> = "1", in 0.0..=*LENGTH.end();
        /// The radius of a box's rounded edges, in metres at its first `size`.
        bevel: Option<f64>, in LENGTH;
        /// A glTF, FBX, USD, OBJ, COLLADA or BVH file; PLY, STL, VTK, NumPy or CSV data; a sequence of any of them;
        /// `"builtin:humanoid"`; or one of a scatter's plants and rocks. Without `clips` it stands in its rest pose.
        model: Option<FilePath>;
        /// One of a glTF model's sets of materials, or of a USD stage's variants, as `rushes info` lists them.
        variant: Option<Text>;
        /// The variant for each of a USD stage's sets. `"Wheel/finish"` names the set of one prim alone.
        variants: Named<Text>;
        /// Levels of subdivision, for a USD stage's meshes that ask for it. The default is 2.
        subdivision: Option<u32>, in 0.0..=6.0;
        /// Gives a model new normals, which are smooth where faces meet at less than this many degrees.
        smooth: Option<f64>, in 0.0..=180.0;
        sequence: Option<SequenceTable>;
        color_by: Option<FieldColorsTable>;
        /// Of a model's points, in its own units. The default suits their spacing. It multiplies `radius_by`, or USD's widths.
        point_radius: Option<Keys<f64>>, in 0.0..=1e30;
        /// Of the tubes along scientific data's lines, likewise.
        line_radius: Option<f64>, in 1e-30..=1e30;
        /// The field that gives each point's radius, and each line's.
        radius_by: Option<Text>;
        /// Draws points as soft dots of light, which add up. It is the nits at a white one's middle.
        point_glow: Option<Keys<f64>>, in BRIGHTNESS;
        /// Solid letters that face +Z, with the middle of their capitals at the origin.
        text: Option<Text>;
        /// The text's TrueType or OpenType files, as for a title.
        font: Option<OneOrMore<FilePath>>;
        /// The text's thickness, as a share of its size.
        depth: Keys<f64> = "0.15", in 1e-6..=1e3;
        /// Which part of each line of text lies at the origin.
        align: Align = "'center'";
        /// Space added between letters, as a share of the text's size.
        tracking: f64 = "0", in -0.5..=10.0;
        /// Another object, to draw here again with all its children. It keeps its scale, but not its place or `visible`.
        copy: Option<Text>;
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz. Keys blend angle by angle, so 0 to 720 turns twice.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// Scales the object and its children. A negative number mirrors them.
        scale: Keys<Extents> = "1", in -1e6..=1e6;
        /// What carries the object: a name, or a node inside a model such as `"hero/Head"`. With keys it is handed from
        /// one to the next without a jump, and `""` is the world. Its `position` and `rotation` stay in the first one's terms.
        parent: Option<Keys<Text>>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Whether the object and its children are drawn and cast shadows.
        visible: Keys<bool> = "true";
        /// Whether the camera sees the object and its children. If not, they still show in reflections and cast shadows.
        camera_visible: Keys<bool> = "true";
        /// Whether the object and its children cast shadows.
        casts_shadow: Keys<bool> = "true";
        /// Shows only the shadows that fall on the object and, if it is glossy, the reflections of other objects in it:
        /// over the sky, or as alpha.
        shadow_catcher: bool = "false";
        /// Multiplies the lights that a model brings with it. 0 turns them off.
        light_strength: Keys<f64> = "1", in BRIGHTNESS;
        material: Option<MaterialTable>;
        /// As `material`, for one of a model's materials by its name.
        materials: Named<MaterialTable>;
        clips: Vec<ClipTable>;
        /// The node for each part of the body that rushes cannot tell by its name: `left_hand = "Bone.014"`.
        map: Named<Text>;
        /// Keys for a model's nodes, by name or by part of the body.
        nodes: Named<NodeTable>;
        /// The weights of a model's morph targets, by name. They replace the clips'.
        morphs: Named<Keys<f64>>, in -100.0..=100.0;
        reach: Vec<ReachTable>;
        look: Option<LookTable>;
        /// Terrains and objects that a humanoid's feet rest on, where they are not level with its origin.
        ground: Option<OneOrMore<Text>>;
        follow: Option<FollowTable>;
        grid: Option<GridTable>;
        body: Option<BodyTable>;
    }
}

table! {
    /// Hands the object and its children, or each copy in its grid, to physics as one rigid body.
    pub struct BodyTable {
        /// Kilograms. The default is 500 for each cubic metre.
        mass: Option<f64>, in 1e-6..=1e12;
        /// The tangent of the steepest slope that it rests on. Between two bodies, the greater counts.
        friction: f64 = "0.6", in 0.0..=100.0;
        /// The share of its speed that it keeps in a bounce. Between two bodies, the greater counts.
        restitution: f64 = "0.1", in FRACTION;
        /// Metres a second at `start`, in the world's axes, besides what its keys give it.
        velocity: DVec3 = "[0, 0, 0]", in -1e4..=1e4;
        /// Degrees a second about those axes, likewise.
        spin: DVec3 = "[0, 0, 0]", in -1e5..=1e5;
        /// The share of its speed and its spin that it loses each second.
        damping: f64 = "0", in 0.0..=1e3;
        /// The scene time at which it is let go. Until then it follows its keys, and nothing can push it.
        start: Time = "0", in -3600.0..=1e6;
    }
}

table! {
    /// A shape's surface. On a model, each key given replaces that property in all of the model's materials.
    pub struct MaterialTable {
        /// A procedural surface for a shape or solid text, at its true size. `color` replaces its colour, and `roughness`
        /// and `metallic` multiply its own.
        preset: Option<Preset>;
        /// How stained, cracked and chipped the preset is.
        wear: f64 = "0.3", in FRACTION;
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
        /// The share of the surface that is there. Below 1 it fades out, reflections and all.
        opacity: Option<Keys<f64>>, in FRACTION;
        /// The share of light that passes through, as in glass. Roughness frosts it, and a solid shape refracts.
        transmission: Option<Keys<f64>>, in FRACTION;
        /// The index of refraction, which also sets how much a non-metal reflects. The default is 1.5.
        ior: Option<Keys<f64>>, in 1.0..=100.0;
        /// The strength of a layer of varnish.
        clearcoat: Option<Keys<f64>>, in FRACTION;
        /// The varnish's own roughness. The default is 0.
        clearcoat_roughness: Option<Keys<f64>>, in FRACTION;
        /// The colour of the glow that cloth has at grazing angles.
        sheen: Option<Keys<Color>>, in FRACTION;
        /// A PNG, JPEG, BMP, TGA, WebP or KTX2 picture for the base colour. It is cut out where its alpha is below a half.
        /// Any texture can be a sequence, such as `screen_####.png`.
        texture: Option<FilePath>;
        /// A tangent-space normal map, with green pointing up the picture, as in glTF and Blender.
        normal_texture: Option<FilePath>;
        /// Its grey, or its green, multiplies `roughness`, whose default is then 1.
        roughness_texture: Option<FilePath>;
        /// Its grey, or its blue, multiplies `metallic`, whose default is then 1.
        metallic_texture: Option<FilePath>;
        /// Multiplies `emission`, whose default is then 1 nit.
        emission_texture: Option<FilePath>;
        sequence: Option<SequenceTable>;
        /// What the textures do past their edges. A shape's default is to repeat.
        wrap: Option<Wrap>;
        /// How many times the textures repeat across and down.
        texture_repeat: Keys<DVec2> = "[1, 1]", in -1e6..=1e6;
        /// Whether it is as thin as a leaf, and glows with the sun behind it. A scatter sways a model that has such parts.
        translucent: Option<bool>;
        /// Shows the base colour as it is, whatever the light.
        unlit: Option<Keys<bool>>;
    }
}

table! {
    /// Draws the object and its children many times, centred on where it would stand, along its parent's X and Z.
    pub struct GridTable {
        /// Copies along X and along Z.
        count: [u32; 2], in 1.0..=1e6;
        /// Metres between them.
        spacing: Keys<DVec2>, in 0.0..=*LENGTH.end();
        /// Each copy's keys and clips run ahead by up to this many seconds, at random.
        phase: f64 = "0", in SECONDS;
        /// Each copy stands up to this many metres from its place, along X and Z.
        scatter: f64 = "0", in 0.0..=*LENGTH.end();
        /// Each copy is turned by up to this many degrees about Y, either way.
        turn: f64 = "0", in 0.0..=180.0;
        /// Another seed gives other variations.
        seed: u32 = "0";
        /// Whether each copy has the lamps. Otherwise only the middle one does, and none if the object is a `copy`.
        lamps: bool = "false";
    }
}
