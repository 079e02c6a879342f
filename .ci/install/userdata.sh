# shellcheck shell=bash
# The userdata tests make a private CA, and busybox wget checks certificates with it too.
from_debian openssl
