package graph

import (
	"context"

	"github.com/foyer/foyer/graph/model"
	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/auth/session"
)

// newAuthPayload returns the payload of a login or registration that returned result and err.
// The session token goes into the payload, or into the cookie if useCookie is set.
func (r *resolver) newAuthPayload(ctx context.Context, result auth.LoginResult, useCookie bool, err error) (*model.AuthPayload, error) {
	userErrors, err := splitUserErrors(err)
	payload := &model.AuthPayload{Account: toAccount(result.User), Challenge: nilIfZero(result.Challenge), Errors: userErrors}
	if result.Token == "" {
		return payload, err
	}
	request := auth.RequestFromContext(ctx)
	if useCookie && request.UsesCookie {
		// The new cookie overwrites this session's token. If Logout fails, the session expires.
		_ = r.services.Sessions.Logout(ctx, request.Principal.Session())
	}
	// The remaining fields of the operation run in the new session.
	request.Principal = request.Principal.WithSessionToken(result.Token)
	request.UsesCookie = useCookie && request.SetCookie != nil
	if request.UsesCookie {
		request.SetCookie(result.Token)
	} else {
		payload.Token = &result.Token
	}
	return payload, nil
}

func clearSessionCookie(ctx context.Context) {
	if request := auth.RequestFromContext(ctx); request.UsesCookie && request.SetCookie != nil {
		request.SetCookie("")
	}
}

func (r mutationResolver) Logout(ctx context.Context) (*model.ResultPayload, error) {
	err := r.services.Sessions.Logout(ctx, getSession(ctx))
	if err == nil {
		clearSessionCookie(ctx)
	}
	return newResultPayload(err)
}

func (r mutationResolver) RevokeSession(ctx context.Context, id string) (*model.ResultPayload, error) {
	currentSession, targetID := getSession(ctx), session.ParseID(id)
	err := r.services.Sessions.Revoke(ctx, currentSession, targetID)
	if err == nil && targetID == currentSession.SessionID {
		clearSessionCookie(ctx)
	}
	return newResultPayload(err)
}

func (r mutationResolver) RevokeOtherSessions(ctx context.Context) (*model.ResultPayload, error) {
	return newResultPayload(r.services.Sessions.RevokeOthers(ctx, getSession(ctx)))
}

func (r accountResolver) Sessions(ctx context.Context, owner *model.Account) ([]model.Session, error) {
	stored, err := loadOnce(ctx, "sessions", owner.ID, func() ([]session.Session, error) { return r.services.Sessions.List(ctx, owner.ID) })
	if err != nil {
		return nil, err
	}
	currentID := getSession(ctx).SessionID
	sessions := make([]model.Session, len(stored))
	for i, s := range stored {
		sessions[i] = model.Session{
			ID:         session.FormatID(s.ID),
			Current:    s.ID == currentID,
			CreatedAt:  s.CreatedAt,
			LastSeenAt: s.LastSeenAt,
			ExpiresAt:  s.ExpiresAt,
			IP:         s.Addr.String(),
			Device:     nilIfZero(s.Device),
			Methods:    mapSlice(auth.ListMethodNames(s.LoginMethods), func(name string) model.SignInMethod { return model.SignInMethod(name) }),
		}
	}
	return sessions, nil
}
