#!/bin/sh
# Lays out the slim image under a root folder: what install.sh adds, and the rest of what ansible-operator's image has.
#
#   image/layout.sh ROOT TINI [DIST]
#
# TINI is a static tini.
set -eu
root=$1 tini=$2
here=$(dirname "$0")

"$here/install.sh" "$root" "${3:-}"
umask 022
mkdir -p "$root/etc/ansible" "$root/opt/ansible/.ansible/tmp"
cp "$here/ansible.cfg" "$root/etc/ansible/"
install -m 755 "$tini" "$root/tini"

add_command() {
  printf '#!/bin/sh\nexec /usr/local/bin/runbook %s "$@"\n' "$2" >"$root/usr/local/bin/$1"
  chmod 755 "$root/usr/local/bin/$1"
}
add_command ansible-playbook play
add_command ansible-galaxy galaxy

# Group 0 may write, because OpenShift runs a pod under any user in that group.
chmod -R ug+rwX "$root/opt/ansible"
