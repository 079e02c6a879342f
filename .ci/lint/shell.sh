# shellcheck shell=bash
git ls-files -z '*.sh' .ci/run test/peers/heat/heat-peer test/peers/guest/guest-peer | xargs -0 shellcheck --external-sources
