#!/bin/sh
# Puts runbook, and an ansible-operator that runs it, under a root folder. They expect Node at /usr/local/bin/node there.
#
#   image/install.sh ROOT [DIST]
#
# DIST is a build of runbook, by default the repository's dist/.
set -eu
root=$1
repository=$(cd "$(dirname "$0")/.." && pwd)
dist=${2:-$repository/dist}
package=$root/usr/local/lib/runbook

umask 022
mkdir -p "$package" "$root/usr/local/bin"
cp -R "$dist" "$package/dist"
rm -rf "$package/dist/types"
cp -R "$repository/package.json" "$repository/python" "$package/"
install -m 755 "$repository/image/runbook" "$repository/image/ansible-operator" "$root/usr/local/bin/"
