package quota

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScanBudget_FailsWhenExhaustedOrCancelled(t *testing.T) {
	var budget ScanBudget
	ctx, cancel := context.WithCancel(t.Context())
	budget.ChargeFilter(0, maxScanBytes)
	assert.NoError(t, budget.Check(ctx))
	cancel()
	assert.ErrorIs(t, budget.Check(ctx), context.Canceled)
	budget.ChargeRead(1)
	assert.ErrorIs(t, budget.Check(t.Context()), errScanLimit)
}
