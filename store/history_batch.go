package store

import (
	"cmp"
	"context"

	"github.com/foyer/foyer/store/rdb"
)

// These limits keep one call of history/record_batch.lua at about a millisecond.
const (
	maxRecordBatchLength = 50
	maxRecordBatchBytes  = 32 << 10
)

var recordBatchScript = loadScript("history/record_batch", rdb.Keys("userKey"), recordParams, rdb.StringLists("operations"))

// RecordAll has the effect of calling Record for each operation in order, until one fails.
// It returns the number of operations that are known to be recorded.
func (h *History) RecordAll(ctx context.Context, user TrustedUser, operations []Operation) (recordedCount int, err error) {
	if len(operations) == 1 { // Its script costs less.
		if _, err := h.Record(ctx, user, operations[0]); err != nil {
			return 0, err
		}
		return 1, nil
	}
	c := newCaller(user)
	for recordedCount < len(operations) {
		if err := cmp.Or(c.validate(), checkMemoryReserve(ctx, h.db, c.UserID)); err != nil {
			return recordedCount, err
		}
		values, batchLength := encodeRecordBatch(operations[recordedCount:], formatMillis(h.now()))
		call := recordBatchScript.NewCall().
			Key("userKey", userKey(c.UserID)).
			Key("membershipsKey", membershipsKey(c.UserID)).
			Arg("channel", notificationChannel(h.db.Database(), c.UserID)).
			StringList("operations", values)
		reply := h.db.Eval(ctx, h.bindKeysAndLimit(call, c.UserID)).MapNil(ErrUserNotFound)
		count := reply.Int()
		if err := reply.Err(); err != nil {
			return recordedCount, err
		}
		if recordedCount += count; count < batchLength {
			return recordedCount, NewTeamNotFoundError(operations[recordedCount].getTeamID())
		}
	}
	return recordedCount, nil
}

// encodeRecordBatch encodes the first batchLength operations, at least one, for history/record_batch.lua.
func encodeRecordBatch(operations []Operation, millis string) (values []string, batchLength int) {
	operations = operations[:min(len(operations), maxRecordBatchLength)]
	for byteCount := 0; batchLength < len(operations) && byteCount < maxRecordBatchBytes; batchLength++ {
		operation := operations[batchLength]
		title, metadata := operation.Title.encode(), operation.Metadata.encode()
		values = append(values, operation.DocumentID, millis+separator+operation.Operation, title, metadata, operation.getTeamID())
		byteCount += len(title) + len(metadata)
	}
	return values, batchLength
}
