# shellcheck shell=bash
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
