// A node of the eight-way hierarchy that src/trace/bvh.rs builds.

struct Node {
    // For each child: the low and the high side on X, then on Y and on Z. Each takes two vectors.
    sides: array<vec4f, 12>,
    // They count from the first node, or the first leaf, of their own hierarchy.
    children: array<u32, 8>,
}

// Set in a child that is a leaf.
const LEAF = 0x80000000u;
const NO_CHILD = 0xffffffffu;

// A mesh's leaf lists so many triangles, and then `NO_CHILD`.
const LEAF_SIZE = 4u;
