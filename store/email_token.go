package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// consumedTokenPrefix precedes the digest of a consumed token. No digest has the resulting length.
const consumedTokenPrefix = "spent:"

// consumedTokenTTL is only long enough to recognize a repeated form submission.
const consumedTokenTTL = time.Minute

var createEmailTokenScript = loadScript("emailtokens/create", rdb.Keys("userKey", "tokensKey"), rdb.Strings("digest", "record"), rdb.Numbers("ttl"))

// MailJob is the payload of a job in MailQueue, and the record of the email token that the
// mail contains. The token itself is generated when the mail is sent, and is never stored.
type MailJob struct {
	Kind              string `json:"kind"`
	UserID            string `json:"user"`
	To                string `json:"to"`
	CredentialVersion int64  `json:"epoch,omitzero"` // when the job was enqueued
	// PendingEmailID is set in a mail that confirms a new address.
	PendingEmailID string `json:"pendingEmailId,omitzero"`
	// LoginCodeKey is set in a mail with a login code. It locates the request, and is one input of the code.
	LoginCodeKey string `json:"loginCodeKey,omitzero"`
	// Factor is set in a notification that one was added or removed.
	Factor string `json:"factor,omitzero"`
	// Username and Locale are set in a notification, which is sent even if the user has been deleted.
	Username string `json:"username,omitzero"`
	Locale   string `json:"locale,omitzero"`
	// RequestLanguages are the preferred languages of the request that caused the mail, for a user who has no locale.
	RequestLanguages string `json:"languages,omitzero"`
}

// EmailTokens stores the digests of single-use tokens that are sent by mail. A user's
// tokens are one hash, which maps each digest to its expiry time and its MailJob in JSON.
type EmailTokens struct {
	db  *rdb.Client
	now func() time.Time
}

// Create stores the digest of the token that the mail of job will contain, for ttl. It does nothing if the user does not exist.
func (e *EmailTokens) Create(ctx context.Context, digest string, job MailJob, ttl time.Duration) error {
	encodedJob, _ := json.Marshal(job) // Strings and numbers cannot fail.
	record := encodeExpiringRecord(e.now().Add(ttl), encodedJob)
	return checkInteger(e.db.Eval(ctx, createEmailTokenScript.NewCall().
		Key("userKey", userKey(job.UserID)).
		Key("tokensKey", emailTokensKey(job.UserID)).
		Arg("digest", digest).
		Arg("record", record).
		Arg("ttl", ttl)))
}

// Get returns the job that sent a token, or nil if the token is unknown, consumed or expired.
func (e *EmailTokens) Get(ctx context.Context, userID, digest string) (*MailJob, error) {
	record, err := e.db.Do(ctx, "hget", emailTokensKey(userID), digest).Text()
	if err != nil {
		return nil, rdb.IgnoreNil(err)
	}
	job, expiresAt, err := decodeEmailToken(record)
	if err != nil || !expiresAt.After(e.now()) {
		return nil, err
	}
	return &job, nil
}

func decodeEmailToken(record string) (job MailJob, expiresAt time.Time, err error) {
	if len(record) < millisSize {
		return job, expiresAt, fmt.Errorf("email token record is truncated (length=%d)", len(record))
	}
	err = json.Unmarshal([]byte(record[millisSize:]), &job)
	return job, readMillis(record), err
}

// GetConsumed is Get for a consumed token. It returns nil after a minute, or after a later change of the password or email.
func (e *EmailTokens) GetConsumed(ctx context.Context, userID, digest string) (*MailJob, error) {
	return e.Get(ctx, userID, consumedTokenPrefix+digest)
}
