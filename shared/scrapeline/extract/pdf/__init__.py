"""Reads a PDF's pages as lines of words and ruling lines, each with its place."""

from scrapeline.extract.pdf.lines import Line, Phrase, Word, joined, lines_of
from scrapeline.extract.pdf.pages import PdfPage, read_pages
from scrapeline.extract.pdf.rules import RulingLine

__all__ = ["Line", "PdfPage", "Phrase", "RulingLine", "Word", "joined", "lines_of", "read_pages"]
