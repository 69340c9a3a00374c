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
  - Limits: limits.md
  - Guides:
      - training.md
      - self-play.md
      - tree-search.md
      - judging.md
      - tournaments.md
      - playing.md
      - asking.md
      - pretrained.md
      - solver.md
      - resolving.md
      - review.md
      - hand-histories.md
      - batches.md
      - searches.md
      - cores.md
      - workers.md
      - ray.md
      - planning.md
      - inverse-rl.md
      - onnx.md
      - extending.md
      - defaults.md
      - own-learner.md
      - bluffing-benchmark.md
      - coming-from.md
      - examples.md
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
      - OpenSpiel, RLCard, PettingZoo: games/outside.md
      - games/sweep.md
      - games/gymnasium.md
      - games/doom.md
      - games/starcraft.md
      - games/deeprts.md
  - Learners:
      - learners.md
      - choosing.md
      - networks.md
      - parts.md
  - Reference:
      - cli.md
      - api.md
      - reference.md
      - files.md
      - benchmarks.md
  - Inside arena:
      - architecture.md
      - development.md
