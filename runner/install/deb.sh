#!/bin/sh
# Makes a Debian package in the build folder. install.mk sets the environment.
set -eu
umask 022
if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "make deb needs dpkg-shlibdeps, from the package dpkg-dev" >&2
    exit 1
fi
architecture=$(dpkg --print-architecture)
package=$(realpath "$BUILD")/lockstep_${VERSION}_$architecture.deb

# dpkg-shlibdeps wants the layout of a source package.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$work/debian/lockstep/DEBIAN"
: >"$work/debian/control"
sh runner/install/stage.sh "$work/debian/lockstep/usr"

cd "$work/debian/lockstep"
mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
cp usr/share/doc/lockstep/LICENSE usr/share/doc/lockstep/copyright
gzip -9n usr/share/man/man1/*
find "$PWD/usr/bin" "$PWD/usr/lib" -type f -exec sh -c 'head -c 4 "$1" | grep -q ELF' sh {} \; \
    -print >"$work/binaries"
xargs -d '\n' strip --strip-unneeded <"$work/binaries"
strip --strip-debug --enable-deterministic-archives usr/lib/*.a
depends=$(cd "$work" && xargs -d '\n' dpkg-shlibdeps -O --warnings=0 <binaries)

echo "liblockstep ${SONAME##*.} lockstep (>= $VERSION)" >DEBIAN/shlibs
echo "activate-noawait ldconfig" >DEBIAN/triggers
find usr -type f -exec md5sum {} + >DEBIAN/md5sums
cat >DEBIAN/control <<END
Package: lockstep
Version: $VERSION
Architecture: $architecture
Maintainer: $DEB_MAINTAINER
Installed-Size: $(du -sk usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Suggests: nodejs, npm, $(echo "$BUILD_PACKAGES" | sed 's/  */, /g')
Section: devel
Priority: optional
Description: conformance and differential testing of bytecode VMs
 Lockstep tells the author of an eBPF, sBPF or EVM runtime whether it behaves
 like the reference. This package has the runner, its plugins and test suites,
 the plugin SDK and liblockstep.
END
dpkg-deb --root-owner-group -Zgzip --build . "$package" >/dev/null
echo "Made $package"
