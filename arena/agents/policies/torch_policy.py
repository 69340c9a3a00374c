"""A user's own torch module as a policy."""

import copy
import inspect
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from arena.agents.learner import Explorer
from arena.agents.networks.devices import to_device
from arena.agents.networks.module_encoding import decode_module, encode_module
from arena.agents.policies.agent_file import StoredPolicy
from arena.agents.policies.recurrent import MEMORY
from arena.agents.policies.stored_network import stored_exploration
from arena.core.batches import as_asked, as_batch
from arena.core.errors import ArenaError, Diverged, described, whole_number
from arena.core.policy import Actor, Moves, Turn
from arena.core.ragged import is_listed, narrowed
from arena.core.sampling import softmax
from arena.core.spec import GameSpec
from arena.core.storage.state import Checkpointed, attributes
from arena.envs.trajectories import Trajectories, chained

_ILLEGAL = -1e9
_MOST_MEMORY = 2**16
_OPTIONAL = {"seat", "legal", "memory"}  # parameters of `forward`


class TorchPolicy(StoredPolicy, Explorer):
    """A plain torch module as a policy, which saves, loads and plays as a trained agent does.

    The module's `forward` gets a float tensor `[rows, *obs_shape]`, or a dict of them. If it has
    parameters with the names `seat`, `legal` or `memory`, it gets those too. It returns a logit
    for each action; or a tuple that starts with those, and ends with the new memory if it has one.
    Illegal actions are never played, whatever their logits.

    Args:
        module: It is not copied, so the policy follows its training.
        spec: Of the game, which must have discrete actions.
        temperature: The logits are divided by it. With 0 it plays the highest.
        exploration: The share of uniformly random moves.
        memory: The numbers that it remembers for each seat. They are zeros when a game starts.

    Example:
        >>> spec = arena.make("kuhn").spec
        >>> module = torch.nn.Linear(spec.obs_shape[0], len(spec.actions))
        >>> arena.TorchPolicy(module, spec).save("linear.safetensors")
        >>> result = arena.evaluate("kuhn", ["linear.safetensors", "random"], games=100)
    """

    kind = "module"
    runs_code = True
    temperature: float
    exploration: float

    def __init__(
        self,
        module: nn.Module,
        spec: GameSpec,
        *,
        temperature: float = 1.0,
        exploration: float = 0.0,
        memory: int = 0,
    ) -> None:
        if not (isinstance(module, nn.Module) and isinstance(spec, GameSpec)):
            raise ArenaError(
                "A TorchPolicy needs a torch module, and then a spec such as env.spec."
            )
        if spec.continuous:
            raise ArenaError(f"A TorchPolicy needs discrete actions, which {spec.name} lacks.")
        if not (temperature >= 0 and 0 <= exploration <= 1):
            raise ArenaError("temperature must be 0 or more, and exploration from 0 to 1.")
        super().__init__(type(module).__name__, spec)
        self.module, self.temperature, self.exploration = module, temperature, exploration
        self.memory = whole_number("memory", memory, 0, _MOST_MEMORY)
        self.has_memory = memory > 0
        self._asks_for = sorted(inspect.signature(module.forward).parameters.keys() & _OPTIONAL)
        if self.has_memory != ("memory" in self._asks_for):
            raise ArenaError(
                f"For memory, {self.name}.forward needs a parameter `memory`, and its TorchPolicy "
                "the size of that, as in memory=64. Give both or neither."
            )
        obs = np.zeros((2, *spec.obs_shape), spec.obs_dtype)
        legal = np.ones((2, 1 if spec.listed else len(spec.actions)), spec.legal_dtype)
        self._predict(obs, legal, np.zeros(2, np.int64), np.zeros((2, memory), np.float32))

    def outputs(self, rows: Trajectories) -> Any:
        """What the module returns for these decisions, with its gradient, to make a loss of.

        The logits of illegal actions are -1e9. Any memory is left out; the gradient flows back
        through it, along each seat's decisions in this batch.

        Args:
            rows: With memory, they must be decisions of this policy.

        Example:
            >>> env = arena.make("kuhn", tables=8)
            >>> policy = arena.TorchPolicy(torch.nn.Linear(env.spec.obs_shape[0], 2), env.spec)
            >>> rows = env.run([policy, policy])[0][1]
            >>> policy.outputs(rows).shape
            torch.Size([8, 2])
        """
        if self.memory:
            logits, *others = self._unrolled(rows)
        else:
            logits, *others = self._forward(rows.obs, rows.choices, rows.seat, None)
        logits = logits.masked_fill(~self._mask(rows.choices), _ILLEGAL)
        return (logits, *others) if others else logits

    def probabilities(
        self, obs: np.ndarray, legal: np.ndarray, player: np.ndarray | None = None
    ) -> np.ndarray:
        self._check_memoryless()
        seen, allowed = as_batch(self.spec, obs, legal)
        if player is None and "seat" in self._asks_for and self.spec.seats > 1:
            raise ArenaError(f"{self.name} asks for the seat. Pass player=.")
        seats = np.resize(0 if player is None else player, len(seen))
        return as_asked(self._predict(seen, allowed, seats, None)[0], allowed, legal)

    def actor(self, tables: int, seats: int) -> Actor:
        return _MemoryActor(self, tables, seats) if self.memory else super().actor(tables, seats)

    @property
    def has_plain_actor(self) -> bool:
        return not self.memory and type(self).actor is TorchPolicy.actor

    def frozen(self) -> Self:
        """A copy on the CPU that neither explores nor learns."""
        twin = copy.copy(self)
        held = (value for part in self.module.modules() for value in vars(part).values())
        # A tensor that `forward` has kept still has its graph, which cannot be copied.
        detached = {id(t): t.detach() for t in held if isinstance(t, torch.Tensor) and t.grad_fn}
        twin.module, twin.exploration = copy.deepcopy(self.module, detached).cpu(), 0.0
        return twin

    def contents(self) -> dict[str, Any]:
        if type(self) is not TorchPolicy:
            raise ArenaError(
                f"A file cannot hold the code of {type(self).__name__}. Put that into the module's "
                "forward, or have a registered learner return this policy as its snapshot."
            )
        choice = {"temperature": float(self.temperature), "exploration": float(self.exploration)}
        return {"module": encode_module(self.module), "memory": self.memory, **choice}

    @classmethod
    def from_contents(cls, spec: GameSpec, contents: dict[str, Any]) -> Self:
        temperature, exploration = stored_exploration(contents)
        module, memory = decode_module(contents["module"], spec), contents["memory"]
        return cls(module, spec, temperature=temperature, exploration=exploration, memory=memory)

    @property
    def _device(self) -> torch.device:
        return next(self.module.parameters(), torch.empty(0)).device

    @torch.no_grad()
    def _predict(
        self, obs: np.ndarray, legal: np.ndarray, seat: np.ndarray, memory: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities, and any new memory. Dropout and the like are off."""
        training = [part for part in self.module.modules() if part.training]
        try:
            for part in training:
                part.training = False
            held = None if memory is None else to_device(memory, self._device)
            outputs = self._forward(obs, legal, seat, held)
        finally:
            for part in training:
                part.training = True
        logits = outputs[0].float().clamp(_ILLEGAL, -_ILLEGAL).cpu().numpy()
        if is_listed(legal):
            logits = np.take_along_axis(logits, legal.astype(np.int64).clip(1) - 1, axis=1)
        if np.isnan(logits).any():
            raise Diverged(f"The logits of {self.name} turned NaN.")
        chances = softmax(logits, legal, float(self.temperature), float(self.exploration))
        return chances, outputs[-1].cpu().numpy() if self.memory else logits[:, :0]

    def _forward(
        self, obs: np.ndarray, legal: np.ndarray, seat: np.ndarray, memory: torch.Tensor | None
    ) -> tuple[torch.Tensor, ...]:
        spec, device = self.spec, self._device

        def floats(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        seen = spec.unpack(obs)
        given = {key: floats(seen[key]) for key in seen} if spec.obs_fields else floats(seen)
        more = {"seat": torch.tensor(seat, device=device).long(), "memory": memory}
        more |= {"legal": self._mask(legal)} if "legal" in self._asks_for else {}
        try:
            outputs = self.module(given, **{name: more[name] for name in self._asks_for})
        except Exception as error:
            raise ArenaError(
                f"{self.name} failed on observations of shape {(len(obs), *spec.obs_shape)}. "
                f"{described(error)}."
            ) from error
        outputs = tuple(outputs) if isinstance(outputs, tuple | list) else (outputs,)
        shapes = [tuple(getattr(each, "shape", ())) for each in outputs]
        if shapes[:1] != [(len(obs), len(spec.actions))]:
            raise ArenaError(
                f"{self.name} must first return logits of shape {(len(obs), len(spec.actions))}, "
                f"and its outputs have the shapes {shapes}."
            )
        if self.memory and shapes[1:][-1:] != [(len(obs), self.memory)]:
            raise ArenaError(
                f"{self.name} must last return its memory, of shape {(len(obs), self.memory)}, "
                f"and its outputs have the shapes {shapes}."
            )
        return outputs

    def _mask(self, legal: np.ndarray) -> torch.Tensor:
        if not is_listed(legal):
            return torch.tensor(legal, device=self._device)
        mask = np.zeros((len(legal), 1 + len(self.spec.actions)), bool)
        np.put_along_axis(mask, narrowed(legal).astype(np.int64), True, axis=1)
        return to_device(mask[:, 1:], self._device)

    def _unrolled(self, rows: Trajectories) -> list[torch.Tensor]:
        """One call for each step along the seats' sequences of decisions."""
        if not len(rows):
            empty = torch.zeros(0, self.memory, device=self._device)
            return list(self._forward(rows.obs, rows.choices, rows.seat, empty)[:-1])
        if MEMORY not in rows.columns:
            raise ArenaError(f"With memory, {self.name} needs rows that it has played itself.")
        before, _, step = (each[: len(rows)] for each in chained(rows.next, len(rows.all_seat)))
        by_step, at = [], np.flatnonzero(step == 0)
        memory = to_device(rows.columns[MEMORY][at], self._device)
        while len(at):
            *outputs, memory = self._forward(rows.obs[at], rows.choices[at], rows.seat[at], memory)
            by_step.append(outputs)
            following = np.flatnonzero(step == len(by_step))
            memory, at = memory[at.searchsorted(before[following])], following
        places = step.argsort(kind="stable").argsort()
        return [torch.cat(parts)[places] for parts in zip(*by_step, strict=True)]


class _MemoryActor(Checkpointed):
    _checkpointed = attributes("_memories")

    def __init__(self, policy: TorchPolicy, tables: int, seats: int) -> None:
        self._policy = policy
        self._memories = np.zeros((tables, seats, policy.memory), np.float32)

    def act(self, turn: Turn, rng: np.random.Generator) -> Moves:
        place, legal = (turn.table, turn.player), narrowed(turn.legal)
        memory = self._memories[place]
        memory[turn.first] = 0
        given = turn.obs, legal, turn.player, memory.copy()  # a module may change its input
        chances, self._memories[place] = self._policy._predict(*given)
        return Moves.drawn(chances, legal, rng, **{MEMORY: memory})
