//go:build !cgo

package native

// Without cgo every other file is left out. The compiler's error about this line says why.
const _ int = "sbpq needs cgo: set CGO_ENABLED=1 and have a C compiler"
