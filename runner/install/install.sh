#!/bin/sh
# Usage: install.sh FOLDER
# Installs over an earlier Lockstep, but over no other file, and lists what it wrote.
set -eu
umask 022
root=$1
list=share/lockstep/installed-files.txt

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
trap 'exit 1' HUP INT TERM
sh runner/install/stage.sh "$tree"
: >"$tree/$list"
find "$tree" ! -type d -printf '%P\n' | sort -o "$tree/$list"

while IFS= read -r file; do
    if { [ -e "$root/$file" ] || [ -L "$root/$file" ]; } && ! grep -qsxFe "$file" "$root/$list"; then
        echo "$root/$file was not put there by make install; move it, or choose another PREFIX" >&2
        exit 1
    fi
done <"$tree/$list"

# A case that the suite has dropped must not stay behind.
[ ! -e "$root/$list" ] || sh runner/install/uninstall.sh "$root"
# The list goes first, so that an installation that is cut short can be removed.
install -D -m 644 "$tree/$list" "$root/$list"
# File by file, since a folder such as share/man may be a link.
destination=$(realpath "$root")
(cd "$tree" && xargs -d '\n' cp -P --parents -t "$destination" <"$list")
plugins=$(sed -n 's|^lib/lockstep/\([^/]*\)/\1$|\1|p' "$root/$list" | xargs)
echo "Installed Lockstep $VERSION in $root, with the plugins $plugins"
