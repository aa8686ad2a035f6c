#!/bin/sh
# Runs the bundle's self-test in a minimal Debian root with no Python and no network, as a user
# who may not write to its folder. As root: scripts/selftest_in_clean_root.sh [ROOT]
# It needs debootstrap. DEBIAN_MIRROR names another mirror than debootstrap's own.
set -eu
cd "$(dirname "$0")/.."
root=${1:-build/clean-root}
folder="/opt/예측 모델 1"

[ -x "$root/bin/sh" ] || debootstrap --variant=minbase bookworm "$root" ${DEBIAN_MIRROR:-} >/dev/null
if ls "$root"/usr/bin/python* >/dev/null 2>&1; then
    echo "$root has Python." >&2
    exit 1
fi
rm -rf "$root$folder"
cp -a dist/leafwise "$root$folder"
chmod -R a+rX,a-w "$root$folder"
unshare --net chroot --userspec=65534:65534 "$root" \
    /usr/bin/env -i PATH=/usr/bin:/bin HOME=/nonexistent "$folder/leafwise" selftest
