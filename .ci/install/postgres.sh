# shellcheck shell=bash
# The tests start these themselves, on loopback.
from_debian postgresql pgbouncer nginx
from_conda_forge docker-compose docker-compose
