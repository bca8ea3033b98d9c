package main

import (
	"encoding/json/v2"
	"slices"
	"strings"
)

// requireMember responds to a non-member as if the team did not exist.
func requireMember(next handler) handler {
	return func(r request) (any, error) {
		if !r.state.Teams[r.teamID].hasMember(r.callerID) {
			return nil, newNotFoundError("team")
		}
		return next(r)
	}
}

func (s *server) putTeam(r request) (any, error) {
	var input struct {
		Name string `json:"name"`
	}
	t, exists := r.state.Teams[r.teamID]
	switch {
	case !uuidPattern.MatchString(r.teamID):
		return nil, newInputError("the team ID must be a lowercase UUID")
	case json.Unmarshal(r.body, &input) != nil || strings.TrimSpace(input.Name) == "":
		return nil, newInputError(`the body must be a JSON object with a non-blank string "name"`)
	case !exists:
		t.MemberIDs = []string{r.callerID}
	case !t.hasMember(r.callerID):
		return nil, newNotFoundError("team")
	case !t.isOwner(r.callerID):
		return nil, newForbiddenError("only the owner can rename the team")
	}
	t.Name = strings.TrimSpace(input.Name)
	next := r.state.clone()
	next.Teams[r.teamID] = t
	return nil, s.commitPut(r.ctx, next, recordKey{TeamID: r.teamID})
}

func (s *server) putMember(r request) (any, error) {
	t := r.state.Teams[r.teamID]
	if !t.isOwner(r.callerID) {
		return nil, newForbiddenError("only the owner can add members")
	}
	if !t.hasMember(r.id) {
		t.MemberIDs = append(slices.Clone(t.MemberIDs), r.id)
	}
	next := r.state.clone()
	next.Teams[r.teamID] = t
	return nil, s.commitPut(r.ctx, next, recordKey{TeamID: r.teamID, AccountID: r.id})
}

func (s *server) deleteMember(r request) (any, error) {
	switch t := r.state.Teams[r.teamID]; {
	case t.isOwner(r.id):
		return nil, newForbiddenError("the owner cannot be removed")
	case !t.isOwner(r.callerID) && r.callerID != r.id:
		return nil, newForbiddenError("only the owner can remove other members")
	}
	next := r.state.clone()
	next.removeMember(r.teamID, r.id)
	return nil, s.commitRemoval(r.ctx, next, recordKey{TeamID: r.teamID, AccountID: r.id})
}
