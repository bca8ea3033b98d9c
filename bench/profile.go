package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
)

// saveCPUProfile profiles the server whose pprof listener is at address for seconds, and writes the result to path.
func saveCPUProfile(ctx context.Context, address string, seconds int, path string) error {
	url := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%d", address, seconds)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return fmt.Errorf("-pprof: %w", err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("-pprof: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("-pprof: GET %s: %s", url, response.Status)
	}
	profile, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("-pprof: %w", err)
	}
	return os.WriteFile(path, profile, 0o644)
}
