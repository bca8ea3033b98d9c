// Package passkeytest is a software WebAuthn authenticator, together with its client.
package passkeytest

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json/v2"
	"slices"
	"testing"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Authenticator holds one ES256 credential. A test sets its fields to change the next response. A copy is a cloned authenticator.
type Authenticator struct {
	CredentialID []byte
	Key          *ecdsa.PrivateKey
	UserHandle   []byte // set by Create
	Counter      uint32 // never incremented, as that of a synced passkey
	Flags        protocol.AuthenticatorFlags
	Origin       string
	TopOrigin    string // if set, the ceremony runs in a cross-origin iframe of this origin
	RPID         string // if set, replaces the RP ID of the options
}

type object = map[string]any

var encode = base64.RawURLEncoding.EncodeToString

// New returns an authenticator that verifies its user, on a page that a server in local mode accepts.
func New(t testing.TB) *Authenticator {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return &Authenticator{CredentialID: []byte(rand.Text()), Key: key, Flags: protocol.FlagUserPresent | protocol.FlagUserVerified, Origin: "http://localhost:5173"}
}

// Create returns the JSON of navigator.credentials.create for optionsJSON.
func (a *Authenticator) Create(t testing.TB, optionsJSON string) string {
	t.Helper()
	var err error
	a.UserHandle, err = base64.RawURLEncoding.DecodeString(gjson.Get(optionsJSON, "user.id").Str)
	require.NoError(t, err)
	point, err := a.Key.PublicKey.Bytes()
	require.NoError(t, err)
	// RFC 9053: the key type EC2, the algorithm ES256, the curve P-256, x and y.
	coseKey, err := webauthncbor.Marshal(map[int]any{1: 2, 3: -7, -1: 1, -2: point[1:33], -3: point[33:]})
	require.NoError(t, err)

	var aaguid [16]byte
	data := slices.Concat(a.encodeAuthenticatorData(gjson.Get(optionsJSON, "rp.id").Str, protocol.FlagAttestedCredentialData),
		aaguid[:], binary.BigEndian.AppendUint16(nil, uint16(len(a.CredentialID))), a.CredentialID, coseKey)
	attestation, err := webauthncbor.Marshal(object{"fmt": "none", "attStmt": object{}, "authData": data})
	require.NoError(t, err)
	return a.encodeCredential(t, object{
		"clientDataJSON": encode(a.encodeClientData(t, "webauthn.create", optionsJSON)), "attestationObject": encode(attestation), "transports": []string{"internal"},
	})
}

// Get returns the JSON of navigator.credentials.get for optionsJSON.
func (a *Authenticator) Get(t testing.TB, optionsJSON string) string {
	t.Helper()
	data, clientData := a.encodeAuthenticatorData(gjson.Get(optionsJSON, "rpId").Str, 0), a.encodeClientData(t, "webauthn.get", optionsJSON)
	clientDataHash := sha256.Sum256(clientData)
	digest := sha256.Sum256(slices.Concat(data, clientDataHash[:]))
	signature, err := ecdsa.SignASN1(rand.Reader, a.Key, digest[:])
	require.NoError(t, err)
	return a.encodeCredential(t, object{
		"clientDataJSON": encode(clientData), "authenticatorData": encode(data), "signature": encode(signature), "userHandle": encode(a.UserHandle),
	})
}

func (a *Authenticator) encodeAuthenticatorData(rpID string, extraFlags protocol.AuthenticatorFlags) []byte {
	rpIDHash := sha256.Sum256([]byte(cmp.Or(a.RPID, rpID)))
	return binary.BigEndian.AppendUint32(append(rpIDHash[:], byte(a.Flags|extraFlags)), a.Counter)
}

func (a *Authenticator) encodeClientData(t testing.TB, ceremony protocol.CeremonyType, optionsJSON string) []byte {
	t.Helper()
	clientData, err := json.Marshal(protocol.CollectedClientData{
		Type: ceremony, Challenge: gjson.Get(optionsJSON, "challenge").Str, Origin: a.Origin, TopOrigin: a.TopOrigin, CrossOrigin: a.TopOrigin != "",
	})
	require.NoError(t, err)
	return clientData
}

func (a *Authenticator) encodeCredential(t testing.TB, response object) string {
	t.Helper()
	id := encode(a.CredentialID)
	credential, err := json.Marshal(object{"id": id, "rawId": id, "type": "public-key", "response": response, "clientExtensionResults": object{}})
	require.NoError(t, err)
	return string(credential)
}
