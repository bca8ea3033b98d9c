package quota

import (
	"fmt"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBuffers_AbortsStalledTransfersFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var buffers Buffers
		var aborted []string
		addTransfer := func(userID, name string, size int) {
			buffers.NewTransfer(ForUser(userID), func() { aborted = append(aborted, name) }).Add(size)
			time.Sleep(time.Second)
		}
		addTransfer("ann", "small and oldest", 1<<20)
		addTransfer("bob", "bob 1", 16<<20)
		addTransfer("bob", "bob 2", 15<<20)
		addTransfer("eve", "eve", 4<<20)
		assert.Empty(t, aborted)
		addTransfer("joe", "largest and newest", 32<<20)
		assert.Equal(t, []string{"bob 1"}, aborted)
	})
}

func TestBuffers_CountsAnIPv6SiteAsOneCaller(t *testing.T) {
	var buffers Buffers
	for n := range 256 {
		buffers.NewTransfer(ForNetwork(netip.MustParsePrefix(fmt.Sprintf("2001:db8:0:%x::/64", n))), func() {}).Add(256 << 10)
	}
	assert.Equal(t, maxCallerBytes, buffers.TotalBytes())
}

func TestBuffers_CountsLiveTransfersWithinLimits(t *testing.T) {
	callers := []Key{ForUser("ann"), ForUser("bob"), ForNetwork(netip.MustParsePrefix("192.0.2.1/32")), ForProxy(netip.MustParsePrefix("10.0.0.1/32"))}
	rapid.Check(t, func(t *rapid.T) {
		var buffers Buffers
		var transfers []*Transfer
		liveBytes := map[*Transfer]int{}
		for range 20 {
			var transfer *Transfer
			transfer = buffers.NewTransfer(rapid.SampledFrom(callers).Draw(t, "caller"), func() {
				require.Contains(t, liveBytes, transfer, "aborted twice, or after Close")
				delete(liveBytes, transfer)
			})
			transfers, liveBytes[transfer] = append(transfers, transfer), 0
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				transfer := rapid.SampledFrom(transfers).Draw(t, "transfer")
				byteCount := rapid.SampledFrom([]int{1, MaxUntrackedBytes, 5 << 20, 20 << 20}).Draw(t, "byteCount")
				if _, isLive := liveBytes[transfer]; isLive {
					liveBytes[transfer] += byteCount
				}
				transfer.Add(byteCount)
			},
			"close": func(t *rapid.T) {
				transfer := rapid.SampledFrom(transfers).Draw(t, "transfer")
				delete(liveBytes, transfer)
				transfer.Close()
			},
			"": func(t *rapid.T) {
				total, byCaller := 0, map[Key]int{}
				for transfer, size := range liveBytes {
					if size > MaxUntrackedBytes {
						total += size
						byCaller[transfer.caller] += size
					}
				}
				require.Equal(t, total, buffers.TotalBytes())
				require.LessOrEqual(t, total, maxServerBytes)
				require.Len(t, buffers.callers, len(byCaller))
				for caller, size := range byCaller {
					require.True(t, size <= maxCallerBytes || caller.IsProxy())
				}
			},
		})
	})
}
