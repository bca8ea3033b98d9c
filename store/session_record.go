package store

import (
	"net/netip"
	"strings"
)

// AuthMethods is a set of authentication methods. Its values are part of the stored format.
type AuthMethods uint8

// The members of AuthMethods.
const (
	MethodPassword AuthMethods = 1 << iota
	MethodPasskey
	MethodEmailCode
	MethodProvider
	MethodTOTP
	MethodRecoveryCode
)

// IsMultiFactor reports whether m includes a second factor. A passkey, which verifies the user, is both factors.
func (m AuthMethods) IsMultiFactor() bool {
	return m&(MethodPasskey|MethodTOTP|MethodRecoveryCode) != 0
}

// A session record is its times, which scripts read and update, and then its details:
//
//	times:    creation time, last activity
//	details:  address length (1 byte), authentication, address, device
//
// The authentication is the login's methods (1 byte), and the methods (1 byte) and time of the last authentication.
// It is present if the address length includes hasAuthenticationFlag. Format 1 has none.
const (
	sessionTimesFormat = millisFormat + millisFormat
	sessionTimesSize   = 2 * millisSize

	hasAuthenticationFlag = 0x80
	authenticationSize    = 2 + millisSize

	// maxSessionRecordSize keeps the sessions hash in Redis's listpack encoding.
	maxSessionRecordSize = 64
)

func encodeSession(session Session) []byte {
	ip := session.Addr.AsSlice()
	record := appendMillis(nil, session.CreatedAt.UnixMilli(), session.LastSeenAt.UnixMilli())
	record = append(record, byte(len(ip))|hasAuthenticationFlag, byte(session.LoginMethods), byte(session.LastAuthentication.Methods))
	record = append(appendMillis(record, max(session.LastAuthentication.Time.UnixMilli(), 0)), ip...)
	deviceLength := min(len(session.Device), maxSessionRecordSize-len(record))
	return append(record, strings.ToValidUTF8(session.Device[:deviceLength], "")...)
}

// decodeSession reports false if record is malformed, or precedes the cutoff.
func (p effectivePolicy) decodeSession(id SessionID, record string) (Session, bool) {
	session, ok := decodeSessionRecord(id, record)
	if !ok || !session.CreatedAt.After(p.cutoff.get()) {
		return Session{}, false
	}
	session.ExpiresAt = session.CreatedAt.Add(p.Lifetime)
	if idleExpiry := session.LastSeenAt.Add(p.IdleTimeout); idleExpiry.Before(session.ExpiresAt) {
		session.ExpiresAt = idleExpiry
	}
	return session, true
}

// decodeSessionRecord leaves ExpiresAt unset. It reports false if record is malformed.
func decodeSessionRecord(id SessionID, record string) (Session, bool) {
	if len(record) <= sessionTimesSize {
		return Session{}, false
	}
	session := Session{ID: id, CreatedAt: readMillis(record), LastSeenAt: readMillis(record[millisSize:]), LoginMethods: MethodPassword}
	addrLength, rest := int(record[sessionTimesSize]&^hasAuthenticationFlag), record[sessionTimesSize+1:]
	if record[sessionTimesSize]&hasAuthenticationFlag != 0 {
		if len(rest) < authenticationSize {
			return Session{}, false
		}
		session.LoginMethods = AuthMethods(rest[0])
		session.LastAuthentication = Authentication{Methods: AuthMethods(rest[1]), Time: readMillis(rest[2:])}
		rest = rest[authenticationSize:]
	}
	if len(rest) < addrLength {
		return Session{}, false
	}
	session.Addr, _ = netip.AddrFromSlice([]byte(rest[:addrLength]))
	session.Device = rest[addrLength:]
	return session, true
}
