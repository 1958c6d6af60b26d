# Sourced by the stages: installers that do nothing when the tool is there already.
# shellcheck shell=bash

export SBPQ_TOOLS=${SBPQ_TOOLS:-$HOME/.cache/sbpq-tools}

# apt_install PACKAGE...
apt_install() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600)
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    "${apt[@]}" update
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_install NAME SPEC...: puts conda-forge packages in $SBPQ_TOOLS/NAME, and its bin on PATH.
conda_install() {
    local prefix=$SBPQ_TOOLS/$1
    shift
    if [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ]; then
        rm -rf "$prefix"
        micromamba create -qy -c conda-forge -p "$prefix" "$@"
        echo "$*" >"$prefix/.specs"
    fi
    PATH=$PATH:$prefix/bin
}

# Compilers and emulators for Windows and aarch64.
install_cross_tools() {
    apt_install gcc-mingw-w64-x86-64-posix g++-mingw-w64-x86-64-posix wine wine64 \
        gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
}
