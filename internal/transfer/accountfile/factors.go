package accountfile

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"

	"github.com/foyer/foyer/internal/account"
	"github.com/foyer/foyer/internal/auth/passkey"
	"github.com/foyer/foyer/internal/auth/totp"
	"github.com/foyer/foyer/internal/platform/validate"
	"github.com/foyer/foyer/internal/transfer/tabular"
	"github.com/foyer/foyer/store"
)

// The columns in which an export has a user's factors, each as JSON.
const (
	sealedTOTPColumn = "sealedTotp"
	passkeysColumn   = "passkeys"
	identitiesColumn = "oidcIdentities"
)

// maxFactorTextBytes limits a sealed seed, a digest, and each text of an identity.
const maxFactorTextBytes = 2048

type sealedTOTPCell struct {
	Seed                []byte   `json:"seed"`
	LastStep            int64    `json:"lastStep"`
	RecoveryCodeDigests []string `json:"recoveryCodeDigests"`
}

type passkeyItem struct {
	Name       string         `json:"name"`
	CreatedAt  string         `json:"createdAt"`
	LastUsedAt string         `json:"lastUsedAt,omitzero"`
	Credential jsontext.Value `json:"credential"`
}

type identityItem struct {
	Issuer   string `json:"issuer"`
	Subject  string `json:"subject"`
	Provider string `json:"provider"`
	Email    string `json:"email,omitzero"`
	LinkedAt string `json:"linkedAt"`
}

func encodeSealedTOTP(record account.Record) string {
	state := record.TOTP
	if !state.IsEnabled() {
		return ""
	}
	cell, _ := json.Marshal(sealedTOTPCell{[]byte(state.Seed), state.LastStep, state.RecoveryCodeDigests}) // The digests are valid UTF-8.
	return string(cell)
}

func encodePasskeys(record account.Record) string {
	return encodeList(encodeEach(record.Passkeys, func(p store.Passkey) passkeyItem {
		item := passkeyItem{Name: p.Name, CreatedAt: tabular.FormatTime(p.CreatedAt), Credential: jsontext.Value(p.Credential)}
		if !p.LastUsedAt.IsZero() {
			item.LastUsedAt = tabular.FormatTime(p.LastUsedAt)
		}
		return item
	}))
}

func encodeIdentities(record account.Record) string {
	return encodeList(encodeEach(record.Identities, func(i store.Identity) identityItem {
		return identityItem{i.Issuer, i.Subject, i.Provider, i.Email, tabular.FormatTime(i.LinkedAt)}
	}))
}

// setFactors sets the factors of a plain file's row. An invalid one rejects the row.
func (r *row) setFactors() {
	totpErr := r.setSealedTOTP()
	var passkeysErr, identitiesErr error
	if cell, ok := r.cells[passkeysColumn]; ok {
		r.record.Passkeys, passkeysErr = parseFactors(passkeysColumn, cell, store.MaxPasskeys, parsePasskey)
	}
	if cell, ok := r.cells[identitiesColumn]; ok {
		r.record.Identities, identitiesErr = parseFactors(identitiesColumn, cell, store.MaxIdentities, parseIdentity)
	}
	r.reject(cmp.Or(totpErr, r.setTOTPFromColumn(), passkeysErr, identitiesErr))
}

