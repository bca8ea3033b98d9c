package resilience

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// diskFault makes writes to dataDir fail between inject and remove.
type diskFault struct {
	dataDir         string
	mayRestartRedis bool // once, at the first failed write
	inject, remove  func(server *foyertest.Process)
	// startServer starts a server while the fault is injected.
	startServer func(flags []string) *foyertest.Process
}

func TestFullDisk_Tmpfs(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		fsync          string
		isPreallocated bool
	}{
		"always":                         {"always", true},
		"always without preallocation":   {"always", false},
		"everysec without preallocation": {"everysec", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := createShortTempDir(t)
			if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
				t.Skipf("cannot mount a tmpfs (%v); TestFullDisk_FileSizeLimit needs no privileges", err)
			}
			t.Cleanup(func() { assert.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
			filler, err := os.Create(filepath.Join(dir, "filler"))
			require.NoError(t, err)
			defer filler.Close()
			fillDisk := func() {
				_, err := filler.Write(make([]byte, 8<<20))
				require.ErrorIs(t, err, syscall.ENOSPC)
			}
			testFullDisk(t, test.fsync, diskFault{
				dataDir:         dir,
				mayRestartRedis: !test.isPreallocated,
				inject: func(*foyertest.Process) {
					if !test.isPreallocated {
						freePreallocatedBlocks(t, findOneFile(t, dir, "redis/appendonlydir/*.incr.aof"))
					}
					fillDisk()
				},
				remove: func(*foyertest.Process) { require.NoError(t, filler.Truncate(0)) },
				startServer: func(flags []string) *foyertest.Process {
					fillDisk() // consume the space that the previous server released
					return foyertest.StartProcess(t, "", flags...)
				},
			})
		})
	}
}

// freePreallocatedBlocks deallocates the blocks past the end of the file, except one page to which Redis may be writing.
func freePreallocatedBlocks(t *testing.T, path string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	info, err := file.Stat()
	require.NoError(t, err)
	require.NoError(t, unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, info.Size()+4096, 8<<20))
}

func TestFullDisk_FileSizeLimit(t *testing.T) {
	t.Parallel()
	dir := createShortTempDir(t)
	var original unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &original))
	zeroLimit := unix.Rlimit{Cur: 0, Max: original.Max}
	setLimit := func(limit unix.Rlimit, pids ...int) {
		for _, pid := range pids {
			require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil))
		}
	}
	testFullDisk(t, "always", diskFault{
		mayRestartRedis: true,
		dataDir:         dir,
		inject:          func(server *foyertest.Process) { setLimit(zeroLimit, getRedisPID(t, dir), server.Pid) },
		remove:          func(server *foyertest.Process) { setLimit(original, getRedisPID(t, dir), server.Pid) },
		startServer: func(flags []string) *foyertest.Process {
			return foyertest.StartWrappedProcess(t, []string{"sh", "-c", `ulimit -S -f 0 && exec "$@"`, "sh"}, "", flags...)
		},
	})
}

func testFullDisk(t *testing.T, fsync string, fault diskFault) {
	flags := withFastHashFlags("--data-dir="+fault.dataDir, "--history-limit=10000", "--redis-fsync="+fsync, "--presence-timeout=300ms")
	server := foyertest.StartProcess(t, "", flags...)
	ann := server.SignUp("ann")
	server.Admin().MustExecute(putTermMutation, nil)
	require.True(t, tryRecordOperation(ann, "first"))
	acknowledged := []string{"first"}

	fault.inject(server)
	foyertest.WaitUntil(t, "writes fail with diskErrorMessage", func() bool {
		id := fmt.Sprintf("%0100d", len(acknowledged))
		response := ann.Execute(recordMutation, foyertest.Vars{"id": id})
		if response.ErrorCode() == "" {
			acknowledged = append(acknowledged, id)
		}
		return strings.Contains(response.Body, diskErrorMessage)
	})
	if !fault.mayRestartRedis {
		assert.NotContains(t, server.Log(), "the built-in Redis stopped")
	}
	assertReadOnly := func() {
		pid := getRedisPID(t, fault.dataDir)
		ann.Subscribe(`subscription { historyChanged { documentId } }`)
		for range 30 {
			assert.Contains(t, ann.Execute(recordMutation, foyertest.Vars{"id": "rejected"}).Body, diskErrorMessage)
			require.Subset(t, listDocumentIDs(ann), acknowledged)
		}
		ann.MustExecute(`{ usernameAvailable(username: "bob") me { sessions { id } friends { totalCount } } }`, nil)
		assert.Equal(t, []string{"redis"}, ann.MustExecute(completeQuery, nil).Strings("complete.#.text"))
		waitForReadyzText(t, server.Server, diskErrorMessage)
		assert.Equal(t, pid, getRedisPID(t, fault.dataDir), "Redis was restarted")
	}
	assertReadOnly()

	server.Stop()
	server = fault.startServer(flags)
	ann = ann.WithServer(server.Server)
	assertReadOnly()

	fault.remove(server)
	foyertest.WaitUntil(t, "writes resume", func() bool { return tryRecordOperation(ann, "last") })
	waitForReadyzText(t, server.Server, `"ready"`)
	assert.Equal(t, fsync, dialBuiltInRedis(t, fault.dataDir).ConfigGet(t.Context(), "appendfsync").Val()["appendfsync"])
	server.Stop()
	documents := listDocumentIDs(ann.WithServer(foyertest.StartOn(t, "", flags...)))
	assert.Subset(t, documents, append(acknowledged, "last"))
	assert.NotContains(t, documents, "rejected")
}
