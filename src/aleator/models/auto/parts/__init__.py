"""The table of the parts that `auto` blends. It holds import strings, as planning reads it."""

from typing import NamedTuple


class Line(NamedTuple):
    """Where a part's class is found.

    `choice` is the name under which the setting `parts` asks for it, if not its own.
    """

    path: str
    choice: str = ""


# In the order of fitting: a part can tell from the scores of those before it that it cannot win.
PARTS = {
    "linear": Line("aleator.models.auto.parts.sparse_linear:SparseLinear"),
    "life": Line("aleator.models.auto.parts.life:Life", choice="linear"),
    "quantile_trees": Line("aleator.models.auto.parts.quantile_trees:QuantileTrees"),
    "multiscale": Line("aleator.models.auto.parts.multiscale:Multiscale"),
    "embedded": Line("aleator.models.auto.parts.networks:EmbeddedNetworks"),
    "hvbll": Line("aleator.models.auto.parts.networks:Hvblls"),
    "student": Line("aleator.models.auto.parts.networks:StudentHvblls", choice="hvbll"),
    "mdn": Line("aleator.models.auto.parts.networks:Mdns"),
    "gp": Line("aleator.models.auto.parts.gp:Gp"),
    "trees": Line("aleator.models.auto.parts.trees:Trees"),
}
DEFAULT = ("linear", "quantile_trees", "multiscale", "embedded", "hvbll", "gp")
CHOICES = tuple(name for name, line in PARTS.items() if not line.choice)
