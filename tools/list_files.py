"""For meson, which has no wildcards: prints the files beside the calling meson.build that match a pattern."""

import os
import sys
from pathlib import Path

folder = Path(os.environ["MESON_SOURCE_ROOT"], os.environ["MESON_SUBDIR"])
for path in sorted(folder.glob(sys.argv[1])):
    print(path.relative_to(folder).as_posix())
