package account

import (
	"hash/maphash"

	"github.com/foyer/foyer/store"
)

// uniqueValueOverlay finds the owner of a unique value once the plans so far are executed: it overlays a snapshot of the store with those plans.
// Its maps have an entry per row of the file, so their keys are 64-bit hashes, with a new seed in each run.
type uniqueValueOverlay struct {
	seed     maphash.Seed
	snapshot store.UserSnapshot
	// planned has the values that plans take or release, as far as snapshot does not reflect that.
	planned map[uint64]plannedValue
	// linesByOrigin has the line of each origin that has occurred in the file.
	linesByOrigin map[uint64]int32
}

// plannedValue is a plan's use of a unique value.
type plannedValue struct {
	line     int32  // releasedLine if the plan releases the value
	spelling uint32 // the digestValue of a username or login name, in its original case
}

const releasedLine = -1

// valueOwner describes the account that has a unique value.
type valueOwner struct {
	plannedValue        // with line 0 if no earlier row has this account
	source       string // of its origin, if isImported
	isImported   bool
}

func newUniqueValueOverlay() uniqueValueOverlay {
	return uniqueValueOverlay{seed: maphash.MakeSeed(), planned: map[uint64]plannedValue{}, linesByOrigin: map[uint64]int32{}}
}

// findOriginLine returns the line of the earlier row with origin, or 0.
func (o *uniqueValueOverlay) findOriginLine(origin store.Origin) int {
	return int(o.linesByOrigin[maphash.Comparable(o.seed, origin)])
}

func (o *uniqueValueOverlay) addOrigin(origin store.Origin, line int) {
	o.linesByOrigin[maphash.Comparable(o.seed, origin)] = int32(line) //nolint:gosec // No file has 2^31 lines.
}

// findOwner returns the account that has value, or nil and whether a plan releases it.
func (o *uniqueValueOverlay) findOwner(value store.UniqueValue) (_ *valueOwner, isReleased bool) {
	if planned, ok := o.planned[maphash.Comparable(o.seed, value)]; ok {
		if planned.line == releasedLine {
			return nil, true
		}
		return &valueOwner{plannedValue: planned}, false
	}
	owner := o.snapshot.GetOwner(value)
	if owner == nil {
		return nil, false
	}
	return &valueOwner{
		plannedValue: plannedValue{line: o.linesByOrigin[maphash.Comparable(o.seed, owner.Origin)], spelling: digestValue(listSpellings(owner)[value])},
		source:       owner.Origin.Source, isImported: owner.Origin != store.Origin{},
	}, false
}

// addPlan records the values that plan takes and releases.
func (o *uniqueValueOverlay) addPlan(plan *importPlan) {
	if plan.before != nil {
		for value := range listSpellings(plan.before) {
			o.planned[maphash.Comparable(o.seed, value)] = plannedValue{line: releasedLine}
		}
	}
	for value, spelling := range listSpellings(plan.after) {
		if value == store.NewIDValue(plan.after.ID) && plan.after.ID != plan.row.id && plan.before == nil {
			continue // No row can have a generated ID.
		}
		o.planned[maphash.Comparable(o.seed, value)] = plannedValue{int32(plan.Line), digestValue(spelling)} //nolint:gosec // No file has 2^31 lines.
	}
}

// listSpellings maps each of user's unique values to its spelling, if that is a name.
func listSpellings(user *User) map[store.UniqueValue]string {
	spellings := map[store.UniqueValue]string{store.NewIDValue(user.ID): "", store.NewUsernameValue(user.UsernameKey): user.Username}
	if user.EmailKey != "" {
		spellings[store.NewEmailValue(user.EmailKey)] = ""
	}
	if user.LoginNameKey != "" {
		spellings[store.NewLoginNameValue(user.LoginNameKey)] = user.LoginName
	}
	for _, identity := range user.Identities {
		spellings[store.NewIdentityValue(identity)] = ""
	}
	return spellings
}

// isCaseVariant reports whether v is another account of source, where its name and name differ only by case.
func (v *valueOwner) isCaseVariant(source, name string) bool {
	return (v.line != 0 || v.isImported && v.source == source) && v.spelling != digestValue(name)
}
