package quota

import (
	"container/list"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	// MaxUntrackedBytes is the size up to which a transfer is not counted. Every open
	// connection already uses that many bytes in net/http's buffers.
	MaxUntrackedBytes = 8 << 10

	maxCallerBytes = 32 << 20
	maxServerBytes = 64 << 20
)

// ErrBufferLimit is the cause of an aborted Transfer.
var ErrBufferLimit = apierror.New(apierror.Unavailable, "too many bytes are buffered for slow requests and responses; try again")

// Buffers bounds the bytes of the requests and responses that are in transit.
//
// Above a limit it aborts the oldest transfers of the caller with the highest product of bytes
// and age. Rejecting the newest instead would let stalled transfers exclude every other client.
// The zero value is ready to use, and is safe for concurrent use.
type Buffers struct {
	mu         sync.Mutex
	totalBytes int
	callers    map[Key]*callerBuffers // only callers with a counted transfer
}

type callerBuffers struct {
	totalBytes int
	transfers  list.List // of *Transfer, oldest first
}

// Transfer is one request or response in transit.
type Transfer struct {
	buffers *Buffers
	caller  Key
	abort   func()

	// Guarded by buffers.mu.
	size      int
	countedAt time.Time
	element   *list.Element // nil while the transfer is not counted
	isClosed  bool
}

// NewTransfer returns an empty Transfer, which must be closed. abort is called at most
// once, never after Close, and with a lock held: it must not block or use the Buffers.
func (b *Buffers) NewTransfer(caller Key, abort func()) *Transfer {
	return &Transfer{buffers: b, caller: caller.aggregateIPv6(), abort: abort}
}

// Add counts byteCount more bytes. It may abort any transfer, including t.
func (t *Transfer) Add(byteCount int) {
	b := t.buffers
	b.mu.Lock()
	defer b.mu.Unlock()
	if t.size += byteCount; t.isClosed || t.size <= MaxUntrackedBytes {
		return
	}
	owner := b.getOrAddCaller(t.caller)
	if t.element == nil {
		t.element, t.countedAt, byteCount = owner.transfers.PushBack(t), time.Now(), t.size
	}
	owner.totalBytes += byteCount
	b.totalBytes += byteCount
	for owner.totalBytes > maxCallerBytes && !t.caller.isProxy {
		owner.abortOldest()
	}
	for b.totalBytes > maxServerBytes {
		b.findCostliestCaller().abortOldest()
	}
}

// Write is Add for len(p) bytes, for use with io.TeeReader.
func (t *Transfer) Write(p []byte) (int, error) {
	t.Add(len(p))
	return len(p), nil
}

// Close stops counting the transfer. It is idempotent, and t may be nil.
func (t *Transfer) Close() {
	if t == nil {
		return
	}
	t.buffers.mu.Lock()
	defer t.buffers.mu.Unlock()
	t.remove()
}

// TotalBytes returns the bytes of all counted transfers.
func (b *Buffers) TotalBytes() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.totalBytes
}

func (t *Transfer) remove() {
	t.isClosed = true
	if t.element == nil {
		return
	}
	b, owner := t.buffers, t.buffers.callers[t.caller]
	owner.transfers.Remove(t.element)
	t.element = nil
	owner.totalBytes -= t.size
	b.totalBytes -= t.size
	if owner.transfers.Len() == 0 {
		delete(b.callers, t.caller)
	}
}

func (b *Buffers) getOrAddCaller(caller Key) *callerBuffers {
	if b.callers == nil {
		b.callers = map[Key]*callerBuffers{}
	}
	if b.callers[caller] == nil {
		b.callers[caller] = new(callerBuffers)
	}
	return b.callers[caller]
}

// findCostliestCaller compares callers by their bytes times the age of their oldest transfer.
// It scans at most maxServerBytes/MaxUntrackedBytes callers.
func (b *Buffers) findCostliestCaller() (costliest *callerBuffers) {
	now, highestCost := time.Now(), -1.0
	for _, candidate := range b.callers {
		if cost := float64(candidate.totalBytes) * now.Sub(candidate.getOldest().countedAt).Seconds(); cost > highestCost {
			costliest, highestCost = candidate, cost
		}
	}
	return costliest
}

func (c *callerBuffers) getOldest() *Transfer { return c.transfers.Front().Value.(*Transfer) }

func (c *callerBuffers) abortOldest() {
	oldest := c.getOldest()
	oldest.remove()
	oldest.abort()
}
