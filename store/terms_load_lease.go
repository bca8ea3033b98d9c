package store

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store/rdb"
)

// loadLeaseTTL is how long a crashed server still counts as loading.
// It exceeds the stalls of a server under CPU or memory pressure.
const loadLeaseTTL = 10 * time.Second

var renewLoadLeaseScript = loadScript("terms/renew_load_lease", rdb.Keys("loadLeasesKey"), rdb.Strings("loadToken"))

// WithLoadLease runs load, during which IsLoading is true in every process. The lease
// is advisory, for importers, so load runs even if Redis cannot store it.
func (t *Terms) WithLoadLease(ctx context.Context, name string, load func()) {
	if t.team != nil { // Partitions are loaded on demand, so no importer waits for them.
		load()
		return
	}
	key, token := t.keys.loadLeasesKey(name), rand.Text()
	renewLease := func(context.Context) {
		t.db.Eval(ctx, renewLoadLeaseScript.NewCall().Key("loadLeasesKey", key).Arg("loadToken", token))
	}
	renewalCtx, stopRenewal := context.WithCancel(ctx)
	var renewal sync.WaitGroup
	renewal.Go(func() { periodic.RunNow(renewalCtx, loadLeaseTTL/10, renewLease) })
	load()
	stopRenewal()
	renewal.Wait()
	t.db.Do(context.WithoutCancel(ctx), "srem", key, token)
}

// IsLoading reports whether any server is loading the collection.
func (t *Terms) IsLoading(ctx context.Context, name string) (bool, error) {
	return t.db.Do(ctx, "exists", t.keys.loadLeasesKey(name)).Bool()
}
