package graph

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/account"
)

func TestProfileFields_MatchSchemaAndAccountModel(t *testing.T) {
	schema, err := NewSchema(Services{})
	require.NoError(t, err)
	var inputNames, declaredNames []string
	for _, field := range schema.Schema().Types["UpdateProfileInput"].Fields {
		inputNames = append(inputNames, field.Name)
	}
	for _, field := range account.ProfileFields {
		declaredNames = append(declaredNames, field.Name)

		encoded, err := json.Marshal(toAccount(&account.User{Profile: account.ProfileValues{field.Name: "value"}}))
		require.NoError(t, err)
		var actual map[string]any
		require.NoError(t, json.Unmarshal(encoded, &actual))
		assert.NotEmpty(t, actual[field.Name], "toAccount does not set %s", field.Name)
	}
	assert.ElementsMatch(t, declaredNames, inputNames, "account.ProfileFields and UpdateProfileInput differ")
}
