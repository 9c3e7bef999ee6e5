"""Erasing one record from every place that holds it: `forget`."""

from scrapeline.operations.forget.erasure import Forgotten, forget

__all__ = ["Forgotten", "forget"]
