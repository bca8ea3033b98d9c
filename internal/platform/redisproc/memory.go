package redisproc

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/redis/go-redis/v9"
)

// memoryFloorName is the file that stores the lower bound of the default maxmemory, in bytes. It is written once, so a
// data set that was built without a limit can still grow, while restarts never raise the limit further.
const memoryFloorName = "max-memory-floor"

// ByteSize is a number of bytes. Its text form takes a unit, as in 512MiB or 2GB.
type ByteSize uint64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *ByteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("expected a size such as 512MiB or 2GB, got %q", text)
	}
	*b = ByteSize(size)
	return nil
}

// getDefaultMaxMemory returns half of the memory of the machine or of the cgroup, whichever is less. The other half is
// for Foyer and for the pages that Redis copies during an AOF rewrite.
func getDefaultMaxMemory() (uint64, error) {
	available, err := memlimit.FromSystem()
	if err != nil {
		return 0, fmt.Errorf("read the machine's memory size: %w: set --redis-max-memory", err)
	}
	if limit, err := memlimit.FromCgroup(); err == nil { // an error means that no cgroup limit applies
		available = min(available, limit)
	}
	return available / 2, nil
}

func getMemoryBytes(ctx context.Context, client *redis.Client, infoField string) (uint64, error) {
	info := client.InfoMap(ctx, "memory")
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.ParseUint(info.Item("Memory", infoField), 10, 64)
}

// applyMaxMemory sets maxmemory. Redis must have loaded its data.
func (s *Server) applyMaxMemory(ctx context.Context) error {
	client := s.newClient()
	defer client.Close()
	usedBytes, err := getMemoryBytes(ctx, client, "used_memory")
	if err != nil {
		return err
	}
	floor := s.loadMemoryFloor(usedBytes)
	if s.config.MaxMemory != nil {
		s.maxMemory = uint64(*s.config.MaxMemory)
	} else {
		defaultBytes, err := getDefaultMaxMemory()
		if err != nil {
			return err
		}
		s.maxMemory = max(defaultBytes, floor)
	}
	if s.maxMemory > 0 && usedBytes > s.maxMemory {
		s.config.Log.Error("the data exceeds the memory limit of the built-in Redis, so writes fail: raise --redis-max-memory",
			"used", humanize.IBytes(usedBytes), "limit", humanize.IBytes(s.maxMemory))
	}
	return client.ConfigSet(ctx, "maxmemory", strconv.FormatUint(s.maxMemory, 10)).Err()
}

// loadMemoryFloor returns the stored floor. If there is none, it stores 150% of usedBytes.
func (s *Server) loadMemoryFloor(usedBytes uint64) uint64 {
	path := filepath.Join(s.dir.path, memoryFloorName)
	text, _ := os.ReadFile(path)
	floor, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil {
		floor = usedBytes + usedBytes/2
		_ = os.WriteFile(path, strconv.AppendUint(nil, floor, 10), 0o600) // on a full disk, the next start tries again
	}
	return floor
}
