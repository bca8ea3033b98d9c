package passkeytest

// StoredCredential is a valid store.Passkey.Credential, for tests that do not sign in. Its public key is the base point of P-256.
const StoredCredential = `{"id":"AQIDBA==","publicKey":"pQECAyYgASFYIGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWIlggT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfU="}` //nolint:gosec // It has no secret.
