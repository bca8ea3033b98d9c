package console_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/foyer/foyer/internal/testutil/foyertest"
)

func TestImportPage_WritesAllValidRowsOrNone(t *testing.T) {
	t.Parallel()
	server := foyertest.Start(t)
	operator := signIn(t, server, foyertest.AdminKey)
	createCollection := func(name, visibility string) {
		server.Admin().MustMutate("", `configureCollection(input: {name: "`+name+`", visibility: `+visibility+`})`, nil)
	}
	upload := func(collection, fileName, content string, fields ...string) document {
		return operator.get("/admin/completion/import?collection="+collection).findForm("Import").withValues(fields...).upload("file", fileName, []byte(content))
	}
	runTermsCommand := func(stdin string, args ...string) string {
		return foyertest.MustRunCommand(t, stdin, append([]string{"terms"}, append(args, "--redis-url="+server.Redis.URL)...)...)
	}
	export := func(collection string) string { return runTermsCommand("", "export", "--collection="+collection) }

	t.Run("equals the command", func(t *testing.T) {
		// Each duplicate is in another call of putTerms than its first occurrence would be.
		large := "text\tweight\taliases\tpayload\nRedis\t9\t\t{\"n\":9007199254740993}\nGo\t1\tgolang\n" + foyertest.RepeatTemplate(1001, "term #\t#\n") + "redis\t2\tcache\nGO\t5\n"
		for name, c := range map[string]struct {
			visibility, content string
			fields, flags       []string
		}{
			"large": {visibility: "SIGNED_IN", content: large},
			"teams": {visibility: "TEAM", content: "teamId,text\nacme,Plan\nother,plan\nacme,PLAN\n"},
			"team":  {"TEAM", "Plan\n", []string{"teamId", "acme"}, []string{"--team=acme"}},
			"layout": {
				"SIGNED_IN", "1|1.200,5|caf\xe9\n2|x|invalid\n",
				[]string{"delimiter", "pipe", "columns", "-,weight,text", "decimalSeparator", "comma", "encoding", "windows-1252", "skipInvalid", "on"},
				[]string{"--delimiter=pipe", "--columns=-,weight,text", "--decimal-separator=comma", "--encoding=windows-1252", "--skip-invalid"},
			},
		} {
			createCollection(name, c.visibility)
			result := upload(name, "terms.txt", c.content, c.fields...)
			require.Equal(t, http.StatusOK, result.status, result.getText())
			runTermsCommand(c.content, append([]string{"import", "--collection=cli-" + name}, c.flags...)...)
			assert.Equal(t, export("cli-"+name), export(name), name)
		}
	})

	t.Run("updates only the given fields", func(t *testing.T) {
		createCollection("updated", "SIGNED_IN")
		upload("updated", "a.jsonl", `[{"id": "a", "text": "A", "aliases": ["x"], "payload": {"k": 1, "k": "\ud83d"}}, {"id": "b", "text": "B", "aliases": ["y"], "payload": {"k": 1}}]`)
		result := upload("updated", "b.jsonl.gz", compress(t, `[{"id": "a", "weight": 3}, {"id": "b", "aliases": [], "payload": "null"}]`))
		assert.Contains(t, result.getText(), "2 terms added or updated")
		assert.JSONEq(t, `{"a": {"weight": 3, "aliases": ["x"], "payload": {"k": "\ufffd"}}, "b": {"aliases": [], "payload": null}}`, server.Admin().MustExecute(
			`{ admin { collection(name: "updated") { a: term(id: "a") { weight aliases payload } b: term(id: "b") { aliases payload } } } }`, nil).Get("admin.collection").Raw)
	})

	t.Run("terms that the command stored can be edited", func(t *testing.T) {
		runTermsCommand(`{"text": "a", "payload": {"k": 1, "k": "\ud83d"}}`, "import", "--collection=lenient")
		saved := operator.get("/admin/completion/terms/edit?collection=lenient&id=a").findForm("Save term").withValues("weight", "2").submit()
		assert.Contains(t, saved.getText(), "The term was saved")
	})

	t.Run("one upload at a time", func(t *testing.T) {
		createCollection("queued", "SIGNED_IN")
		conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(foyertest.DefaultTimeout)))
		_, err = fmt.Fprintf(conn, "POST /admin/completion/import HTTP/1.1\r\nHost: localhost\r\nCookie: foyer_console=%s\r\nExpect: 100-continue\r\n"+
			"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 100\r\n\r\n", createSession(t, server, foyertest.AdminKey).Value)
		require.NoError(t, err)
		statusLine, err := bufio.NewReader(conn).ReadString('\n')
		require.NoError(t, err)
		require.Contains(t, statusLine, "100 Continue", "the server is reading the first upload")

		assert.Contains(t, upload("queued", "a.txt", "a\n").getText(), "running another import")
		require.NoError(t, conn.Close())
		foyertest.WaitUntil(t, "an upload is accepted", func() bool { return upload("queued", "a.txt", "a\n").status == http.StatusOK })
	})

	t.Run("a payload that the API would reject is an invalid row", func(t *testing.T) {
		createCollection("payloads", "SIGNED_IN")
		var content strings.Builder
		for i, value := range []string{
			strings.Repeat("[", 59) + strings.Repeat("]", 59),
			strings.Repeat("[", 60) + strings.Repeat("]", 60),
			`"` + strings.Repeat("\u2028", 1000) + `"`, // The API escapes it, which doubles its size.
		} {
			fmt.Fprintf(&content, `{"text": "term %d", "payload": {"k": %s}}`+"\n", i, value)
		}
		assert.Regexp(t, "Nothing was imported.* 2 payload is nested too deeply for the API 3 payload, as the API encodes it,", upload("payloads", "a.jsonl", content.String()).getText())
		assert.Contains(t, upload("payloads", "a.jsonl", content.String(), "skipInvalid", "on").getText(), "1 term added or updated")
	})

	t.Run("refusal writes nothing", func(t *testing.T) {
		createCollection("empty", "SIGNED_IN")
		createCollection("empty-team", "TEAM")
		const overLimit = 10<<20 + 1
		for _, c := range []struct {
			collection, fileName, content string
			fields                        []string
			expected                      string
		}{
			{"empty", "a.csv", "text,weight\na,1\nb,-1\nc,2\n", nil, "Line Problem 3 weight must be"},
			{"empty", "a.csv", "text,weight\n" + strings.Repeat("b,-1\n", 150), []string{"skipInvalid", "on"}, "The first 100 of 150"},
			{"empty", "a.csv", "id,text\n" + foyertest.RepeatTemplate(1000, "#,term\n") + "unknown,\n", []string{"skipInvalid", "on"}, "1002 text is required"},
			{"empty", "a.csv", "text,weight\na,1.200\n", nil, "--decimal-separator"},
			{"empty", "a.csv", "teamId,text\nacme,a\n", nil, "does not have TEAM visibility"},
			{"empty-team", "a.txt", "a\n", nil, "needs a team"},
			{"empty", "a.txt", "", nil, "contains no terms"},
			{"empty", "a.txt", "a\n", []string{"delimiter", "two"}, "Delimiter is invalid"},
			{"empty", "a.txt", "a\n", []string{"format", "pdf"}, "Format must be"},
			{"empty", "a.txt", "a\n", []string{"encoding", "klingon"}, "unknown encoding"},
			{"empty", "a.xlsx", buildArchiveHeader(t, 32<<20+1), nil, "unpacked size exceeds the limit of 32 MiB"},
			{"empty", "a.txt.gz", "not compressed", nil, "invalid header"},
			{"empty", "a.txt", strings.Repeat("a\n", 200_001), nil, "limit of 200000 rows"},
			{"empty", "a.txt", strings.Repeat("a", overLimit), nil, "limit of 10 MiB"},
			{"empty", "a.txt.gz", compress(t, strings.Repeat("a", overLimit)), nil, "exceeds the limit"},
		} {
			result := upload(c.collection, c.fileName, c.content, c.fields...)
			assert.Equal(t, http.StatusBadRequest, result.status, c.expected)
			assert.Contains(t, result.getText(), c.expected)
			termCount := server.Admin().MustExecute(`{ admin { collection(name: "`+c.collection+`") { termCount } } }`, nil).Get("admin.collection.termCount")
			require.Equal(t, "0", termCount.Raw, c.expected)
		}
	})
}

func compress(t *testing.T, content string) string {
	var compressed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	require.NoError(t, err)
	_, _ = writer.Write([]byte(content))
	require.NoError(t, writer.Close())
	return compressed.String()
}

// buildArchiveHeader returns a ZIP archive whose only part declares unpackedBytes, and has no content.
func buildArchiveHeader(t *testing.T, unpackedBytes uint64) string {
	var content strings.Builder
	archive := zip.NewWriter(&content)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", UncompressedSize64: unpackedBytes})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return content.String()
}
