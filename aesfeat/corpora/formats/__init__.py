"""Bytes become a table or a text, whatever the file format."""
