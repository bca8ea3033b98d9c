package mail

import (
	"bytes"
	"fmt"
	"io/fs"
	netmail "net/mail"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gomail "github.com/wneessen/go-mail"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/foyer/foyer/internal/testutil/mailtest"
)

const (
	germanResetName = "reset-password.de.txt"
	germanReset     = "Subject: Passwort für {{.AppName}}\nButton: Ändern\n\nHallo {{.Username}},\n\n{{.Link}}\n\nGrüße\nvom Team\n"
	minimalLayout   = "{{.Body}}\n{{.Link}}\n{{.Closing}}\n"
)

var builtInTemplates = func() *Templates {
	templates, err := LoadTemplates("")
	if err != nil {
		panic(err)
	}
	return templates
}()

// builtInSampleCount covers two languages, and three factors in each of two kinds.
var builtInSampleCount = 2 * (len(allKinds) + 4)

type templateFiles map[string]string

func (files templateFiles) writeDirectory(t *testing.T) string {
	directory := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(directory, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
	}
	return directory
}

func (files templateFiles) mustLoad(t *testing.T) *Templates {
	t.Helper()
	templates, err := LoadTemplates(files.writeDirectory(t))
	require.NoError(t, err)
	return templates
}

// composeAndParse returns m as its recipient decodes it, with LF line endings.
func composeAndParse(t require.TestingT, templates *Templates, m Message) mailtest.Mail {
	sender := testSender
	sender.Templates = templates
	msg, err := sender.composeMessage(m, gomail.EncodingQP)
	require.NoError(t, err)
	var encoded bytes.Buffer
	_, err = msg.WriteTo(&encoded)
	require.NoError(t, err)
	parsed, err := mailtest.Parse(&encoded)
	require.NoError(t, err)
	parsed.Text, parsed.HTML = strings.ReplaceAll(parsed.Text, "\r\n", "\n"), strings.ReplaceAll(parsed.HTML, "\r\n", "\n")
	return parsed
}

func newSampleMessage(kind Kind, locale string) Message {
	m := Message{Kind: kind, To: "ann@example.com", Locale: locale, Username: "ann"}
	if kind.hasLink() {
		m.Link = "notes://open?a=1&token=x"
	}
	return m
}

func TestBuiltInTemplates_CoverEveryKindInBothLanguages(t *testing.T) {
	assert.Empty(t, builtInTemplates.ListMissingFiles())
	assert.Len(t, builtInTemplates.listSamples(), builtInSampleCount)

	actual := composeAndParse(t, builtInTemplates, newSampleMessage(VerifyEmail, ""))
	assert.Equal(t, "Hello ann,\n\nFollow this link to confirm that this address belongs to your account at 云笔记. It works once, within an hour.\n\n"+
		"notes://open?a=1&token=x\n\nIf you did not create this account, do not follow the link.\n", actual.Text)
	assert.Contains(t, actual.HTML, `<a href="notes://open?a=1&amp;token=x"`)
	assert.Empty(t, actual.Header.Get("Reply-To"))
	assert.NotContains(t, composeAndParse(t, builtInTemplates, newSampleMessage(PasswordChanged, "")).HTML, "<a ")
}

func TestLoginCode_HasCodeOnItsOwnLineAndNoLink(t *testing.T) {
	// A layout that does not use .Code shows it too.
	customTemplates := templateFiles{"layout.txt": minimalLayout, "layout.html": "{{range .Body}}<p>{{.}}</p>{{end}}{{.Link}}{{.Closing}}"}.mustLoad(t)
	for _, locale := range []string{"en", "zh"} {
		m := newSampleMessage(LoginCode, locale)
		m.Code = "007123"
		for templates, expectedHTML := range map[*Templates]string{builtInTemplates: `32px[^>]*>007123</p>`, customTemplates: `<p>007123</p>`} {
			actual := composeAndParse(t, templates, m)
			assert.Contains(t, actual.Text, "\n\n007123\n\n")
			assert.Regexp(t, expectedHTML, actual.HTML)
			assert.NotContains(t, actual.Subject, m.Code)
			assert.NotRegexp(t, `://|<a `, actual.Text+actual.HTML)
		}
	}
}

