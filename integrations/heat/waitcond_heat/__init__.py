"""Heat resource types that keep their wait conditions on a waitcond server."""
