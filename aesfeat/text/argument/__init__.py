"""The argument reader: which part of an essay does what for its case, and how well."""
