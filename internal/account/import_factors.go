package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/secret"
	"github.com/foyer/foyer/store"
)

// An import only adds factors. It gives an account the row's TOTP, passkeys or identities if it has none of that
// kind, and only while nothing but imports has written the account: comparing values could not tell
// a factor that is new at the source from one that was added in Foyer, exported and then removed.

var (
	errNoSecretKey      = errors.New("a TOTP secret is stored encrypted: set --secret-key to the key of the servers")
	errUnknownSecretKey = errors.New("sealedTotp is encrypted with another key: add the exporting server's key to --secret-key, after this server's; if it is lost, remove sealedTotp from the row")
)

// parseFactors sets the row's factors, except for a sealed seed, which openSeeds opens.
func (r *importRow) parseFactors(record Record) error {
	r.totp, r.passkeys, r.identities = valueOrZero(record.TOTP), record.Passkeys, record.Identities
	r.hasSecondFactor, r.secondFactorErrs = record.HasSecondFactor, record.SecondFactorErrs
	if record.TOTP != nil {
		r.values[fieldTOTPSeed] = string(r.totp.PlainSeed)
	}
	if r.passkeys != nil {
		r.values[fieldPasskeys] = encodePasskeys(r.passkeys)
	}
	if r.identities != nil {
		r.values[fieldIdentities] = encodeIdentities(r.identities)
	}
	if r.totp.IsEnabled() && r.id == "" {
		return errors.New("sealedTotp requires the id with which it was exported")
	}
	return nil
}

// openSeeds decrypts the sealed seeds of rows. It refuses a row whose seed does not open, and returns an error if a row has a seed and the keyring is empty.
func (im Importer) openSeeds(rows []*importRow) error {
	for _, row := range rows {
		if row.err != nil || row.isDeleted || !row.totp.IsEnabled() && row.totp.PlainSeed == nil {
			continue
		}
		keyring, err := im.LoadKeyring()
		if err == nil {
			err = row.openSeed(keyring)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", row.result.Line, err)
		}
	}
	return nil
}

func (r *importRow) openSeed(keyring secret.Keyring) error {
	switch {
	case keyring.IsEmpty():
		return errNoSecretKey
	case !r.totp.IsEnabled():
		return nil
	}
	seed, err := keyring.OpenSeed(&User{ID: r.id, TOTP: r.totp.TOTP})
	if errors.Is(err, secret.ErrUnknownKey) {
		r.err = errUnknownSecretKey
	} else if err != nil {
		r.err = errors.New("sealedTotp is corrupt, or was exported with another id")
	}
	r.values[fieldTOTPSeed] = string(seed)
	return nil
}

// mergeFactors adds the row's factors, or returns the reason for refusing the row.
func (m merger) mergeFactors() error {
	row, user := m.plan.row, m.user
	if m.shouldAddFactors(fieldTOTPSeed, func() string { return m.planner.readSeed(user) }) {
		user.TOTP = store.TOTP{LastStep: row.totp.LastStep, RecoveryCodeDigests: row.totp.RecoveryCodeDigests}
		m.plan.seed = []byte(row.values[fieldTOTPSeed])
	}
	if m.shouldAddFactors(fieldPasskeys, func() string { return encodePasskeys(user.Passkeys) }) {
		if user.ID == row.id {
			user.Passkeys = row.passkeys
		} else {
			m.plan.addMessage("the passkeys were left out: they work only for an account with the id with which they were exported")
			m.plan.OmittedFactorCount += len(row.passkeys)
		}
	}
	if m.shouldAddFactors(fieldIdentities, func() string { return encodeIdentities(user.Identities) }) {
		for _, identity := range row.identities {
			if owner := m.planner.findOwner(m.plan, store.NewIdentityValue(identity)); owner != nil {
				return newConflictError(owner, "identity", store.ErrIdentityTaken)
			}
		}
		user.Identities = slices.Clone(row.identities)
	}
	m.reportUnreadFactors()
	return nil
}

// shouldAddFactors reports whether the account is to get the row's value of field. It reports any other change at the source.
func (m merger) shouldAddFactors(field importField, getCurrentValue func() string) bool {
	value, isPresent := m.plan.row.values[field]
	if !isPresent || m.baseline.hasValue(field, value) {
		return false
	}
	switch currentValue := getCurrentValue(); {
	case currentValue == value:
		m.baseline.setValue(field, value)
		return false
	case currentValue != "":
		m.plan.addMessage("the source has changed the %s, and an update does not replace or remove a factor", factorNames[field])
	case m.user.HasOwnPassword, !m.isWrittenOnlyByImports(): // A new password does not advance the revision.
		m.plan.addMessage("the source has changed the %s, and an update adds no factor to an account that was changed in Foyer", factorNames[field])
	default:
		m.baseline.setValue(field, value)
		return true
	}
	m.plan.OmittedFactorCount += m.planner.countMissingFactors(m.plan.row, m.user, field)
	return false
}

// readSeed returns user's seed, or its ciphertext if that does not open.
func (im Importer) readSeed(user *User) string {
	if !user.TOTP.IsEnabled() {
		return ""
	}
	keyring, _ := im.LoadKeyring() // An empty keyring opens nothing.
	seed, _ := keyring.OpenSeed(user)
	return cmp.Or(string(seed), string(user.TOTP.Seed))
}

func (m merger) isWrittenOnlyByImports() bool {
	return m.baseline.hasValue(fieldRevision, encodeRevision(m.user.Revision))
}

func encodeRevision(revision int64) string {
	if revision == 0 {
		return ""
	}
	return strconv.FormatInt(revision, 10)
}

// completeFactors gives plan.after the values that a dry run does not need: the sealed seed, and the default of LinkedAt.
func (im Importer) completeFactors(ctx context.Context, plan *importPlan) error {
	user := plan.after
	for i, identity := range user.Identities {
		if identity.LinkedAt.IsZero() {
			user.Identities[i].LinkedAt = im.Now()
		}
	}
	if plan.seed == nil {
		return nil
	}
	keyring, err := im.LoadKeyring()
	if err == nil {
		user.TOTP.Seed, err = keyring.SealSeed(ctx, im.Secrets, user.ID, plan.seed)
	}
	return err
}

// encodePasskeys returns text that depends only on the IDs of passkeys.
func encodePasskeys(passkeys []store.Passkey) string {
	return encodeSet(passkeys, func(p store.Passkey) string { return p.ID })
}

// encodeIdentities returns text that depends only on the issuers and the subjects of identities.
func encodeIdentities(identities []store.Identity) string {
	return encodeSet(identities, func(i store.Identity) string { return i.Issuer + "\t" + i.Subject })
}

// encodeSet returns text that does not depend on the order of items.
func encodeSet[T any](items []T, encode func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = encode(item)
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}
