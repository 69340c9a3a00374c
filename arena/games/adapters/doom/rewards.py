"""Doom's reward builders. Each adds to the reward before it, which scaled(by=0) drops."""

from typing import ClassVar

from arena.games.engines.single_player.parts import GymEnv, RewardBuilder
from arena.games.engines.single_player.rewards import Changes, Shaped


class Health(RewardBuilder):
    """Adds the health after each step, times a weight."""

    needs: ClassVar = ("doom",)
    weight: float = 0.01

    def wrap(self, env: GymEnv) -> GymEnv:
        return Shaped(env, lambda earned, _, after: earned + self.weight * after["health"])


class HealthChange(RewardBuilder):
    """Adds the change in health, times a weight."""

    needs: ClassVar = ("doom",)
    weight: float = 1.0
    rises_only: bool = False
    """Pay for healing, and charge nothing for harm."""

    def wrap(self, env: GymEnv) -> GymEnv:
        return Changes(weights={"health": self.weight}, rises_only=self.rises_only).wrap(env)


class Combat(RewardBuilder):
    """Adds a mix for fighting. Each option is paid for one more of its kind."""

    needs: ClassVar = ("doom",)
    kill: float = 1.0
    damage: float = 0.01
    """Dealt to others."""
    item: float = 0.1
    secret: float = 0.5
    health: float = 0.01
    armor: float = 0.005
    ammo: float = 0.01
    death: float = -1.0

    def wrap(self, env: GymEnv) -> GymEnv:
        weights = {
            "killcount": self.kill,
            "damagecount": self.damage,
            "itemcount": self.item,
            "secretcount": self.secret,
            "health": self.health,
            "armor": self.armor,
            "dead": self.death,
        }
        # Slot 4 shares its bullets with slot 2, and slot 7 its cells with slot 6.
        weights |= {f"ammo{slot}": self.ammo for slot in (2, 3, 5, 6)}
        return Changes(weights=weights).wrap(env)
