"""The table of the parts that `auto` blends. It holds import strings, as planning reads it."""

from typing import NamedTuple


class Line(NamedTuple):
    """Where a part's class is found.

    `choice` is the name under which the setting `parts` asks for it, if not its own. It
    waits for the parts in `after`, whose scores tell it whether it can win.
    """

    path: str
    choice: str = ""
    after: tuple[str, ...] = ()


# The longest start first.
PARTS = {
    "embedded": Line("aleator.models.auto.parts.networks:EmbeddedNetworks"),
    "gp": Line("aleator.models.auto.parts.gp:Gp", after=("multiscale", "quantile_trees")),
    "multiscale": Line("aleator.models.auto.parts.multiscale:Multiscale"),
    "quantile_trees": Line("aleator.models.auto.parts.quantile_trees:QuantileTrees"),
    "hvbll": Line("aleator.models.auto.parts.networks:Hvblls"),
    "student": Line("aleator.models.auto.parts.networks:StudentHvblls", choice="hvbll"),
    "mdn": Line("aleator.models.auto.parts.networks:Mdns"),
    "trees": Line("aleator.models.auto.parts.trees:Trees"),
    "life": Line("aleator.models.auto.parts.life:Life", choice="linear"),
    "linear": Line("aleator.models.auto.parts.sparse_linear:SparseLinear"),
    "ridge": Line("aleator.models.auto.parts.ridge:Ridge", choice="linear"),
}
DEFAULT = ("linear", "quantile_trees", "multiscale", "embedded", "hvbll", "gp")
CHOICES = tuple(name for name, line in PARTS.items() if not line.choice)
