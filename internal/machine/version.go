// Package machine reports on the running process.
package machine

import (
	"runtime/debug"
)

const module = "github.com/cacheload/cacheload"

// Version returns cacheload's version, whether it is the program or a library in it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
