//go:build linux

package scale

import (
	"encoding/json/v2"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/foyer/foyer/bench/corpus"
	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
	"github.com/foyer/foyer/store"
)

// fieldFixture is a server whose user "ann" has a full history, and is a friend and a teammate of
// every imported account. The ID and the username of account i are formatUsername(i).
type fieldFixture struct {
	*testing.B
	node        *redistest.Server // nil with the built-in Redis
	server      *foyertest.Process
	storageFlag string
	user, admin foyertest.Client
	titles      []corpus.Term // one for each history entry
	friendIDs   []string
}

// newFieldFixture uses the built-in Redis if node is nil.
func newFieldFixture(b *testing.B, node *redistest.Server, historyCount, friendCount int, flags ...string) *fieldFixture {
	generator, err := corpus.NewTitleGenerator()
	require.NoError(b, err)
	f := &fieldFixture{B: b, node: node, titles: generator.Generate(historyCount, 24), friendIDs: listUsernames(friendCount)}
	flags = append(flags, fmt.Sprint("--history-limit=", historyCount), "--presence-timeout=1h")
	if node != nil {
		f.server, f.storageFlag = startFoyer(b, node.URL(), flags...), "--redis-url="+node.URL()
	} else {
		f.server = startFoyer(b, "", flags...)
		f.storageFlag = "--data-dir=" + f.server.DataDir
	}
	f.user, f.admin = f.server.SignUp("ann"), f.server.Admin()

	hash := hashPassword(b)
	runCommand(b, "accounts", "import", f.storageFlag, writeTempFile(b, "accounts.jsonl", "", friendCount, func(i int) string {
		id := f.friendIDs[i]
		account, _ := json.Marshal(foyertest.Vars{"id": id, "username": id, "email": id + "@example.com", "passwordHash": hash, "displayName": formatPersonName(i)})
		return string(account)
	}))
	f.addFriends()
	f.admin.AddTeamMembers("company", f.user.ID)
	f.fillHistory()
	return f
}

func (f *fieldFixture) addFriends() {
	if f.node == nil {
		for _, id := range f.friendIDs {
			f.user.AddFriend(f.server.Anonymous().MustLogin(id))
		}
		return
	}
	db, err := store.Open(f.Context(), store.Config{URL: f.node.URL(), Timeout: foyertest.DefaultTimeout})
	require.NoError(f, err)
	defer db.Close()
	var writers errgroup.Group
	writers.SetLimit(64)
	for _, id := range f.friendIDs {
		writers.Go(func() error {
			return db.Relationships.Update(f.Context(), f.user.ID, id, func(store.RelationshipPair) (store.RelationshipPair, error) {
				return store.RelationshipPair{Own: store.Friend, Peer: store.Friend}, nil
			})
		})
	}
	require.NoError(f, writers.Wait())
}

// fillHistory records a document for each title. Every second one belongs to the team "company".
func (f *fieldFixture) fillHistory() {
	inputs := make([]foyertest.Vars, len(f.titles))
	for i, title := range f.titles {
		inputs[i] = foyertest.Vars{
			"accountId": f.user.ID, "documentId": fmt.Sprint("document-", i), "operation": []string{"view", "edit", "share"}[i%3],
			"title": title.Text, "metadata": foyertest.Vars{"page": i}, "teamId": []any{"company", nil}[i%2],
		}
	}
	for batch := range slices.Chunk(inputs, 500) {
		f.admin.MustMutate(`$v: [RecordOperationInput!]!`, `recordOperations(inputs: $v)`, foyertest.Vars{"v": batch})
	}
}

// setOnline writes userIDs directly to the presence index.
func (f *fieldFixture) setOnline(userIDs []string) {
	pipe, deadline := f.node.Client().Pipeline(), time.Now().Add(time.Hour).UnixMilli()
	for i, id := range userIDs {
		pipe.ZAdd(f.Context(), fmt.Sprintf("foyer:{online:%d}:until", crc32.ChecksumIEEE([]byte(id))%16), redis.Z{Score: float64(deadline + int64(i)), Member: id})
	}
	_, err := pipe.Exec(f.Context())
	require.NoError(f, err)
}

// measureCalls times the function that prepare returns, between 3 and maxCount times, until duration has
// passed. It prints the p50 and p99 latency, and the slowest Redis command that ran during any call.
func (f *fieldFixture) measureCalls(name string, maxCount int, duration time.Duration, prepare func(i int) (call func())) {
	var latencies, slowestCommands latencySamples
	for i, deadline := 0, time.Now().Add(duration); i < maxCount && (i < 3 || time.Now().Before(deadline)); i++ {
		call := prepare(i)
		f.drainSlowLog()
		latencies.measure(call)
		slowestCommands = append(slowestCommands, f.drainSlowLog())
	}
	fmt.Printf("%-24s %-46.46s n %4d  p50 %7.2f  p99 %7.2f  max %7.2f ms", f.Name(), name, len(latencies),
		latencies.percentileMillis(50), latencies.percentileMillis(99), latencies.percentileMillis(100))
	if f.node != nil { // A command under the threshold of startRedis counts as 0.
		fmt.Printf("   slowest Redis command: p50 %5.2f  max %5.2f ms", slowestCommands.percentileMillis(50), slowestCommands.percentileMillis(100))
	}
	fmt.Println()
}

func (f *fieldFixture) drainSlowLog() time.Duration {
	if f.node == nil {
		return 0
	}
	return time.Duration(drainSlowLog(f.B, f.node) * float64(time.Millisecond))
}
