"""Which encoder does the work."""

from .cluster import ClusterEncoder, cluster_address
from .encoder import Encoder, local_encoder


def default_encoder() -> Encoder:
    """The cluster's if one is named, otherwise this machine's."""
    return ClusterEncoder(address) if (address := cluster_address()) else local_encoder()
