# shellcheck shell=bash
# The second Node that the package is installed on. Each install on Node 20 compiles SQLite, so that work is cached.
from_conda_forge node-lts 'nodejs=24'
from_debian git g++ make ccache
export CC="ccache gcc" CXX="ccache g++" CCACHE_DIR=$WAITCOND_TOOLS/ccache CCACHE_NOHASHDIR=1
