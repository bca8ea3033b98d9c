package job

import "time"

// Policy is the concurrency and the retry schedule of a Worker.
type Policy struct {
	MaxConcurrentJobs int
	// The delay after a job's first failure is MinRetryDelay. It doubles with each failure, up to MaxRetryDelay.
	MinRetryDelay, MaxRetryDelay time.Duration
	// MaxAge is the age after which a job that fails is dropped.
	MaxAge time.Duration
}

// DefaultPolicy is the Policy of NewWorker.
var DefaultPolicy = Policy{MaxConcurrentJobs: 8, MinRetryDelay: 500 * time.Millisecond, MaxRetryDelay: 5 * time.Minute, MaxAge: 24 * time.Hour}

// getRetryDelay returns the delay after a failure that follows earlierFailureCount others.
func (p Policy) getRetryDelay(earlierFailureCount int) time.Duration {
	const maxDoublings = 20 // prevents an overflow
	return min(p.MinRetryDelay<<min(earlierFailureCount, maxDoublings), p.MaxRetryDelay)
}
