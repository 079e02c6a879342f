# shellcheck shell=bash
# The programs that machines signal with.
from_debian curl wget busybox dash shellcheck
from_conda_forge powershell powershell
