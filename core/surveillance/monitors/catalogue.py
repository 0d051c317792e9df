"""The list of monitors. They share a plan's false-alarm budget equally."""

from .contract import Monitor
from .images import watch_images

MONITORS: list[Monitor] = [watch_images]
