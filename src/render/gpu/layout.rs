//! Rust structs that shaders read, each with a description that a test compares with naga's layout of its WGSL twin.

use bytemuck::Pod;
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

/// How a type lies in memory.
#[derive(Debug, PartialEq)]
#[cfg_attr(not(test), allow(dead_code, reason = "only the tests compare layouts"))]
pub enum Layout {
    /// Each is a scalar or a vector, of so many components.
    Uints(usize),
    Floats(usize),
    /// A matrix is an array of its columns.
    Array {
        element: Box<Layout>,
        count: usize,
        stride: usize,
    },
    Struct {
        members: Vec<Member>,
        size: usize,
    },
}

#[derive(Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
}

pub trait ShaderType: Pod {
    #[cfg_attr(not(test), allow(dead_code, reason = "only the tests compare layouts"))]
    fn layout() -> Layout;
}

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl ShaderType for $type {
            fn layout() -> Layout {
                Layout::Floats(size_of::<Self>() / size_of::<f32>())
            }
        }
    )*};
}
floats!(f32, Vec2, Vec3, Vec4);

impl ShaderType for u32 {
    fn layout() -> Layout {
        Layout::Uints(1)
    }
}

impl ShaderType for UVec2 {
    fn layout() -> Layout {
        Layout::Uints(2)
    }
}

impl ShaderType for Mat4 {
    fn layout() -> Layout {
        <[Vec4; 4]>::layout()
    }
}

impl<T: ShaderType, const N: usize> ShaderType for [T; N]
where
    Self: Pod,
{
    fn layout() -> Layout {
        Layout::Array {
            element: T::layout().into(),
            count: N,
            stride: size_of::<T>(),
        }
    }
}

/// Declares a struct for a uniform or storage buffer. Its fields have the names of the WGSL struct's members, and the gaps that
/// WGSL's alignment leaves are fields whose names start with `_`.
macro_rules! shader_struct {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_doc:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        $visibility struct $name {
            $($(#[$field_doc])* $field_visibility $field: $type,)*
        }

        const _: () = {
            use $crate::render::gpu::layout::{Layout, Member, ShaderType};

            impl ShaderType for $name {
                fn layout() -> Layout {
                    let mut members = vec![$(Member {
                        name: stringify!($field).into(),
                        offset: std::mem::offset_of!(Self, $field),
                        layout: <$type>::layout(),
                    }),*];
                    members.retain(|member| !member.name.starts_with('_'));
                    Layout::Struct { members, size: size_of::<Self>() }
                }
            }
        };
    };
}
pub(crate) use shader_struct;

/// A vertex buffer's layout, with the name that shaders give each attribute.
pub struct VertexLayout {
    pub stride: usize,
    pub step_mode: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
    #[cfg_attr(not(test), allow(dead_code, reason = "only the tests compare layouts"))]
    pub names: &'static [&'static str],
}

impl VertexLayout {
    /// With only its first attributes. A software driver fetches all that are listed, used or not.
    pub fn first(mut self, count: usize) -> Self {
        self.attributes.truncate(count);
        self
    }

    pub fn describe(&self) -> wgpu::VertexBufferLayout<'_> {
        wgpu::VertexBufferLayout {
            array_stride: self.stride as u64,
            step_mode: self.step_mode,
            attributes: &self.attributes,
        }
    }
}

/// Of a field that is made of floats.
pub fn vertex_format<Vertex, Field>(_field: fn(&Vertex) -> &Field) -> wgpu::VertexFormat {
    use wgpu::VertexFormat::{Float32, Float32x2, Float32x3, Float32x4};
    [Float32, Float32x2, Float32x3, Float32x4][size_of::<Field>() / size_of::<f32>() - 1]
}

/// `vertex_layout!(Type, per Vertex, location name = field, ...)`. Offsets and formats come from the type itself.
macro_rules! vertex_layout {
    ($type:ty, per $step:ident, $($location:literal $name:ident = $field:ident),* $(,)?) => {
        $crate::render::gpu::layout::VertexLayout {
            stride: size_of::<$type>(),
            step_mode: wgpu::VertexStepMode::$step,
            attributes: vec![$(wgpu::VertexAttribute {
                format: $crate::render::gpu::layout::vertex_format(|vertex: &$type| &vertex.$field),
                offset: std::mem::offset_of!($type, $field) as u64,
                shader_location: $location,
            }),*],
            names: &[$(stringify!($name)),*],
        }
    };
}
pub(crate) use vertex_layout;
