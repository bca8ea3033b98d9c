package store

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/foyer/foyer/internal/platform/apierror"
	"github.com/foyer/foyer/store/rdb"
)

var (
	reservePickScript = loadScript("picks/reserve", rdb.Keys("dailyPicksKey"), rdb.Strings("pickDigest"))
	recordPickScript  = loadScript("terms/record_pick", collectionParams, rdb.Keys("termsKey", "popularityKey", "picksKey"),
		rdb.Strings("termID", "pickDigest", "pickWeight"), rdb.Numbers("today"))
)

const (
	// MaxDailyPicks is the number of distinct terms that one user can pick in a day.
	MaxDailyPicks = 1000

	halfLifeDays = 30
)

// Errors of RecordPick.
var (
	ErrTermNotFound = &apierror.Error{Code: apierror.NotFound, Field: "termId", Message: "term not found"}
	ErrTooManyPicks = apierror.New(apierror.LimitReached, "daily pick limit reached (max=%d distinct terms per user)", MaxDailyPicks)
)

// Today returns the current day by the store's clock.
func (t *Terms) Today() Day { return GetDay(t.now()) }

// PopularityScore is the weight that a term had from picks on the day of its last pick.
// Readers apply the decay, so no job has to rewrite every term. It is stored as "WEIGHT DAY".
type PopularityScore struct {
	Weight float64
	Day    Day
}

// DecayedAt returns the weight on day, which halves every halfLifeDays.
func (p PopularityScore) DecayedAt(day Day) float64 {
	if p.Weight == 0 || day <= p.Day {
		return p.Weight
	}
	return p.Weight * math.Exp2(float64(p.Day-day)/halfLifeDays)
}

func decodePopularity(record string) (score PopularityScore) {
	if weight, day, ok := strings.Cut(record, " "); ok {
		score.Weight, _ = strconv.ParseFloat(weight, 64)
		dayNumber, _ := strconv.ParseInt(day, 10, 32)
		score.Day = Day(dayNumber)
	}
	return score
}

// RecordPick adds the collection's pick weight to a term's popularity, at most once per user and day.
func (t *Terms) RecordPick(ctx context.Context, userID, collection, termID string) error {
	return t.recordPick(ctx, userID, collection, termID, nil)
}

// RecordTeamPick is RecordPick for a team's partition of a TeamOnly collection.
func (t *Terms) RecordTeamPick(ctx context.Context, userID string, collection Collection, team TeamRef, termID string) error {
	err := t.InTeam(team).recordPick(ctx, userID, collection.PartitionName, termID, &collection.PickWeight)
	if errors.Is(err, ErrCollectionNotFound) {
		return NewTermNotFoundError(termID)
	}
	return err
}

func (t *Terms) recordPick(ctx context.Context, userID, collection, termID string, pickWeight *float64) error {
	subject := collection + separator + termID
	if t.team != nil {
		subject = t.team.Generation + subject
	}
	today, pickDigest := t.Today(), digest(subject)
	limitKey := dailyPicksKey(userID, today)
	reservation := t.db.Eval(ctx, reservePickScript.NewCall().Key("dailyPicksKey", limitKey).Arg("pickDigest", pickDigest))
	status := reservation.Enum(statusOK, statusExists, statusLimitReached)
	if err := reservation.Err(); err != nil {
		return err
	}
	if status == statusLimitReached {
		return ErrTooManyPicks
	}
	err := t.addPopularity(ctx, userID, collection, termID, pickDigest, pickWeight, today)
	// A rejected pick does not count. One whose outcome is unknown does.
	if status == statusOK && (apierror.HasCode(err, apierror.NotFound) || apierror.HasCode(err, apierror.InvalidInput)) {
		t.db.Do(context.WithoutCancel(ctx), "srem", limitKey, pickDigest)
	}
	return err
}

func (t *Terms) addPopularity(ctx context.Context, userID, collection, termID, pickDigest string, pickWeight *float64, today Day) error {
	call := t.newCollectionCall(recordPickScript, collection).
		Key("termsKey", t.keys.termsKey(collection)).
		Key("popularityKey", t.keys.popularityKey(collection)).
		Key("picksKey", t.keys.picksKey(userID, today)).
		Arg("termID", termID).
		Arg("pickDigest", pickDigest).
		Arg("pickWeight", formatWeight(pickWeight)).
		Arg("today", int(today))
	reply := t.evalOnCollection(ctx, collection, call)
	if reply.Enum(statusOK, statusNotFound) == statusNotFound {
		return NewTermNotFoundError(termID)
	}
	return reply.Err()
}
