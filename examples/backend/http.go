package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"log"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"
)

const maxBodyBytes = 256 << 10

// request is an authenticated call, with a snapshot of the database.
type request struct {
	ctx                  context.Context
	callerID, teamID, id string
	body                 []byte
	state                *state
}

// handler returns a response body, or nil for status 204.
type handler func(request) (any, error)

func (s *server) addRoute(pattern string, handle handler) {
	s.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		result, err := s.serveRequest(w, r, handle)
		writeResponse(w, result, err)
	})
}

func (s *server) serveRequest(w http.ResponseWriter, r *http.Request, handle handler) (any, error) {
	// Verify checks the signature, issuer, audience and expiry.
	token, err := s.tokenVerifier.Verify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") { // go-oidc has no error type for this
		return nil, err
	} else if err != nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return nil, &apiError{http.StatusUnauthorized, "UNAUTHENTICATED", "a valid JWT from createAccessToken is required"}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return nil, newInputError("the body is incomplete or exceeds 256 KiB")
	}
	if !utf8.ValidString(r.URL.Path) {
		return nil, newInputError("the path must be valid UTF-8")
	}
	// A write continues if its client disconnects. The timeout includes the wait for the lock.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 10*time.Second)
	defer cancel()
	if r.Method == http.MethodPut || r.Method == http.MethodDelete {
		s.db.writeMu.Lock()
		defer s.db.writeMu.Unlock()
	}
	return handle(request{ctx, token.Subject, r.PathValue("teamId"), r.PathValue("id"), body, s.db.snapshot.Load()})
}

func writeResponse(w http.ResponseWriter, result any, err error) {
	status := http.StatusOK
	if err != nil {
		failure, ok := errors.AsType[*apiError](err)
		if !ok {
			log.Print(err)
			failure = &apiError{http.StatusServiceUnavailable, "UNAVAILABLE", "the service is unavailable; repeat the request"}
		}
		status, result = failure.status, failure
	} else if result == nil {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, result) // fails only if the client has disconnected
}

// apiError is an error that the caller can correct. Any other error is reported as UNAVAILABLE.
type apiError struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *apiError) Error() string { return e.Message }

func newInputError(message string) error {
	return &apiError{http.StatusBadRequest, "INVALID_INPUT", message}
}

func newForbiddenError(message string) error {
	return &apiError{http.StatusForbidden, "FORBIDDEN", message}
}

func newNotFoundError(resource string) error {
	return &apiError{http.StatusNotFound, "NOT_FOUND", resource + " not found"}
}
