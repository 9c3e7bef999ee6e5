"""Reads the sheets of a workbook: .xlsx, .xls, .ods, or the XML of Excel 2003."""

from scrapeline.extract.tables.workbooks.opening import workbook_grids

__all__ = ["workbook_grids"]
