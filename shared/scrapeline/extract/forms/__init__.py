"""Reads a form, and sends it as a browser would."""

from scrapeline.extract.forms.charsets import form_codecs
from scrapeline.extract.forms.fields import FormFields
from scrapeline.extract.forms.filling import FilledForm, FormReader, headers_of_form, read_form

__all__ = ["FilledForm", "FormFields", "FormReader", "form_codecs", "headers_of_form", "read_form"]
