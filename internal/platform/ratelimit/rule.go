package ratelimit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Rule is the name of a rate limit, as used by --rate-limit.
type Rule string

// The rules. The per-IP defaults allow for an office behind one NAT address.
const (
	Register         Rule = "register"        // registrations, per IP address
	ConsoleFailure   Rule = "console-failure" // incorrect keys at the console's sign-in, per IP address
	NameCheck        Rule = "name-check"      // usernameAvailable and changeUsername, per IP address
	Password         Rule = "password"        // password verifications, successful or not, per IP address
	AddressFailure   Rule = "address-failure" // failed password verifications, per IP address
	AccountFailure   Rule = "account-failure" // failed password verifications, per account
	MailPerIP        Rule = "mail-address"    // mail requested, per IP address
	MailPerRecipient Rule = "mail-recipient"  // mail requested, per recipient
	FriendRequest    Rule = "friend-request"  // requestFriend, per account
	Block            Rule = "block"           // blockUser, per account
	LookupAccount    Rule = "lookup-account"  // unrelated users read by guessable ids, per account
	LookupAddress    Rule = "lookup-address"  // the same, per IP address
	AccountChange    Rule = "account-change"  // updateProfile and changePassword, which publish events; each per account
	UsernameChange   Rule = "username-change" // changeUsername, successful or not, per account
	Visibility       Rule = "visibility"      // appearOffline set to false, per account

	SignIn              Rule = "sign-in"               // each step of a sign-in or reauthentication that verifies no password, per IP address
	SecondFactorFailure Rule = "second-factor-failure" // incorrect TOTP and recovery codes, per account
	LoginCodeFailure    Rule = "login-code-failure"    // incorrect login codes, per email
	FactorChange        Rule = "factor-change"         // changes to TOTP, passkeys and identities, per account
)

var defaultRates = map[Rule]Rate{
	Register:         {300, time.Hour},
	ConsoleFailure:   {20, 10 * time.Minute},
	NameCheck:        {1200, 10 * time.Minute},
	Password:         {1200, 10 * time.Minute},
	AddressFailure:   {100, 10 * time.Minute},
	AccountFailure:   {25, 15 * time.Minute},
	FriendRequest:    {600, time.Hour},
	Block:            {600, time.Hour},
	LookupAccount:    {1000, time.Hour},
	LookupAddress:    {3000, time.Hour},
	AccountChange:    {1000, 24 * time.Hour},
	UsernameChange:   {10, time.Hour},
	Visibility:       {120, 10 * time.Minute},
	MailPerIP:        {100, time.Hour},
	MailPerRecipient: {5, time.Hour},

	SignIn:              {3000, 10 * time.Minute},
	SecondFactorFailure: {10, 15 * time.Minute},
	LoginCodeFailure:    {10, 24 * time.Hour},
	FactorChange:        {60, time.Hour},
}

// Rate allows Count attempts per Window. The zero Rate is unlimited.
type Rate struct {
	Count  int
	Window time.Duration
}

// ParseRates returns the default rates with overrides applied in order. An override is
// RULE=COUNT/WINDOW, such as "register=20/1h", or RULE=off. The name "all" selects every rule.
func ParseRates(overrides []string) (map[Rule]Rate, error) {
	rates := maps.Clone(defaultRates)
	for _, override := range overrides {
		name, rateText, _ := strings.Cut(override, "=")
		rate, ok := parseRate(rateText)
		if !ok {
			return nil, fmt.Errorf("invalid rate limit %q: expected RULE=COUNT/WINDOW, such as register=20/1h, or RULE=off", override)
		}
		if _, isKnown := defaultRates[Rule(name)]; !isKnown && name != "all" {
			return nil, fmt.Errorf("unknown rule %q: expected one of %v, or all", name, slices.Sorted(maps.Keys(defaultRates)))
		}
		for rule := range rates {
			if name == "all" || name == string(rule) {
				rates[rule] = rate
			}
		}
	}
	return rates, nil
}

func parseRate(text string) (Rate, bool) {
	if text == "off" {
		return Rate{}, true
	}
	countText, windowText, _ := strings.Cut(text, "/")
	count, _ := strconv.Atoi(countText)
	window, _ := time.ParseDuration(windowText)
	return Rate{count, window}, count > 0 && window >= time.Millisecond
}
