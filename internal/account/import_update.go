package account

import (
	"cmp"
	"fmt"

	"github.com/foyer/foyer/store"
)

// isDisablingPending reports whether user is enabled, other than by a change in Foyer after an import disabled it.
func isDisablingPending(user *User) bool {
	return !user.Disabled && decodeBaseline(user.ImportBaseline).hasValue(fieldDisabled, "")
}

// newStillEnabledError refuses a row that has sourceState and an enabled account, so that the exit status shows the difference.
func newStillEnabledError(sourceState string) error {
	return fmt.Errorf("the account was %s at the source, but can sign in to Foyer: --update disables it", sourceState)
}

// startUpdate returns a merger into a copy of user, which becomes plan.before.
func (p *importPlanner) startUpdate(plan *importPlan, user *User) merger {
	plan.before = user
	return merger{planner: p, plan: plan, user: user.Clone(), baseline: decodeBaseline(user.ImportBaseline)}
}

// planUpdate applies to user the fields that have changed at the source and not in Foyer.
func (p *importPlanner) planUpdate(plan *importPlan, user *User) error {
	row, m := plan.row, p.startUpdate(plan, user)
	if user.Origin == (store.Origin{}) {
		plan.addMessage("the account has no recorded source, so only its disabled state is updated")
		p.reportMissingFactors(plan, user)
		m.reportUnreadFactors()
		if value, isPresent := row.values[fieldDisabled]; isPresent {
			m.mergeField(disabledAccessor, value)
		}
		m.finishUpdate()
		return nil
	}
	m.mergeNames()
	m.mergeEmail()
	if err := cmp.Or(m.mergeSimpleFields(), m.mergeFactors()); err != nil {
		return err
	}
	if memberships, isPresent := row.values[fieldMemberships]; isPresent && !m.baseline.hasValue(fieldMemberships, memberships) {
		plan.addMessage("teamMemberships has changed at the source, and is not updated: use putTeamMembers and removeTeamMembers")
	}
	m.finishUpdate()
	return nil
}

// planDeletedRow leaves out a row that the source has deleted. An update disables its account, which may be nil.
func (p *importPlanner) planDeletedRow(plan *importPlan, user *User) error {
	plan.Verdict = Deleted
	switch {
	case user == nil || user.Disabled:
		plan.addMessage("left out: the account was deleted at the source")
	case !isDisablingPending(user):
		plan.addMessage("the account was deleted at the source, but was enabled in Foyer after an import disabled it, and stays enabled")
	case !p.Options.Update:
		return newStillEnabledError("deleted")
	default:
		plan.addMessage("the account was deleted at the source, and is now disabled")
	}
	if user != nil && p.Options.Update {
		m := p.startUpdate(plan, user)
		m.mergeField(disabledAccessor, EncodeBool(true))
		m.finishUpdate()
	}
	return nil
}

// finishUpdate makes the plan write m.user, if a field or the baseline has changed. Only a field makes the verdict Updated.
func (m merger) finishUpdate() {
	if !m.user.Equal(m.plan.before) || m.plan.seed != nil {
		m.plan.Verdict = Updated
	} else if m.baseline.encode() == m.user.ImportBaseline {
		return
	}
	if m.isWrittenOnlyByImports() {
		m.baseline.setValue(fieldRevision, encodeRevision(m.user.Revision+1))
	}
	m.user.ImportBaseline, m.plan.after = m.baseline.encode(), m.user
}

func (m merger) mergeNames() {
	row := m.plan.row
	names := row.values[fieldRowNames]
	switch {
	case names == "", m.baseline.hasValue(fieldRowNames, names):
	case row.username == m.user.Username && row.loginName.text == m.user.LoginName:
		m.recordNames()
	case !m.baseline.hasValue(fieldUsername, m.user.Username):
		m.reportConflict("username")
	default:
		if err := m.assignNames(); err != nil {
			m.plan.addMessage("%v; the username is not updated", err)
		}
	}
}

func (m merger) mergeEmail() {
	email, isPresent := m.plan.row.values[fieldEmail]
	switch {
	case !isPresent, m.baseline.hasValue(fieldEmail, email):
	case email == m.user.Email:
		m.baseline.setValue(fieldEmail, email)
		m.baseline.setValue(fieldEmailVerified, "") // That entry described the previous address.
	case !m.baseline.hasValue(fieldEmail, m.user.Email):
		m.reportConflict("email")
	default:
		if err := m.assignEmail(email); err != nil {
			m.plan.addMessage("%v; the email is not updated", err)
		}
	}
}
