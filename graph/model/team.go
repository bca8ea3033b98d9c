package model

import "github.com/foyer/foyer/internal/team"

// Team is a team that the caller has been authorized to read.
type Team struct {
	ID         string
	Name, Role *string

	Ref team.Ref
	// Reader reads the team's members as the caller sees them.
	Reader *team.Reader
}
