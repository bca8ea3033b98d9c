//go:build linux

package scale

import "testing"

// BenchmarkForwardAuth compares GET /auth/verify, for users with two roles, with `me { id }` at the reference revision.
func BenchmarkForwardAuth(b *testing.B) {
	const userCount, requestCount = 200, 50_000
	redisURL := startRedis(b).URL()
	server := startFoyer(b, redisURL)
	users, admin := createUsers(b, server, "--redis-url="+redisURL, userCount), server.Admin()
	for _, user := range users {
		admin.SetRoles(user.ID, "editor", "billing")
	}
	// The response has no body to validate, but wrk counts every 401 and 503 as an error.
	verify := newWrkLoad(b, server.URL, "", requestCount, func(i int) (string, []byte) { return users[i%userCount].Token, nil })
	verify.url = server.URL + "/auth/verify"

	rates := measureRates(b, map[string]wrkLoad{"verify": verify, "me": newReferenceLoad(b, startRevision(b, *referenceRevision), userCount, requestCount)})
	b.ReportMetric(getMedian(rates["me"]), "reference-me-req/s")
	b.ReportMetric(getMedian(rates["verify"]), "verify-req/s")
	b.ReportMetric(getMedianRatio(rates["verify"], rates["me"]), "verify-times-me")
}
