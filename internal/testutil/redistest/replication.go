package redistest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
)

// StartReplica starts a replica of master, and returns when master lists it as online. For config, see StartNode.
func StartReplica(t testing.TB, master *Server, config ...string) *Server {
	t.Helper()
	replica := StartNode(t, config...)
	replica.mustExecute("REPLICAOF", loopbackIP, master.port)
	replica.waitForInitialSync()
	master.waitForReply(1, "state=online", "INFO", "replication")
	return replica
}

func (s *Server) waitForInitialSync() {
	s.t.Helper()
	s.waitForReply(1, "master_link_status:up", "INFO", "replication")
}

// WaitForReplica waits until a replica has acknowledged all writes made before the call.
func (s *Server) WaitForReplica() {
	s.t.Helper()
	conn := closeOnCleanup(s.t, s.client.Conn()) // WAIT covers only the writes of its own connection.
	require.NoError(s.t, conn.Eval(context.Background(), "return redis.call('PUBLISH', 'sync', '')", nil).Err())
	require.EqualValues(s.t, 1, conn.Do(context.Background(), "WAIT", 1, 0).Val())
}

// WaitForPromotion waits until the server's role is master.
func (s *Server) WaitForPromotion() {
	s.t.Helper()
	s.waitForReply(1, "role:master", "INFO", "replication")
}
