package account

import (
	"context"
	"slices"

	"github.com/foyer/foyer/internal/auth/session"
	"github.com/foyer/foyer/store"
)

// Projection is the part of a user that some attributes need. Its zero value is empty.
type Projection struct {
	fields  store.UserFields
	isWhole bool
}

// Add extends p by an attribute, which has its name in the schema. One that has
// no fixed set of stored fields, such as passkeys, extends p to the whole user.
func (p *Projection) Add(attribute string) {
	if fields := store.FindUserFields(attribute); fields != nil {
		p.fields = append(p.fields, fields...)
	} else if slices.ContainsFunc(ProfileFields, func(field ProfileField) bool { return field.Name == attribute }) {
		p.fields = append(p.fields, attribute)
	} else {
		p.isWhole = true
	}
}

// IsEmpty reports whether p has no attribute.
func (p *Projection) IsEmpty() bool { return !p.isWhole && p.fields == nil }

// ListFields returns the stored fields of p, each once, or nil for the whole user.
func (p *Projection) ListFields() store.UserFields {
	if p.isWhole {
		return nil
	}
	slices.Sort(p.fields)
	p.fields = slices.Compact(p.fields)
	return p.fields
}

// GetProjectionBySession is GetBySession for a part of the user.
func (s *Service) GetProjectionBySession(ctx context.Context, currentSession session.Ref, projection Projection) (*User, error) {
	return s.deps.Users.GetFieldsBySession(ctx, currentSession, projection.ListFields())
}
