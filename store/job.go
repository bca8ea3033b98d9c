package store

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var (
	enqueueJobScript = loadScript("jobs/enqueue", rdb.Keys("streamKey", "scheduleKey"), rdb.Idempotent, rdb.Strings("job"), rdb.Numbers("dueAt"))
	// enqueueLeasedJobScript lets a revocation or a deletion, which frees memory, start at maxmemory.
	enqueueLeasedJobScript = enqueueJobScript.WithAllowOOM()

	jobScheduleParams = rdb.Keys("scheduleKey", "failuresKey")
	dequeueJobsScript = loadScript("jobs/dequeue", jobScheduleParams, rdb.Keys("streamKey"), rdb.Numbers("now", "leaseExpiry", "maxCount"))
	retryJobScript    = loadScript("jobs/retry", jobScheduleParams, rdb.Strings("jobID"), rdb.Numbers("dueAt", "failureCount"))
	ackJobScript      = loadScript("jobs/ack", jobScheduleParams, rdb.Keys("streamKey"), rdb.Strings("jobID"), rdb.Bools("isStreamShared"))
)

// jobField is the only field of a stream entry, and contains the Job.
const jobField = "letter"

// The names of the queues.
const (
	MailQueue      = "mail"
	TeamQueue      = "teams"      // completes interrupted writes to teams
	RenameQueue    = "renames"    // calls Users.PropagateUsername
	DocumentQueue  = "documents"  // applies a DocumentPatch to histories
	PartitionQueue = "partitions" // deletes the partitions of a former TEAM collection
)

// Job is an entry of a JobQueue. It is stored as one JSON object with the members of Payload.
type Job struct {
	ID           string         `json:"-"`
	FailureCount int            `json:"-"`
	Payload      jsontext.Value `json:",embed"`
	EnqueuedAt   time.Time      `json:"at"`
	CommitMarker CommitMarker   `json:"receipt,omitempty"`
}

// JobQueue is an at-least-once queue: a stream of jobs, and a sorted set of their due times.
// Dequeue leases a job by advancing its due time, so the job of a crashed worker is redelivered.
type JobQueue struct {
	db     *rdb.Client
	now    func() time.Time
	name   string
	wakeup chan struct{}

	streamKey, scheduleKey, failuresKey string
	// isStreamShared is true if the stream is the event feed. A job's Payload is then its whole entry.
	isStreamShared bool
}

// NewJobQueue returns the queue with this name. Share the result within a process, so that Wake reaches its worker.
func (s *Store) NewJobQueue(name string) *JobQueue {
	return &JobQueue{
		db: s.db, now: s.now, name: name, wakeup: make(chan struct{}, 1),
		streamKey: jobStreamKey(name), scheduleKey: jobScheduleKey(name), failuresKey: jobFailuresKey(name),
	}
}

// Name identifies the queue in the log.
func (q *JobQueue) Name() string { return q.name }

// Enqueue adds a job that is due immediately. payload must encode as a JSON object.
func (q *JobQueue) Enqueue(ctx context.Context, payload any) error {
	defer q.Wake()
	return q.add(ctx, enqueueJobScript, &Job{}, payload, 0)
}

// EnqueueUncommitted adds a job that depends on a change to the user with userID. Pass the job's
// CommitMarker to the write that makes the change, and then call Wake.
func (q *JobQueue) EnqueueUncommitted(ctx context.Context, payload any, userID string) (*Job, error) {
	job := &Job{CommitMarker: newCommitMarker(userID)}
	return job, q.add(ctx, enqueueJobScript, job, payload, 0)
}

// EnqueueLeased adds a job that is leased to the caller for leaseTTL, as if Dequeue had returned it.
func (q *JobQueue) EnqueueLeased(ctx context.Context, payload any, leaseTTL time.Duration) (*Job, error) {
	job := &Job{}
	return job, q.add(ctx, enqueueLeasedJobScript, job, payload, leaseTTL)
}

func (q *JobQueue) add(ctx context.Context, script *rdb.Script, job *Job, payload any, delay time.Duration) (err error) {
	if job.Payload, err = json.Marshal(payload); err != nil {
		return err
	}
	job.EnqueuedAt = q.now()
	encoded, err := json.Marshal(job)
	if err != nil {
		return err
	}
	reply := q.db.Eval(ctx, script.NewCall().
		Key("streamKey", q.streamKey).
		Key("scheduleKey", q.scheduleKey).
		Arg("job", encoded).
		Arg("dueAt", job.EnqueuedAt.Add(delay)))
	job.ID = reply.Text()
	return reply.Err()
}

