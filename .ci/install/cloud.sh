# shellcheck shell=bash
# The senders that cloud images bring: Heat's cfn-signal, and cloud-init's modules.
from_debian heat-cfntools python3-configobj python3-jinja2 python3-jsonpatch python3-jsonschema python3-oauthlib \
  python3-requests python3-serial python3-yaml

# Unpacked, never installed: as a service, cloud-init would set this machine up and call the cloud's metadata address.
if [[ ! -d $WAITCOND_TOOLS/cloud-init ]]; then
  mkdir -p "$WAITCOND_TOOLS"
  download=$(mktemp -d "$WAITCOND_TOOLS/download.XXXXXX")
  apt-get update -qq
  (cd "$download" && apt-get download -qq cloud-init)
  dpkg-deb --extract "$download"/cloud-init_*.deb "$download/unpacked"
  # Only the library is kept, so the program cannot be run by mistake.
  mv "$download/unpacked/usr/lib/python3/dist-packages" "$WAITCOND_TOOLS/cloud-init"
  rm -rf "$download"
fi
