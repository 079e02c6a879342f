# shellcheck shell=bash
# The second browser, in which the dashboard gets a short pass.
from_debian firefox-esr fonts-dejavu-core
