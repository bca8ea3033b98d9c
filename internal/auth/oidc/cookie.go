package oidc

import (
	"net/http"
	"strings"
)

// maxFlowsPerBrowser bounds the Cookie header that abandoned flows leave.
const maxFlowsPerBrowser = 8

// flowCookies reads and writes the cookies that bind flows to a browser. Each is named for its flow's state, so concurrent flows are independent.
type flowCookies struct{ isSecure bool }

// getNamePrefix returns a __Host- prefix on HTTPS, so that no other subdomain can set the cookie.
func (c flowCookies) getNamePrefix() string {
	if c.isSecure {
		return "__Host-foyer_oidc_"
	}
	return "foyer_oidc_"
}

// get returns "" if r has no cookie for state.
func (c flowCookies) get(r *http.Request, state string) string {
	if cookie, err := r.Cookie(c.getNamePrefix() + state); err == nil {
		return cookie.Value
	}
	return ""
}

// set adds the cookie for state, and deletes those above maxFlowsPerBrowser. Browsers send the oldest first.
func (c flowCookies) set(w http.ResponseWriter, r *http.Request, state, value string) {
	var otherStates []string
	for _, cookie := range r.Cookies() {
		if otherState, isFlowCookie := strings.CutPrefix(cookie.Name, c.getNamePrefix()); isFlowCookie {
			otherStates = append(otherStates, otherState)
		}
	}
	for ; len(otherStates) >= maxFlowsPerBrowser; otherStates = otherStates[1:] {
		c.delete(w, otherStates[0])
	}
	c.write(w, state, value, int(interactionTTL.Seconds()))
}

func (c flowCookies) delete(w http.ResponseWriter, state string) { c.write(w, state, "", -1) }

func (c flowCookies) write(w http.ResponseWriter, state, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: c.getNamePrefix() + state, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, Secure: c.isSecure, SameSite: http.SameSiteLaxMode,
	})
}
