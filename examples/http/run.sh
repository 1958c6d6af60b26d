#!/usr/bin/env bash
# Builds the server and its load generator, prints their reports with and without the fair flags, and
# checks them. Needs libevent and pkg-config. CFLAGS adds compiler flags, and SBPQ_TEST_LIBRARY may name
# a folder with the shared library, in place of make's.
cd "$(dirname "$0")/../.." || exit
source packaging/tests/common.sh

[ -n "${SBPQ_TEST_LIBRARY:-}" ] || make -s
library=${SBPQ_TEST_LIBRARY:-$repo/build/native}
libevent=$(pkg-config --cflags --libs libevent)
read -ra flags <<<"${CFLAGS:-} $libevent"
for program in server load; do
    "${CC:-cc}" -std=c99 -Wall -Wextra -Wpedantic -Werror -Iinclude "examples/http/$program.c" "${flags[@]}" \
        "-L$library" -lsbpq "-Wl,-rpath,$library" -o "$work/$program"
done

server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
mkfifo "$work/port"

start_server() {
    "$work/server" 0 "$@" >"$work/port" &
    server=$!
    read -r port <"$work/port"
}

stop_server() {
    kill "$server"
    wait "$server" || fail "the server ended badly"
    server=
}

# send HEADER BODY_BYTES: sends a request on a new connection, whose descriptor is left in $connection.
send() {
    exec {connection}<>"/dev/tcp/127.0.0.1/$port"
    printf 'POST / HTTP/1.0\r\n%s\r\nContent-Length: %d\r\n\r\n%*s' "$1" "$2" "$2" '' >&"$connection"
}

# expect CODE HEADER BODY_BYTES
expect() {
    local code
    send "$2" "$3"
    read -rt 10 _ code _ <&"$connection"
    exec {connection}>&-
    [ "$code" = "$1" ] || fail "'$2' with $3 bytes got $code, not $1"
}

# check_report CONDITION: an awk condition on sent[tenant] and served[tenant].
check_report() {
    "$work/load" "$port" | tee "$work/report"
    awk '{ sent[$1] = $2; served[$1] = $3 } END { exit !('"$1"') }' "$work/report" || fail "$1"
}

start_server
expect 200 'X-Tenant: 7' 10
expect 400 'X-Tenant: -7' 10
expect 400 'X-Deadline-Ms: 60001' 10
expect 429 'X-Tenant: 7' 100000
expect 504 'X-Deadline-Ms: 0' 10
for _ in 1 2 3; do
    send 'X-Tenant: 7' 30000
    exec {connection}>&- # this client leaves while it waits
done
echo "With fair pops and fair evictions:"
check_report 'served["quiet"] == sent["quiet"] && served["noisy"] > 0 && served["noisy"] < sent["noisy"]'
for _ in 1 2 3; do send 'X-Tenant: 7' 30000; done # these still wait at the shutdown
stop_server

start_server --unfair
echo "By priority alone:"
check_report 'served["quiet"] < sent["quiet"]'
stop_server
pass "the quiet tenant is served in full only with the fair flags"
