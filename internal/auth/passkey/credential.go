package passkey

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-webauthn/webauthn/protocol/webauthncose"
	"github.com/go-webauthn/webauthn/webauthn"

	"github.com/foyer/foyer/store"
)

// maxStoredBytes fits the longest credential ID, of 1,023 bytes, with an RSA key. An ES256 credential takes about 400.
const maxStoredBytes = 4096

// ParseStored validates a value of store.Passkey.Credential, and returns the ID of its passkey.
func ParseStored(credentialJSON string) (id string, err error) {
	credential, err := decodeCredential(credentialJSON)
	if err != nil {
		return "", err
	}
	if len(credential.ID) == 0 {
		return "", errors.New("credential has no id")
	}
	if _, err := webauthncose.ParsePublicKey(credential.PublicKey); err != nil {
		return "", fmt.Errorf("credential's publicKey is not a COSE key: %w", err)
	}
	return formatID(credential.ID), nil
}

func decodeCredential(credentialJSON string) (credential webauthn.Credential, err error) {
	if len(credentialJSON) > maxStoredBytes || !utf8.ValidString(credentialJSON) {
		return credential, fmt.Errorf("credential must be at most %d bytes of UTF-8", maxStoredBytes)
	}
	if err := json.Unmarshal([]byte(credentialJSON), &credential); err != nil {
		return credential, fmt.Errorf("credential is not a WebAuthn credential record in JSON: %w", err)
	}
	return credential, nil
}

// encodeCredential omits the raw attestation, which is most of a record's size and is never verified again.
func encodeCredential(credential webauthn.Credential) (string, error) {
	credential.Attestation = webauthn.CredentialAttestation{}
	encoded, err := json.Marshal(credential)
	if len(encoded) > maxStoredBytes {
		return "", fmt.Errorf("credential must be at most %d bytes, not %d", maxStoredBytes, len(encoded))
	}
	return string(encoded), err
}

// formatID returns the 22-character ID of the passkey with credentialID.
func formatID(credentialID []byte) string {
	digest := sha256.Sum256(credentialID)
	return base64.RawURLEncoding.EncodeToString(digest[:16])
}

// findPasskey returns the index of the passkey with id in user.Passkeys, or -1.
func findPasskey(user *store.User, id string) int {
	return slices.IndexFunc(user.Passkeys, func(passkey store.Passkey) bool { return passkey.ID == id })
}

// owner adapts a user to the library, with the credentials that one ceremony needs.
type owner struct {
	user        *store.User
	credentials []webauthn.Credential
}

func (o owner) WebAuthnID() []byte   { return []byte(o.user.ID) }
func (o owner) WebAuthnName() string { return cmp.Or(o.user.Email, o.user.Username) }
func (o owner) WebAuthnDisplayName() string {
	return cmp.Or(o.user.Profile["displayName"], o.user.Username)
}
func (o owner) WebAuthnCredentials() []webauthn.Credential { return o.credentials }
