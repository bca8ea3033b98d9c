package stats

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/internal/platform/periodic"
	"github.com/foyer/foyer/store"
)

const flushInterval = time.Second

// Recorder is one server's counters. It is safe for concurrent use.
type Recorder struct {
	store *store.Stats
	log   *slog.Logger

	current atomic.Pointer[bucket] // written under mu

	mu sync.Mutex // never held during a call to Redis
	// buckets has current, and the earlier ones that may have counts to report.
	buckets []*bucket
}

// A bucket is this server's cumulative counts of one day.
type bucket struct {
	id     string
	day    store.Day
	counts [counterCount]atomic.Int64
	// reportedSum is the sum of the counts in a report that Redis has acknowledged.
	reportedSum atomic.Int64
}

// NewRecorder returns a Recorder that counts in memory until Run is called.
func NewRecorder(statsStore *store.Stats, log *slog.Logger) *Recorder {
	r := &Recorder{store: statsStore, log: log}
	r.rotate()
	return r
}

// Increment counts one occurrence today. It does nothing if r is nil.
func (r *Recorder) Increment(counter Counter) {
	if r != nil {
		r.current.Load().counts[counter].Add(1)
	}
}

// Run reports new counts once per flushInterval until ctx is done, and then a last time.
// ctx must outlive the last request, and Run must return before the store is closed.
func (r *Recorder) Run(ctx context.Context) {
	// A flush can block until the Redis timeout, which must not delay the start of a day.
	stopFlushes := periodic.Start(ctx, flushInterval, r.flush)
	for ctx.Err() == nil {
		untilMidnight := (r.rotate() + 1).Start().Sub(r.store.Now())
		_ = periodic.Sleep(ctx, min(untilMidnight, flushInterval)) // The store's clock can jump.
	}
	stopFlushes()
	r.flush(context.WithoutCancel(ctx))
}

// rotate starts a new bucket if the day has changed, and returns the current day.
func (r *Recorder) rotate() store.Day {
	r.mu.Lock()
	defer r.mu.Unlock()
	today := store.GetDay(r.store.Now())
	if previous := r.current.Load(); previous == nil || previous.day != today {
		// previous is retained because a concurrent Increment may have loaded it.
		r.buckets = slices.DeleteFunc(r.buckets, func(b *bucket) bool {
			_, sum := b.readCounts()
			return b != previous && sum == b.reportedSum.Load()
		})
		next := &bucket{id: rand.Text(), day: today}
		r.buckets = append(r.buckets, next)
		r.current.Store(next)
	}
	return today
}

// flush reports the buckets that have changed. After a failure, the next flush includes the same counts.
// Concurrent flushes need no order, because reports are cumulative.
func (r *Recorder) flush(ctx context.Context) {
	r.mu.Lock()
	buckets := slices.Clone(r.buckets)
	r.mu.Unlock()
	for _, b := range buckets {
		counts, sum := b.readCounts()
		if sum == b.reportedSum.Load() {
			continue
		}
		if err := r.store.Report(ctx, b.id, b.day, counts); err != nil {
			r.log.Log(ctx, apierror.GetLogLevel(ctx, err), "reporting daily statistics failed", "error", err)
			return
		}
		b.reportedSum.Store(sum)
	}
}

// readCounts returns the counts by stored name, and their sum.
func (b *bucket) readCounts() (counts map[string]int, sum int64) {
	counts = make(map[string]int, counterCount)
	for counter, name := range counterNames {
		count := b.counts[counter].Load()
		counts[name], sum = int(count), sum+count
	}
	return counts, sum
}
