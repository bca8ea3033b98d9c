package secret

import (
	"context"

	"github.com/foyer/foyer/store"
)

// CountUnreadable returns the number of stored secrets whose key is not in k. It ignores the disposable ones.
func (k Keyring) CountUnreadable(ctx context.Context, secrets *store.Secrets) (unreadableCount int, err error) {
	sealedByID, err := secrets.List(ctx)
	for id, sealed := range sealedByID {
		if k.findKey(sealed) < 0 && !id.IsDisposable() {
			unreadableCount++
		}
	}
	return unreadableCount, err
}
