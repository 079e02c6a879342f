#!/usr/bin/env bash
# Records what one version of cloud-init writes in each scenario, as VERSION.json.br beside this script. Needs root.
#
#   record.sh VERSION SOURCE [IMAGE]
#
# SOURCE is that version's unpacked source release, with its folders cloudinit/ and config/.
# IMAGE is a folder that guest-peer has built. cloud-init runs only inside that guest.
set -euo pipefail

if (($# < 2)); then
  echo "usage: record.sh VERSION SOURCE [IMAGE]" >&2
  exit 2
fi
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=.ci/tools.sh
source "$here/../../../.ci/tools.sh"
version=$1 release=$2 image=$(realpath "${3:-$WAITCOND_TOOLS/guest-bookworm}")
peer=$here/../../peers/guest/guest-peer

work=$(mktemp -d)
trap '"$peer" stop "$work"; rm -rf "$work"' EXIT
ln -s "$image"/{root.img,vmlinuz,initrd.img} "$work"
mkdir "$work/files"

cp -R "$release/cloudinit" "$work"
# Newer releases learn their version from a file that their build writes.
printf '%s_VERSION = "%s"\n' UPSTREAM "$version" DOWNSTREAM "$version" >"$work/cloudinit/meson_versions.py"
# Compiling is many times faster here than under emulation. Debian's Python is the one that the guest has.
/usr/bin/python3 -m compileall -q --invalidation-mode unchecked-hash -d /usr/lib/python3/dist-packages/cloudinit \
  "$work/cloudinit"
tar -C "$work" -cf "$work/files/library.tar" cloudinit
cp "$release"/config/{cloud.cfg.tmpl,cloud.cfg.d/05_logging.cfg} "$here"/{in_guest,scenarios}.py "$work/files"

# systemd runs the recorder in place of the guest's own cloud-init, and powers off when it ends.
append="waitcond.record cloud-init=disabled systemd.run_success_action=poweroff systemd.run_failure_action=poweroff"
append+=" systemd.run=\"/bin/sh -c 'mount -o ro /dev/vdb /mnt && python3 /mnt/in_guest.py >/dev/console 2>&1'\""
: >"$work/user-data"
GUEST_FILES=$work/files GUEST_APPEND=$append GUEST_BOOT_LIMIT=${GUEST_BOOT_LIMIT:-1800} \
  "$peer" boot "$work" "$work/user-data"
if ! "$peer" wait "$work" || ! "$peer" cat "$work" guest /root/runs.json >"$work/runs.json"; then
  tail -n 40 "$work/run/guest/console.log" >&2
  exit 1
fi

node -e 'process.stdout.write(zlib.brotliCompressSync(fs.readFileSync(0), {
  params: { [zlib.constants.BROTLI_PARAM_LGWIN]: 24 },
}))' <"$work/runs.json" >"$here/$version.json.br"
echo "recorded $version in ${SECONDS}s"
