"""Finds a PDF's tables: by their ruling lines, or else by how the text lines up under the heading."""

from scrapeline.extract.tables.pdf.pages import pdf_grids

__all__ = ["pdf_grids"]
