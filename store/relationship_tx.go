package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

// relationshipScripts contains the four steps of the protocol in relationship.go.
type relationshipScripts struct{ lock, prepare, commit, replicate *rdb.Script }

var (
	// relationshipParams are the parameters of lua/lib/relationship.lua.
	relationshipParams = rdb.Join(rdb.Keys("relationshipsKey", "writeIntentsKey"), rdb.KeyLists("listKeys"), rdb.Strings("peerID", "channel"))
	primaryParams      = rdb.Join(relationshipParams, rdb.Keys("userKey", "leaseKey"), rdb.Strings("nonce"))
	replicaParams      = rdb.Join(relationshipParams, rdb.Strings("writeIntent"))
	capacityParams     = rdb.Join(rdb.Strings("targetList"), rdb.Numbers("maxListLength"))

	updateScripts = &relationshipScripts{
		lock:      loadScript("relationships/lock", primaryParams, rdb.Numbers("leaseTTL")),
		prepare:   loadScript("relationships/prepare", replicaParams, capacityParams, rdb.Keys("userKey")),
		commit:    loadScript("relationships/commit", primaryParams, capacityParams, rdb.Idempotent, rdb.Strings("newRecord", "usernameKey")),
		replicate: loadScript("relationships/replicate", replicaParams, rdb.Strings("newRecord")),
	}
	// A reconciliation adds no relationship, and must also remove those of a deleted user at maxmemory.
	reconcileScripts = &relationshipScripts{
		lock:      updateScripts.lock.WithAllowOOM(),
		prepare:   updateScripts.prepare.WithAllowOOM(),
		commit:    updateScripts.commit.WithAllowOOM(),
		replicate: updateScripts.replicate.WithAllowOOM(),
	}
)

var errRelationshipConflict = apierror.New(apierror.Unavailable, "concurrent update of this relationship; try again")

var listDescriptions = map[Relationship]string{
	Friend: "friends", RequestReceived: "incoming friend requests", RequestSent: "outgoing friend requests", Blocked: "blocked users",
}

// writeIntent is: the replica's next Own state (1 byte), the creation time,
// the transaction's nonce, and the canonical username of the primary's user.
type writeIntent string

const intentNonceSize = 12

func newWriteIntent(nextState Relationship, createdAt time.Time, nonce, primaryUsernameKey string) writeIntent {
	return writeIntent(string(appendMillis([]byte{byte(nextState)}, createdAt.UnixMilli())) + nonce + primaryUsernameKey)
}

func (w writeIntent) createdAt() time.Time       { return readMillis(string(w[1:])) }
func (w writeIntent) primaryUsernameKey() string { return string(w[1+millisSize+intentNonceSize:]) }

// relationshipTx is one attempt at the four steps.
type relationshipTx struct {
	relationships                  *Relationships
	scripts                        *relationshipScripts
	callerID, primaryID, replicaID string
	transition                     TransitionFunc
	nonce                          string

	current, next      RelationshipPair // from the primary's perspective
	intent             writeIntent
	replicaUsernameKey string
	abortErr           error
}

func (r *Relationships) newTransaction(userID, peerID string, transition TransitionFunc, scripts *relationshipScripts) *relationshipTx {
	return &relationshipTx{
		relationships: r, scripts: scripts, transition: transition, nonce: rand.Text()[:intentNonceSize],
		callerID: userID, primaryID: min(userID, peerID), replicaID: max(userID, peerID),
	}
}

func (tx *relationshipTx) listSteps() []func(context.Context) error {
	return []func(context.Context) error{tx.lock, tx.prepare, tx.commit, tx.replicate}
}

func (tx *relationshipTx) lock(ctx context.Context) error {
	reply := tx.evalOnPrimary(ctx, tx.scripts.lock.NewCall().Arg("leaseTTL", getLeaseTTL(tx.relationships.db))).Tuple(2)
	primaryUsernameKey, record := reply.At(0).Text(), reply.At(1).Text()
	if err := reply.Err(); err != nil {
		return err
	}
	tx.current = decodeRelationship(record)
	if next, err := tx.transition(tx.convertPerspective(tx.current)); err != nil {
		tx.abort(tx.current, err)
	} else {
		tx.next = tx.convertPerspective(next)
	}
	if primaryUsernameKey == "" {
		tx.abort(noRelationship, ErrUserNotFound)
	}
	tx.intent = newWriteIntent(tx.next.Peer, tx.relationships.now(), tx.nonce, primaryUsernameKey)
	return nil
}

