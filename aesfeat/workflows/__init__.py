"""One function for each command. Each takes a `Config`, and does all but the printing."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
