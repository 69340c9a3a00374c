"""Frames into a video file, as they come."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from arena.core.errors import ArenaError, needing_extra
from arena.core.storage.files import check_new, replacing

_EVEN = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
# A palette for each frame, since one for all would keep them all in memory. Frames are then
# stored whole: ffmpeg would find what changed by palette index, and not by colour.
_PALETTES = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none"
_FORMATS = {  # codec, pixel format, ffmpeg's further arguments
    ".mp4": ("libx264", "yuv420p", ["-vf", _EVEN, "-crf", "20", "-preset", "veryfast"]),
    ".webm": ("libvpx-vp9", "yuv420p", ["-vf", _EVEN, "-crf", "30", "-deadline", "realtime"]),
    ".gif": ("gif", "pal8", ["-vf", _PALETTES, "-gifflags", "0"]),
}


def check_video(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise ArenaError(f"Cannot record {path}. End its name with one of: {', '.join(_FORMATS)}.")
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent} for the video. Make it first.")
    if path.is_dir():
        raise ArenaError(f"{path} is a folder. Give the video another name.")
    check_new(path)
    with needing_extra("video", "Recording"):
        import imageio_ffmpeg  # type: ignore[import-untyped]  # noqa: F401


@contextmanager
def recording(
    path: Path, shape: tuple[int, ...], rate: float
) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields what adds an RGB frame of this shape. The file appears once it is whole."""
    import imageio_ffmpeg

    codec, pixels, arguments = _FORMATS[path.suffix.lower()]

    def add(frame: np.ndarray) -> None:
        if frame.shape != shape:
            raise ArenaError(f"Cannot record frames that change from {shape} to {frame.shape}.")
        writer.send(frame)

    with replacing(path.absolute()) as draft:
        writer: Any = imageio_ffmpeg.write_frames(
            str(draft),
            (shape[1], shape[0]),
            fps=rate,
            codec=codec,
            pix_fmt_out=pixels,
            quality=None,
            macro_block_size=1,
            ffmpeg_log_level="error",
            output_params=arguments,
        )
        with closing(writer):
            writer.send(None)
            yield add
        if not draft.stat().st_size:
            raise OSError("ffmpeg wrote nothing")
