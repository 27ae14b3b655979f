"""The built-in featurizers, one a module, each written as a plugin would be."""