func TestFactorNotifications_NameTheFactor(t *testing.T) {
	for factor, namesByLocale := range map[Factor]map[string]string{
		TOTP:     {"en": "authenticator app", "zh": "身份验证器"},
		Passkey:  {"en": "passkey", "zh": "通行密钥"},
		Provider: {"en": "another service", "zh": "第三方账号"},
	} {
		for locale, name := range namesByLocale {
			for _, kind := range []Kind{FactorAdded, FactorRemoved} {
				m := newSampleMessage(kind, locale)
				m.Factor = factor
				paragraphs := strings.Split(composeAndParse(t, builtInTemplates, m).Text, "\n\n")
				require.Len(t, paragraphs, 3)
				assert.Contains(t, paragraphs[1], name, kind)
			}
		}
	}
}

func TestLayoutVariables_MatchLayoutData(t *testing.T) {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[layoutData]()) {
		if field.IsExported() {
			names = append(names, field.Name)
		}
	}
	assert.ElementsMatch(t, names, layoutVariables)
}

func TestLoadTemplates_OverridesFileByFile(t *testing.T) {
	templates := templateFiles{
		"layout.html":         `<body lang="{{.Language}}">{{range .Body}}<p>{{.}}</p>{{end}}{{with .Link}}<a href="{{.}}">{{$.Button}}</a>{{end}}{{.Closing}}</body>`,
		"verify-email.en.txt": "{{/* A comment. */}}\n subject : Welcome, {{.Email}}\nButton: Go\n\nOne\n  {{.Link}}  \n",
		germanResetName:       germanReset,
	}.mustLoad(t)

	german := composeAndParse(t, templates, newSampleMessage(ResetPassword, "de-AT"))
	assert.Equal(t, "Passwort für 云笔记", german.Subject)
	assert.Equal(t, "Hallo ann,\n\nnotes://open?a=1&token=x\n\nGrüße\nvom Team\n", german.Text)
	assert.Equal(t, "<body lang=\"de\"><p>Hallo ann,</p><a href=\"notes://open?a=1&amp;token=x\">Ändern</a>Grüße\nvom Team</body>\n", german.HTML)

	// A kind that German lacks, as one of a later release would, is in the next preferred language.
	for locale, expected := range map[string]string{"de": "Welcome, ann@example.com", "de,zh": "验证你的 云笔记 邮箱"} {
		assert.Equal(t, expected, composeAndParse(t, templates, newSampleMessage(VerifyEmail, locale)).Subject)
	}
	assert.Equal(t, "Reset your password for 云笔记", composeAndParse(t, templates, newSampleMessage(ResetPassword, "en")).Subject)
	assert.Len(t, templates.ListMissingFiles(), len(allKinds)-1)
	assert.Contains(t, templates.ListMissingFiles(), "invitation.de.txt")
}

