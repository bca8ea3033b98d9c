package console

import (
	"net/http"
	"slices"
	"time"
)

// newCookie returns a cookie that only the console receives. On HTTPS its name has the __Secure- prefix.
// SameSite=Lax lets a link from another site open signed in: checkOrigin admits only that GET, which changes nothing.
func (r *request) newCookie(name, value string) *http.Cookie {
	cookie := &http.Cookie{Name: name, Value: value, Path: r.basePath, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if r.deps.PublicURL.Scheme == "https" {
		cookie.Name, cookie.Secure = "__Secure-"+name, true
	}
	return cookie
}

// listCookieValues returns the distinct values of the cookies with name. Another
// origin of the same site can add one with a different Path or Domain, in any position.
func (r *request) listCookieValues(name string) (values []string) {
	for _, cookie := range r.http.CookiesNamed(r.newCookie(name, "").Name) {
		values = append(values, cookie.Value)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (r *request) setCookie(name, value string, ttl time.Duration) {
	cookie := r.newCookie(name, value)
	cookie.MaxAge = int(ttl.Seconds())
	http.SetCookie(r.writer, cookie)
}

func (r *request) deleteCookie(name string) { r.setCookie(name, "", -time.Second) }
