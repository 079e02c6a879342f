# shellcheck shell=bash
# The programs that machines signal with, and the proxies that they signal through.
from_debian curl wget busybox dash shellcheck nginx caddy
from_conda_forge powershell powershell