// Wake signals Wakeups without blocking.
func (q *JobQueue) Wake() { notifyWithoutBlocking(q.wakeup) }

// notifyWithoutBlocking sends on a channel of capacity 1, unless it is full.
func notifyWithoutBlocking(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Wakeups receives a value when this process has made a job ready. Jobs of other processes are found by polling.
func (q *JobQueue) Wakeups() <-chan struct{} { return q.wakeup }

// Dequeue leases up to maxCount jobs that are due, earliest first, for leaseTTL.
// It drops a job that it cannot decode, and returns that error with the other jobs.
func (q *JobQueue) Dequeue(ctx context.Context, maxCount int, leaseTTL time.Duration) (jobs []*Job, err error) {
	now := q.now()
	reply := q.eval(ctx, dequeueJobsScript.NewCall().
		Key("streamKey", q.streamKey).
		Arg("now", now).
		Arg("leaseExpiry", now.Add(leaseTTL)).
		Arg("maxCount", maxCount))
	for i := range reply.Len() {
		fields := reply.At(i).Tuple(3)
		job, encoded := &Job{ID: fields.At(0).Text(), FailureCount: fields.At(2).Int()}, []byte(fields.At(1).Text())
		if reply.Err() != nil {
			break
		}
		if decodeErr := json.Unmarshal(encoded, job); decodeErr != nil {
			_ = q.Ack(ctx, job)
			err = fmt.Errorf("decode job %s of queue %q: %w", job.ID, q.name, decodeErr)
			continue
		}
		if q.isStreamShared {
			job.Payload = encoded
		}
		jobs = append(jobs, job)
	}
	return jobs, cmp.Or(reply.Err(), err)
}

// Retry is like Reschedule, but also counts a failure.
func (q *JobQueue) Retry(ctx context.Context, job *Job, delay time.Duration) error {
	return checkInteger(q.eval(ctx, retryJobScript.NewCall().Arg("jobID", job.ID).Arg("dueAt", q.now().Add(delay)).Arg("failureCount", job.FailureCount+1)))
}

// Reschedule makes job due after delay, unless it has been acknowledged. It also extends a lease.
func (q *JobQueue) Reschedule(ctx context.Context, job *Job, delay time.Duration) error {
	return q.db.Do(ctx, "zadd", q.scheduleKey, "xx", q.now().Add(delay).UnixMilli(), job.ID).Err()
}

// Ack deletes job and its commit marker.
func (q *JobQueue) Ack(ctx context.Context, job *Job) error {
	err := checkInteger(q.eval(ctx, ackJobScript.NewCall().Key("streamKey", q.streamKey).Arg("jobID", job.ID).Arg("isStreamShared", q.isStreamShared)))
	if err == nil && job.CommitMarker != "" {
		q.db.Do(ctx, "del", string(job.CommitMarker)) // On failure, the marker expires by its TTL.
	}
	return err
}

// GetCommitStatus returns the state of the change that job depends on. A job without a marker is Committed.
func (q *JobQueue) GetCommitStatus(ctx context.Context, job *Job) (CommitStatus, error) {
	if job.CommitMarker == "" {
		return Committed, nil
	}
	canCommit := q.GetAge(job) < getCommitTimeout(q.db)
	exists, err := q.db.Do(ctx, "exists", string(job.CommitMarker)).Bool()
	switch {
	case exists:
		return Committed, nil
	case canCommit || err != nil:
		return CommitPending, err
	}
	return CommitAborted, nil
}

// GetAge returns the time since job was enqueued.
func (q *JobQueue) GetAge(job *Job) time.Duration { return q.now().Sub(job.EnqueuedAt) }

// Count returns the number of jobs in the queue, leased ones included.
func (q *JobQueue) Count(ctx context.Context) (int, error) {
	return q.db.Do(ctx, "zcard", q.scheduleKey).Int()
}

// eval binds jobScheduleParams and runs call.
func (q *JobQueue) eval(ctx context.Context, call *rdb.Call) rdb.Reply {
	return q.db.Eval(ctx, call.Key("scheduleKey", q.scheduleKey).Key("failuresKey", q.failuresKey))
}
