package accountfile

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
)

// firebaseCSVPattern matches the start of a row: the ID, the email, whether it is verified, the hash and the salt.
var firebaseCSVPattern = regexp.MustCompile(`^[^,\n]+,([^,\n]+@[^,\n]+)?,(?i:true|false),([\w+/=-]{20,},[\w+/=-]+|,),(.*,){19}`)

// detectSource returns the source that wrote a file, or "" if it is none of them. head is the start
// of the file's text, and names are its columns or the keys of its first object.
func detectSource(head []byte, names []string) string {
	has := func(name string) bool { return hasAnyName(names, name) }
	headContains := func(text string) bool { return bytes.Contains(head, []byte(text)) }
	switch {
	case has("model") && has("fields"), has("is_superuser") && has("last_login") && has("password"):
		return "django"
	case has("raw_app_meta_data"), has("raw_user_meta_data"), has("instance_id") && has("aud"):
		return "supabase"
	case has("id") && hasAnyName(names, "connection", "tenant") && headContains(`"$oid"`),
		hasAnyName(names, "user_id", "id") && !hasAnyName(names, hashColumnNames...) && auth0IDPattern.Match(head):
		return "auth0"
	case has("users") && headContains(`"localId"`), firebaseCSVPattern.Match(head):
		return "firebase"
	case has("realm") && !has("username") && !has("email"), has("users") && headContains(`"credentials"`):
		return "keycloak"
	}
	return ""
}

// auth0IDPattern matches a user ID with the prefix of a common provider, in the first column of a table or in JSON.
var auth0IDPattern = regexp.MustCompile(`(?m)(^"?'?|"(user_id|Id)": ?")(auth0|google-oauth2|apple|facebook|github|windowslive|email|sms)\|`)

// checkSource returns an error that names the right --from if a file belongs to a source other than options.Source.
// The exception is a file that is also a valid plain file, for which it returns that source.
func checkSource(head []byte, names []string, options Options) (plainFileSource string, err error) {
	source := detectSource(head, names)
	isPlainFile := hasAnyName(names, usernameColumn) && hasAnyName(names, emailColumn) &&
		hasAnyName(names, hashColumnNames...) && !slices.Contains(names, "_id")
	switch {
	case source == "" || source == options.Source:
		return "", nil
	case options.Source == "" && isPlainFile:
		return source, nil
	}
	flags := "--from " + source
	if source == "firebase" {
		flags += " --hash-config FILE"
	}
	return "", fmt.Errorf("this is another system's export: import it with %s", flags)
}

// listFirstKeys returns the keys of the first JSON object in head, which may be truncated. It returns nil if head is not JSON.
func listFirstKeys(head []byte) (keys []string) {
	decoder := jsontext.NewDecoder(bytes.NewReader(head), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	token, err := decoder.ReadToken()
	if token.Kind() == '[' {
		token, err = decoder.ReadToken()
	}
	if token.Kind() != '{' {
		return nil
	}
	for err == nil && decoder.PeekKind() == '"' {
		if token, err = decoder.ReadToken(); err == nil {
			keys = append(keys, token.String())
			err = decoder.SkipValue()
		}
	}
	return keys
}
