package graph_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestAdmin_DisablesAndPurgesAccount(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	ann, admin := server.SignUp("ann"), server.Admin()
	const (
		accountQuery    = `query ($id: ID) { admin { sessionCount account(id: $id) { username disabled sessions { current } } } }`
		disableMutation = `mutation ($id: ID!, $disabled: Boolean! = true) { setAccountDisabled(id: $id, disabled: $disabled) { errors { code } } }`
		purgeMutation   = `mutation ($id: ID!) { purgeAccount(id: $id) { errors { code } } }`
	)
	idVars := foyertest.Vars{"id": ann.ID}
	getLoginCode := func(password string) string {
		return server.Anonymous().Login(foyertest.Vars{"username": "ann", "password": password}).ErrorCode()
	}

	for _, nonAdmin := range []foyertest.Client{server.Anonymous(), ann, ann.WithToken(foyertest.AdminKey + "x")} {
		for _, operation := range []string{accountQuery, disableMutation, purgeMutation} {
			response := nonAdmin.Execute(operation, idVars)
			assert.Equal(t, "FORBIDDEN", response.ErrorCode())
			assert.NotContains(t, response.Body, "username")
		}
	}
	assert.JSONEq(t, `{"sessionCount": 1, "account": {"username": "ann", "disabled": false, "sessions": [{"current": false}]}}`,
		admin.MustExecute(accountQuery, idVars).Get("admin").Raw)
	assert.Equal(t, "BAD_USER_INPUT", admin.Execute(accountQuery, nil).ErrorCode())

	admin.MustExecute(disableMutation, idVars)
	assert.False(t, ann.IsSignedIn())
	assert.JSONEq(t, `{"sessionCount": 0, "account": {"username": "ann", "disabled": true, "sessions": []}}`, admin.MustExecute(accountQuery, idVars).Get("admin").Raw)
	assert.Equal(t, "ACCOUNT_DISABLED", getLoginCode(foyertest.Password))
	assert.Equal(t, "INVALID_CREDENTIALS", getLoginCode(wrongPassword))

	admin.MustExecute(disableMutation, foyertest.Vars{"id": ann.ID, "disabled": false})
	assert.False(t, ann.IsSignedIn(), "enabling an account must not restore its sessions")
	assert.Empty(t, getLoginCode(foyertest.Password))

	admin.MustExecute(purgeMutation, idVars)
	assert.JSONEq(t, `{"sessionCount": 0, "account": null}`, admin.MustExecute(accountQuery, idVars).Get("admin").Raw)
	assert.Equal(t, "NOT_FOUND", admin.Execute(purgeMutation, idVars).ErrorCode())
	assert.Equal(t, "NOT_FOUND", admin.Execute(disableMutation, idVars).ErrorCode())
	assert.Empty(t, server.Redis.ListKeys("*"+ann.ID+"*"))
}
