// Package version names the build that is running.
package version

import "runtime/debug"

// release overrides what Go recorded, for builds from a tree with no Git data:
//
//	-ldflags=-X=github.com/tidemark-autoscaler/tidemark/cmd/internal/version.release=v1.2.3
var release string

// String returns the version, or "devel" where none is known.
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
