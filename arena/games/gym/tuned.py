"""Settings that were tuned for single environments: the default learner, and each one's."""

from typing import Any

TUNED: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {}
