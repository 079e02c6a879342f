# shellcheck shell=bash
git ls-files -z '*.sh' .ci/run test/peers/heat/heat-peer | xargs -0 shellcheck --external-sources
