package store

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"hash/crc32"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

// This file defines every key and channel name; docs/architecture.md describes their contents.
// Redis Cluster puts keys with the same {hash tag} in one slot, where one script can change them
// atomically. The strings are part of the stored format, so some differ from their Go names.

const keyPrefix = "foyer:"

// Patterns for SCAN.
const (
	anyKeyPattern          = keyPrefix + "*"
	userKeyPattern         = keyPrefix + "{????}:user:*"
	historyOrderKeyPattern = keyPrefix + "{????}:order:*"
)

// Settings and process coordination.

const (
	settingsKey = keyPrefix + "settings"
	// migrationLeaseKey has settingsKey as its hash tag, and so shares its slot.
	migrationLeaseKey = keyPrefix + "{" + settingsKey + "}:migration"

	dataMarkerPrefix = keyPrefix + "marker:"
)

// dataMarkerKey is for the masters of a cluster that do not have settingsKey; see data_loss.go.
func dataMarkerKey(index int) string  { return dataMarkerPrefix + strconv.Itoa(index) }
func isDataMarkerKey(key string) bool { return strings.HasPrefix(key, dataMarkerPrefix) }

// probeKey enumerates the keys that can contain a master's data marker.
func probeKey(index int) string {
	if index == 0 {
		return settingsKey
	}
	return dataMarkerKey(index - 1)
}

// processChannel carries no messages: its subscribers are the processes of a kind.
func processChannel(database int, kind processKind) string {
	return keyPrefix + string(kind) + ":" + strconv.Itoa(database)
}

// The keys of one user. Their hash tag is a checksum of the user ID and not the ID itself,
// so that an idempotency key or a commit marker can share their slot without naming the user.

func userKey(userID string) string           { return ownedKey(userID, "user") }
func sessionsKey(userID string) string       { return ownedKey(userID, "sess") }
func historyOrderKey(userID string) string   { return ownedKey(userID, "order") }
func historyEntriesKey(userID string) string { return ownedKey(userID, "entries") }
func historyTokensKey(userID string) string  { return ownedKey(userID, "scans") }
func emailTokensKey(userID string) string    { return ownedKey(userID, "tokens") }
func presenceLeasesKey(userID string) string { return ownedKey(userID, "holds") }
func relationshipsKey(userID string) string  { return ownedKey(userID, "links") }
func writeIntentsKey(userID string) string   { return ownedKey(userID, "marks") }
func membershipsKey(userID string) string    { return ownedKey(userID, "teams") }
func recentPicksKey(userID string) string    { return ownedKey(userID, "recent") }
func leaseKey(userID, name string) string    { return ownedKey(userID, "lease") + ":" + name }

var listKinds = [...]string{"friends", "received", "sent", "blocked"}

func listKey(userID string, list Relationship) string {
	return ownedKey(userID, listKinds[list-Friend])
}

// notificationChannel includes the database number, because pub/sub channels span all databases.
func notificationChannel(database int, userID string) string {
	return ownedKey(userID, "events"+strconv.Itoa(database))
}

// ownedKeys returns the keys that are deleted atomically with a user. The keys
// of relationships and memberships are emptied afterwards; see user_deletion.go.
func ownedKeys(userID string) []string {
	return []string{
		userKey(userID), sessionsKey(userID), historyOrderKey(userID), historyEntriesKey(userID),
		emailTokensKey(userID), presenceLeasesKey(userID), recentPicksKey(userID), historyTokensKey(userID),
	}
}

// deletionMarkerKey outlives an imported user, so it contains a digest instead of the user ID.
func deletionMarkerKey(userID string) string {
	return keyPrefix + extractHashTag(userKey(userID)) + ":deleted:" + digest(userID)
}

func ownedKey(userID, kind string) string {
	sum := checksum(userID)
	var tag [4]byte
	hex.Encode(tag[:], []byte{byte(sum >> 8), byte(sum)})
	return keyPrefix + "{" + string(tag[:]) + "}:" + kind + ":" + userID
}

// extractUserID returns the user ID in a result of ownedKey.
func extractUserID(key string) string { return key[strings.LastIndexByte(key, ':')+1:] }

// Indexes over all users. They are sharded, so that none is a large or a hot key.

const shardCount = 16

func getShard(userID string) int { return int(checksum(userID) % shardCount) }

func sessionLRUKey(shard int) string { return keyPrefix + "recency:" + strconv.Itoa(shard) }

// sessionCreationKey has sessionLRUKey as its hash tag, and so shares its slot.
func sessionCreationKey(shard int) string {
	return keyPrefix + "{" + sessionLRUKey(shard) + "}:created"
}