func TestLoadTemplates_RejectsInvalidFile(t *testing.T) {
	const reset, header = "reset-password.en.txt", "Subject: S\nButton: B\n\n"
	for _, test := range []struct{ name, content, expected string }{
		{reset, header + "{{.Link}\n", reset + ":4: bad character"},
		{reset, header + "{{Link}}\n", reset + `:4: function "Link" not defined`},
		{reset, header + "{{.Link}}\n{{.Name}}", reset + ":5:2: unknown variable .Name: this file has .AppName, .Username, .Email, .Link"},
		{reset, header + "{{.Link}}\n{{if eq .Username `bob`}}\n{{print (len $.Token)}}{{end}}", reset + ":6:14: unknown variable .Token"},
		{reset, header + "{{.Link}}\n{{if .Link}}{{else}}{{with .Link}}{{template `x` .URL}}{{end}}{{end}}", "unknown variable .URL"},
		{reset, header + "{{.Link}}\n{{.Username.Link}}", reset + ":5:11: executing"},
		{reset, header + "No link.\n", reset + ": the text must have {{.Link}} on a line of its own"},
		{reset, header + "Open {{.Link}}.\n", reset + ": the text must have {{.Link}}"},
		{reset, header, reset + ": the message has no text"},
		{reset, "\nSubject: {{if false}}S{{end}} \n\n{{.Link}}", reset + ": Subject is empty"},
		{reset, "Subject: S\nSubject: T\n\n{{.Link}}", reset + ": Subject is repeated"},
		{reset, "Subject: S\n\n{{.Link}}", reset + `: "Button: TEXT"`},
		{reset, "Subject: S\nBcc: eve@example.com\n\n{{.Link}}", reset + `: expected "Subject: TEXT"`},
		{reset, "{{/*\n\n*/ -}}\nSubject: S\nSubject: T\n\n{{.Link}}", reset + ": Subject is repeated"},
		{reset, "", reset + `: the file must start with "Subject: TEXT"`},
		{reset, header + "Gr\xfc\xdfe", reset + ": line 4: bytes that are not UTF-8 text: save it as plain text in UTF-8"},
		{reset, "S\x00u\x00", reset + ": line 1: unexpected NUL character: save it as plain text in UTF-8"},
		{reset, strings.Repeat("x", maxTemplateBytes+1), reset + ": the file has 1048577 bytes"},
		{reset + "/file", "", reset + ": not a regular file"},
		{"email-changed.en.txt", "Subject: S\n\n{{.Link}}", "email-changed.en.txt:3:2: unknown variable .Link"},
		{"email-changed.en.txt", "Subject: S\n\n{{.Code}}", "unknown variable .Code"},
		{"login-code.de.txt", "Subject: S\n\nCode: {{.Code}}", "login-code.de.txt: the text must have {{.Code}} as a paragraph of its own"},
		{"login-code.de.txt", "Subject: {{.Code}}\n\n{{.Code}}", "login-code.de.txt: the subject must not contain {{.Code}}"},
		{"factor-added.de.txt", "Subject: S\n\n{{if eq .Factor `totp`}}Text{{end}}", "factor-added.de.txt: the message has no text"},

		{"layout.txt", "{{.Body}}\n{{.Closing}}\n", "layout.txt: the layout omits the .Link of " + reset},
		{"layout.txt", "{{.Body}}{{.Link}}{{if eq .Language `en`}}{{.Closing}}{{end}}", "layout.txt: the layout omits the .Closing of reset-password.zh-Hans.txt"},
		{"layout.txt", "", "layout.txt: the layout omits the .Link"},
		{"layout.html", "<p>Your own wording</p>\n{{.Link}}{{.Closing}}", "layout.html: the layout omits the .Body"},
		{"layout.html", "{{.Body}}<!-- {{.Link}} -->{{.Closing}}", "layout.html: the layout omits the .Link"},
		{"layout.html", minimalLayout + `<a href="{{.Link}}">`, "layout.html: a link is empty in password-changed"},
		{"layout.html", minimalLayout + `<a href="`, "layout.html: the file ends inside a tag"},
		{"layout.html", minimalLayout + `{{if .Link}}<a href="{{end}}">`, "layout.html:4:5: {{if}} branches end in different contexts"},
		{"layout.html", minimalLayout + "{{.Kind}}", "layout.html:4:2: unknown variable .Kind"},

		{"layout.htm", minimalLayout, "layout.htm: unexpected name"},
		{"reset-password.txt", germanReset, "reset-password.txt: unexpected name"},
		{reset + ".txt", germanReset, reset + ".txt: unexpected name"},
		{"de/reset-password.txt", germanReset, "de: unexpected name"},
		{"reset-password.en.html", germanReset, "reset-password.en.html: a kind has no HTML file"},
		{"reset_password.de.txt", germanReset, `reset_password.de.txt: unknown kind "reset_password"`},
		{"reset-password.german.txt", germanReset, `unknown language "german"`},
		{"reset-password.pt_br.txt", germanReset, "rename the file to reset-password.pt-BR.txt"},
		{"reset-password.zh.txt", germanReset, "rename the file to reset-password.zh-Hans.txt"},
		{"reset-password.en-US.txt", germanReset, "rename the file to " + reset},
		{".DS_Store", "", "the directory has no templates"},
	} {
		_, err := LoadTemplates(templateFiles{test.name: test.content}.writeDirectory(t))
		assert.ErrorContains(t, err, test.expected, "%s: %.80q", test.name, test.content)
	}
	_, err := LoadTemplates(filepath.Join(t.TempDir(), "missing"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestLoadTemplates_RejectsDuplicateLanguageWithoutAdvisingRename(t *testing.T) {
	for _, tags := range [][2]string{{"pt-BR", "pt"}, {"en-US", "en"}, {"zh-CN", "zh"}, {"he", "iw"}, {"nb", "no"}} {
		name, otherName := "reset-password."+tags[0]+".txt", "reset-password."+tags[1]+".txt"
		_, err := LoadTemplates(templateFiles{name: germanReset, otherName: germanReset}.writeDirectory(t))
		require.ErrorContains(t, err, name+" and "+otherName+" are both in ")
		assert.NotContains(t, err.Error(), "rename")
	}
	templateFiles{"reset-password.pt.txt": germanReset, "reset-password.pt-PT.txt": germanReset}.mustLoad(t)
}

func TestLoadTemplates_FollowsSymlinksAndIgnoresToolFiles(t *testing.T) {
	files := templateFiles{"..2027_01_08/" + germanResetName: germanReset}
	for _, name := range []string{".DS_Store", "._layout.html", ".layout.txt.swp", "layout.txt~", "#layout.txt#", "layout.html.bak", "Thumbs.db", "README.md"} {
		files[name] = "\x00{{"
	}
	directory := files.writeDirectory(t)
	require.NoError(t, os.Symlink("..2027_01_08", filepath.Join(directory, "..data")))
	require.NoError(t, os.Symlink("..data/"+germanResetName, filepath.Join(directory, germanResetName)))
	templates, err := LoadTemplates(directory)
	require.NoError(t, err)
	assert.Equal(t, "Passwort für 云笔记", composeAndParse(t, templates, newSampleMessage(ResetPassword, "de")).Subject)

	require.NoError(t, os.Symlink("missing", filepath.Join(directory, "layout.txt")))
	_, err = LoadTemplates(directory)
	assert.EqualError(t, err, "layout.txt: no such file or directory")
}

func TestLoadTemplates_DecodesFilesAsEditorsSaveThem(t *testing.T) {
	m := newSampleMessage(ResetPassword, "de")
	expected := composeAndParse(t, templateFiles{germanResetName: germanReset}.mustLoad(t), m)
	crlf := strings.ReplaceAll(germanReset, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, content := range []string{"\ufeff" + germanReset, crlf, utf16, strings.ReplaceAll(germanReset, "\n", " \t\n"), strings.TrimSpace(germanReset)} {
		actual := composeAndParse(t, templateFiles{germanResetName: content}.mustLoad(t), m)
		assert.Equal(t, []string{expected.Subject, expected.Text, expected.HTML}, []string{actual.Subject, actual.Text, actual.HTML}, "%q", content)
	}
}

func TestComposeMessage_KeepsUsernameAsText(t *testing.T) {
	templates := templateFiles{"reset-password.en.txt": "Subject: [{{.Username}}]\nButton: [{{.Username}}]\n\n[{{.Username}}]\n\n{{.Link}}"}.mustLoad(t)
	m := newSampleMessage(ResetPassword, "")
	expected := composeAndParse(t, templates, m)
	fragments := []string{"\r\n", "\n\n", "\u2028", "Bcc: eve@example.com", "Button: x", "<script>", `"`, "{{.Link}}", "=?utf-8?q?x?=", "小", m.Link}
	rapid.Check(t, func(t *rapid.T) {
		m.Username = strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, 5).Draw(t, "fragments"), "")
		actual, quoted := composeAndParse(t, templates, m), "["+strings.NewReplacer("\r", " ", "\n", " ", "\u2028", " ").Replace(m.Username)+"]"
		require.Len(t, actual.Header, len(expected.Header))
		require.Equal(t, strings.Fields(quoted), strings.Fields(strings.ReplaceAll(actual.Subject, "\u2060", "")))
		require.Equal(t, quoted+"\n\n"+m.Link+"\n", actual.Text)
		require.Equal(t, strings.Count(expected.HTML, "<"), strings.Count(actual.HTML, "<"))
	})
}

func TestComposeMessage_SetsReplyTo(t *testing.T) {
	sender := testSender
	sender.ReplyTo = &netmail.Address{Name: "客服", Address: "help@example.com"}
	directory := t.TempDir()
	fileCount, err := sender.WriteSamples(directory)
	require.NoError(t, err)
	assert.Equal(t, builtInSampleCount, fileCount)
	content, err := os.ReadFile(filepath.Join(directory, "invitation.zh-Hans.eml"))
	require.NoError(t, err)
	actual, err := mailtest.Parse(bytes.NewReader(content))
	require.NoError(t, err)
	replyTo, err := actual.Header.AddressList("Reply-To")
	require.NoError(t, err)
	assert.Equal(t, []*netmail.Address{sender.ReplyTo}, replyTo)
}

func FuzzParseContent(f *testing.F) {
	f.Add("Subject: S\nButton: B\n\nBody\nLINK\n\n\nClosing")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseContent(text, "LINK")
		if err != nil {
			return
		}
		reparsed, err := parseContent(fmt.Sprintf("Subject: %s\nButton: %s\n\n%s\nLINK\n%s", parsed.Subject, parsed.Button, parsed.Body, parsed.Closing), "LINK")
		require.NoError(t, err)
		require.Equal(t, parsed, reparsed)
	})
}
