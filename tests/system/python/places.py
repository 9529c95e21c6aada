"""Where the tests find things."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ["TEST_BUILD_DIR"])
SHARED = Path(os.environ["TEST_SHARED_DIR"])
COMMAND = BUILD / "bin/collizone"
SCENES = ROOT / "config/scenes"
