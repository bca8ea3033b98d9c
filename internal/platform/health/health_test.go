package health

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/foyer/foyer/internal/platform/apierror"
)

func assertResponse(t *testing.T, checker *Checker, expectedStatusCode int, expectedBody string) {
	t.Helper()
	recorder := httptest.NewRecorder()
	checker.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	assert.Equal(t, expectedStatusCode, recorder.Code)
	assert.JSONEq(t, expectedBody, recorder.Body.String())
}

func TestChecker_Returns503OnlyWhileStartingOrStopping(t *testing.T) {
	var checker Checker
	isLoaded := false
	checker.AddStartupCondition(func() bool { return isLoaded })
	assertResponse(t, &checker, http.StatusServiceUnavailable, `{"status":"starting"}`)

	isLoaded = true
	assertResponse(t, &checker, http.StatusOK, `{"status":"ready"}`)
	isLoaded = false // a startup condition is latched
	assertResponse(t, &checker, http.StatusOK, `{"status":"ready"}`)

	checker.MarkStopping()
	assertResponse(t, &checker, http.StatusServiceUnavailable, `{"status":"stopping"}`)
}

func TestChecker_ExposesOnlyClientVisibleMessages(t *testing.T) {
	var checker Checker
	internalErr := errors.New("dial tcp 192.0.2.1:6379")
	checker.AddCheck("index", func(context.Context) error { return nil })
	checker.AddCheck("mail", func(context.Context) error { return internalErr })
	checker.AddCheck("redis", func(context.Context) error {
		return &apierror.Error{Code: apierror.Unavailable, Message: "Redis is unavailable", Cause: internalErr}
	})
	assertResponse(t, &checker, http.StatusOK, `{"status":"degraded","degraded":{"mail":"the check failed","redis":"Redis is unavailable"}}`)
}
