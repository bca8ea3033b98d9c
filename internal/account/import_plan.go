package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/foyer/foyer/store"
)

// importPlan is the verdict on one row, and the writes that it requires.
type importPlan struct {
	ImportResult
	row     *importRow
	before  *User    // the row's account, or nil if it has none yet
	after   *User    // nil if the account is not written
	teamIDs []string // of the memberships to add
	seed    []byte   // the TOTP seed to seal for after, or nil
	// dependsOnEarlierPlan is true if the plan takes a unique value that an earlier one releases.
	dependsOnEarlierPlan bool
	// conflict is the error of an execution that another process's write has made fail.
	conflict error
}

func (p *importPlan) addMessage(format string, args ...any) {
	p.Messages = append(p.Messages, fmt.Sprintf(format, args...))
}

// setVerdict is for a row whose values are not applied. It discards the messages about those.
func (p *importPlan) setVerdict(verdict Verdict, messages ...string) {
	p.Verdict, p.Messages, p.OmittedFactorCount = verdict, messages, 0
}

// importPlanner plans the rows of one file, in order.
type importPlanner struct {
	Importer
	overlay      uniqueValueOverlay
	memberCounts map[string]int // by team ID, including the planned memberships
}

func newImportPlanner(importer Importer) *importPlanner {
	return &importPlanner{Importer: importer, overlay: newUniqueValueOverlay(), memberCounts: map[string]int{}}
}

// planBatch requires that the earlier plans have been executed, except in a dry run.
func (p *importPlanner) planBatch(ctx context.Context, rows []*importRow) ([]*importPlan, error) {
	if err := p.readSnapshot(ctx, rows); err != nil {
		return nil, err
	}
	plans := make([]*importPlan, len(rows))
	for i, row := range rows {
		plan := &importPlan{ImportResult: row.result, row: row}
		plans[i] = plan
		if err := p.planRow(plan); err != nil {
			plan.setVerdict(Refused, err.Error())
			plan.after = nil
			continue
		}
		if plan.after != nil {
			p.overlay.addPlan(plan)
		}
		if err := p.planMemberships(ctx, plan); err != nil {
			return nil, err
		}
	}
	return plans, nil
}

func (p *importPlanner) readSnapshot(ctx context.Context, rows []*importRow) (err error) {
	if !p.Options.DryRun {
		clear(p.overlay.planned)
	}
	if p.Updater.Users == nil {
		return nil
	}
	var origins []store.Origin
	var values []store.UniqueValue
	for _, row := range rows {
		if row.err == nil {
			origins, values = append(origins, row.origin), append(values, row.listUniqueValues()...)
		}
	}
	p.overlay.snapshot, err = p.Updater.Users.ReadSnapshot(ctx, origins, values)
	return err
}

// planRow sets the verdict and the accounts of plan, or returns the reason for refusing its row.
func (p *importPlanner) planRow(plan *importPlan) error {
	row := plan.row
	if row.err != nil {
		return row.err
	}
	// A deleted row without an ID does not own its username or email, which the source may have given to another row.
	isUnidentified := row.isDeleted && !row.hasSourceID
	if line := p.overlay.findOriginLine(row.origin); line != 0 {
		if !isUnidentified {
			return fmt.Errorf("line %d has the same %s", line, row.getIdentifyingField())
		}
		return p.planDeletedRow(plan, nil)
	}
	err := p.planAccount(plan)
	if !isUnidentified || plan.after != nil {
		p.overlay.addOrigin(row.origin, plan.Line)
	}
	return err
}

func (p *importPlanner) planAccount(plan *importPlan) error {
	row := plan.row
	user, isDeleted := p.overlay.snapshot.GetByOrigin(row.origin)
	isUpdate := p.Options.Update && (row.hasSourceID || !row.isDeleted)
	if user == nil && !isDeleted {
		user = p.findAccountWithoutOrigin(row)
	} else if user != nil && isOriginCollision(row, user, isUpdate) {
		// A source may anonymize a deleted row, so an update must not silently leave its account enabled.
		if !row.isDeleted || isUpdate && isDisablingPending(user) {
			return newOtherPersonError(row, user)
		}
		user = nil
	}
	switch {
	case row.isDeleted:
		return p.planDeletedRow(plan, user)
	case isDeleted:
		plan.setVerdict(Deleted, "left out: the account with this "+row.getIdentifyingField()+" was deleted in Foyer")
		return nil
	case user == nil:
		return p.planCreation(plan)
	}
	switch plan.Verdict = Unchanged; {
	case p.Options.Update:
		return p.planUpdate(plan, user)
	case row.values[fieldDisabled] != "" && isDisablingPending(user):
		return newStillEnabledError("disabled")
	}
	plan.before = user
	plan.setVerdict(Unchanged)
	p.reportMissingFactors(plan, user)
	return nil
}

func (p *importPlanner) planCreation(plan *importPlan) error {
	row := plan.row
	if p.mayBeRenamedAccount(row) {
		return errors.New("an account with this email was changed in Foyer, and may be this one: give the row an id to import it as another account")
	}
	user := &User{ID: row.id, Origin: row.origin, Profile: ProfileValues{}, PendingTeamIDs: listTeamIDs(row.memberships)}
	if reason := p.checkID(plan); reason != "" {
		if user.ID = store.NewUserID(); row.id != "" {
			plan.addMessage("%s; the account has a generated id, and the row's is appMetadata.%s", reason, importedIDKey)
		}
	}
	m := merger{planner: p, plan: plan, user: user, baseline: baseline{}}
	if err := m.assignNames(); err != nil {
		return err
	}
	if email := row.values[fieldEmail]; email == "" {
		plan.addMessage("imported without an email")
	} else if err := m.assignEmail(email); err != nil {
		plan.addMessage("%v; imported without an email", err)
	}
	if err := cmp.Or(m.mergeSimpleFields(), m.mergeFactors()); err != nil {
		return err
	}
	m.baseline.setValue(fieldMemberships, row.values[fieldMemberships])
	user.ImportBaseline = m.baseline.encode()
	plan.Verdict, plan.after = Added, user
	return nil
}

// checkID returns the reason for which the account of plan cannot have its row's ID, or "".
func (p *importPlanner) checkID(plan *importPlan) (reason string) {
	switch id := plan.row.id; {
	case !store.IsValidUserID(id):
		return "id is not 1 to 64 letters, digits, - and _"
	case p.findOwner(plan, store.NewIDValue(id)) != nil:
		return "another account has this id"
	case p.overlay.snapshot.IsIDRetired(id):
		return "a deleted account had this id"
	}
	return ""
}

// findOwner returns the account that has value when plan is executed, or nil.
func (p *importPlanner) findOwner(plan *importPlan, value store.UniqueValue) *valueOwner {
	owner, isReleased := p.overlay.findOwner(value)
	plan.dependsOnEarlierPlan = plan.dependsOnEarlierPlan || isReleased
	return owner
}

// generateUsername returns a random username, which reveals nothing about its account.
func generateUsername() string {
	const randomLength = 10
	return "user_" + store.NewUserID()[:randomLength]
}
