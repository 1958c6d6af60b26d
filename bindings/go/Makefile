# Tests and times the Go package against this checkout's library, installed under build/.

prefix := $(abspath ../../build/go)
export PKG_CONFIG_PATH := $(prefix)/lib/pkgconfig
export CGO_LDFLAGS := -Wl,-rpath,$(prefix)/lib

.PHONY: test lint bench library

# Go's test cache cannot see the library change, hence -count=1. Only the first run of the three
# includes the docs and the benchmark's own test.
test: library
	go test -count=1 -timeout=5m ./...
	go test -count=1 -timeout=5m -race . ./examples/...
	GOEXPERIMENT=cgocheck2 go test -count=1 -timeout=5m .

lint: library
	@unformatted=$$(gofmt -d .) && test -z "$$unformatted" || { echo "$$unformatted"; exit 1; }
	go vet ./...
	staticcheck ./...
	$(CC) -fsyntax-only -Wall -Wextra -Werror $$(pkg-config --cflags sbpq) internal/native/shim.c

bench: library
	@go run ./internal/bench $(ARGS)

library:
	@$(MAKE) -s -C ../.. install PREFIX="$(prefix)" >&2
