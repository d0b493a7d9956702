"""The usual rules by which an op says which of its inputs' axes go on to its output."""

from collections.abc import Callable, Mapping, Sequence

from flowlab.engine.element_rule import AxisRole, AxisRule, Roles, Site, Sources
from flowlab.engine.nodes import Node


def aligned(site: Site) -> Mapping[int, Sources]:
    """Each element of the output belongs where its inputs' elements are, after broadcasting."""
    rank = site.out.ndim
    return {
        at: [*[None] * (rank - x.ndim), *range(x.ndim)] for at, x in enumerate(site.inputs) if x.ndim <= rank
    }


def kept_by(inputs: slice) -> AxisRule:
    """The axes of these inputs are the output's first ones."""
    return lambda site: {at: range(site.inputs[at].ndim) for at in range(len(site.inputs))[inputs]}


def reduced(site: Site) -> Mapping[int, Sources]:
    """The axes that a second input lists, or else the attribute `axis`, are gone or have size 1."""
    axes = range(site.inputs[0].ndim)
    along = site.inputs[1].ravel().tolist() if site.inputs[1:] else site.node.attrs["axis"]
    along = axes if along is None else [along] if isinstance(along, int) else along
    gone = {axis % len(axes) for axis in along if axes}
    if site.out.ndim == len(axes):
        return {0: [None if axis in gone else axis for axis in axes]}
    return {0: [axis for axis in axes if axis not in gone]}


def around_new_axis(inputs: slice) -> AxisRule:
    """The output has the axes of these inputs, and a new one at the attribute `axis`."""

    def rule(site: Site) -> Mapping[int, Sources]:
        axes, new = range(site.out.ndim - 1), site.node.attrs["axis"] % site.out.ndim
        return dict.fromkeys(range(len(site.inputs))[inputs], [*axes[:new], None, *axes[new:]])

    return rule


def lettered(letters: Callable[[Site], Sequence[str]]) -> AxisRule:
    """`letters` names the axes of each input, and last those of the output, as an einsum does."""

    def rule(site: Site) -> Mapping[int, Sources]:
        *terms, output = letters(site)
        return {at: [term.index(x) if x in term else None for x in output] for at, term in enumerate(terms)}

    return rule


def image_to_image(node: Node) -> Roles:
    """The channels come last, unless the window's size, `ksize`, shows them to come first."""
    window = node.attrs.get("ksize", (1,) * 4)
    space: list[AxisRole] = ["space"] * (len(window) - 2)
    is_first = window[1] == 1 < window[-1]
    return dict.fromkeys(
        (0, None), ["example", "channel", *space] if is_first else ["example", *space, "channel"]
    )
