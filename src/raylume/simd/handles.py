"""Handles: small values with methods and properties, so that kernels can read as Python does."""

from typing import Any, ClassVar, dataclass_transform

from raylume.simd.language import Function


@dataclass_transform(eq_default=False)
class Handle:
    """Its annotations are its fields, which never change. Only kernels make one.

    Methods, and the getters and setters of properties, are `@inline` or `@routine`. A method may
    have defaults and keywords. An argument is converted to the type that it is annotated with, and
    a value that is assigned to the getter's: to a handle by its static `of`, and from one to a
    `Vec3` by its `as_point`. `len`, `bool`, `==` and indexing call the usual methods. A `for` loop
    gives `item(n)` for each `n` that `first_from` finds, until that returns -1. A name that the
    class lacks is looked for in the record that its property `record` gives.
    """

    fields: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        cls.fields = tuple(cls.__annotations__)


def members_of(kind: type[Handle]) -> dict[str, Any]:
    """Each method with its annotations, and each property as its getter and setter."""
    members: dict[str, Any] = {}
    for name in vars(kind):
        member = getattr(kind, name, None)
        if isinstance(member, property):
            members[name] = member.fget, member.fset
        elif isinstance(member, Function):
            members[name] = member, repr(member.source.__annotations__)
    return members