func onlinePrefix(shard int) string { return keyPrefix + "{online:" + strconv.Itoa(shard) + "}:" }
func onlineKey(shard int) string    { return onlinePrefix(shard) + "until" }

// onlineVersionKey outlives a deleted user by seconds, so it contains a digest instead of the user ID.
func onlineVersionKey(userID string) string {
	return onlinePrefix(getShard(userID)) + "receipt:" + digest(userID)
}

func presenceChannel(database, shard int) string {
	return onlinePrefix(shard) + "changes" + strconv.Itoa(database)
}

func accountIndexKey(shard int) string {
	return keyPrefix + "{accounts:" + strconv.Itoa(shard) + "}:index"
}

const pendingIndexUpdatesKey = keyPrefix + "{accounts}:pending"

const nameChangesKey = keyPrefix + "{accounts}" + temporaryKeyInfix + "names"

const pendingDeletionsKey = keyPrefix + "departures"

// Server-wide records share the backend slot.

const backendPrefix = keyPrefix + "{backend}:"

const (
	secretsKey     = backendPrefix + "secrets"
	signingKeysKey = backendPrefix + "signingkeys"
)

func consoleSessionKey(token string) string { return backendPrefix + "console:" + digest(token) }
func consoleFormKey(token string) string    { return backendPrefix + "console:form:" + digest(token) }

const sessionCutoffKey = backendPrefix + "sessions:cutoff"

const (
	eventFeedKey     = backendPrefix + "events"
	eventSequenceKey = backendPrefix + "events:sequence"
	pendingEventsKey = backendPrefix + "events:pending"
	accountEventsKey = backendPrefix + "events:accounts"

	apiKeysKey        = backendPrefix + "apikeys"
	apiKeyLastUsesKey = backendPrefix + "apikeys:used"
	webhookIDsKey     = backendPrefix + "webhooks"
)

func webhookKey(id string) string         { return backendPrefix + "webhook:" + id }
func webhookScheduleKey(id string) string { return webhookKey(id) + ":due" }
func webhookFailuresKey(id string) string { return webhookKey(id) + ":failures" }

// Statistics.

func dailyStatsKey(day Day) string          { return keyPrefix + "{stats}:day:" + strconv.Itoa(int(day)) }
func statsSourceKey(sourceID string) string { return keyPrefix + "{stats}:source:" + sourceID }

// Job queues.

func jobStreamKey(queue string) string   { return keyPrefix + "{" + queue + "}:outbox" }
func jobScheduleKey(queue string) string { return keyPrefix + "{" + queue + "}:due" }
func jobFailuresKey(queue string) string { return keyPrefix + "{" + queue + "}:failures" }

// Keys that are derived from user input contain its digest, so the input controls
// neither their slot nor their length, and a list of keys reveals no address.

func uniqueIndexKey(entry uniqueIndexEntry) string {
	return keyPrefix + entry.field + ":" + digest(entry.value)
}

// ticketKey has a hash tag, so that an idempotency key can share its slot.
func ticketKey(ref TicketRef) string {
	return keyPrefix + "{" + digest(ref.Secret) + "}:ticket:" + ref.Kind
}

func rateLimitKey(rule, subject string) string {
	return keyPrefix + "limit:" + rule + ":" + digest(subject)
}

// pendingAttemptsKey has rateLimitKey as its hash tag, and so shares its slot.
func pendingAttemptsKey(rule, subject string) string {
	return keyPrefix + "{" + rateLimitKey(rule, subject) + "}:pending"
}

func exemptionKey(rule, subject string) string {
	return keyPrefix + "exempt:" + rule + ":" + digest(subject)
}

// termKeyspace is the prefix of the keys of a set of collections, which share one slot.
type termKeyspace string

// sharedKeyspace has every collection, so that a server finds the changed ones with one read. Its slot is
// not hot, because servers complete from an in-memory index. The terms of a TEAM collection are in teamKeyspace.
const sharedKeyspace termKeyspace = keyPrefix + "{terms}:"

func (k termKeyspace) collectionsKey() string   { return string(k) + "collections" }
func (k termKeyspace) stagingOwnersKey() string { return string(k) + "stagers" }

func (k termKeyspace) termsKey(collection string) string { return string(k) + "terms:" + collection }
func (k termKeyspace) popularityKey(collection string) string {
	return string(k) + "learned:" + collection
}
func (k termKeyspace) changesKey(collection string) string {
	return string(k) + "changes:" + collection
}
func (k termKeyspace) missesKey(collection string) string { return string(k) + "misses:" + collection }
func (k termKeyspace) missTimesKey(collection string) string {
	return string(k) + "misstimes:" + collection
}
func (k termKeyspace) stagedTermsKey(collection string) string {
	return string(k) + "staged:" + collection
}
func (k termKeyspace) importLeasesKey(collection string) string {
	return string(k) + "importers:" + collection
}
func (k termKeyspace) loadLeasesKey(collection string) string {
	return string(k) + "loaders:" + collection
}

