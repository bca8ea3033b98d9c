package store

import (
	"embed"
	"regexp"
	"strings"

	"github.com/foyer/foyer/store/rdb"
)

//go:embed lua
var luaFiles embed.FS

var includePattern = regexp.MustCompile(`--#include \S+`)

// Status replies of scripts. They are not stored, except in idempotency keys.
const (
	statusOK                 = "ok"
	statusExists             = "exists"
	statusNotFound           = "not-found"
	statusLimitReached       = "limit-reached"
	statusPreconditionFailed = "precondition-failed"
	statusLeaseExpired       = "lease-expired"
	statusCommitted          = "committed"
	statusPending            = "pending"
	statusStale              = "stale"
)

// luaConstants contains every constant that scripts share with Go.
var luaConstants = rdb.Constants{
	"STATUS_OK":                  statusOK,
	"STATUS_EXISTS":              statusExists,
	"STATUS_NOT_FOUND":           statusNotFound,
	"STATUS_LIMIT_REACHED":       statusLimitReached,
	"STATUS_PRECONDITION_FAILED": statusPreconditionFailed,
	"STATUS_LEASE_EXPIRED":       statusLeaseExpired,
	"STATUS_COMMITTED":           statusCommitted,
	"STATUS_PENDING":             statusPending,
	"STATUS_STALE":               statusStale,

	"SEPARATOR":     separator,
	"MILLIS_FORMAT": millisFormat,
	"MILLIS_SIZE":   millisSize,

	// Settings
	"FIELD_FORMAT":               formatField,
	"FIELD_MIGRATION_CHECKPOINT": migrationCheckpointField,

	// Users
	"FIELD_USERNAME":           usernameField,
	"FIELD_USERNAME_KEY":       usernameKeyField,
	"FIELD_DISPLAY_NAME":       DisplayNameField,
	"FIELD_DISABLED":           disabledField,
	"FIELD_CREDENTIAL_VERSION": credentialVersionField,
	"FIELD_REVISION":           revisionField,
	"FIELD_KNOWN_NETWORKS":     knownNetworksField,
	"FIELD_PENDING_EMAIL":      pendingEmailField,
	"FIELD_PENDING_EMAIL_ID":   pendingEmailIDField,
	"FIELD_HISTORY_POSITION":   historyPositionField,
	"FIELD_LAST_SEEN_AT":       lastSeenAtField,
	"FIELD_LAST_LOGIN_AT":      lastLoginAtField,
	"FIELD_LAST_FAILURE_AT":    lastFailureAtField,
	"FIELD_UNLOCK_NONCE":       unlockNonceField,
	"FIELD_TOTP_SEED":          totpSeedField,

	// Sessions and email tokens
	"SESSION_CLOCK_FORMAT":  sessionClockFormat,
	"SESSION_TIMES_FORMAT":  sessionTimesFormat,
	"SESSION_TIMES_SIZE":    sessionTimesSize,
	"MAX_KNOWN_NETWORKS":    MaxKnownNetworks,
	"CONSUMED_TOKEN_PREFIX": consumedTokenPrefix,
	"CONSUMED_TOKEN_TTL":    consumedTokenTTL.Milliseconds(),

	// History
	"UNCHANGED":                   unchangedText,
	"REMOVED":                     removedText,
	"HISTORY_PARTS_PATTERN":       historyPartsPattern,
	"HISTORY_TITLE_PATTERN":       historyTitlePattern,
	"HISTORY_ANNOTATIONS_PATTERN": historyAnnotationsPattern,

	// Notifications and presence
	"HISTORY_RECORDED":   HistoryRecorded,
	"HISTORY_UPDATED":    HistoryUpdated,
	"HISTORY_REMOVED":    HistoryRemoved,
	"HISTORY_CLEARED":    HistoryCleared,
	"FRIEND_ADD_PENDING": FriendAddPending,
	"FRIEND_REMOVED":     FriendRemoved,
	"PEER_BLOCK_CHANGED": PeerBlockChanged,
	"TEAM_LEFT":          TeamLeft,
	"ONLINE_PREFIX":      onlineMessagePrefix,
	"OFFLINE_PREFIX":     offlineMessagePrefix,

	// Relationships
	"NONE":                  None,
	"FRIEND":                Friend,
	"BLOCKED":               Blocked,
	"NO_RELATIONSHIP":       noRelationship.encode(""),
	"LIST_MEMBER_SEPARATOR": listMemberSeparator,

	// Terms
	"DEFAULT_COLLECTION":    DefaultCollection,
	"MAX_COLLECTIONS":       maxCollections,
	"UNKNOWN_CURSOR":        UnknownCursor,
	"INITIAL_CURSOR":        InitialCursor,
	"SIGNED_IN":             SignedIn,
	"TEAM_ONLY":             TeamOnly,
	"PARTITION_STREAM_TTL":  partitionStreamTTL,
	"DEFAULT_PICK_WEIGHT":   defaultPickWeight,
	"KIND_WEIGHTS":          changeKinds[ChangedWeights],
	"KIND_TERMS":            changeKinds[ChangedTerms],
	"KIND_BULK":             changeKinds[ChangedBulk],
	"KIND_ALL":              changeKinds[ChangedAll],
	"TERM_SEPARATOR":        termSeparator,
	"TERM_PARTS_PATTERN":    termPartsPattern,
	"TERM_WEIGHT_PATTERN":   termWeightPattern,
	"TERM_HAS_TEXT_PATTERN": termHasTextPattern,
	"IMPORT_LEASE_TTL":      importLeaseTTL,
	"LOAD_LEASE_TTL":        loadLeaseTTL,
	"MAX_MISSES":            MaxMisses,
	"MISS_TTL":              missTTL,
	"MAX_DAILY_PICKS":       MaxDailyPicks,
	"HALF_LIFE_DAYS":        halfLifeDays,
	"DAY_LENGTH":            dayLength,

	// Teams and recent picks
	"FIELD_GENERATION":              generationField,
	"FIELD_TEAM_NAME":               teamNameField,
	"FIELD_DELETING":                deletingField,
	"FIELD_VERSION":                 versionField,
	"FIELD_TRIMMED_VERSION":         trimmedVersionField,
	"ROSTER_RECORD_PATTERN":         rosterRecordPattern,
	"NAME_ENTRY_PREFIX":             nameEntryPrefix,
	"MEMBERSHIP_GENERATION_PATTERN": membershipGenerationPattern,
	"MAX_RECENT_PICKS":              MaxRecentPicks,
	"PICK_PATTERN":                  pickPattern,
	"PICK_SEPARATOR":                pickSeparator,

	// Statistics
	"STATS_TOTALS_TTL": MaxStatsDays * dayLength,
	"STATS_SOURCE_TTL": statsSourceTTL,

	// Rate limits
	"PENDING_ATTEMPT_TTL": pendingAttemptTTL,
	"ATTEMPTS_PENDING":    attemptsPendingReply,

	// Jobs and events
	"FIELD_JOB":            jobField,
	"COMMIT_MARKER_TTL":    EventRetention,
	"FIELD_WEBHOOK_CURSOR": webhookCursorField,
	"ACCOUNT_INDEX_FORMAT": accountIndexFormat,
}

// loadScript loads lua/NAME.lua, in which params and luaConstants are locals.
// A line `--#include FILE` is replaced by lua/lib/FILE.
func loadScript(name string, params ...rdb.Params) *rdb.Script {
	return rdb.NewScript(name, readLuaSource("lua/"+name+".lua"), luaConstants, params...)
}

func readLuaSource(path string) string {
	source, err := luaFiles.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return includePattern.ReplaceAllStringFunc(string(source), func(line string) string {
		return readLuaSource("lua/lib/" + strings.Fields(line)[1])
	})
}

// checkOK returns the error of a reply whose only valid value is statusOK.
func checkOK(reply rdb.Reply) error {
	reply.Enum(statusOK)
	return reply.Err()
}

// checkInteger returns the error of an integer reply whose value is not needed.
func checkInteger(reply rdb.Reply) error {
	reply.Int64()
	return reply.Err()
}
