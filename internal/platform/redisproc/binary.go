package redisproc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// BinaryEnvVar is the environment variable that names the server executable. It overrides the search of FindBinary.
const BinaryEnvVar = "FOYER_REDIS_SERVER"

const (
	minMajorVersion = 7
	// librariesDirName is the directory, next to a downloaded executable, of the shared libraries that the system lacks.
	librariesDirName = "foyer-libs"
)

var (
	executableNames = []string{"valkey-server", "redis-server"}
	versionPattern  = regexp.MustCompile(`\bv=((\d+)\.\d+\.\d+)`)
)

// Binary is a Redis or Valkey server executable of a supported version.
type Binary struct {
	Path string
	Release
}

// FindBinary returns the executable that BinaryEnvVar names. If that is unset, it searches PATH and then the user's cache
// directory. If the search fails and allowDownload is true, it downloads a server into the cache with a package manager.
func FindBinary(ctx context.Context, allowDownload bool, log *slog.Logger) (Binary, error) {
	return findCompatibleBinary(ctx, Release{}, allowDownload, log)
}

// FindBinaryForData is like FindBinary, but its search prefers the product that wrote the data in dataDir, at the same
// or a later version.
func FindBinaryForData(ctx context.Context, dataDir string, allowDownload bool, log *slog.Logger) (Binary, error) {
	return findCompatibleBinary(ctx, readDataRelease(filepath.Join(dataDir, redisDirName)), allowDownload, log)
}

func findCompatibleBinary(ctx context.Context, dataRelease Release, allowDownload bool, log *slog.Logger) (Binary, error) {
	if name := os.Getenv(BinaryEnvVar); name != "" {
		binary, err := probeBinary(ctx, name)
		if err != nil {
			return Binary{}, fmt.Errorf("%s: %w", BinaryEnvVar, err)
		}
		return binary, nil
	}

	candidates := listExecutablePaths(filepath.SplitList(os.Getenv("PATH"))...)
	cacheDir, cacheErr := os.UserCacheDir()
	installDir := filepath.Join(cacheDir, "foyer", "redis")
	if cacheErr == nil {
		candidates = append(candidates, listExecutablePaths(filepath.Join(installDir, "bin"))...)
	}
	binary, findErr := selectBinary(ctx, candidates, dataRelease)
	if findErr == nil {
		return binary, nil
	}
	if !allowDownload || cacheErr != nil {
		return Binary{}, addInstallHint(findErr)
	}
	binary, err := downloadBinary(ctx, installDir, log)
	if err != nil {
		return Binary{}, addInstallHint(errors.Join(findErr, err))
	}
	return binary, nil
}

func findInstalledBinary(ctx context.Context, installDir string) (Binary, error) {
	return selectBinary(ctx, listExecutablePaths(filepath.Join(installDir, "bin")), Release{})
}

// listExecutablePaths returns the candidates in all dirs, because Valkey installs a redis-server symlink that can shadow
// Redis. Like exec.LookPath, it skips relative directories.
func listExecutablePaths(dirs ...string) (paths []string) {
	for _, name := range executableNames {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}

// selectBinary returns the first usable executable that is compatible with dataRelease, or else the first usable one.
func selectBinary(ctx context.Context, paths []string, dataRelease Release) (Binary, error) {
	var usable []Binary
	var probeErrs []error
	for _, path := range paths {
		switch binary, err := probeBinary(ctx, path); {
		case err == nil && binary.isCompatibleWith(dataRelease):
			return binary, nil
		case err == nil:
			usable = append(usable, binary)
		case !errors.Is(err, os.ErrNotExist):
			probeErrs = append(probeErrs, err)
		}
	}
	if len(usable) > 0 {
		return usable[0], nil
	}
	if len(probeErrs) > 0 {
		return Binary{}, errors.Join(probeErrs...)
	}
	return Binary{}, errors.New("valkey-server and redis-server not found")
}

// probeBinary runs the executable with --version, which also verifies that its shared libraries load.
func probeBinary(ctx context.Context, name string) (Binary, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return Binary{}, err
	}
	// Launch sets another working directory, which would break a relative path.
	if path, err = filepath.Abs(path); err != nil {
		return Binary{}, err
	}
	binary := Binary{Path: path}
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Env = binary.buildEnv()
	output, err := captureOutput(cmd)
	if err != nil {
		return Binary{}, err
	}
	match := versionPattern.FindStringSubmatch(output)
	if match == nil {
		return Binary{}, fmt.Errorf("%s is not a Redis or Valkey server", path)
	}
	// Valkey 7.2 prints "Server", and later versions "Valkey server".
	binary.Release = Release{Product: "valkey", Version: match[1]}
	if strings.Contains(output, "Redis server") {
		binary.Product = "redis"
	}
	if major, _ := strconv.Atoi(match[2]); major < minMajorVersion {
		return Binary{}, fmt.Errorf("%s is version %s, but Foyer requires %d.0 or later", path, binary.Version, minMajorVersion)
	}
	return binary, nil
}

func (b Binary) buildEnv() []string {
	// FOYER_* variables contain secrets that Redis does not need.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FOYER_") })
	// Redis 7.2 and later exit at startup if the configured locale is not installed.
	env = append(env, "LC_ALL=C")
	librariesDir := filepath.Join(filepath.Dir(b.Path), librariesDirName)
	if _, err := os.Stat(librariesDir); err == nil {
		env = append(env, "LD_LIBRARY_PATH="+librariesDir)
	}
	return env
}

func addInstallHint(cause error) error {
	return fmt.Errorf("%w\ninstall Redis with `%s`, or set --redis-url to a running server", cause, getInstallCommand())
}

func getInstallCommand() string {
	switch {
	case runtime.GOOS == "darwin":
		return "brew install valkey"
	case isOnPath("apt-get"):
		return "sudo apt-get install redis-server"
	case isOnPath("dnf"):
		return "sudo dnf install valkey"
	case isOnPath("apk"):
		return "sudo apk add valkey"
	case isOnPath("pacman"):
		return "sudo pacman -S valkey"
	default:
		return "conda install -c conda-forge valkey-server"
	}
}
