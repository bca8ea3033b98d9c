package console

import (
	"slices"
	"time"
)

type accountFactors struct {
	TOTPEnabled       bool
	RecoveryCodeCount int
	Passkeys          []struct {
		Name                  string
		CreatedAt, LastUsedAt time.Time
	}
	Identities []identity

	// allowPasswordlessLogin means that the server accepts a first factor of the account other than a password.
	allowPasswordlessLogin bool
}

type identity struct {
	Provider, Email string
	LinkedAt        time.Time
}

func getFactors(r *request, account *account) (accountFactors, error) {
	var result struct {
		Admin         struct{ Account accountFactors }
		SignInMethods struct {
			EmailCode, Passkey bool
			Providers          []struct{ Name string }
		}
	}
	err := r.query(`query ($id: ID) {
		admin { account(id: $id) { totpEnabled recoveryCodeCount passkeys { name createdAt lastUsedAt } identities { provider email linkedAt } } }
		signInMethods { emailCode passkey providers { name } }
	}`, variables{"id": account.ID}, &result)

	factors, methods := result.Admin.Account, result.SignInMethods
	hasConfiguredProvider := func(i identity) bool { return slices.Contains(methods.Providers, struct{ Name string }{i.Provider}) }
	factors.allowPasswordlessLogin = methods.EmailCode && account.Email != "" || methods.Passkey && len(factors.Passkeys) > 0 ||
		slices.ContainsFunc(factors.Identities, hasConfiguredProvider)
	return factors, err
}
