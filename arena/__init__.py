"""Train agents for card and board games by self-play, and find out how strong they are.

The public names are listed in `__init__.pyi`. Each is imported on first use, so `import arena`
loads neither torch nor numba.
"""

import lazy_loader

from arena.core.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
