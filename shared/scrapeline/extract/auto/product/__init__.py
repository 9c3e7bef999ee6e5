"""Reads a product from its page. `page` has the sources, and each field weighs what they say."""

from scrapeline.extract.auto.product.reader import read_product

__all__ = ["read_product"]
