# Sourced by the deep checks that need a cargo subcommand.
# shellcheck shell=bash

source .ci/install.sh

# cargo_tool NAME VERSION: builds it into $SBPQ_TOOLS unless it is on PATH. It only starts other
# programs, so an unoptimised build will do.
cargo_tool() {
    PATH=$PATH:$SBPQ_TOOLS/$1/bin
    command -v "$1" >/dev/null ||
        CARGO_PROFILE_DEV_DEBUG=0 cargo install -q --debug --locked --root "$SBPQ_TOOLS/$1" "$1@$2"
}
