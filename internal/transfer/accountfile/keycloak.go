package accountfile

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/store"
)

// newKeycloakLayout returns the layout of a realm file and of a REALM-users-N.json file.
func newKeycloakLayout(Options) (layout, error) {
	return layout{
		columns: newColumns("id", "username", "email", "credentials", "createdTimestamp", "firstName", "lastName", "attributes",
			"realmRoles", "clientRoles", "groups", "requiredActions", "federationLink", "serviceAccountClientId"),
		requiredColumns: [][]string{{"username"}},
		isDocument:      true,
		parseRow:        parseKeycloakRow,
	}, nil
}

func parseKeycloakRow(r *row) (isUser bool) {
	if r.cells["serviceAccountClientId"] != "" {
		r.addWarning("skipped the service account of client %.64q: give that client an API key", r.cells["serviceAccountClientId"])
		return false
	}
	// Keycloak omits an empty field, so a missing one was cleared.
	r.setID(r.cells["id"])
	r.record.Username, r.record.Email = r.lookUp("username"), new(r.cells["email"])
	r.dropIfInvalid(r.setRegistrationTime("createdTimestamp"))
	r.setDisplayName(new(""), r.lookUp("firstName"), r.lookUp("lastName"))
	setKeycloakCredentials(r)
	setKeycloakRoles(r)

	attributes := r.setAttributes("attributes")
	for _, names := range [][2]string{{store.LocaleField, "locale"}, {phoneField, "phoneNumber"}, {store.AvatarURLField, "picture"}} {
		if values := decodeStrings([]byte(attributes.cells[names[1]])); len(values) > 0 {
			r.setProfileField(names[0], &values[0])
		}
	}
	if slices.Contains(decodeStrings([]byte(r.cells["requiredActions"])), "UPDATE_PASSWORD") {
		r.addWarning("the password is temporary in Keycloak, and Foyer does not require a new one")
	}
	return true
}

// setKeycloakRoles sets the user's direct roles, except those that every user has, and lists its groups in the app metadata.
func setKeycloakRoles(r *row) {
	roles := slices.DeleteFunc(decodeStrings([]byte(r.cells["realmRoles"])), func(role string) bool {
		return strings.HasPrefix(role, "default-roles-") || role == "offline_access" || role == "uma_authorization"
	})
	var rolesByClient map[string][]string
	if !r.decodeCell("clientRoles", &rolesByClient) {
		r.dropIfInvalid(errors.New("clientRoles must map each client to an array of roles"))
	}
	delete(rolesByClient, "account") // Keycloak's own account console
	for _, client := range slices.Sorted(maps.Keys(rolesByClient)) {
		for _, role := range rolesByClient[client] {
			roles = append(roles, client+":"+role)
		}
	}
	if r.cells["appMetadata"] = ""; hasItems(r.cells["groups"]) {
		r.cells["appMetadata"] = `{"groups":` + r.cells["groups"] + `}`
	}
	r.setAppMetadata("appMetadata")
	r.setRoles(roles)
}

func setKeycloakCredentials(r *row) {
	var credentials []keycloakCredential
	if !r.decodeCell("credentials", &credentials) {
		r.reject(errors.New("credentials must be an array of Keycloak credentials"))
	}
	hash := ""
	if i := slices.IndexFunc(credentials, func(c keycloakCredential) bool { return c.Type == "password" }); i >= 0 {
		var err error
		hash, err = credentials[i].formatHash()
		r.reject(err)
	} else if r.cells["federationLink"] != "" {
		r.addWarning("the password is in a federated directory, and was not imported")
	}
	if r.has("credentials") {
		r.setPasswordHash(&hash)
		r.record.TOTP = &account.TOTPRecord{}
	}
	var factorErrs []error
	for _, credential := range credentials {
		if !strings.HasPrefix(credential.Type, "password") {
			factorErrs = append(factorErrs, r.setTOTPSeed(credential.parseTOTPSeed()))
		}
	}
	r.setSecondFactor(false, factorErrs...)
}

// A keycloakCredential has two JSON objects, each encoded as a string.
type keycloakCredential struct {
	Type           string `json:"type"`
	SecretData     string `json:"secretData"`
	CredentialData string `json:"credentialData"`
}

// parseTOTPSeed returns the HMAC key of an otp credential.
func (c keycloakCredential) parseTOTPSeed() ([]byte, error) {
	var secret struct {
		Value string `json:"value"`
	}
	var data struct {
		SubType   string `json:"subType"`
		Algorithm string `json:"algorithm"`
		Digits    int    `json:"digits"`
		Period    int    `json:"period"`
		Encoding  string `json:"secretEncoding"`
	}
	switch {
	case c.Type != "otp", json.Unmarshal([]byte(c.SecretData), &secret) != nil, json.Unmarshal([]byte(c.CredentialData), &data) != nil, secret.Value == "":
		return nil, account.ErrUnsupportedFactor
	case data.SubType != "totp" || data.Algorithm != "HmacSHA1" || data.Digits != 6 || data.Period != 30:
		return nil, errTOTPParameters
	case data.Encoding == "": // The key is the text itself.
		return []byte(secret.Value), nil
	case strings.EqualFold(data.Encoding, "BASE32"):
		return decodeBase32Seed(secret.Value)
	}
	return nil, errSeedEncoding
}

// formatHash returns the PHC string of a password credential.
func (c keycloakCredential) formatHash() (string, error) {
	var secret struct {
		Key  []byte `json:"value"`
		Salt []byte `json:"salt"`
	}
	var data struct {
		Algorithm  string              `json:"algorithm"`
		Iterations int                 `json:"hashIterations"`
		Parameters map[string][]string `json:"additionalParameters"`
	}
	if json.Unmarshal([]byte(c.SecretData), &secret) != nil || json.Unmarshal([]byte(c.CredentialData), &data) != nil {
		return "", errors.New("the password credential has no valid secretData and credentialData: write the file with kc.sh export")
	}
	getParameter := func(name, defaultValue string) string {
		return cmp.Or(strings.Join(data.Parameters[name], ","), defaultValue)
	}
	switch data.Algorithm {
	case "pbkdf2":
		return password.FormatPBKDF2("sha1", data.Iterations, secret.Salt, secret.Key), nil
	case "pbkdf2-sha256", "pbkdf2-sha512":
		return password.FormatPBKDF2(strings.TrimPrefix(data.Algorithm, "pbkdf2-"), data.Iterations, secret.Salt, secret.Key), nil
	case "argon2":
		if getParameter("version", "1.3") != "1.3" {
			return "", errors.New("the password's Argon2 version must be 1.3")
		}
		// A parameter that is not a number is 0, which the hash's validation rejects by name.
		memoryKiB, _ := strconv.Atoi(getParameter("memory", "7168"))
		threads, _ := strconv.Atoi(getParameter("parallelism", "1"))
		return password.FormatArgon2(getParameter("type", "id"), memoryKiB, data.Iterations, threads, secret.Salt, secret.Key), nil
	}
	return "", fmt.Errorf("unsupported password algorithm %.32q: expected argon2, pbkdf2, pbkdf2-sha256 or pbkdf2-sha512", data.Algorithm)
}
