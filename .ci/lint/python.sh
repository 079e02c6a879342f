# shellcheck shell=bash
git ls-files -z '*.py' | xargs -0 -r ruff format --diff --quiet
git ls-files -z '*.py' | xargs -0 -r ruff check --quiet
git ls-files -z '*.py' ':!test/' | xargs -0 -r mypy