// dailyPicksKey has a user's picks of one day in all slots, for their limit.
func dailyPicksKey(userID string, day Day) string {
	return rateLimitKey("dailypicks", strconv.Itoa(int(day))+":"+userID)
}

// picksKey makes a pick idempotent. It is shared by the keyspaces of one slot.
func (k termKeyspace) picksKey(userID string, day Day) string {
	return keyPrefix + extractHashTag(string(k)) + ":picks:" + digest(strconv.Itoa(int(day))+":"+userID)
}

func partitionOwnersKey(partitionName string) string {
	return string(sharedKeyspace) + "owners:" + partitionName
}

func emptinessChecksKey(partitionName string) string {
	return string(sharedKeyspace) + "emptychecks:" + partitionName
}

// The keys of one team. Teams are spread over TeamShardCount slots, each with one channel for the changes to its terms.

// TeamShardCount is the number of values of GetTeamShard.
const TeamShardCount = 256

// GetTeamShard returns the index of the slot of a team's keys.
func GetTeamShard(teamID string) int { return int(checksum(teamID) % TeamShardCount) }

func teamShardPrefix(shard int) string { return keyPrefix + "{team:" + strconv.Itoa(shard) + "}:" }
func teamPrefix(team TeamRef) string {
	return teamShardPrefix(GetTeamShard(team.ID)) + team.Generation + ":"
}

func teamKey(teamID string) string {
	return teamShardPrefix(GetTeamShard(teamID)) + "team:" + digest(teamID)
}

func teamIndexKey(shard int) string { return teamShardPrefix(shard) + "ids" }

func rosterKey(team TeamRef) string          { return teamPrefix(team) + "roster" }
func memberListKey(team TeamRef) string      { return teamPrefix(team) + "members" }
func pendingMembersKey(team TeamRef) string  { return teamPrefix(team) + "pending" }
func rosterChangesKey(team TeamRef) string   { return teamPrefix(team) + "log" }
func teamKeyspace(team TeamRef) termKeyspace { return termKeyspace(teamPrefix(team)) }

func memberRemovalChannel(database int, team TeamRef) string {
	return teamPrefix(team) + "departures" + strconv.Itoa(database)
}

func partitionChannel(database, shard int) string {
	return teamShardPrefix(shard) + "changes" + strconv.Itoa(database)
}

// membershipVersionKey outlives a membership by seconds, so it contains a digest instead of the IDs.
func membershipVersionKey(userID, teamID string) string {
	return commitMarkerPrefix(userID) + digest(userID+separator+teamID)
}

const patchVersionKey = keyPrefix + "{" + DocumentQueue + "}:version"

// Temporary keys in the slot of another key.

// temporaryKeyInfix follows the hash tag of idempotency keys, commit markers and replica barriers.
const temporaryKeyInfix = ":receipt:"

func newIdempotencyKey(key string) string {
	return keyPrefix + extractHashTag(key) + temporaryKeyInfix + strconv.FormatUint(rand.Uint64(), 36)
}

func replicaBarrierKey(key string) string {
	return keyPrefix + extractHashTag(key) + temporaryKeyInfix + "replica"
}

func newCommitMarker(userID string) CommitMarker {
	return CommitMarker(newIdempotencyKey(userKey(userID)))
}

func newBackendCommitMarker() CommitMarker { return CommitMarker(newIdempotencyKey(backendPrefix)) }

// commitMarkerPrefix starts every result of newCommitMarker for userID.
func commitMarkerPrefix(userID string) string {
	return keyPrefix + extractHashTag(userKey(userID)) + temporaryKeyInfix
}

// keyScheme contains the key names that package rdb needs.
var keyScheme = rdb.KeyScheme{
	ClockKey:          settingsKey,
	ProbeKey:          probeKey,
	NewIdempotencyKey: newIdempotencyKey,
	ReplicaBarrierKey: replicaBarrierKey,
}

// extractHashTag returns the hash tag of key, with its braces. A key without one is hashed whole, so it is its own tag.
func extractHashTag(key string) string {
	start := strings.IndexByte(key, '{')
	if start < 0 {
		return "{" + key + "}"
	}
	return key[start : strings.IndexByte(key, '}')+1]
}

// checksum equals crc32.ChecksumIEEE, which would copy text to the heap for each key.
func checksum(text string) uint32 {
	sum := ^uint32(0)
	for i := range len(text) {
		sum = crc32.IEEETable[byte(sum)^text[i]] ^ sum>>8
	}
	return ^sum
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}
