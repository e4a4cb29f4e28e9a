"""The plugins' tests run under the same set-up as the project's own."""

import os

here = os.path.dirname(__file__)
lit_config.load_config(config, os.path.join(here, "..", "..", "test", "lit.cfg.py"))
config.name = "plugins"
config.test_source_root = here
config.test_exec_root = os.path.join(config.test_exec_root, "plugins")
