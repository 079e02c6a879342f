# shellcheck shell=bash
# The linter and type checker for the Heat plug-in and the Ansible collection.
from_conda_forge python-lint ruff mypy
