"""Automated essay scoring. `__init__.pyi` lists the public API; modules below may change."""

import lazy_loader

from aesfeat.support import VERSION

__version__ = VERSION

# Loaded at first use, so that `import aesfeat` and `--help` are instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
