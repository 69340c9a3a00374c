"""A batch file in another format."""

from pathlib import Path

from arena.core.storage.files import PathLike, check_new, user_path
from arena.experiments.batch_files.batch_file import checked_suffix, read_batch, write_batch


def convert(source: PathLike, target: PathLike) -> Path:
    """Write a batch file, or one of URNAI's, in the format that the target's name ends in."""
    path = user_path(target)
    check_new(path)
    checked_suffix(path)
    recipes = read_batch(source, allow_urnai=True)
    if translated := [recipe for recipe in recipes if recipe.sources]:
        from arena.experiments.urnai_dry_run import check_translated  # this imports torch

        check_translated(translated)
    write_batch(path, [recipe.values for recipe in recipes])
    return path
