package console

import (
	"cmp"
	"encoding/json/jsontext"
	"slices"
	"strings"
	"time"

	"github.com/foyer/foyer/internal/auth"
	"github.com/foyer/foyer/internal/platform/apierror"
)

// accountListSize is the number of rows in each list of an account's page.
const accountListSize = 10

var errAccountNotFound = apierror.New(apierror.NotFound, "Account not found. It may have been deleted.")

type account struct {
	accountSummary
	AvatarURL, Phone, Locale string
	Attributes, AppMetadata  jsontext.Value
	SignInStatus             struct {
		HasPassword                             bool
		LastLoginAt, LastFailureAt, LockedUntil time.Time
	}
}

// getAccount returns the account whose ID is in the query parameter id.
func getAccount(r *request) (*account, error) {
	var admin struct{ Account *account }
	err := r.queryAdmin(`query ($id: ID) { admin { account(id: $id) {
		id username displayName email emailVerified disabled online roles registeredAt avatarUrl phone locale attributes appMetadata
		signInStatus { hasPassword lastLoginAt lastFailureAt lockedUntil }
	} } }`, variables{"id": r.getParam("id")}, &admin)
	if err == nil && admin.Account == nil {
		err = errAccountNotFound
	}
	return admin.Account, err
}

type userSession struct {
	IP, Device            string
	Methods               []string
	CreatedAt, LastSeenAt time.Time
	Place                 struct{ City, Region, Country string }
}

// GetLocation returns "" if the location is unknown.
func (s userSession) GetLocation() string {
	names := slices.Compact([]string{s.Place.City, s.Place.Region, s.Place.Country})
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return name == "" }), ", ")
}

var methodLabels = map[string]string{
	"PASSWORD": "Password", "PASSKEY": "Passkey", "EMAIL_CODE": "Email code", "PROVIDER": "Provider", "TOTP": "TOTP", "RECOVERY_CODE": "Recovery code",
}

// FormatMethods returns text such as "Password + TOTP".
func (s userSession) FormatMethods() string {
	labels := make([]string, len(s.Methods))
	for i, method := range s.Methods {
		labels[i] = cmp.Or(methodLabels[method], method)
	}
	return strings.Join(labels, " + ")
}

type historyEntry struct {
	DocumentID, Title, Operation string
	OperatedAt                   time.Time
}

type accountDetails struct {
	*account
	Factors  accountFactors
	Sessions connection[userSession]
	Teams    connection[team]
	History  connection[historyEntry]
	Events   connection[feedEvent]

	MustVerifyEmail, IsBlocked bool
	HasFirstFactor             bool
	CanSendMail                bool
}

func showAccount(r *request) (view, error) {
	account, err := getAccount(r)
	if err != nil {
		return view{}, err
	}
	factors, err := getFactors(r, account)
	if err != nil {
		return view{}, err
	}
	var admin struct {
		Account struct {
			Sessions []userSession
			Teams    []team
			History  connection[historyEntry]
		}
	}
	err = r.queryAdmin(`query ($id: ID, $first: Int!, $after: String) { admin { account(id: $id) {
		sessions { ip device methods createdAt lastSeenAt place { city region country } }
		teams { id name role }
		history(first: $first, after: $after) { nodes { documentId title operation operatedAt } pageInfo { hasNextPage endCursor } }
	} } }`, variables{"id": account.ID, "first": accountListSize, "after": r.getCursor("history")}, &admin)

	details := accountDetails{
		account:         account,
		Factors:         factors,
		HasFirstFactor:  account.SignInStatus.HasPassword || factors.allowPasswordlessLogin,
		Sessions:        paginate(admin.Account.Sessions, r.getParam("sessions"), accountListSize),
		Teams:           paginate(admin.Account.Teams, r.getParam("teams"), accountListSize),
		History:         admin.Account.History,
		MustVerifyEmail: r.deps.RequireVerifiedEmail && account.Email != "" && !account.EmailVerified,
		CanSendMail:     r.deps.HasMail && account.Email != "",
	}
	details.IsBlocked = account.Disabled || details.MustVerifyEmail || !details.HasFirstFactor || !account.SignInStatus.LockedUntil.IsZero()
	if err == nil && r.hasScope(auth.ScopeEventsRead) {
		details.Events, err = listEvents(r, account.ID, r.getParam("events"), accountListSize)
	}
	return view{"account", details}, err
}
