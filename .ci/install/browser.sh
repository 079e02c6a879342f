# shellcheck shell=bash
# The browser that the dashboard is tested in, and a font for it to lay text out with.
from_debian chromium fonts-dejavu-core
