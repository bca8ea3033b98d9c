//go:build linux

package scale

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/bench/harness"
	"github.com/foyer/foyer/internal/testutil/foyertest"
)

// BenchmarkRecordOperations compares the entries per second of recordOperations, from one client that sends
// 1,000 entries at a time, with those of recordOperation on 32 connections. Every history is full.
func BenchmarkRecordOperations(b *testing.B) {
	const userCount, batchLength, documentCount, seconds = 1000, 1000, 150, 3
	const batchMutation = `mutation ($v: [RecordOperationInput!]!) { recordOperations(inputs: $v)` + selectErrors + `}`
	node := startRedis(b)
	server := startFoyer(b, node.URL())
	users, admin := createUsers(b, server, "--redis-url="+node.URL(), userCount), server.Admin()
	newBatch := func(getUser, getDocument func(i int) int) string {
		inputs := make([]foyertest.Vars, batchLength)
		for i := range inputs {
			inputs[i] = foyertest.Vars{"accountId": users[getUser(i)].ID, "documentId": fmt.Sprint("document-", getDocument(i)), "operation": "edit"}
		}
		return string(harness.EncodeQuery(batchMutation, inputs))
	}
	sendBatch := func(body string) {
		require.JSONEq(b, `{"data":{"recordOperations":{"errors":[]}}}`, admin.Send("POST", "/graphql", body).Body)
	}
	for first := 0; first < userCount; first += 10 {
		sendBatch(newBatch(func(i int) int { return first + i/100 }, func(i int) int { return i % 100 }))
	}

	random := rand.New(rand.NewPCG(1, 2))
	drawDocument := func(int) int { return random.IntN(documentCount) }
	singleLoad := newWrkLoad(b, server.URL, `"errors":[]`, 100_000, func(i int) (string, []byte) {
		const mutation = `mutation ($v: ID!) { recordOperation(input: {documentId: $v, operation: "edit"})` + selectErrors + `}`
		return users[i%userCount].Token, harness.EncodeQuery(mutation, fmt.Sprint("document-", drawDocument(i)))
	})
	singleLoad.run(b, 1, true)
	singleRate := singleLoad.run(b, seconds, false)
	b.ReportMetric(singleRate, "single-entries/s")

	for name, getUser := range map[string]func(int) int{"one-account": func(int) int { return 0 }, "many-accounts": func(i int) int { return i }} {
		bodies := make([]string, 100)
		for i := range bodies {
			bodies[i] = newBatch(getUser, drawDocument)
		}
		readRedisSeconds := func() float64 {
			return readRedisInfo(b, node, "CPU", "used_cpu_sys") + readRedisInfo(b, node, "CPU", "used_cpu_user")
		}
		drainSlowLog(b, node)
		start, initialRedisSeconds, batchCount := time.Now(), readRedisSeconds(), 0
		for ; time.Since(start) < seconds*time.Second; batchCount++ {
			sendBatch(bodies[batchCount%len(bodies)])
		}
		entryCount := float64(batchCount * batchLength)
		rate := entryCount / time.Since(start).Seconds()
		b.ReportMetric(rate, name+"-entries/s")
		b.ReportMetric(rate/singleRate, name+"-times-single")
		b.ReportMetric((readRedisSeconds()-initialRedisSeconds)*1e6/entryCount, name+"-redis-µs/entry")
		b.ReportMetric(drainSlowLog(b, node), name+"-slowest-command-ms")
	}
}
