// Package version tells which release a binary was built from.
package version

import "runtime/debug"

// stamped is set by the linker in builds made with make.
var stamped string

// String returns the stamped version, else the one that the Go toolchain recorded, as after go install.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
