#!/usr/bin/env bash
# Makes the Go module and builds the README's program with it, by the commands of docs/go.md.
source packaging/tests/common.sh

export SBPQ=$repo GO_MODULE=example.test/Team/sbpq.git
use_manual docs/go.md
extract_blocks README.md "$work/readme"
programs=("$work"/readme/*.go)
expected=$(grep -oP '// prints "\K[^"]*' "${programs[0]}")
rm -rf dist/go
follow dist-go.sh

# From here on there is no pkg-config, no installed library and no network.
export GOMODCACHE=$work/modules GOFLAGS=-modcacherw GOPROXY=off PKG_CONFIG=false CGO_LDFLAGS=''
new_project() {
    mkdir "$work/$1"
    cd "$work/$1"
    sed "s|\"sbpq\"|\"$GO_MODULE\"|" "${programs[0]}" >main.go
}
check() {
    [ "$("${@:2}" | tr -d '\r')" = "$expected" ] || fail "$1"
    pass "$1"
}

new_project proxy
follow go-get.sh
check "go get from the proxy folder" go run .
CGO_ENABLED=0 go build 2>log && fail "it builds without cgo"
grep -q 'needs cgo' log || fail "without cgo: $(cat log)"
tree=$(go list -m -f '{{.Dir}}' "$GO_MODULE")
check_notices "$tree/THIRD-PARTY"
check_archive "$tree/internal/native/libsbpq_linux_amd64.a"
check_archive "$tree/internal/native/libsbpq_linux_arm64.a" aarch64-linux-gnu-
check_archive "$tree/internal/native/libsbpq_windows_amd64.a" x86_64-w64-mingw32-

go mod vendor
export GOMODCACHE=$work/no-modules
check "go mod vendor" go run .
follow cross-build.sh
check "cross-build for linux/arm64" qemu-aarch64 -L /usr/aarch64-linux-gnu ./myapp
use_wine
check "cross-build for windows/amd64" wine myapp.exe

export GIT_CONFIG_GLOBAL=$work/gitconfig
git config --global "url.file://$work/git/.insteadOf" https://example.test/
git config --global protocol.allow never
git config --global protocol.file.allow always
git config --global user.name test
git config --global user.email test@example.test
mkdir -p "$work/git/Team"
cp -r "$tree" "$work/git/Team/sbpq.git"
cd "$work/git/Team/sbpq.git"
git init -q --initial-branch main
git add .
git commit -qm 'Add the module'
git tag "${tree##*@}"
new_project from-git
go mod init myapp 2>/dev/null
GOPRIVATE=example.test go get "$GO_MODULE@${tree##*@}"
check "go get from a git URL" go run .
