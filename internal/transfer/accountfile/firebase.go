package accountfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/auth/password"
	"github.com/foyer/foyer/store"
)

// firebaseCSVHeader names the columns of a CSV export, which has no header. Each sign-in
// provider has four columns, and new providers are added at the end.
var firebaseCSVHeader = slices.Concat(
	[]string{"localId", "email", "emailVerified", "passwordHash", "salt", "displayName", "photoUrl", "googleId", "googleEmail"},
	slices.Repeat([]string{"unused"}, 4*4-2),
	[]string{"createdAt", "unused", "phoneNumber", "disabled", "customAttributes"},
	firebaseTrailingColumns,
)

var firebaseTrailingColumns = func() (names []string) {
	for i := range 16 * 4 {
		names = append(names, "provider"+strconv.Itoa(i))
	}
	return names
}()

// newFirebaseLayout returns the layout of the JSON and CSV files of `firebase auth:export`.
func newFirebaseLayout(options Options) (layout, error) {
	if options.HashConfig == "" {
		return layout{}, errors.New("--from firebase needs --hash-config FILE, with the password hash parameters that the Firebase console shows under Authentication, Users")
	}
	config, err := parseFirebaseConfig(options.HashConfig)
	if err != nil {
		return layout{}, fmt.Errorf("--hash-config: %w", err)
	}
	return layout{
		columns: newColumns(append([]string{"localId", "email", "passwordHash", "salt", "displayName", "photoUrl", "createdAt",
			"phoneNumber", "customAttributes", "mfaInfo", "providerUserInfo", "googleId", "googleEmail"}, firebaseTrailingColumns...)...),
		requiredColumns: [][]string{{"localId"}},
		isDocument:      true,
		csvHeader:       firebaseCSVHeader,
		parseRow:        func(r *row) bool { parseFirebaseRow(r, config); return true },
	}, nil
}

// firebaseParameterPattern matches a parameter in the console's `hash_config { name: value, ... }`, or in the same as JSON.
var firebaseParameterPattern = regexp.MustCompile(`(\w+)"?[ \t]*[:=][ \t]*"?([\w+/=-]+)`)

func parseFirebaseConfig(text string) (config password.FirebaseConfig, err error) {
	parameters := map[string]string{}
	for _, groups := range firebaseParameterPattern.FindAllStringSubmatch(text, -1) {
		parameters[groups[1]] = groups[2]
	}
	for _, name := range []string{"algorithm", "base64_signer_key", "base64_salt_separator", "rounds", "mem_cost"} {
		if parameters[name] == "" {
			return config, fmt.Errorf("%s is missing: copy the whole hash_config from the Firebase console", name)
		}
	}
	if parameters["algorithm"] != "SCRYPT" {
		return config, errors.New("algorithm must be SCRYPT")
	}
	config.SignerKey, config.SaltSeparator = parameters["base64_signer_key"], parameters["base64_salt_separator"]
	// A parameter that is not a number is 0, which Validate rejects.
	config.Rounds, _ = strconv.Atoi(parameters["rounds"])
	config.MemoryCost, _ = strconv.Atoi(parameters["mem_cost"])
	return config, config.Validate()
}

// firebaseRedactedHash is "REDACTED" in base64.
const firebaseRedactedHash = "UkVEQUNURUQ="

var urlBase64Replacer = strings.NewReplacer("-", "+", "_", "/")

func parseFirebaseRow(r *row, config password.FirebaseConfig) {
	r.setID(r.cells["localId"])
	r.record.Email = new(r.cells["email"])
	switch key := r.cells["passwordHash"]; key {
	case "":
		r.setPasswordHash(new(""))
	case firebaseRedactedHash:
		r.reject(errors.New("passwordHash is redacted: export with the permission firebaseauth.configs.getHashConfig"))
	default:
		r.setPasswordHash(new(config.FormatHash(urlBase64Replacer.Replace(r.cells["salt"]), urlBase64Replacer.Replace(key))))
	}
	if !r.isJSON && !isFirebaseRowAligned(r) {
		r.reject(errors.New("the columns are misaligned: expected true or false in column 3, and Unix milliseconds in column 24; export as JSON"))
	}
	r.dropIfInvalid(r.setRegistrationTime("createdAt"))
	// Firebase omits an empty field, so a missing one was cleared.
	for _, column := range []string{"disabled", "customAttributes"} {
		if !r.has(column) {
			r.cells[column] = ""
		}
	}
	r.setDisplayName(new(r.cells["displayName"]))
	r.setProfileField(store.AvatarURLField, new(r.cells["photoUrl"]))
	r.setProfileField(phoneField, new(r.cells["phoneNumber"]))
	r.setAppMetadata("customAttributes")
	r.setSecondFactor(hasItems(r.cells["mfaInfo"]))
	setFirebaseIdentities(r)
}

func setFirebaseIdentities(r *row) {
	if subject := r.cells["googleId"]; subject != "" {
		r.addGoogleIdentity(subject, r.cells["googleEmail"])
	}
	var providers []struct {
		ProviderID string `json:"providerId"`
		RawID      string `json:"rawId"`
		Email      string `json:"email"`
	}
	if !r.decodeCell("providerUserInfo", &providers) {
		r.dropIfInvalid(errors.New("providerUserInfo must be an array of objects with a providerId and a rawId"))
	}
	for _, provider := range providers {
		if provider.ProviderID == "google.com" {
			r.addGoogleIdentity(provider.RawID, provider.Email)
		}
	}
}

var unixMillisecondsPattern = regexp.MustCompile(`^\d{13}$`)

// isFirebaseRowAligned reports whether a CSV row has the values that every user has, and no time in a later column.
// The exporter does not quote photoUrl, so commas in it move the columns disabled and customAttributes.
func isFirebaseRowAligned(r *row) bool {
	isTime := func(column string) bool { return unixMillisecondsPattern.MatchString(r.cells[column]) }
	return r.cells["emailVerified"] != "" && isTime("createdAt") && !slices.ContainsFunc(firebaseTrailingColumns, isTime)
}
