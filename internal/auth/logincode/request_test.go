package logincode

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

func TestDeriveCode_DistributesEachDigitUniformly(t *testing.T) {
	const sampleCount = 20_000
	for name, getInputs := range map[string]func(text string) (seed, requestKey string){
		"seed":        func(text string) (string, string) { return text, "key" },
		"request key": func(text string) (string, string) { return "seed", text },
	} {
		var counts [codeLength][10]int
		for i := range sampleCount {
			seed, requestKey := getInputs(strconv.Itoa(i))
			code, err := request{Seed: []byte(seed)}.deriveCode(secret.Keyring{}, requestKey)
			require.NoError(t, err)
			require.Len(t, code, codeLength)
			for position, digit := range code {
				counts[position][digit-'0']++
			}
		}
		for position := range counts {
			for digit, count := range counts[position] {
				assert.InDelta(t, sampleCount/10, count, 200, "varying the %s: digit %d at position %d", name, digit, position) // 4.7 standard deviations
			}
		}
	}
}

func TestDeriveCode_RequiresSecretKeyAndSurvivesItsRotation(t *testing.T) {
	newKeyring := func(keys ...string) secret.Keyring {
		keyring, err := secret.NewKeyring(keys...)
		require.NoError(t, err)
		return keyring
	}
	oldKey, newKey := secret.GenerateKey(), secret.GenerateKey()
	req, err := newRequest(newKeyring(oldKey), store.MailJob{UserID: "1"}, "ann@example.com")
	require.NoError(t, err)
	expected, err := req.deriveCode(newKeyring(oldKey), "key")
	require.NoError(t, err)

	actual, err := req.deriveCode(newKeyring(newKey, oldKey), "key")
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
	_, err = req.deriveCode(newKeyring(), "key")
	assert.ErrorIs(t, err, secret.ErrNoKey)
	_, err = req.deriveCode(newKeyring(newKey), "key")
	assert.ErrorIs(t, err, secret.ErrUnknownKey)
}
