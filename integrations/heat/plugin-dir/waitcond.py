"""pip puts this in PREFIX/lib/heat. Heat looks for plug-ins in folders, and has no entry point for them."""

from waitcond_heat import resource_mapping

__all__ = ["resource_mapping"]