func (r *row) setSealedTOTP() error {
	text, ok := r.cells[sealedTOTPColumn]
	if ok {
		r.record.TOTP = &account.TOTPRecord{}
	}
	if text == "" {
		return nil
	}
	var cell sealedTOTPCell
	isInvalidDigest := func(digest string) bool { return digest == "" || len(digest) > maxFactorTextBytes }
	switch err := decodeFactorCell(sealedTOTPColumn, text, &cell); {
	case err != nil:
		return err
	case len(cell.Seed) == 0, len(cell.Seed) > maxFactorTextBytes, cell.LastStep < 0,
		len(cell.RecoveryCodeDigests) > totp.RecoveryCodeCount, slices.ContainsFunc(cell.RecoveryCodeDigests, isInvalidDigest):
		return fmt.Errorf("%s must be the JSON object that an export has written", sealedTOTPColumn)
	case r.cells[totpSecretColumn] != "":
		return fmt.Errorf("the row has both %s and %s", sealedTOTPColumn, totpSecretColumn)
	}
	r.record.TOTP.TOTP = store.TOTP{Seed: store.SealedValue(cell.Seed), LastStep: cell.LastStep, RecoveryCodeDigests: cell.RecoveryCodeDigests}
	return nil
}

// parseFactors parses a JSON array of at most limit items, whose keys must differ. The result is not nil for an empty cell.
func parseFactors[Item, Factor any, Key comparable](column, cell string, limit int, parse func(Item) (Factor, Key, error)) ([]Factor, error) {
	var items []Item
	if err := decodeFactorCell(column, cmp.Or(cell, "[]"), &items); err != nil {
		return nil, err
	}
	if len(items) > limit {
		return nil, fmt.Errorf("%s has %d items, and the limit is %d", column, len(items), limit)
	}
	factors, keys := make([]Factor, len(items)), make([]Key, len(items))
	for i, item := range items {
		var err error
		if factors[i], keys[i], err = parse(item); err == nil && slices.Contains(keys[:i], keys[i]) {
			err = errors.New("duplicate of an earlier item")
		}
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", column, i, err)
		}
	}
	return factors, nil
}

func parsePasskey(item passkeyItem) (parsed store.Passkey, key string, err error) {
	_ = item.Credential.Compact() // ParseStored rejects a missing one.
	parsed = store.Passkey{Name: item.Name, Credential: string(item.Credential)}
	var createdErr, lastUsedErr error
	parsed.ID, err = passkey.ParseStored(parsed.Credential)
	parsed.CreatedAt, createdErr = tabular.ParseTime("createdAt", item.CreatedAt)
	parsed.LastUsedAt, lastUsedErr = tabular.ParseTime("lastUsedAt", item.LastUsedAt)
	if parsed.CreatedAt.IsZero() {
		createdErr = cmp.Or(createdErr, errors.New("createdAt is required"))
	}
	nameErr := cmp.Or(validate.Required("name", item.Name), validate.SingleLine("name", item.Name, passkey.MaxNameLength))
	return parsed, parsed.ID, cmp.Or(err, nameErr, createdErr, lastUsedErr)
}

func parseIdentity(item identityItem) (parsed store.Identity, key store.UniqueValue, err error) {
	parsed = store.Identity{Issuer: item.Issuer, Subject: item.Subject, Provider: item.Provider, Email: item.Email}
	parsed.LinkedAt, err = tabular.ParseTime("linkedAt", item.LinkedAt)
	for _, member := range [][2]string{{"issuer", item.Issuer}, {"subject", item.Subject}, {"provider", item.Provider}} {
		err = cmp.Or(err, validate.Required(member[0], member[1]), validate.ByteLength(member[0], member[1], maxFactorTextBytes))
	}
	return parsed, store.NewIdentityValue(parsed), cmp.Or(err, validate.ByteLength("email", item.Email, maxFactorTextBytes))
}

// decodeFactorCell decodes the JSON in a cell of column into target. Its error locates the fault, and quotes no value.
func decodeFactorCell(column, cell string, target any) error {
	err := json.Unmarshal([]byte(cell), target, json.RejectUnknownMembers(true))
	if semanticErr, ok := errors.AsType[*json.SemanticError](err); ok && semanticErr.JSONPointer != "" {
		return fmt.Errorf("%s has an unknown key or a value of the wrong type at %.64q", column, semanticErr.JSONPointer)
	} else if err != nil {
		return fmt.Errorf("%s must be JSON of the form that an export writes", column)
	}
	return nil
}
