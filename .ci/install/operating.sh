# shellcheck shell=bash
# promtool for the metrics and the alert rules, systemd-analyze for the unit, and nginx for the path prefix example.
from_debian prometheus systemd nginx curl openssl
