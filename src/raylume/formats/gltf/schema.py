"""The parts of a glTF document that bear on a picture, with the specification's defaults."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Index = Annotated[int, Meta(ge=0, lt=1 << 32)]
Number = Annotated[float, Meta(ge=-3.5e38, le=3.5e38)]
Pair = tuple[Number, Number]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]


class Part(Struct, rename="camel", frozen=True, kw_only=True):
    """Any JSON object. Keys that are not declared are passed over."""


class Named(Part, frozen=True):
    name: str | None = None


class Asset(Part, frozen=True):
    version: str = "2.0"


class Header(Part, frozen=True):
    """What must be known before the rest can be understood."""

    asset: Asset = Asset()
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Buffer(Part, frozen=True):
    uri: str | None = None


class Span(Part, frozen=True, kw_only=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0


class Meshopt(Span, frozen=True, kw_only=True):
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class ViewExtensions(Part, frozen=True):
    meshopt: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    newer_meshopt: Meshopt | None = field(default=None, name="KHR_meshopt_compression")


class BufferView(Span, frozen=True, kw_only=True):
    extensions: ViewExtensions = ViewExtensions()


class Stored(Part, frozen=True):
    buffer_view: Index | None = None
    byte_offset: Index = 0
    component_type: Literal[5120, 5121, 5122, 5123, 5124, 5125, 5126] = 5126


class Sparse(Part, frozen=True):
    count: Index
    indices: Stored
    values: Stored


class Accessor(Stored, frozen=True, kw_only=True):
    count: Index
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"] = "SCALAR"
    normalized: bool = False
    sparse: Sparse | None = None


class Image(Named, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Part, frozen=True):
    mag_filter: int = 9729
    wrap_s: Literal[10497, 33071, 33648] = 10497
    wrap_t: Literal[10497, 33071, 33648] = 10497


class Source(Part, frozen=True):
    source: Index | None = None


class TextureExtensions(Part, frozen=True):
    webp: Source = field(default=Source(), name="EXT_texture_webp")


class Texture(Source, frozen=True):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Part, frozen=True):
    offset: Pair = (0, 0)
    rotation: Number = 0
    scale: Pair = (1, 1)
    tex_coord: Index | None = None


class MapExtensions(Part, frozen=True):
    transform: TextureTransform = field(default=TextureTransform(), name="KHR_texture_transform")


class Map(Part, frozen=True):
    index: Index
    tex_coord: Index = 0
    scale: Number = 1
    strength: Number = 1
    extensions: MapExtensions = MapExtensions()


class MetallicRoughness(Part, frozen=True):
    base_color_factor: Quadruple = (1, 1, 1, 1)
    base_color_texture: Map | None = None
    metallic_factor: Number | None = None
    roughness_factor: Number = 1
    metallic_roughness_texture: Map | None = None


class SpecularGlossiness(Part, frozen=True):
    diffuse_factor: Quadruple = (1, 1, 1, 1)
    diffuse_texture: Map | None = None
    specular_factor: Triple = (1, 1, 1)
    glossiness_factor: Number = 1
    specular_glossiness_texture: Map | None = None


class EmissiveStrength(Part, frozen=True):
    emissive_strength: Number = 1


class Ior(Part, frozen=True):
    ior: Number = 1.5


class Specular(Part, frozen=True):
    specular_factor: Number = 1
    specular_texture: Map | None = None
    specular_color_factor: Triple = (1, 1, 1)
    specular_color_texture: Map | None = None


class Transmission(Part, frozen=True):
    transmission_factor: Number = 0
    transmission_texture: Map | None = None


class Volume(Part, frozen=True):
    thickness_factor: Number = 0
    thickness_texture: Map | None = None
    attenuation_distance: float | None = math.inf
    attenuation_color: Triple = (1, 1, 1)


class Clearcoat(Part, frozen=True):
    clearcoat_factor: Number = 0
    clearcoat_texture: Map | None = None
    clearcoat_roughness_factor: Number = 0
    clearcoat_roughness_texture: Map | None = None
    clearcoat_normal_texture: Map | None = None


class Sheen(Part, frozen=True):
    sheen_color_factor: Triple = (0, 0, 0)
    sheen_color_texture: Map | None = None
    sheen_roughness_factor: Number = 0
    sheen_roughness_texture: Map | None = None


class MaterialExtensions(Struct, frozen=True, rename=lambda name: f"KHR_materials_{name}"):
    unlit: Part | None = None
    glossy: SpecularGlossiness | None = field(
        default=None, name="KHR_materials_pbrSpecularGlossiness"
    )
    emissive_strength: EmissiveStrength = EmissiveStrength()
    ior: Ior = Ior()
    specular: Specular = Specular()
    transmission: Transmission = Transmission()
    volume: Volume = Volume()
    clearcoat: Clearcoat = Clearcoat()
    sheen: Sheen = Sheen()


class Material(Named, frozen=True):
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: Map | None = None
    occlusion_texture: Map | None = None
    emissive_texture: Map | None = None
    emissive_factor: Triple = (0, 0, 0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Draco(Part, frozen=True):
    buffer_view: Index
    attributes: dict[str, Index]


class VariantMapping(Part, frozen=True):
    material: Index
    variants: tuple[Index, ...]


class VariantMappings(Part, frozen=True):
    mappings: tuple[VariantMapping, ...] = ()


class PrimitiveExtensions(Part, frozen=True):
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")
    variants: VariantMappings = field(default=VariantMappings(), name="KHR_materials_variants")


class Primitive(Part, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Named, frozen=True):
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[Number, ...] = ()


class Skin(Part, frozen=True):
    joints: tuple[Index, ...]
    inverse_bind_matrices: Index | None = None


class Perspective(Part, frozen=True):
    yfov: Number
    znear: Number = 0


class Orthographic(Part, frozen=True):
    ymag: Number
    znear: Number = 0


class Camera(Named, frozen=True):
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Spot(Part, frozen=True):
    inner_cone_angle: Number = 0
    outer_cone_angle: Number = math.pi / 4


class Light(Named, frozen=True, kw_only=True):
    type: Literal["directional", "point", "spot"]
    color: Triple = (1, 1, 1)
    intensity: Number = 1
    range: Number | None = None
    spot: Spot = Spot()


class NodeLight(Part, frozen=True):
    light: Index | None = None


class Instancing(Part, frozen=True):
    attributes: dict[str, Index]


class NodeExtensions(Part, frozen=True):
    lights: NodeLight = field(default=NodeLight(), name="KHR_lights_punctual")
    instancing: Instancing | None = field(default=None, name="EXT_mesh_gpu_instancing")


class Node(Named, frozen=True):
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    camera: Index | None = None
    matrix: Annotated[tuple[Number, ...], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (0, 0, 0, 1)
    scale: Triple = (1, 1, 1)
    weights: tuple[Number, ...] = ()
    extensions: NodeExtensions = NodeExtensions()


class Scene(Named, frozen=True):
    nodes: tuple[Index, ...] = ()


class Target(Part, frozen=True):
    path: str
    node: Index | None = None


class Channel(Part, frozen=True):
    sampler: Index
    target: Target


class AnimationSampler(Part, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Named, frozen=True):
    channels: tuple[Channel, ...] = ()
    samplers: tuple[AnimationSampler, ...] = ()


class Lights(Part, frozen=True):
    lights: tuple[Light, ...] = ()


class Variants(Part, frozen=True):
    variants: tuple[Named, ...] = ()


class DocumentExtensions(Part, frozen=True):
    lights: Lights = field(default=Lights(), name="KHR_lights_punctual")
    variants: Variants = field(default=Variants(), name="KHR_materials_variants")


class Document(Header, frozen=True):
    accessors: tuple[Accessor, ...] = ()
    animations: tuple[Animation, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    cameras: tuple[Camera, ...] = ()
    images: tuple[Image, ...] = ()
    materials: tuple[Material, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    nodes: tuple[Node, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    skins: tuple[Skin, ...] = ()
    textures: tuple[Texture, ...] = ()
    extensions: DocumentExtensions = DocumentExtensions()
