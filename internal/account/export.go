package account

import (
	"cmp"
	"context"
	"slices"

	"github.com/foyer/foyer/store"
)

const exportBatchSize = 1024

// Exporter reads accounts as records.
type Exporter struct {
	Users *store.Users
	// ReadMemberships returns the memberships of users, by user ID.
	ReadMemberships func(ctx context.Context, users []*User) (map[string][]Membership, error)
}

// Export lists the accounts, and returns their records in the order of registration, and their number. It reads
// the records in batches as they are consumed, and omits an account that has been deleted by then.
func (e Exporter) Export(ctx context.Context) (records Records, count int, err error) {
	ids, err := e.Users.ListIDsByRegistration(ctx)
	return func(yield func(Record, error) bool) {
		for batch := range slices.Chunk(ids, exportBatchSize) {
			records, err := e.readRecords(ctx, batch)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, record := range records {
				if !yield(record, nil) {
					return
				}
			}
		}
	}, len(ids), err
}

// ExportOne returns the record of one account, or an error that matches store.ErrUserNotFound.
func (e Exporter) ExportOne(ctx context.Context, id string) (Record, error) {
	records, err := e.readRecords(ctx, []string{id})
	if err != nil || len(records) == 0 {
		return Record{}, cmp.Or(err, store.NewUserNotFoundError(id))
	}
	return records[0], nil
}

func (e Exporter) readRecords(ctx context.Context, ids []string) ([]Record, error) {
	usersByID, err := e.Users.GetAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	var users []*User
	for _, id := range ids {
		if user := usersByID[id]; user != nil {
			users = append(users, user)
		}
	}
	membershipsByUser, err := e.ReadMemberships(ctx, users)
	records := make([]Record, len(users))
	for i, user := range users {
		records[i] = newRecord(user, membershipsByUser[user.ID])
	}
	return records, err
}

func newRecord(user *User, memberships []Membership) Record {
	record := Record{
		Source: user.Origin.Source, ID: user.ID,
		Username: &user.Username, LoginName: &user.LoginName, Email: &user.Email, PasswordHash: &user.PasswordHash,
		EmailVerified: &user.EmailVerified, Disabled: &user.Disabled, RegisteredAt: user.RegisteredAt,
		Profile: user.Profile, Roles: &user.Roles, AppMetadata: &user.AppMetadata, Memberships: memberships,
		TOTP: &TOTPRecord{TOTP: user.TOTP}, Passkeys: user.Passkeys, Identities: user.Identities,
	}
	if user.Origin.ID != user.ID {
		record.SourceID = user.Origin.ID
	}
	return record
}
