package redisproc

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

func isOnPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// captureOutput runs cmd and returns its combined output. On failure, the error includes the last three lines of it.
func captureOutput(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(string(output)), "\n")
		return "", fmt.Errorf("%s: %w: %s", cmd.Path, err, strings.Join(lines[max(0, len(lines)-3):], "; "))
	}
	return string(output), nil
}

func runCommand(ctx context.Context, executable string, args ...string) error {
	_, err := captureOutput(exec.CommandContext(ctx, executable, args...))
	return err
}
