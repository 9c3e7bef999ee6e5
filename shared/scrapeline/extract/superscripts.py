"""A raised digit stays raised in the text of any format, so that a footnote's mark joins no number."""

RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
