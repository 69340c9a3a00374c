"""Names that modules outside this package still import from here."""

from arena.selfplay.config import checked_settings as given_settings
from arena.selfplay.schemes.registry import SCHEMES

__all__ = ["SCHEMES", "given_settings"]
