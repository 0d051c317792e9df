"""Which encoder does the work."""

from .backbones import QUICK, STRONG, Backbone
from .cluster import ClusterEncoder, cluster_address
from .encoder import Encoder, local_encoder


def default_encoder(backbone: Backbone = QUICK) -> Encoder:
    """The cluster's if one is named, otherwise this machine's."""
    return ClusterEncoder(address, backbone) if (address := cluster_address()) else local_encoder(backbone)


def strong_encoder(effort: str | None) -> Encoder | None:
    return default_encoder(STRONG) if effort == "thorough" else None
