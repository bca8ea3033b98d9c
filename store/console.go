package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

// formClaimPrefix starts the value of a form's key while its first submission is running.
const formClaimPrefix = "claim:"

var (
	deleteConsoleSessionScript = loadScript("console/delete_session", rdb.Keys("sessionKey"))
	settleConsoleFormScript    = loadScript("console/settle_form", rdb.Keys("formKey"), rdb.Strings("claim", "outcome"))
)

// Errors of Console.
var (
	ErrConsoleSessionNotFound = errors.New("console session not found")
	ErrFormPending            = errors.New("another submission of the form is in progress")
)

// Console stores the sessions of the admin console and its used form tokens, both by the digest of the token.
type Console struct{ db *rdb.Client }

// CreateSession stores keyRef, which identifies the session's key without revealing it, for ttl.
func (c *Console) CreateSession(ctx context.Context, token, keyRef string, ttl time.Duration) error {
	return c.db.Do(ctx, "set", consoleSessionKey(token), keyRef, "px", ttl.Milliseconds()).Err()
}

// GetSession returns the keyRef of the session with token, or ErrConsoleSessionNotFound.
func (c *Console) GetSession(ctx context.Context, token string) (keyRef string, err error) {
	reply := rdb.Decode(c.db.Do(ctx, "get", consoleSessionKey(token))).MapNil(ErrConsoleSessionNotFound)
	return reply.Text(), reply.Err()
}

// DeleteSession deletes the session with token, if it exists, and waits for a replica.
func (c *Console) DeleteSession(ctx context.Context, token string) error {
	return checkInteger(c.db.Eval(ctx, deleteConsoleSessionScript.NewCall().Key("sessionKey", consoleSessionKey(token)).WaitForReplica()))
}

// FormClaim is the exclusive right to process the submission of one form.
type FormClaim struct{ key, value string }

// ClaimForm marks formToken as used for ttl, and returns a claim that must be passed to SettleForm.
// If the token is used already, it returns the outcome of that submission instead, or ErrFormPending.
func (c *Console) ClaimForm(ctx context.Context, formToken string, ttl time.Duration) (_ *FormClaim, outcome string, err error) {
	claim := &FormClaim{key: consoleFormKey(formToken), value: formClaimPrefix + rand.Text()}
	// The reply of a resent SET NX is nil, so only the stored value identifies the owner.
	err = rdb.Decode(c.db.Do(ctx, "set", claim.key, claim.value, "nx", "px", ttl.Milliseconds())).MapNil(ErrFormPending).Err()
	if !errors.Is(err, ErrFormPending) {
		return claim, "", err
	}
	reply := rdb.Decode(c.db.Do(ctx, "get", claim.key)).MapNil(ErrFormPending)
	switch value := reply.Text(); {
	case value == claim.value:
		return claim, "", nil
	case strings.HasPrefix(value, formClaimPrefix):
		return nil, "", ErrFormPending
	default:
		return nil, value, reply.Err()
	}
}

// SettleForm replaces claim with outcome. An empty outcome makes the form token usable again.
func (c *Console) SettleForm(ctx context.Context, claim *FormClaim, outcome string) error {
	return checkOK(c.db.Eval(ctx, settleConsoleFormScript.NewCall().Key("formKey", claim.key).Arg("claim", claim.value).Arg("outcome", outcome)))
}
