"""Named arrays, which is all that a checkpoint holds: in groups, and as the fields of structs."""

from typing import Any, TypeAlias

import numpy as np

from marbles_envs.engine.structs import Array

Tensors: TypeAlias = dict[str, Array]


def under(group: str, tensors: Tensors) -> Tensors:
    """`tensors`, each named "group/name"."""
    return {f"{group}/{name}": array for name, array in tensors.items()}


def within(group: str, tensors: Tensors) -> Tensors:
    """Those that `under` put in this group."""
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in tensors.items() if name.startswith(prefix)}


def fields_of(structs: Array) -> Tensors:
    """A view of each field, by a name such as "turn" or "board/spots"."""
    fields: Tensors = {}
    for name in structs.dtype.names or ():
        field = structs[name]
        fields |= under(name, fields_of(field)) if field.dtype.names else {name: field}
    return fields


def structs_from(fields: Tensors, dtype: np.dtype[Any]) -> Array:
    """The reverse of `fields_of`. A field that the struct has gained since, or the end of one that grew, is 0."""
    structs = np.zeros(len(next(iter(fields.values()))), dtype)
    for name, field in fields_of(structs).items():
        if name in fields:
            field[tuple(map(slice, fields[name].shape))] = fields[name]
    return structs
