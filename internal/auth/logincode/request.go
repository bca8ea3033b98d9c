package logincode

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

const (
	requestTTL = 10 * time.Minute

	codeLength = 6
	codeCount  = 1_000_000

	seedPurpose store.SecretPurpose = "login-code"
)

// request is the ticket of one RequestCode.
type request struct {
	UserID            string `json:"user"` // "" if the email has no enabled account
	CredentialVersion int64  `json:"credentialVersion"`
	EmailDigest       string `json:"emailDigest"`
	Seed              []byte `json:"seed"`
	IsSeedSealed      bool   `json:"isSeedSealed"`
}

// newRequest returns a request with a random seed, which it seals unless keyring is empty.
func newRequest(keyring secret.Keyring, job store.MailJob, emailKey string) (request, error) {
	req := request{UserID: job.UserID, CredentialVersion: job.CredentialVersion, EmailDigest: hashText(emailKey), Seed: []byte(rand.Text())}
	if keyring.IsEmpty() {
		return req, nil
	}
	sealed, err := keyring.Seal(req.getSeedID(), req.Seed)
	req.Seed, req.IsSeedSealed = []byte(sealed), true
	return req, err
}

func (r request) getSeedID() store.SecretID {
	return store.SecretID{Purpose: seedPurpose, Owner: r.UserID}
}

// isCurrent reports whether r was sent to user, who may be nil, and no credential of user has changed since.
func (r request) isCurrent(user *store.User) bool {
	return user != nil && user.CredentialVersion == r.CredentialVersion
}

// deriveCode returns the code of r. Reducing 64 bits modulo codeCount has a relative bias below 2^-44.
func (r request) deriveCode(keyring secret.Keyring, requestKey string) (code string, err error) {
	seed := r.Seed
	if r.IsSeedSealed {
		if seed, err = keyring.Open(r.getSeedID(), store.SealedValue(seed)); err != nil {
			return "", err
		}
	}
	mac := hmac.New(sha256.New, []byte(requestKey))
	mac.Write(seed)
	return fmt.Sprintf("%0*d", codeLength, binary.BigEndian.Uint64(mac.Sum(nil))%codeCount), nil
}

func hashText(text string) string {
	digest := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(digest[:])
}
