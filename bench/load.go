package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/search/fold"
)

const (
	connectionCount = 32
	probeInterval   = 50 * time.Millisecond
)

//go:embed load.lua
var loadScript []byte

// result contains the measurements of one run.
type result struct {
	requestsPerSecond               float64
	p50Micros, p99Micros            float64
	serverCPUMicros, redisCPUMicros float64 // per request
}

// runLoad runs wrk once against s. If isWarmUp is true, wrk validates every response body.
// Otherwise it checks only status codes, and concurrent probe requests validate a sample.
func runLoad(ctx context.Context, s *server, op operation, data *dataset, calls []call, seconds int, isWarmUp bool) (result, error) {
	probeCount := min(len(calls)/2, seconds*int(time.Second/probeInterval))
	wrkCalls, probeCalls := calls[:len(calls)-probeCount], calls[len(calls)-probeCount:]
	if op.isPersisted {
		if _, err := s.Post(ctx, "", encodePersistedQuery(op.query, op.query, "a")); err != nil {
			return result{}, err
		}
	}
	scriptPath, callsPath := filepath.Join(s.Dir, "load.lua"), filepath.Join(s.Dir, "calls")
	if err := errors.Join(os.WriteFile(scriptPath, loadScript, 0o600), os.WriteFile(callsPath, encodeCalls(s, op, wrkCalls), 0o600)); err != nil {
		return result{}, err
	}
	args := []string{"-t1", fmt.Sprint("-c", connectionCount), fmt.Sprint("-d", seconds), "--timeout=10", "-s", scriptPath, s.URL + s.Path, "--", callsPath}
	if isWarmUp {
		args = append(args, s.getExpectation(op).substring)
		if op.usesCookie {
			args = append(args, "access-control-allow-origin")
		}
	}

	serverCPUBefore, redisCPUBefore := s.ReadCPUSeconds()
	var output []byte
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if output, err = exec.CommandContext(groupCtx, "wrk", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("wrk: %w: %s", err, output)
		}
		return nil
	})
	group.Go(func() error { return sendProbes(groupCtx, s, op, probeCalls) })
	if op.hasConcurrentWrites {
		group.Go(func() error { return sendTermWrites(groupCtx, s, data, seconds) })
	}
	if err := group.Wait(); err != nil {
		return result{}, err
	}
	serverCPUAfter, redisCPUAfter := s.ReadCPUSeconds()

	var r result
	var requestCount, durationMicros, failureCount, rewindCount float64
	_, summary, _ := strings.Cut(string(output), "RESULT ")
	summary, invalidBody, _ := strings.Cut(summary, "\n")
	switch _, err := fmt.Sscan(summary, &requestCount, &durationMicros, &r.p50Micros, &r.p99Micros, &failureCount, &rewindCount); {
	case err != nil:
		return r, fmt.Errorf("parse wrk output: %w: %s", err, output)
	case invalidBody != "":
		return r, fmt.Errorf("unexpected response: %s", invalidBody)
	case failureCount > 0 || requestCount == 0:
		return r, fmt.Errorf("%.0f of %.0f requests failed", failureCount, requestCount)
	case rewindCount > 0 && op.requiresUniqueCalls && !isWarmUp && s.Name != serverNull:
		return r, fmt.Errorf("wrk exhausted its %d unique calls and repeated some: increase callsPerSecond", len(wrkCalls))
	}
	r.requestsPerSecond = requestCount / durationMicros * 1e6
	r.serverCPUMicros = (serverCPUAfter - serverCPUBefore) * 1e6 / requestCount
	r.redisCPUMicros = (redisCPUAfter - redisCPUBefore) * 1e6 / requestCount
	return r, nil
}

// encodeCalls returns calls in the file format that load.lua reads.
func encodeCalls(s *server, op operation, calls []call) []byte {
	var lines []byte
	for _, c := range calls {
		var headers []string
		for name, values := range s.buildHeader(op, c) {
			headers = append(headers, name+": "+values[0])
		}
		lines = fmt.Appendf(lines, "%s\t%s\n", strings.Join(headers, "|"), s.buildBody(op, c))
	}
	return lines
}

// sendProbes sends one of calls per probeInterval and validates each response.
func sendProbes(ctx context.Context, s *server, op operation, calls []call) error {
	expected := s.getExpectation(op)
	ticks := time.Tick(probeInterval)
	for _, c := range calls {
		body, err := s.SendRequest(ctx, http.MethodPost, s.Path, s.buildHeader(op, c), s.buildBody(op, c))
		if err != nil {
			return err
		}
		if strings.Count(body, expected.substring) < expected.minCount {
			return fmt.Errorf("unexpected response to %s: %s", s.buildBody(op, c), body)
		}
		<-ticks
	}
	return nil
}

// sendTermWrites sends 100 picks and 10 new terms per second.
func sendTermWrites(ctx context.Context, s *server, data *dataset, seconds int) error {
	const recordPickMutation = `mutation($v: ID!) { recordPick(termId: $v) { errors { message } } }`
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	for i, ticks := 0, time.Tick(10*time.Millisecond); (<-ticks).Before(deadline); i++ {
		text := data.terms[rand.IntN(len(data.terms))].Text
		_, err := s.Post(ctx, s.tokens[i%len(s.tokens)], harness.EncodeQuery(recordPickMutation, fold.DeriveTermID(text)))
		if err == nil && i%10 == 0 {
			err = s.PutTerms(ctx, []corpus.Term{{Text: fmt.Sprint(text, " ", i), Weight: 1}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
