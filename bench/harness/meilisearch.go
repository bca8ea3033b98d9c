package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"time"

	"github.com/foyer/foyer/bench/corpus"
)

// EncodeMeilisearchQuery returns the body of a request for the text and weight of the top ten hits.
func EncodeMeilisearchQuery(input string) []byte {
	return MustMarshalJSON(struct {
		Q          string   `json:"q"`
		Limit      int      `json:"limit"`
		Attributes []string `json:"attributesToRetrieve"`
	}{input, 10, []string{"text", "weight"}})
}

// StartMeilisearch runs the meilisearch on PATH, and waits until it has indexed terms with
// settings, a JSON object. The error wraps [exec.ErrNotFound] if there is no such program.
func (s *Server) StartMeilisearch(ctx context.Context, settings string, terms []corpus.Term) error {
	binaryPath, err := exec.LookPath("meilisearch")
	if err != nil {
		return err
	}
	const indexPath = "/indexes/terms"
	s.Path = indexPath + "/search"
	if err := s.startProcess(ctx, binaryPath, "--http-addr", "--no-analytics", "--log-level", "ERROR"); err != nil {
		return err
	}

	if err := s.runMeilisearchTask(ctx, http.MethodPatch, indexPath+"/settings", []byte(settings)); err != nil {
		return err
	}

	type document struct {
		ID int `json:"id"`
		corpus.Term
	}
	documents := make([]document, len(terms))
	for i, t := range terms {
		documents[i] = document{i, t}
	}
	return s.runMeilisearchTask(ctx, http.MethodPost, indexPath+"/documents", MustMarshalJSON(documents))
}

// runMeilisearchTask sends a request that enqueues a task, and waits until the task succeeds.
func (s *Server) runMeilisearchTask(ctx context.Context, method, path string, body []byte) error {
	var task struct {
		TaskUID int
		Status  string
		Error   any
	}
	if err := s.callMeilisearch(ctx, method, path, body, &task); err != nil {
		return err
	}
	taskPath := fmt.Sprint("/tasks/", task.TaskUID)
	err := retryUntilSuccess(ctx, 20*time.Minute, func() error {
		err := s.callMeilisearch(ctx, http.MethodGet, taskPath, nil, &task)
		if err == nil && (task.Status == "enqueued" || task.Status == "processing") {
			return fmt.Errorf("task for %s has status %q", path, task.Status)
		}
		return err
	})
	if err == nil && task.Status != "succeeded" {
		return fmt.Errorf("task for %s has status %q: %v", path, task.Status, task.Error)
	}
	return err
}

// callMeilisearch sends a request and decodes the JSON response into response.
func (s *Server) callMeilisearch(ctx context.Context, method, path string, body []byte, response any) error {
	responseBody, err := s.SendRequest(ctx, method, path, nil, body)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(responseBody), response)
}
