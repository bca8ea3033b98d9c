package ratelimit

import "context"

// GrantExemption makes IsExempt true for subject during one window of rule, by the
// end of which every count that exists now has expired.
func (l *Limiter) GrantExemption(ctx context.Context, rule Rule, subject string) error {
	if l.rates[rule].Count == 0 {
		return nil
	}
	return l.counters.SetExemption(ctx, string(rule), subject, l.rates[rule].Window)
}

// IsExempt reports whether the caller may skip rule for subject. Consume and Reserve do not check it.
func (l *Limiter) IsExempt(ctx context.Context, rule Rule, subject string) (bool, error) {
	return l.counters.HasExemption(ctx, string(rule), subject)
}
