#!/usr/bin/env bash
# Writes libsbpq0 and libsbpq-dev to dist/, with debhelper. `make dist-deb` runs it: packaging/deb.sh VERSION
# DEBFULLNAME and DEBEMAIL name the maintainer, as they do for Debian's own tools.
set -euo pipefail
version=$1-1 maintainer="${DEBFULLNAME:-The sbpq project} <${DEBEMAIL:-}>"
source=build/deb/sbpq

rm -rf build/deb
mkdir -p $source dist
${MAKE:-make} install DESTDIR=$source/tree PREFIX=/usr LIBDIR="lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)"
cp -r packaging/debian $source/
control=$(<packaging/debian/control)
echo "${control/@MAINTAINER@/"$maintainer"}" >$source/debian/control
cp CHANGELOG.md $source/
cat >$source/debian/changelog <<END
sbpq ($version) unstable; urgency=medium

  * Package version $1.

 -- $maintainer  $(date -uRd "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
{
    cat LICENSE
    echo
    echo "The library includes Rust's standard library and other crates. THIRD-PARTY, in"
    echo "this folder, has their copyright notices and licences. Where that is the Apache"
    echo "licence, see also /usr/share/common-licenses/Apache-2.0."
} >$source/debian/copyright

(cd $source && env -u MAKEFLAGS -u MAKELEVEL DEB_RULES_REQUIRES_ROOT=no debian/rules binary)
mv build/deb/*.deb dist/
