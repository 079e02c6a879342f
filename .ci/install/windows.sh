# shellcheck shell=bash
# cloudbase-init's parser, which the tests import to read wrapped userdata for Windows.
from_debian python3-oslo.log python3-pip

# Only the library is kept, so the agent cannot be run by mistake: it would call the cloud's metadata address.
if [[ ! -d $WAITCOND_TOOLS/cloudbase-init-1.1.9 ]]; then
  mkdir -p "$WAITCOND_TOOLS"
  download=$(mktemp -d "$WAITCOND_TOOLS/download.XXXXXX")
  /usr/bin/python3 -m pip install --quiet --root-user-action=ignore --no-deps --only-binary :all: \
    --target "$download/library" cloudbase-init==1.1.9
  rm -rf "$download"/library/{bin,cloudbaseinit/{shell.py,init.py,metadata}}
  mv "$download/library" "$WAITCOND_TOOLS/cloudbase-init-1.1.9"
  rmdir "$download"
fi
