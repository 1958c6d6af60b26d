// Where the C library comes from. `make dist-go` replaces this file with one that names its archives.

package native

// #cgo pkg-config: sbpq
import "C"
