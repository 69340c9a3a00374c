site_name: arena
strict: true
use_directory_urls: false  # so that site/index.html opens without a server
hooks: [docs/hooks.py]
exclude_docs: |
  /hooks.py
  __pycache__/
extra_css: [manual.css]

theme:
  name: readthedocs
  highlightjs: false  # it would come from a network
  navigation_depth: 2

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Glossary: glossary.md
  - Limits: limits.md
  - Play:
      - playing.md
      - terminal.md
      - pretrained.md
      - asking.md
      - watching.md
  - Train for a known game:
      - training.md
      - learners.md
      - choosing.md
      - self-play.md
      - tree-search.md
      - networks.md
      - parts.md
      - planning.md
      - inverse-rl.md
      - onnx.md
  - Bring a game:
      - extending.md
      - defaults.md
      - OpenSpiel, RLCard, PettingZoo: games/outside.md
      - coming-from.md
  - Bring a method:
      - own-learner.md
      - bluffing-benchmark.md
      - batches.md
      - searches.md
      - examples.md
  - Judge agents:
      - judging.md
      - tournaments.md
  - Study poker:
      - solver.md
      - review.md
      - hand-histories.md
      - resolving.md
  - Scale out:
      - cores.md
      - workers.md
      - ray.md
  - Games:
      - games/holdem.md
      - games/kuhn.md
      - games/leduc.md
      - games/blackjack.md
      - games/liars-dice.md
      - games/hearts.md
      - games/spades.md
      - games/gin-rummy.md
      - games/doudizhu.md
      - games/uno.md
      - games/connect-four.md
      - games/othello.md
      - games/phantom.md
      - games/maze.md
      - games/sweep.md
      - games/gymnasium.md
      - games/doom.md
      - games/starcraft.md
      - games/deeprts.md
  - Reference:
      - cli.md
      - api.md
      - reference.md
      - files.md
      - benchmarks.md
      - long-trainings.md
  - Inside arena:
      - architecture.md
      - development.md
