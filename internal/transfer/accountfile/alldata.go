package accountfile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/emailtoken"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

// object is a JSON object. Each member is listed explicitly, so that a credential that is added to the store is not exported by default.
type object = map[string]any

// WriteAllData writes everything about one user as a JSON document, without credentials. An unset value is null.
func WriteAllData(w io.Writer, data store.UserData, memberships []account.Membership) error {
	user := data.User
	encodeList := func(list store.Relationship) []object { return encodeEach(data.Lists[list], encodeListMember) }
	picks := object{}
	for collection, collectionPicks := range data.Picks {
		picks[collection] = encodeEach(collectionPicks, func(p store.Pick) object { return object{"termId": p.TermID, "teamId": encodeText(p.TeamID)} })
	}
	document := object{
		"account": encodeAccount(user),
		"signInStatus": object{
			"hasPassword": user.PasswordHash != "", "lastLoginAt": encodeTime(data.LastLoginAt), "lastFailureAt": encodeTime(data.LastFailureAt),
			"knownNetworkDigests": strings.Fields(user.KnownNetworkDigests),
		},
		"totp":        object{"enabled": user.TOTP.IsEnabled(), "recoveryCodeCount": len(user.TOTP.RecoveryCodeDigests)},
		"passkeys":    encodeEach(user.Passkeys, encodePasskey),
		"identities":  encodeEach(user.Identities, encodeIdentity),
		"presence":    object{"online": data.IsOnline, "lastSeenAt": encodeTime(data.LastSeenAt)},
		"sessions":    encodeEach(data.Sessions, encodeSession),
		"emailLinks":  encodeEach(data.EmailTokens, func(t store.EmailToken) object { return encodeEmailToken(t, user) }),
		"history":     encodeEach(data.History, encodeHistoryEntry),
		"recentPicks": picks,
		"relationships": object{
			"friends": encodeList(store.Friend), "friendRequests": encodeList(store.RequestReceived),
			"sentFriendRequests": encodeList(store.RequestSent), "blocked": encodeList(store.Blocked),
		},
		"teams":  encodeEach(memberships, func(m account.Membership) object { return object{"id": m.TeamID, "name": m.TeamName, "role": m.Role} }),
		"events": encodeEach(data.Events, encodeEvent),
	}
	// The app's own JSON objects may have duplicate names.
	options := json.JoinOptions(jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return json.MarshalEncode(jsontext.NewEncoder(w, options), document, json.Deterministic(true))
}

func encodeAccount(user *store.User) object {
	encoded := object{
		"id": user.ID, "username": user.Username, "loginName": encodeText(user.LoginName),
		"email": encodeText(user.Email), "emailVerified": user.EmailVerified, "pendingEmail": encodeText(user.PendingEmail),
		"disabled": user.Disabled, "registeredAt": encodeTime(user.RegisteredAt),
		"roles": user.Roles, "appMetadata": encodeJSON(&user.AppMetadata), "origin": nil,
	}
	if user.Origin.ID != "" {
		encoded["origin"] = object{
			"source": encodeText(user.Origin.Source), "id": user.Origin.ID,
			"hasOwnPassword": user.HasOwnPassword, "pendingTeamIds": user.PendingTeamIDs,
		}
	}
	for _, field := range account.ProfileFields {
		switch value := user.Profile[field.Name]; field.Type {
		case account.TextField:
			encoded[field.Name] = encodeText(value)
		case account.BoolField:
			encoded[field.Name] = value != ""
		case account.JSONField:
			encoded[field.Name] = encodeJSON(&value)
		}
	}
	return encoded
}

// encodePasskey omits the credential, which has the public key.
func encodePasskey(p store.Passkey) object {
	return object{"id": p.ID, "name": p.Name, "createdAt": encodeTime(p.CreatedAt), "lastUsedAt": encodeTime(p.LastUsedAt)}
}

func encodeIdentity(i store.Identity) object {
	return object{"provider": i.Provider, "issuer": i.Issuer, "subject": i.Subject, "email": encodeText(i.Email), "linkedAt": encodeTime(i.LinkedAt)}
}

// encodeSession omits the ID, which is a digest of the token.
func encodeSession(s store.StoredSession) object {
	ip, _ := s.Addr.MarshalText() // It cannot fail, and is empty for no address.
	return object{
		"createdAt": encodeTime(s.CreatedAt), "lastSeenAt": encodeTime(s.LastSeenAt), "lastSubscribedAt": encodeTime(s.LastSubscribedAt),
		"ip": encodeText(string(ip)), "device": encodeText(s.Device),
		"methods": auth.ListMethodNames(s.LoginMethods), "lastAuthenticatedAt": encodeTime(s.LastAuthentication.Time),
	}
}

func encodeEmailToken(t store.EmailToken, user *store.User) object {
	state := "valid"
	switch {
	case !t.ConsumedAt.IsZero():
		state = "used"
	case t.IsExpired:
		state = "expired"
	case !emailtoken.IsCurrent(t.MailJob, user):
		state = "invalid"
	}
	return object{
		"kind": t.Kind, "to": t.To, "requestLanguages": encodeText(t.RequestLanguages),
		"state": state, "expiresAt": encodeTime(t.ExpiresAt), "usedAt": encodeTime(t.ConsumedAt),
	}
}

func encodeHistoryEntry(e store.HistoryEntry) object {
	return object{
		"documentId": e.DocumentID, "operation": e.Operation, "operatedAt": encodeTime(e.OperatedAt),
		"title": e.Title, "metadata": encodeJSON(e.Metadata), "teamId": encodeText(e.TeamID),
	}
}

func encodeListMember(member store.ListMember) object {
	return object{"id": member.ID(), "username": member.UsernameKey()}
}

func encodeEvent(e store.Event) object {
	return object{"id": e.ID, "type": e.Type, "occurredAt": encodeTime(e.OccurredAt), "actor": e.Actor, "teamId": encodeText(e.TeamID)}
}

func encodeEach[T, Encoded any](items []T, encode func(T) Encoded) []Encoded {
	encoded := make([]Encoded, len(items))
	for i, item := range items {
		encoded[i] = encode(item)
	}
	return encoded
}

func encodeText(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func encodeJSON(text *string) any {
	if getText(text) == "" {
		return nil
	}
	return jsontext.Value(*text)
}

func encodeTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return tabular.FormatTime(t)
}
