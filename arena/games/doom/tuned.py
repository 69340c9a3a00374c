"""Settings that were tuned for single scenarios: the default learner, and each one's."""

from typing import Any

TUNED: dict[str, tuple[str, dict[str, dict[str, Any]]]] = {}
