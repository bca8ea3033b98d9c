package redisproc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
)

// A packageManager unpacks a server executable into installDir/bin without root privileges. It may write to tempDir.
type packageManager struct {
	executable string
	unpack     func(ctx context.Context, executable, tempDir, installDir string) error
}

var packageManagers = []packageManager{
	{"apt-get", unpackDebian},
	{"micromamba", unpackConda},
	{"mamba", unpackConda},
	{"conda", unpackConda},
}

// downloadBinary installs a server in installDir atomically. A file lock makes concurrent processes share one download.
func downloadBinary(ctx context.Context, installDir string, log *slog.Logger) (Binary, error) {
	if err := os.MkdirAll(filepath.Dir(installDir), 0o700); err != nil {
		return Binary{}, fmt.Errorf("create the cache directory: %w", err)
	}
	lock := newLock(installDir + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return Binary{}, fmt.Errorf("lock the cache directory: %w", err)
	}
	defer lock.Close()
	if binary, err := findInstalledBinary(ctx, installDir); err == nil {
		return binary, nil
	}

	var installErrs []error
	for _, manager := range packageManagers {
		if !isOnPath(manager.executable) {
			continue
		}
		log.Info("Redis is not installed: downloading it to the cache directory", "with", manager.executable, "into", installDir)
		err := manager.install(ctx, installDir)
		if err == nil {
			return findInstalledBinary(ctx, installDir)
		}
		installErrs = append(installErrs, fmt.Errorf("download Redis with %s: %w", manager.executable, err))
	}
	if len(installErrs) == 0 {
		return Binary{}, errors.New("cannot download Redis: apt-get and conda not found in PATH")
	}
	return Binary{}, errors.Join(installErrs...)
}

func (m packageManager) install(ctx context.Context, installDir string) error {
	// The name is fixed so that the next download removes the files of an interrupted one.
	tempDir := installDir + ".partial"
	if err := errors.Join(os.RemoveAll(tempDir), os.Mkdir(tempDir, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)

	stagingDir := filepath.Join(tempDir, "root")
	if err := m.unpack(ctx, m.executable, tempDir, stagingDir); err != nil {
		return err
	}
	if _, err := findInstalledBinary(ctx, stagingDir); err != nil {
		return err
	}
	if err := os.RemoveAll(installDir); err != nil {
		return err
	}
	return os.Rename(stagingDir, installDir)
}

// aptConfig inherits the system's sources, keys and proxy, but redirects apt's state and clears its hooks, so apt needs
// no root privileges and writes only to the temporary directory.
const aptConfig = `
#clear APT::Update;
#clear Acquire::IndexTargets::deb::DEP-11;
Acquire::Languages "none";
Debug::NoLocking "true";
Dir::State::Lists "%[1]s/lists";
Dir::State::extended_states "%[1]s/extended_states";
Dir::Cache "%[1]s";
Dir::Cache::Archives "%[1]s/archives";
Dir::Log "%[1]s";
`

func unpackDebian(ctx context.Context, aptGet, tempDir, installDir string) error {
	configPath := filepath.Join(tempDir, "apt.conf")
	binDir := filepath.Join(installDir, "bin")
	if err := errors.Join(
		os.WriteFile(configPath, fmt.Appendf(nil, aptConfig, tempDir), 0o600),
		os.MkdirAll(filepath.Join(tempDir, "lists", "partial"), 0o700),
		os.MkdirAll(filepath.Join(tempDir, "archives", "partial"), 0o700),
		os.MkdirAll(filepath.Join(binDir, librariesDirName), 0o700),
	); err != nil {
		return err
	}

	// One unreachable third-party source fails the update, but another source may still provide Redis.
	updateErr := runCommand(ctx, aptGet, "-c", configPath, "update")
	// Download the package and its dependencies that are not installed.
	if err := runCommand(ctx, aptGet, "-c", configPath, "install", "--download-only", "--reinstall", "--no-install-recommends", "--yes", "redis-tools"); err != nil {
		return errors.Join(updateErr, err)
	}
	extractDir := filepath.Join(tempDir, "tree")
	for _, deb := range globFiles(tempDir, "archives/*.deb") {
		if err := runCommand(ctx, "dpkg", "-x", deb, extractDir); err != nil {
			return err
		}
	}
	for _, lib := range globFiles(extractDir, "usr/lib/*/*.so*", "lib/*/*.so*") {
		if err := os.Rename(lib, filepath.Join(binDir, librariesDirName, filepath.Base(lib))); err != nil {
			return err
		}
	}
	// Debian ships the server as redis-check-rdb: the executable selects its mode from argv[0].
	return os.Rename(filepath.Join(extractDir, "usr", "bin", "redis-check-rdb"), filepath.Join(binDir, "redis-server"))
}

func unpackConda(ctx context.Context, conda, _, installDir string) error {
	return runCommand(ctx, conda, "create", "--yes", "--quiet", "--prefix", installDir, "--override-channels", "--channel", "conda-forge", "valkey-server")
}
