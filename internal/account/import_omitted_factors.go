package account

import (
	"errors"
	"slices"

	"github.com/foyer/foyer/store"
)

// ErrUnsupportedFactor is the element of Record.SecondFactorErrs for a factor that has no readable TOTP secret.
var ErrUnsupportedFactor = errors.New("it is not TOTP, or the file lacks its secret")

// factorNames has the name in reports of each field that holds factors.
var factorNames = map[importField]string{fieldTOTPSeed: "TOTP", fieldPasskeys: "passkeys", fieldIdentities: "identities"}

// reportMissingFactors reports the row's factors that user lacks, for a plan that adds none.
// It ignores those that are unchanged since an import applied them, because they were removed in Foyer.
func (im Importer) reportMissingFactors(plan *importPlan, user *User) {
	reason := "only --update adds a factor to an existing account"
	if user.Origin == (store.Origin{}) {
		reason = "an import adds no factor to an account that has no recorded source"
	}
	for _, field := range []importField{fieldTOTPSeed, fieldPasskeys, fieldIdentities} {
		missingCount := im.countMissingFactors(plan.row, user, field)
		if missingCount > 0 && !decodeBaseline(user.ImportBaseline).hasValue(field, plan.row.values[field]) {
			plan.addMessage("the account lacks the row's %s: %s", factorNames[field], reason)
			plan.OmittedFactorCount += missingCount
		}
	}
}

// countMissingFactors returns the number of factors in row's field that user lacks.
func (im Importer) countMissingFactors(row *importRow, user *User, field importField) int {
	switch value := row.values[field]; {
	case field == fieldPasskeys:
		return countMissing(row.passkeys, user.Passkeys, func(p store.Passkey) string { return p.ID })
	case field == fieldIdentities:
		return countMissing(row.identities, user.Identities, store.NewIdentityValue)
	case value != "" && value != im.readSeed(user):
		return 1
	}
	return 0
}

// countMissing returns the number of items whose key no element of others has.
func countMissing[Item any, Key comparable](items, others []Item, getKey func(Item) Key) (missingCount int) {
	for _, item := range items {
		if !slices.ContainsFunc(others, func(other Item) bool { return getKey(other) == getKey(item) }) {
			missingCount++
		}
	}
	return missingCount
}

// reportUnreadFactors reports the second factors that the reader has left out. The row's TOTP must have been merged.
func (m merger) reportUnreadFactors() {
	errs, consequence := m.plan.row.secondFactorErrs, "the password alone signs in"
	if m.plan.seed != nil || m.user.TOTP.IsEnabled() {
		consequence = "the user signs in with the account's TOTP"
	} else if m.plan.row.hasSecondFactor && m.plan.row.values[fieldTOTPSeed] == "" && len(errs) == 0 {
		errs = []error{ErrUnsupportedFactor}
	}
	for _, err := range errs {
		m.plan.addMessage("a second factor was not imported (%v): %s", err, consequence)
	}
	m.plan.OmittedFactorCount += len(errs)
}
