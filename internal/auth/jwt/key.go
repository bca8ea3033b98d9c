package jwt

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"

	"github.com/go-jose/go-jose/v4"

	"github.com/foyer/foyer/store"
)

const algorithm = jose.ES256

// generateKey returns a new key with a random ID, and its encoded private part.
func generateKey() (key store.SigningKey, privateKey []byte, err error) {
	generated, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return key, nil, err
	}
	key.ID = rand.Text()
	if key.PublicKey, err = generated.PublicKey.Bytes(); err != nil {
		return key, nil, err
	}
	privateKey, err = generated.Bytes()
	return key, privateKey, err
}

func newSigner(keyID string, privateKey []byte) (jose.Signer, error) {
	parsed, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), privateKey)
	if err != nil {
		return nil, fmt.Errorf("signing key %s: %w", keyID, err)
	}
	return jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: jose.JSONWebKey{Key: parsed, KeyID: keyID}}, new(jose.SignerOptions).WithType("JWT"))
}

func encodeJWKS(keys []store.SigningKey) ([]byte, error) {
	var set jose.JSONWebKeySet
	for _, key := range keys {
		publicKey, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), key.PublicKey)
		if err != nil {
			return nil, fmt.Errorf("signing key %s: %w", key.ID, err)
		}
		set.Keys = append(set.Keys, jose.JSONWebKey{Key: publicKey, KeyID: key.ID, Algorithm: string(algorithm), Use: "sig"})
	}
	return json.Marshal(set)
}
