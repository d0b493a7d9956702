"""A matrix product and its gradients, with each matrix turned so that a row meets a column."""

from dataclasses import replace

from flowlab.engine.nodes import Node
from flowlab.explain.naming.names import bracketed
from flowlab.ops.linalg.matrix_product import BATCH_MAT_MUL, MAT_MUL
from flowlab.scene.sheets import Grid


def is_product(node: Node, *grids: Grid) -> bool:
    """Whether the node multiplies matrices, and these grids show them as it sees them."""
    planes = (each.axes.plane == (each.array.ndim - 2, each.array.ndim - 1) for each in grids)
    return node.type in (MAT_MUL.type, BATCH_MAT_MUL.type) and len(grids) == 3 and all(planes)


def factors(node: Node, a: Grid, b: Grid) -> list[Grid]:
    return [_turned(a, node.attrs["transpose_a"]), _turned(b, node.attrs["transpose_b"])]


def gradient_factors(node: Node, position: int, other: Grid, upstream: Grid) -> list[Grid]:
    """The two whose product is the share of one input, as in G @ bᵀ."""
    flags = node.attrs["transpose_a"], node.attrs["transpose_b"]
    own, others = flags[position], flags[1 - position]
    pair = [_turned(upstream, own), _turned(other, others == own)]
    return pair[::-1] if bool(position) != own else pair


def _turned(grid: Grid, is_transposed: bool) -> Grid:
    if not is_transposed:
        return grid
    return replace(
        grid,
        name=f"{bracketed(grid.name)}ᵀ",
        axes=replace(grid.axes, plane=grid.axes.plane[::-1]),
        read=None if grid.read is None else grid.read.T,
        idle=None if grid.idle is None else grid.idle.T,
        focus=grid.focus and grid.focus[::-1],
    )
