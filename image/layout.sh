#!/bin/sh
# Lays out what ansible-operator's image has, under a root folder. It expects Node at /usr/local/bin/node there.
#
#   image/layout.sh ROOT TINI [DIST]
#
# TINI is a static tini. DIST is a build of runbook, by default the repository's dist/.
set -eu
root=$1 tini=$2
repository=$(cd "$(dirname "$0")/.." && pwd)
dist=${3:-$repository/dist}
package=/usr/local/lib/runbook

umask 022
mkdir -p "$root$package" "$root/usr/local/bin" "$root/etc/ansible" "$root/opt/ansible/.ansible/tmp"
cp -R "$dist" "$root$package/dist"
rm -rf "$root$package/dist/types"
cp -R "$repository/package.json" "$repository/python" "$root$package/"
cp "$repository/image/ansible.cfg" "$root/etc/ansible/"
install -m 755 "$tini" "$root/tini"
install -m 755 "$repository/image/ansible-operator" "$root/usr/local/bin/"

add_command() {
  printf '#!/bin/sh\nexec /usr/local/bin/node %s/dist/cli.cjs %s "$@"\n' "$package" "$2" >"$root/usr/local/bin/$1"
  chmod 755 "$root/usr/local/bin/$1"
}
add_command runbook ''
add_command ansible-playbook play
add_command ansible-galaxy galaxy

# Group 0 may write, because OpenShift runs a pod under any user in that group.
chmod -R ug+rwX "$root/opt/ansible"
