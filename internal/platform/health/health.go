// Package health serves the readiness probe, /readyz.
package health

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/foyer/foyer/internal/platform/apierror"
)

// checkTimeout bounds one run of all checks. The usual probe timeout is one second.
const checkTimeout = 500 * time.Millisecond

// Checker reports whether the server should receive traffic, and which components are degraded.
//
// After startup, a failed check does not change the HTTP status. All servers share the same
// dependencies, so a 503 would remove every server from the load balancer, including the
// features that still work.
type Checker struct {
	checks            map[string]func(context.Context) error // by component
	startupConditions []func() bool
	isStarted         atomic.Bool // latched when all startup conditions are met
	isStopping        atomic.Bool
	checkGroup        singleflight.Group // the endpoint is unauthenticated, so concurrent requests share one run
}

// AddCheck registers the check of a component. Call it before the first request.
// The response includes the message of an apierror.Error, but not of any other error,
// which may contain an internal address.
func (c *Checker) AddCheck(component string, check func(context.Context) error) {
	if c.checks == nil {
		c.checks = map[string]func(context.Context) error{}
	}
	c.checks[component] = check
}

// AddStartupCondition makes the probe return 503 until isMet first returns true.
// Call it before the first request.
func (c *Checker) AddStartupCondition(isMet func() bool) {
	c.startupConditions = append(c.startupConditions, isMet)
}

// MarkStopping makes the probe return 503, so that load balancers stop routing to the server.
func (c *Checker) MarkStopping() { c.isStopping.Store(true) }

// IsStopping reports whether MarkStopping was called.
func (c *Checker) IsStopping() bool { return c.isStopping.Load() }

// Report is the body of the probe's response.
type Report struct {
	Status   string            `json:"status"`
	Degraded map[string]string `json:"degraded,omitempty"` // error message by component
}

// ServeHTTP responds 200 with the status "ready" or "degraded", or 503 with "starting" or "stopping".
func (c *Checker) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	statusCode, body := c.buildResponse()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(statusCode)
	_ = json.NewEncoder(w).Encode(body)
}

// GetReport runs the checks, as a request to the probe does.
func (c *Checker) GetReport() Report {
	_, report := c.buildResponse()
	return report
}

func (c *Checker) buildResponse() (statusCode int, body Report) {
	if c.IsStopping() {
		return http.StatusServiceUnavailable, Report{Status: "stopping"}
	}
	hasStarted := c.hasStarted()
	result, _, _ := c.checkGroup.Do("", func() (any, error) { return c.runChecks(), nil })
	switch degraded := result.(map[string]string); {
	case !hasStarted:
		return http.StatusServiceUnavailable, Report{Status: "starting", Degraded: degraded}
	case len(degraded) > 0:
		return http.StatusOK, Report{Status: "degraded", Degraded: degraded}
	default:
		return http.StatusOK, Report{Status: "ready"}
	}
}

func (c *Checker) hasStarted() bool {
	if c.isStarted.Load() {
		return true
	}
	for _, isMet := range c.startupConditions {
		if !isMet() {
			return false
		}
	}
	c.isStarted.Store(true)
	return true
}

// runChecks returns the client-visible error message of each component whose check fails.
func (c *Checker) runChecks() map[string]string {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	degraded := map[string]string{}
	for component, check := range c.checks {
		err := check(ctx)
		if apiErr, ok := errors.AsType[*apierror.Error](err); ok {
			degraded[component] = apiErr.Message
		} else if err != nil {
			degraded[component] = "the check failed"
		}
	}
	return degraded
}
