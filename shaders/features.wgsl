// What a pipeline that reads `Lighting` is specialised for: `LightingFeatures` in src/render/plan/features.rs.
// A software driver runs both sides of a branch, so each of these is a constant and the code it rules out is gone.

// Each light group adds at most one sun and a few lamps. The first also adds indirect light, emission and coverage.
override IS_FIRST_GROUP = true;
override HAS_SUN = true;
override SOFT_SUN_SHADOWS = false;
// Whether four cascades are enough.
override HAS_FEW_CASCADES = false;
override LAMP_COUNT = 0;
override SOFT_LAMP_SHADOWS = false;
override HAS_PROFILES = false;
// Coloured panes.
override TINT_COUNT = 0;

// Whether the sky's light, and its backdrop, come from a texture.
override HAS_PANORAMA = true;
override HAS_BACKDROP = true;
override HAS_ATMOSPHERE = true;
// Whether that air is a planet's, and whether the ground is the dust of an airless one.
override HAS_PLANET = false;
override HAS_REGOLITH = false;
override HAS_CLOUDS = false;
// Whether dust or smoke casts shadows.
override HAS_SMOKE = false;
override HAS_FOG = false;
override HAS_FOG_BANKS = false;
// Whether fog lies between lights and surfaces, even in a pass that leaves out the fog before the camera.
override DIMS_LIGHTS = false;
override HAS_INDIRECT = false;
// Whether the indirect buffer has the shadows of glass and those on shadow catchers.
override HAS_SHARES = false;
// Whether rays follow smooth lobes and solid glass in every sample, and thin glass too.
override TRACES_SMOOTH_LOBES = false;
override TRACES_THIN_WALLS = false;

// What some material in view has.
override HAS_EMISSION = true;
override HAS_LAYERS = false;
// Of the kind that shows the refraction background.
override HAS_TRANSMISSION = false;
override HAS_LEAVES = false;
override HAS_CATCHER = false;
override HAS_LIQUID = false;
// Whether panes, droplets or particles are in view.
override HAS_TRANSLUCENCY = false;
// Whether a lake's reflection is drawn, and whether the camera is under its surface.
override HAS_LAKE = false;
override IS_SUBMERGED = false;
// Whether this lights a bed under it.
override HAS_CAUSTICS = false;

// Whether this is the view in a mirror, a pane or a lake.
override IS_REFLECTED = false;
// Whether this draws the refraction background.
override IS_BACKGROUND = false;
// Whether the sky shows as alpha 0.
override HIDES_SKY = false;
override SHOWS_NORMALS = false;
