package auth

import "github.com/foyer/foyer/store"

// Methods is a set of authentication methods.
type Methods = store.AuthMethods

// The members of Methods.
const (
	MethodPassword     = store.MethodPassword
	MethodPasskey      = store.MethodPasskey
	MethodEmailCode    = store.MethodEmailCode
	MethodProvider     = store.MethodProvider
	MethodTOTP         = store.MethodTOTP
	MethodRecoveryCode = store.MethodRecoveryCode
)

// methodNames lists the first factors before the second ones.
var methodNames = []struct {
	method Methods
	// name is a value of the schema's SignInMethod enum.
	name string
	// amr is a value of a JWT's amr claim. "email" and "fed" are not in the IANA registry, which has no equivalents.
	amr string
}{
	{MethodPassword, "PASSWORD", "pwd"},
	{MethodPasskey, "PASSKEY", "pop"},
	{MethodEmailCode, "EMAIL_CODE", "email"},
	{MethodProvider, "PROVIDER", "fed"},
	{MethodTOTP, "TOTP", "otp"},
	{MethodRecoveryCode, "RECOVERY_CODE", "otp"},
}

// ListMethodNames returns methods as values of the schema's SignInMethod enum.
func ListMethodNames(methods Methods) (names []string) {
	for _, entry := range methodNames {
		if methods&entry.method != 0 {
			names = append(names, entry.name)
		}
	}
	return names
}

// ListAMRValues returns methods as the values of a JWT's amr claim (RFC 8176).
func ListAMRValues(methods Methods) (values []string) {
	for _, entry := range methodNames {
		if methods&entry.method != 0 {
			values = append(values, entry.amr)
		}
	}
	if methods.IsMultiFactor() {
		values = append(values, "mfa")
	}
	return values
}
