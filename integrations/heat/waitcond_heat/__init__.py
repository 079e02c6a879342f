"""Heat resource types that keep their wait conditions on a waitcond server.

When this folder stands in one of Heat's plugin_dirs, Heat 22 and later run each of its modules without adding it to
sys.modules, and then fail to load it a second time. So these imports reach every module, and Heat finds each loaded.
"""

from .command import main
from .mapping import resource_mapping

__all__ = ["main", "resource_mapping"]
