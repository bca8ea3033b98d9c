package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// Relationship protocol
//
// The two users of a relationship are in different slots, so no single script can update both.
// The slot of the user with the lesser ID contains the primary record, and the other user's slot
// a replica of it. (These terms are unrelated to Redis replication.) Each side has:
//
//   - relationshipsKey, a hash: peer ID -> record; see RelationshipPair.encode.
//   - listKey, one sorted set per list, which the script that writes a record also updates.
//   - writeIntentsKey, a hash: peer ID -> writeIntent, for the replicas that may be out of date.
//
// Steps of a transaction, each one script; see relationship_tx.go:
//
//  1. Lock, on the primary: set the pair's lease to a random nonce, which preempts any other
//     transaction, and read the record. The caller's TransitionFunc computes the next state.
//  2. Prepare, on the replica: store a write intent with the nonce, replacing any other,
//     and check the capacity of the list that would grow.
//  3. Commit, on the primary: if the lease still has the nonce and the user has not been renamed,
//     check the capacity, write the record and delete the lease. Otherwise retry from step 1.
//  4. Replicate, on the replica: if the write intent is still this transaction's, write the
//     record and delete the intent.
//
// An aborted transaction runs the remaining steps too, with the unchanged state, or with no
// relationship if a user does not exist. That deletes its lease and its write intent.
//
// Commit point: step 3.
//
// Invariants:
//
//   - The primary record is authoritative, and is unchanged between steps 1 and 3 of a transaction
//     that commits. So the transactions of a pair are serializable.
//   - A replica without a write intent equals the primary record. A reader that finds a write
//     intent reads the primary instead, so both users always see the same state.
//   - A write intent counts as a member of the list that it would add to. So concurrent
//     transactions with different peers cannot exceed a list's limit.
//
// Failures:
//
//   - A crash before step 3 changes nothing, and a crash after it loses nothing. The lease never
//     blocks another transaction, and a remaining write intent only costs readers a round trip.
//   - A reader that finds a write intent older than the lease TTL reconciles the pair: it runs a
//     transaction that keeps the state, which updates the replica and deletes the intent.
//   - A preempted or stalled transaction fails step 3. If its late step 2 replaces the winner's
//     intent, the winner skips step 4, and the intent remains until a retry or a reconciliation.
//   - A lost reply: step 3 is idempotent, and repeating another step is harmless.

// Relationship is the state of one user toward another. Its values are stored.
type Relationship byte

// The values of Relationship. Each from Friend to Blocked also names one of a user's lists.
const (
	None Relationship = '0' + iota
	Friend
	RequestReceived
	RequestSent
	Blocked
	Self
)

// listLimits contains the maximum length of each list.
type listLimits map[Relationship]int

var defaultListLimits = listLimits{Friend: 5000, RequestReceived: 5000, RequestSent: 1000, Blocked: 5000}

// RelationshipPair contains the states of two users toward each other, from the perspective of one.
type RelationshipPair struct{ Own, Peer Relationship }

var noRelationship = RelationshipPair{None, None}

func (p RelationshipPair) reverse() RelationshipPair { return RelationshipPair{p.Peer, p.Own} }

// encode returns a record: Own, Peer, and the peer's canonical username, by which lists are sorted.
func (p RelationshipPair) encode(peerUsernameKey string) string {
	return string([]byte{byte(p.Own), byte(p.Peer)}) + peerUsernameKey
}

func decodeRelationship(record string) RelationshipPair {
	if len(record) < 2 {
		return noRelationship
	}
	return RelationshipPair{Relationship(record[0]), Relationship(record[1])}
}

// getTargetList returns the own list that needs capacity for a transition to next, or None. An incoming
// request needs it even if a block hides the request; otherwise its success would reveal the block.
func (p RelationshipPair) getTargetList(next RelationshipPair) Relationship {
	switch {
	case next.Peer == RequestSent && p.Peer != RequestSent:
		return RequestReceived
	case next.Own != p.Own:
		return next.Own
	}
	return None
}

// TransitionFunc returns the state that replaces current, or an error to abort the update.
type TransitionFunc func(current RelationshipPair) (RelationshipPair, error)

// Relationships stores friendships, friend requests and blocks.
type Relationships struct {
	db         *rdb.Client
	now        func() time.Time
	presence   *Presence
	listLimits listLimits
	isReadOnly bool // Reads leave expired write intents unresolved.
}

