package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by release builds, with -ldflags -X.
var version string

type versionCommand struct{}

func (versionCommand) Run(env Env) error {
	_, err := fmt.Fprintln(env.Stdout, formatVersionLine())
	return err
}

func formatVersionLine() string {
	return fmt.Sprintf("foyer %s (%s, %s/%s)", getVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func getVersion() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "dev"
}
