# shellcheck shell=bash
# The userdata tests make a private CA, and busybox wget checks certificates with it too.
from_debian openssl

# Of Ignition, only the validator is kept: the program itself would set this machine up.
if [[ ! -x $WAITCOND_TOOLS/ignition-validate ]]; then
  mkdir -p "$WAITCOND_TOOLS"
  download=$(mktemp -d "$WAITCOND_TOOLS/download.XXXXXX")
  apt-get update -qq
  (cd "$download" && apt-get download -qq ignition)
  dpkg-deb --extract "$download"/ignition_*.deb "$download/unpacked"
  mv "$download/unpacked/usr/bin/ignition-validate" "$WAITCOND_TOOLS/ignition-validate"
  rm -rf "$download"
fi
