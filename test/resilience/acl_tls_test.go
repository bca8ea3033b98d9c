package resilience

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
	"github.com/foyer/foyer/internal/testutil/redistest"
)

// readDocumentedACLs returns the two ACL lines of docs/operations.md.
func readDocumentedACLs(t *testing.T) (redisACL, sentinelACL string) {
	manual, err := os.ReadFile(filepath.Join(foyertest.FindModuleRoot(t), "docs", "operations.md"))
	require.NoError(t, err)
	lines := regexp.MustCompile(`(?m)^user foyer on >password .*$`).FindAllString(string(manual), -1)
	require.Len(t, lines, 2)
	return lines[0], lines[1]
}

func withDocumentedUser(url string) string {
	return strings.Replace(url, "://", "://foyer:password@", 1)
}

func assertNoACLDenials(t *testing.T, nodes ...*redistest.Server) {
	t.Helper()
	for _, node := range nodes {
		denials, err := node.Client().Do(t.Context(), "ACL", "LOG").Slice()
		require.NoError(t, err)
		assert.Empty(t, denials)
	}
}

// exerciseFeatures uses accounts, friends, history, subscriptions, terms and /readyz.
func exerciseFeatures(t *testing.T, s *foyertest.Server) {
	t.Helper()
	ann := s.SignUp("ann")
	ann.AddFriend(s.SignUp("bob"))
	socket := ann.Subscribe(`subscription { historyChanged { documentId } }`)
	require.True(t, tryRecordOperation(ann, "a"))
	assert.Equal(t, "a", socket.Next().Get("historyChanged.documentId").Str)
	s.Admin().MustExecute(putTermMutation, nil)
	assert.Equal(t, []string{"redis"}, ann.MustExecute(completeQuery, nil).Strings("complete.#.text"))
	ann.MustExecute(logoutMutation, nil)
	waitForReadyzText(t, s, `"ready"`)
}

func TestTLS_SupportsAllFeaturesUnderDocumentedACL(t *testing.T) {
	t.Parallel()
	authority, port := redistest.NewCertificateAuthority(t), redistest.ReservePort(t)
	acl, _ := readDocumentedACLs(t)
	redis := redistest.StartNode(t, append(authority.BuildServerConfig("127.0.0.1", port), acl)...)
	url := withDocumentedUser(fmt.Sprint("rediss://127.0.0.1:", port))
	exerciseFeatures(t, foyertest.StartProcess(t, url, withFastHashFlags("SSL_CERT_FILE="+authority.CertificatePath)...).Server)
	assertNoACLDenials(t, redis)
}

func TestSentinel_FailsOverUnderDocumentedACL(t *testing.T) {
	t.Parallel()
	redisACL, sentinelACL := readDocumentedACLs(t)
	failover := redistest.StartSentinelWithConfig(t, []string{sentinelACL}, redisACL)
	s := foyertest.StartOn(t, withDocumentedUser(failover.URL()), withFastHashFlags()...)
	exerciseFeatures(t, s)
	carol := s.SignUp("carol")
	failover.Master.WaitForReplica()
	assertNoACLDenials(t, failover.Master)

	failover.Master.Stop()
	assert.Equal(t, carol.ID, executeWithRetry(t, carol, `{ me { id } }`).Get("me.id").Str)
	assertNoACLDenials(t, failover.Sentinel, failover.Replica)
}

// The URL addresses the first node as localhost, and the cluster announces every node as 127.0.0.1.
func TestTLS_VerifiesClusterNodeByOwnHostOrURLHost(t *testing.T) {
	t.Parallel()
	authority := redistest.NewCertificateAuthority(t)
	startCluster := func(certificateHosts ...string) (url string) {
		ports := []int{redistest.ReservePort(t), redistest.ReservePort(t), redistest.ReservePort(t)}
		redistest.StartClusterWithNodeConfig(t, func(i int) []string {
			return append(authority.BuildServerConfig(certificateHosts[i], ports[i]), "tls-cluster yes")
		})
		return fmt.Sprint("rediss://localhost:", ports[0])
	}

	url := startCluster("localhost", "127.0.0.1", "localhost")
	exerciseFeatures(t, foyertest.StartProcess(t, url, withFastHashFlags("SSL_CERT_FILE="+authority.CertificatePath)...).Server)

	ctx, cancel := context.WithTimeout(t.Context(), foyertest.DefaultTimeout)
	defer cancel()
	server := exec.CommandContext(ctx, foyertest.BuildBinary(t), "--listen=127.0.0.1:0", "--data-dir="+t.TempDir(),
		"--redis-url="+startCluster("localhost", "127.0.0.1", "other.example"))
	server.Env = append(os.Environ(), "SSL_CERT_FILE="+authority.CertificatePath)
	output, err := server.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "failed to verify certificate")
}

func TestTLS_VerifiesSentinelMasterByOwnHost(t *testing.T) {
	t.Parallel()
	authority, masterPort, sentinelPort := redistest.NewCertificateAuthority(t), redistest.ReservePort(t), redistest.ReservePort(t)
	redistest.StartNode(t, authority.BuildServerConfig("127.0.0.1", masterPort)...)
	redistest.StartSentinelWithConfig(t, append(authority.BuildServerConfig("localhost", sentinelPort), fmt.Sprintf("sentinel monitor tls 127.0.0.1 %d 2", masterPort)))

	url := fmt.Sprintf("rediss://localhost:%d?master_name=tls", sentinelPort)
	exerciseFeatures(t, foyertest.StartProcess(t, url, withFastHashFlags("SSL_CERT_FILE="+authority.CertificatePath)...).Server)
}

func TestReadyz_DeclaresKeyOnEveryMaster(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t, "slowlog-log-slower-than 0", "slowlog-max-len 10000")
	s := foyertest.StartOn(t, cluster.URL())
	waitForReadyzText(t, s, `"ready"`)
	for _, master := range cluster.Masters {
		var keyCounts []string
		for _, entry := range master.Client().SlowLogGet(t.Context(), -1).Val() {
			if entry.Args[0] == "eval" && entry.Args[1] == "#!lua\nreturn 1" {
				keyCounts = append(keyCounts, entry.Args[2])
			}
		}
		assert.Equal(t, []string{"1"}, slices.Compact(keyCounts))
	}

	require.NoError(t, cluster.Masters[1].Client().ConfigSet(t.Context(), "maxmemory", "1").Err())
	waitForReadyzText(t, s, "out of memory")
}