func (tx *relationshipTx) prepare(ctx context.Context) error {
	list := tx.current.reverse().getTargetList(tx.next.reverse())
	call := tx.bindCapacityParams(tx.scripts.prepare.NewCall(), list).Key("userKey", userKey(tx.replicaID))
	reply := tx.evalOnReplica(ctx, call).Tuple(2)
	tx.replicaUsernameKey = reply.At(0).Text()
	switch hasCapacity := reply.At(1).Bool(); {
	case reply.Err() != nil:
		return reply.Err()
	case tx.replicaUsernameKey == "":
		tx.abort(noRelationship, ErrUserNotFound)
	case !hasCapacity:
		tx.abort(tx.current, tx.newListFullError(tx.replicaID, list))
	}
	return nil
}

func (tx *relationshipTx) commit(ctx context.Context) error {
	list := tx.current.getTargetList(tx.next)
	call := tx.bindCapacityParams(tx.scripts.commit.NewCall(), list).
		Arg("newRecord", tx.next.encode(tx.replicaUsernameKey)).
		Arg("usernameKey", tx.intent.primaryUsernameKey())
	reply := tx.evalOnPrimary(ctx, call).MapNil(errRelationshipConflict)
	switch reply.Enum(statusOK, statusNotFound, statusLimitReached) {
	case statusNotFound:
		tx.abort(noRelationship, ErrUserNotFound)
	case statusLimitReached:
		tx.abort(tx.current, tx.newListFullError(tx.primaryID, list))
	}
	return reply.Err()
}

// replicate never fails the transaction, which has committed: the write intent redirects readers to the primary.
func (tx *relationshipTx) replicate(ctx context.Context) error {
	record := tx.next.reverse().encode(tx.intent.primaryUsernameKey())
	tx.evalOnReplica(context.WithoutCancel(ctx), tx.scripts.replicate.NewCall().Arg("newRecord", record))
	return nil
}

// abort makes the remaining steps write finalState, and the transaction return err.
func (tx *relationshipTx) abort(finalState RelationshipPair, err error) {
	tx.next, tx.abortErr = finalState, err
}

// convertPerspective converts pair from the primary's perspective to the caller's, or back.
func (tx *relationshipTx) convertPerspective(pair RelationshipPair) RelationshipPair {
	if tx.callerID == tx.primaryID {
		return pair
	}
	return pair.reverse()
}

func (tx *relationshipTx) newListFullError(ownerID string, list Relationship) error {
	subject := "the other user has"
	if ownerID == tx.callerID {
		subject = "you have"
	}
	return apierror.New(apierror.LimitReached, "%s reached the limit of %d %s", subject, tx.relationships.listLimits[list], listDescriptions[list])
}

func (tx *relationshipTx) bindCapacityParams(call *rdb.Call, list Relationship) *rdb.Call {
	return call.Arg("targetList", string(list)).Arg("maxListLength", tx.relationships.listLimits[list])
}

// evalOnPrimary binds primaryParams and runs call.
func (tx *relationshipTx) evalOnPrimary(ctx context.Context, call *rdb.Call) rdb.Reply {
	call.Key("userKey", userKey(tx.primaryID)).Key("leaseKey", leaseKey(tx.primaryID, digest(tx.replicaID))).Arg("nonce", tx.nonce)
	return tx.eval(ctx, tx.primaryID, tx.replicaID, call)
}

// evalOnReplica binds replicaParams and runs call.
func (tx *relationshipTx) evalOnReplica(ctx context.Context, call *rdb.Call) rdb.Reply {
	return tx.eval(ctx, tx.replicaID, tx.primaryID, call.Arg("writeIntent", string(tx.intent)))
}

func (tx *relationshipTx) eval(ctx context.Context, userID, peerID string, call *rdb.Call) rdb.Reply {
	var listKeys []string
	for list := Friend; list <= Blocked; list++ {
		listKeys = append(listKeys, listKey(userID, list))
	}
	db := tx.relationships.db
	return db.Eval(ctx, call.
		Key("relationshipsKey", relationshipsKey(userID)).
		Key("writeIntentsKey", writeIntentsKey(userID)).
		KeyList("listKeys", listKeys).
		Arg("peerID", peerID).
		Arg("channel", notificationChannel(db.Database(), userID)))
}
