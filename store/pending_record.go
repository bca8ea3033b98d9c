package store

import (
	"context"
	"time"

	"github.com/foyer/foyer/store/rdb"
)

var addPendingRecordsScript = loadScript("pending/add", rdb.Keys("pendingKey"), rdb.StringLists("records"), rdb.Numbers("now"))

// addPendingRecords is the first step of a protocol whose change is in another slot: it adds
// records to the sorted set at key, from which any server can complete the protocol after a crash.
// A lagging replica delays it, but does not fail it.
func addPendingRecords(ctx context.Context, db *rdb.Client, key string, now time.Time, records ...string) error {
	reply := db.Eval(ctx, newCrossSlotCall(db, addPendingRecordsScript).Key("pendingKey", key).StringList("records", records).Arg("now", now))
	if err := checkOK(reply); !isApplied(err) {
		return err
	}
	return nil
}