// Update applies transition to the relationship of two different users. transition sees it from the
// perspective of userID, and may be called several times. If either user does not exist, Update
// deletes the relationship and returns ErrUserNotFound.
func (r *Relationships) Update(ctx context.Context, userID, peerID string, transition TransitionFunc) error {
	err := r.runTransaction(ctx, userID, peerID, transition, updateScripts)
	// The write intent of a crashed transaction may occupy the list's last slot.
	if apierror.HasCode(err, apierror.LimitReached) && r.resolveExpiredIntentsOf(ctx, userID, peerID) {
		return r.runTransaction(ctx, userID, peerID, transition, updateScripts)
	}
	return err
}

func (r *Relationships) runTransaction(ctx context.Context, userID, peerID string, transition TransitionFunc, scripts *relationshipScripts) error {
	return retryOnConflict(r.db, errRelationshipConflict, func() error {
		tx := r.newTransaction(userID, peerID, transition, scripts)
		for _, step := range tx.listSteps() {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return tx.abortErr
	})
}

// reconcile makes the replica equal to the primary record, or deletes both if either user does not exist.
func (r *Relationships) reconcile(ctx context.Context, userID, peerID string) error {
	keepState := func(current RelationshipPair) (RelationshipPair, error) { return current, nil }
	if err := r.runTransaction(ctx, userID, peerID, keepState, reconcileScripts); !errors.Is(err, ErrUserNotFound) {
		return err
	}
	return nil
}

// resolveExpiredIntents reconciles the pairs whose write intents are older than a lease,
// and reports whether it reconciled any. It stops at the first failure, which only slows reads.
func (r *Relationships) resolveExpiredIntents(ctx context.Context, userID string, intents map[string]string) (hasResolved bool) {
	for primaryID, intent := range intents {
		if !r.isReadOnly && r.now().Sub(writeIntent(intent).createdAt()) > getLeaseTTL(r.db) {
			if r.reconcile(ctx, userID, primaryID) != nil {
				break
			}
			hasResolved = true
		}
	}
	return hasResolved
}

func (r *Relationships) resolveExpiredIntentsOf(ctx context.Context, userIDs ...string) (hasResolved bool) {
	for _, id := range userIDs {
		hasResolved = r.resolveExpiredIntents(ctx, id, r.db.Direct().HGetAll(ctx, writeIntentsKey(id)).Val()) || hasResolved
	}
	return hasResolved
}

// readPrimaryRecords returns the committed state for each of a user's write intents, by peer ID.
func (r *Relationships) readPrimaryRecords(ctx context.Context, userID string, intents map[string]string) (map[string]RelationshipPair, error) {
	r.resolveExpiredIntents(ctx, userID, intents)
	cmds := map[string]*redis.SliceCmd{}
	pipe := r.db.Pipeline()
	for primaryID := range intents {
		cmds[primaryID] = pipe.HMGet(ctx, relationshipsKey(primaryID), userID) // Unlike HGET, it has no error for a missing field.
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	pairs := map[string]RelationshipPair{}
	for primaryID, cmd := range cmds {
		record, err := decodeSingleValue(cmd)
		if err != nil {
			return nil, err
		}
		pairs[primaryID] = decodeRelationship(record).reverse()
	}
	return pairs, nil
}

// removeAllIfDeleted deletes both sides of each relationship of userID, unless that user exists.
func (r *Relationships) removeAllIfDeleted(ctx context.Context, userID string) (isDeleted bool, err error) {
	for {
		pipe := r.db.Pipeline()
		userCount := pipe.Exists(ctx, userKey(userID))
		// Intents are read first, because step 4 may turn one into a record between the two reads.
		intentPeers := pipe.HRandField(ctx, writeIntentsKey(userID), rdb.MaxPipelineLength)
		recordPeers := pipe.HRandField(ctx, relationshipsKey(userID), rdb.MaxPipelineLength)
		if _, err := pipe.Exec(ctx); err != nil || userCount.Val() == 1 {
			return false, err
		}
		peerIDs := intentPeers.Val()
		if len(peerIDs) == 0 {
			peerIDs = recordPeers.Val()
		}
		if len(peerIDs) == 0 {
			return true, nil
		}
		var removals errgroup.Group
		for _, peerID := range peerIDs {
			removals.Go(func() error { return r.reconcile(ctx, userID, peerID) })
		}
		if err := removals.Wait(); err != nil {
			return true, err
		}
	}
}
