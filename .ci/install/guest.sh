# shellcheck shell=bash
# What test/peers/guest/guest-peer builds and boots a guest with, and its Debian 12 image. cloud-init is in the image alone.
from_debian debootstrap qemu-system-x86 qemu-utils genisoimage e2fsprogs iproute2

if [[ ! -f $WAITCOND_TOOLS/guest-bookworm/root.img ]]; then
  # guest-peer learns the mirror from apt's lists, which a new machine lacks.
  apt-get update -qq
  GUEST_SUITE=bookworm test/peers/guest/guest-peer build "$WAITCOND_TOOLS/guest-bookworm"
fi
