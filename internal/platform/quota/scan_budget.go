package quota

import (
	"context"
	"sync/atomic"

	"github.com/foyer/foyer/internal/platform/apierror"
)

const (
	maxScanBytes = 16 << 20

	// The fixed cost of an entry, in addition to its text, per read and per filter pass.
	readOverheadBytes   = 256
	filterOverheadBytes = 8
)

var errScanLimit = apierror.New(apierror.QueryTooComplex,
	"the operation has read and filtered more than %d bytes of lists; select fewer filtered lists", maxScanBytes)

// ScanBudget bounds the list data that the fields of one request read and filter, which
// depends on stored data and so is not known before the request runs.
// The zero value is an unused budget, and is safe for concurrent use.
type ScanBudget struct{ usedBytes atomic.Int64 }

// Check returns an error if ctx is done or the budget is exhausted. A field calls it before
// its work and not during, so the first field succeeds on a list of any allowed size.
func (b *ScanBudget) Check(ctx context.Context) error {
	if b.usedBytes.Load() > maxScanBytes {
		return errScanLimit
	}
	return ctx.Err()
}

// ChargeRead records that entryCount entries were read from Redis.
func (b *ScanBudget) ChargeRead(entryCount int) {
	b.usedBytes.Add(int64(entryCount * readOverheadBytes))
}

// ReserveRead is Check and ChargeRead as one atomic step, for a read of at most maxEntryCount
// entries. Concurrent fields therefore cannot all pass the check before the first is charged.
func (b *ScanBudget) ReserveRead(ctx context.Context, maxEntryCount int) error {
	byteCount := int64(maxEntryCount * readOverheadBytes)
	if b.usedBytes.Add(byteCount)-byteCount > maxScanBytes {
		return errScanLimit
	}
	return ctx.Err()
}

// ChargeFilter records one pass over entryCount entries with textBytes of text in total.
func (b *ScanBudget) ChargeFilter(entryCount, textBytes int) {
	b.usedBytes.Add(int64(entryCount*filterOverheadBytes + textBytes))
}
