"""Reads a PDF's pages as lines of words and ruling lines, each with its place."""

from scrapeline.extract.pdf.lines import Line, Phrase, Word, joined, lines_of
from scrapeline.extract.pdf.pages import PdfPage, read_pages
from scrapeline.extract.pdf.rules import Rule

__all__ = ["Line", "PdfPage", "Phrase", "Rule", "Word", "joined", "lines_of", "read_pages"]
