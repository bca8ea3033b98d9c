package store

import (
	"encoding/binary"
	"sync/atomic"
	"time"
)

// verifiedPeriod is the unit of expiry: a session counts as verified for one to two periods.
const verifiedPeriod = time.Minute

// verifiedSessions is a direct-mapped table of the sessions that recently passed a check.
// An entry is 48 bits of a SessionID and the 16-bit number of the period of its check.
// A collision only evicts an entry.
type verifiedSessions [1 << 17]atomic.Uint64

// IsRecentlyVerified reports whether the session passed a check on this server in
// the last minute or two. It costs no round trip, and is for charging a request to its
// user before it runs. It is not authorization: the session may have ended since.
func (s *Sessions) IsRecentlyVerified(ref SessionRef) bool {
	if !ref.isWellFormed() {
		return false
	}
	slot, expected := s.auth.verified.locateSlot(ref.SessionID, s.now())
	entry := slot.Load()
	return entry>>16 == expected>>16 && uint16(expected)-uint16(entry) <= 1
}

func (v *verifiedSessions) record(id SessionID, now time.Time) {
	if slot, entry := v.locateSlot(id, now); slot.Load() != entry {
		slot.Store(entry)
	}
}

func (v *verifiedSessions) locateSlot(id SessionID, now time.Time) (slot *atomic.Uint64, entry uint64) {
	index := binary.BigEndian.Uint32([]byte(id[:4])) % uint32(len(v))
	period := uint16(now.Unix() / int64(verifiedPeriod.Seconds()))
	return &v[index], binary.BigEndian.Uint64([]byte(id[8:]))<<16 | uint64(period)
}
